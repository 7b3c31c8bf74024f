"""Finds the operation that made the NaN which reaches the loss.

Many a NaN or infinity is meant, and is masked away later. So each is followed from the operation
that made it, and only one that does harm is reported.
"""

import atexit
import contextlib
import functools
import math
import os
import sys
from typing import Any, Callable, Dict, List

import cuwhy_culprit
import cuwhy_nan_origin

Origin = Dict[str, Any]

# Their results hold whatever was in memory.
UNWRITTEN = ("empty", "new_empty", "resize", "set_")
CHECKS = ("isnan", "isfinite", "ne", "eq")
# A loss scaler skips a step whose loss is NaN, and may well recover.
NAN_LOSSES_UNDER_A_SCALER = 3


class Tracer:
    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.origins: Dict[int, Origin] = {}  # by the address of a storage
        self.passes = 0
        self.scaled = False
        self.nan_losses = 0
        self.in_gradient: Origin = {}  # the last NaN of this backward pass
        self.checked: Origin = {}  # the last that the job tested for

    def tensors(self, values: Any) -> List[Any]:
        if isinstance(values, (list, tuple)):
            return [tensor for value in values for tensor in self.tensors(value)]
        plain = type(values) in (self.torch.Tensor, self.torch.nn.Parameter)
        dense = plain and values.layout == self.torch.strided and not values.is_nested
        real = dense and values.is_floating_point() and values.element_size() > 1
        return [values] if real and not values.is_meta and values.numel() > 0 else []

    def flaw(self, tensor: Any) -> str:
        if math.isfinite(tensor.sum().item()):
            return ""
        return "NaN" if tensor.isnan().any() else "inf" if tensor.isinf().any() else ""

    def inherited(self, inputs: List[Any], written: List[Any], flaw: str) -> Origin:
        """The oldest origin of such a value among the inputs. Those written to no longer tell."""
        found = []
        for tensor in inputs:
            known = self.origins.get(address_of(tensor), {})
            if any(tensor is other for other in written):
                found += [known] if known.get("holds") == flaw else []
            elif self.flaw(tensor) == flaw:
                found.append(known if known.get("holds") == flaw else {"reason": "outside"})
        return min(found, key=lambda origin: origin.get("time", math.inf), default={})

    def origin_of(self, call: cuwhy_nan_origin.Call, written: List[Any], flaw: str) -> Origin:
        origin = self.inherited(call.inputs, written, flaw)
        if not origin and flaw == "NaN":
            infinity = self.inherited(call.inputs, written, "inf")
            # An infinity that was put there on purpose is not the fault, but what is done to it.
            if infinity.get("reason") in ("mask", "outside"):
                return call.origin(flaw, self.passes, "mask")
            origin = infinity
        if "time" in origin:
            return dict(origin, holds=flaw)
        return call.origin(flaw, self.passes, origin.get("reason", ""))

    def follow(self, func: Any, args: Any, kwargs: Any, result: Any) -> None:
        name = func.overloadpacket.__name__
        if getattr(func, "is_view", False) or name.startswith(UNWRITTEN):
            return
        if name == "_local_scalar_dense" and result != result:
            self.suspect(self.nan_among(func, args))
        elif name in CHECKS:
            self.checked = self.nan_among(func, args) or self.checked
        # An operation on a list of tensors in place, as an optimizer's, returns nothing.
        outputs = self.tensors(args[:1] if result is None and name.endswith("_") else result)
        for output in outputs:
            flaw = self.flaw(output)
            if not flaw:
                if not func._schema.is_mutable:
                    self.origins.pop(address_of(output), None)
                continue
            inputs = self.tensors([*args, *kwargs.values()])
            call = cuwhy_nan_origin.Call(self.torch, name, args, inputs, output)
            origin = self.origins[address_of(output)] = self.origin_of(call, outputs, flaw)
            if flaw == "NaN" and origin["pass"] == "backward":
                self.in_gradient = origin
            if flaw == "NaN" and self.torch.utils.data.get_worker_info() is not None:
                cuwhy_culprit.write_down(origin, "in-worker")

    def nan_among(self, func: Any, args: Any) -> Origin:
        inputs = self.tensors(args)
        origin = self.inherited(inputs, [], "NaN")
        if origin and "time" not in origin:
            name = func.overloadpacket.__name__ if func else "backward"
            call = cuwhy_nan_origin.Call(self.torch, name, args, inputs, inputs[0])
            return call.origin("NaN", self.passes, "outside")
        return origin

    def suspect(self, origin: Origin, certain: bool = False) -> None:
        """Writes it down. A later one replaces it."""
        if not origin or (self.scaled and origin["pass"] == "backward" and not certain):
            return
        report = os.path.join(cuwhy_culprit.FOLDER, "culprit")
        if origin["reason"] != "outside":
            return cuwhy_culprit.write_down(origin)
        # It may have come from a loader's worker, or from another rank.
        with contextlib.suppress(FileNotFoundError):
            return os.replace(os.path.join(cuwhy_culprit.FOLDER, "in-worker"), report)
        if not os.path.exists(report):
            cuwhy_culprit.write_down(origin)

    def before_backward(self, losses: Any) -> None:
        origin = self.nan_among(None, losses)
        self.nan_losses = self.nan_losses + 1 if origin else 0
        self.in_gradient = {}
        if self.nan_losses >= (NAN_LOSSES_UNDER_A_SCALER if self.scaled else 1):
            self.suspect(origin, certain=True)
            raise FloatingPointError("the loss is NaN")

    def after_backward(self) -> None:
        self.suspect(self.in_gradient)
        self.passes += 1

    def at_exit(self) -> None:
        if hasattr(sys, "last_value"):
            self.suspect(self.checked)


def address_of(tensor: Any) -> int:
    return int(tensor.untyped_storage().data_ptr())


def watch_scaler(torch: Any, tracer: Tracer) -> None:
    scaler = getattr(torch.amp, "GradScaler", None) or torch.cuda.amp.GradScaler
    scale = scaler.scale

    @functools.wraps(scale)
    def noted(self: Any, loss: Any) -> Any:
        tracer.scaled = self.is_enabled()
        return scale(self, loss)

    scaler.scale = noted


def trace(torch: Any, done: Callable[[], None]) -> None:
    dispatch = __import__("torch.utils._python_dispatch", fromlist=["*"])
    tracer = Tracer(torch)
    backward = torch.autograd.backward

    def check(self: Any, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        try:
            result = func(*args, **(kwargs or {}))
        except RuntimeError:
            tracer.suspect(tracer.nan_among(func, args))
            raise
        # The job must run as it would, whatever kind of tensor this cannot read.
        with contextlib.suppress(Exception):
            tracer.follow(func, args, kwargs or {}, result)
        return result

    @functools.wraps(backward)
    def checked_backward(tensors: Any, *args: Any, **kwargs: Any) -> Any:
        with dispatch._disable_current_modes():
            tracer.before_backward(tensors)
        result = backward(tensors, *args, **kwargs)
        tracer.after_backward()
        return result

    # Unless told not to, torch imports its compiler for a mode, which takes seconds.
    members = {"__torch_dispatch__": check, "_should_skip_dynamo": classmethod(lambda _: False)}
    type("NanTracer", (dispatch.TorchDispatchMode,), members)().__enter__()
    # Each node of the graph then keeps the lines of its forward pass.
    torch.autograd.set_detect_anomaly(True, check_nan=False)
    torch.autograd.backward = checked_backward
    watch_scaler(torch, tracer)
    atexit.register(tracer.at_exit)
    done()
