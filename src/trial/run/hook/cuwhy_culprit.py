"""Finds the value that made an operation fail, and the user's line that led to it."""

import contextlib
import linecache
import os
import sys
from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
LIBRARY = os.path.dirname(os.__file__) + os.sep


def is_users(path: str) -> bool:
    installed = "site-packages" in path or "dist-packages" in path
    made_up = path.startswith("<") and path not in ("<string>", "<stdin>")
    return not (installed or made_up or path.startswith((FOLDER, LIBRARY)))


class Call:
    def __init__(self, torch: Any, args: Any, kwargs: Any) -> None:
        self.torch = torch
        self.args = args
        self.kwargs = kwargs

    def get(self, position: int, name: str, default: Any = None) -> Any:
        return self.args[position] if position < len(self.args) else self.kwargs.get(name, default)


def outside(kind: str, values: Any, low: int, high: int, skipped: Any = None) -> Any:
    """The first of `values` that is not from `low` to `high`, if there is one."""
    values = values.detach().reshape(-1)
    bad = values[((values >= low) & (values <= high)) == 0]
    if skipped is not None:
        bad = bad[bad != skipped]
    if len(bad) == 0:
        return None
    value = bad[0].item()
    # Six digits would show 1.0000001 as 1.
    text = str(value) if isinstance(value, int) else "%.8g" % value  # noqa: UP031
    kind = "nan" if value != value else kind
    return {"kind": kind, "value": text, "low": low, "high": high, "size": high + 1}


def label(call: Call) -> Any:
    scores, target = call.get(0, "input"), call.get(1, "target")
    if target.is_floating_point():
        return None
    classes = scores.shape[min(1, scores.dim() - 1)]
    return outside("label", target, 0, classes - 1, call.get(4, "ignore_index", -100))


def one_hot(call: Call) -> Any:
    labels, classes = call.get(0, "input"), call.get(1, "num_classes", -1)
    return outside("label", labels, 0, classes - 1 if classes > 0 else int(labels.max()))


def embedding(call: Call) -> Any:
    ids, table = call.get(0, "input"), call.get(1, "weight")
    if ids.is_floating_point():  # torch.embedding takes the table first
        ids, table = table, ids
    return None if ids.is_floating_point() else outside("embedding", ids, 0, len(table) - 1)


def along_dimension(call: Call) -> Any:
    size = call.get(0, "input").shape[call.get(1, "dim")]
    return outside("index", call.get(2, "index"), 0, size - 1)


def subscript(call: Call) -> Any:
    """Only tensors and lists count: a plain number is checked on the host, also with a GPU."""
    torch, tensor, key = call.torch, call.args[0], call.args[1]
    parts = [part for part in (key if isinstance(key, tuple) else (key,)) if part is not None]
    parts = [torch.as_tensor(p) if isinstance(p, list) or hasattr(p, "dtype") else p for p in parts]
    masks = [torch.is_tensor(p) and str(p.dtype) in ("torch.bool", "torch.uint8") for p in parts]
    widths = [p.dim() if mask else int(p is not ...) for p, mask in zip(parts, masks)]  # noqa: B905
    dimension = 0
    for place, part in enumerate(parts):
        if torch.is_tensor(part) and not masks[place] and not part.is_floating_point():
            found = outside("index", part, -tensor.shape[dimension], tensor.shape[dimension] - 1)
            if found:
                return found
        dimension += tensor.dim() - sum(widths) if part is ... else widths[place]
    return None


def probability(call: Call) -> Any:
    return outside("probability", call.get(0, "input"), 0, 1) or outside(
        "target", call.get(1, "target"), 0, 1
    )


CHECKS = {
    "cross_entropy": label,
    "nll_loss": label,
    "one_hot": one_hot,
    "embedding": embedding,
    "embedding_bag": embedding,
    "binary_cross_entropy": probability,
    "__getitem__": subscript,
    "__setitem__": subscript,
}
for _name in (
    "gather",
    "index_select",
    "scatter",
    "scatter_add",
    "scatter_reduce",
    "index_add",
    "index_copy",
    "index_fill",
):
    CHECKS[_name] = CHECKS[_name + "_"] = along_dimension


def users_line() -> Any:
    frame: Any = sys._getframe()
    while frame is not None and not is_users(frame.f_code.co_filename):
        frame = frame.f_back
    if frame is None:
        return {}
    path, line = frame.f_code.co_filename, frame.f_lineno
    code = linecache.getline(path, line).strip()
    return {"file": path, "line": line, "code": code, "function": frame.f_code.co_name}


def examine(torch: Any, name: str, args: Any, kwargs: Any, error: Exception) -> None:
    """Writes down the culprit, if `error` came of one. A later one replaces it."""
    message = str(error).partition("\n")[0]
    about_range = ("out of", "between 0", "Class values", "valid range", "idx >= 0")
    if name not in CHECKS or not any(words in message for words in about_range):
        return
    # The job must see its own error, whatever goes wrong here.
    with contextlib.suppress(Exception):
        found = CHECKS[name](Call(torch, args, kwargs))
        if not found:
            return
        call = "tensor[index]" if name.startswith("__") else name
        found.update(users_line(), call=call, message=message, rank=os.environ.get("RANK", ""))
        write_down(found)


def write_down(found: Any, name: str = "culprit") -> None:
    draft = os.path.join(FOLDER, name + "." + str(os.getpid()))
    with open(draft, "w", encoding="utf-8", errors="replace") as file:
        file.writelines(key + "\t" + str(value) + "\n" for key, value in found.items())
    os.replace(draft, os.path.join(FOLDER, name))
