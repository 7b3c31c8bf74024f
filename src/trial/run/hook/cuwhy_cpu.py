"""Runs code that was written for a GPU on the CPU, where a bad index raises at its own line.

The user's code is told that CUDA is there, so that it takes the path that failed. Libraries are
told the truth, so that they choose their CPU kernels.
"""

import contextlib
import functools
import os
import sys
import threading
from typing import Any, Callable

import cuwhy_culprit

FACTORIES = (
    "arange as_tensor empty empty_like eye full full_like linspace ones ones_like rand rand_like "
    "randint randint_like randn randn_like randperm tensor zeros zeros_like"
)
METHODS = "cuda to type half pin_memory new_empty new_full new_ones new_tensor new_zeros"
QUIET_CALLS = (
    "init _lazy_init set_device synchronize empty_cache ipc_collect current_device "
    "memory_allocated memory_reserved memory_cached max_memory_allocated max_memory_reserved "
    "max_memory_cached reset_peak_memory_stats reset_max_memory_allocated "
    "reset_max_memory_cached set_per_process_memory_fraction set_rng_state set_rng_state_all"
)
TENSOR_TYPES = "Float Double Long Int Short Char Byte Bool"


class Redirection:
    """Rewrites one call into torch."""

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        # Many CPU kernels lack half precision, and autocast, which is off, would have mixed them.
        self.halves = (torch.float16, getattr(torch, "bfloat16", torch.float16))

    def device(self, value: Any) -> Any:
        is_cuda = isinstance(value, (str, self.torch.device)) and str(value).startswith("cuda")
        return "cpu" if is_cuda or type(value) is int else value

    def dtype(self, value: Any) -> Any:
        if isinstance(value, str):
            return value.replace("torch.cuda.", "torch.").replace("HalfTensor", "FloatTensor")
        return self.torch.float32 if any(value is half for half in self.halves) else value

    def call(self, function: Any, name: str, args: Any, kwargs: Any) -> Any:
        if name in ("cuda", "pin_memory"):
            return args[0]
        if name in ("half", "bfloat16"):
            return args[0].float()
        if name in ("to", "type") and len(args) > 1:
            args = (args[0], self.dtype(self.device(args[1])), *map(self.dtype, args[2:]))
        for key, rewrite in (("device", self.device), ("dtype", self.dtype)):
            if key in kwargs and name not in ("view", "frombuffer"):
                kwargs[key] = rewrite(kwargs[key])
        if kwargs.get("pin_memory"):
            kwargs["pin_memory"] = False
        try:
            return function(*args, **kwargs)
        except (IndexError, RuntimeError) as error:
            cuwhy_culprit.examine(self.torch, name, args, kwargs, error)
            raise


def intercept_by_mode(torch: Any, redirection: Redirection) -> None:
    class OnCpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            return redirection.call(func, getattr(func, "__name__", ""), args, dict(kwargs or {}))

    OnCpu().__enter__()
    # A mode holds for one thread.
    thread: Any = threading.Thread
    wrap(thread, "_bootstrap_inner", lambda start, self: (OnCpu().__enter__(), start(self)))


def intercept_by_name(torch: Any, redirection: Redirection) -> None:
    """For releases before 1.13, which have no modes."""
    checked = " ".join(cuwhy_culprit.CHECKS)
    for owner, names in (
        (torch, FACTORIES + " " + checked),
        (torch.Tensor, METHODS + " " + checked),
        (torch.nn.functional, checked),
    ):
        for name in names.split():
            wrap(owner, name, lambda f, *a, _name=name, **k: redirection.call(f, _name, a, k))


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """Replaces a function, if this release has it, by `around(function, ...)`."""
    function = getattr(owner, name, None)
    if function is not None:
        setattr(owner, name, functools.wraps(function)(lambda *a, **k: around(function, *a, **k)))


class Idle(contextlib.ContextDecorator):
    """Stands for a stream, an event, or a block that chooses a device."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __enter__(self) -> "Idle":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *args, **kwargs: 1.0


def asked_by_user(depth: int) -> bool:
    return cuwhy_culprit.is_users(sys._getframe(depth + 1).f_code.co_filename)


def imitate_cuda(torch: Any) -> None:
    cuda = torch.cuda
    ranks = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    card = {"name": "CPU", "major": 8, "minor": 0, "total_memory": 1 << 36}
    answers = dict.fromkeys(QUIET_CALLS.split(), 0)  # type: dict[str, Any]
    answers.update(
        get_device_name=card["name"],
        get_device_capability=(8, 0),
        get_device_properties=type("Properties", (), card),
        mem_get_info=(1 << 36, 1 << 36),
        is_bf16_supported=True,
        get_rng_state=torch.get_rng_state(),
        current_stream=Idle(),
        default_stream=Idle(),
    )
    # Each name gets a function of its own, since torch keeps tables of them.
    for name, answer in answers.items():
        wrap(cuda, name, lambda *args, _answer=answer, **kwargs: _answer)
    wrap(cuda, "is_available", lambda real: asked_by_user(2) or real())
    wrap(cuda, "device_count", lambda real: ranks if asked_by_user(2) else real())
    for name in ("Stream", "Event", "stream", "device"):
        setattr(cuda, name, type(name, (Idle,), {}))
    for name in TENSOR_TYPES.split():
        setattr(cuda, name + "Tensor", getattr(torch, name + "Tensor", None))
    cuda.HalfTensor = torch.FloatTensor
    torch.Tensor.is_cuda = property(lambda self: asked_by_user(1))
    torch.Tensor.record_stream = lambda self, stream: None


def redirect_helpers(torch: Any, to: Redirection) -> None:
    """What takes a device, and is no tensor operation."""

    def without(*dropped: str) -> Callable[..., Any]:
        return lambda real, *a, **k: real(*a, **{n: v for n, v in k.items() if n not in dropped})

    def start_on_gloo(real: Any, backend: Any = None, *args: Any, **kwargs: Any) -> Any:
        return without("device_id", "pg_options")(real, "gloo", *args, **kwargs)

    def wrap_model(real: Any, self: Any, module: Any, *args: Any, **kwargs: Any) -> Any:
        return without("device_ids", "output_device")(
            real, self, module, None, None, *args[2:], **kwargs
        )

    def load(real: Any, f: Any, map_location: Any = None, *args: Any, **kwargs: Any) -> Any:
        return real(f, "cpu", *args, **kwargs)

    wrap(torch, "load", load)
    wrap(torch, "set_default_tensor_type", lambda real, kind: real(to.dtype(kind)))
    wrap(torch, "set_default_device", lambda real, device: real(to.device(device)))
    wrap(torch.distributed, "init_process_group", start_on_gloo)
    wrap(torch.distributed, "new_group", without("backend", "pg_options", "device_id"))
    wrap(torch.distributed, "barrier", without("device_ids"))
    wrap(torch.nn.parallel.DistributedDataParallel, "__init__", wrap_model)
    # It runs on GPUs only, and the labels do not depend on it.
    if hasattr(torch.nn, "SyncBatchNorm"):
        torch.nn.SyncBatchNorm.convert_sync_batchnorm = staticmethod(lambda module, *a, **k: module)

    generator = torch.Generator

    class AnyGenerator(type):
        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, generator)

        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            return generator()

    torch.Generator = AnyGenerator("Generator", (), {})


def redirect(torch: Any) -> None:
    redirection = Redirection(torch)
    imitate_cuda(torch)
    redirect_helpers(torch, redirection)
    release = tuple(int(part) for part in torch.__version__.split(".")[:2])
    intercept = intercept_by_mode if release >= (1, 13) else intercept_by_name
    intercept(torch, redirection)
