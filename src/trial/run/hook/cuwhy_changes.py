"""The changes that an experiment's `hook` can name. Each calls `done` once it has had an effect."""

import functools
from typing import Any, Callable

Done = Callable[[], None]


def cpu(torch: Any, done: Done) -> None:
    import cuwhy_cpu

    cuwhy_cpu.redirect(torch)
    done()


def no_cudnn(torch: Any, done: Done) -> None:
    set_enabled = torch._C._set_cudnn_enabled
    set_enabled(False)
    # Many scripts say `cudnn.enabled = True`.
    torch._C._set_cudnn_enabled = lambda enabled: set_enabled(False)
    switch = vars(type(torch.backends.cudnn)).get("enabled")
    if hasattr(switch, "setter"):
        switch.setter = torch._C._set_cudnn_enabled
    done()


def anomaly(torch: Any, done: Done) -> None:
    if int(torch.__version__.split(".")[0]) < 2:
        return autograd_anomaly(torch, done)
    import cuwhy_nan

    cuwhy_nan.trace(torch, done)


def autograd_anomaly(torch: Any, done: Done) -> None:
    """An old torch lets nothing see each operation, and checks only the backward pass."""
    torch.autograd.set_detect_anomaly(True)
    backward = torch.autograd.backward
    scaler = getattr(getattr(torch, "amp", None), "GradScaler", None)
    scaler = scaler or getattr(getattr(torch.cuda, "amp", None), "GradScaler", None)

    @functools.wraps(backward)
    def checked_backward(*args: Any, **kwargs: Any) -> Any:
        if torch.is_anomaly_enabled():
            done()
        return backward(*args, **kwargs)

    torch.autograd.backward = checked_backward
    if scaler is None:
        return
    scale = scaler.scale

    # Loss scaling overflows on purpose, and skips those steps.
    def scale_unchecked(self: Any, loss: Any) -> Any:
        torch.autograd.set_detect_anomaly(not self.is_enabled())
        return scale(self, loss)

    scaler.scale = scale_unchecked


def change_loaders(torch: Any, done: Done, change: Callable[[Any], None]) -> None:
    """Changes each loader with workers as it starts, after its arguments have been checked."""
    loader_type = torch.utils.data.DataLoader
    iterate = loader_type.__iter__

    @functools.wraps(iterate)
    def changed(loader: Any) -> Any:
        if loader.num_workers > 0:
            change(loader)
            done()
        return iterate(loader)

    loader_type.__iter__ = changed


def no_workers(torch: Any, done: Done) -> None:
    change_loaders(torch, done, lambda loader: vars(loader).update(num_workers=0, timeout=0))


def spawn(torch: Any, done: Done) -> None:
    change_loaders(torch, done, lambda loader: setattr(loader, "multiprocessing_context", "spawn"))


HOOKS = {
    "cpu": cpu,
    "no-cudnn": no_cudnn,
    "anomaly": anomaly,
    "no-workers": no_workers,
    "spawn": spawn,
}
