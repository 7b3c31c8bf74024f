"""Describes the operation that made a NaN or an infinity: where, when, from what, and why."""

import linecache
import os
import re
import sys
import threading
import time
from typing import Any, Dict, List

import cuwhy_culprit

FILLS = ("masked_fill", "full", "new_full", "fill", "where", "scalar_tensor", "lift_fresh", "triu")
DIVISIONS = ("div", "reciprocal", "true_divide", "floor_divide", "remainder", "addcdiv", "fmod")
DOMAINS = ("log", "log2", "log10", "log1p", "sqrt", "rsqrt", "acos", "asin", "atanh", "acosh")
STATISTICS = (
    "mean",
    "std",
    "var",
    "var_mean",
    "std_mean",
    "nll_loss_forward",
    "nll_loss2d_forward",
)
COUNTER = re.compile(r"^(?:global_|train_)?(?:epoch|step|iter|iteration|it|batch_idx|i)$")
FRAME = re.compile(r'File "(.+)", line (\d+), in (\S+)')


def in_words(tensor: Any) -> str:
    """As in "float32 [4, 8], from -1.5 to 2.25, 3 zero"."""
    words = str(tensor.dtype).replace("torch.", "") + " " + str(list(tensor.shape))
    finite = tensor[tensor.isfinite()]
    if finite.numel() > 0:
        low, high = finite.min().item(), finite.max().item()
        words += ", = %.4g" % low if low == high else ", %.4g .. %.4g" % (low, high)
    counts = (("NaN", tensor.isnan()), ("inf", tensor.isinf()))
    return words + "".join(", %d %s" % (at.sum(), name) for name, at in counts if at.any())


def counters(passes: int) -> str:
    """The loop variables of the user's code, or else the number of backward passes so far."""
    found: Dict[str, int] = {}
    frame: Any = sys._current_frames()[threading.main_thread().ident or 0]
    while frame is not None:
        if cuwhy_culprit.is_users(frame.f_code.co_filename):
            for name, value in list(frame.f_locals.items()):
                if type(value) is int and COUNTER.match(name):
                    found.setdefault(name, value)
        frame = frame.f_back
    if set(found) <= {"i"}:
        return str(passes)
    return ", ".join("%s = %d" % pair for pair in sorted(found.items()) if pair[0] != "i")


def forward_line(node: Any) -> Dict[str, Any]:
    for entry in reversed(node.metadata.get("traceback_", [])):
        found = FRAME.search(entry)
        if found and cuwhy_culprit.is_users(found.group(1)):
            file, line, function = found.groups()
            code = linecache.getline(file, int(line)).strip()
            return {"file": file, "line": line, "code": code, "function": function}
    return {}


class Call:
    def __init__(self, torch: Any, name: str, args: Any, inputs: List[Any], output: Any) -> None:
        self.torch = torch
        self.name = name.replace("_foreach_", "").strip("_")
        self.args = args
        self.inputs = inputs
        self.output = output

    def has_zero(self, value: Any) -> bool:
        values = value if isinstance(value, (list, tuple)) else [value]
        return any(
            bool((one == 0).any() if self.torch.is_tensor(one) else one == 0) for one in values
        )

    def reason(self, flaw: str, backward: bool) -> str:
        name, args = self.name, self.args
        given = any(isinstance(arg, float) and arg - arg != 0 for arg in args)
        if given or (name in FILLS and not self.inputs):
            return "mask" if flaw == "inf" else "outside"
        divisor = args[0 if name == "reciprocal" else 2 if name == "addcdiv" else 1 :][:1]
        if name in DIVISIONS and self.has_zero(divisor):
            return "gradient" if backward else "division"
        if name in DOMAINS or (name == "pow" and (flaw == "NaN" or self.has_zero(args[0]))):
            return "gradient" if backward else "domain"
        if name in STATISTICS and flaw == "NaN":
            return "empty"
        if self.output.dtype == self.torch.float16:
            return "half"
        return "exponential" if name in ("exp", "expm1", "exp2", "sinh", "cosh") else "overflow"

    def origin(self, flaw: str, passes: int, reason: str) -> Dict[str, Any]:
        node = self.torch._C._current_autograd_node()
        found = {
            "kind": "first-nan",
            "time": time.monotonic(),
            "holds": flaw,
            "made": flaw,
            "reason": reason or self.reason(flaw, node is not None),
            "call": re.sub(r"Backward\d*$", "", node.name()).lower() if node else self.name,
            "pass": "backward" if node else "forward",
            "dtype": str(self.output.dtype).replace("torch.", ""),
            "inputs": "|".join(in_words(one) for one in self.inputs[:4] if one is not self.output),
            "step": counters(passes),
            "rank": os.environ.get("RANK", ""),
        }
        found.update(forward_line(node) if node else cuwhy_culprit.users_line())
        return found
