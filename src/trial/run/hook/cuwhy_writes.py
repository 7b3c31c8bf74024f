"""Tells the keeper of each change that this process is about to make to a file."""

import builtins
import errno
import functools
import io
import os
import sys
from typing import Any, Callable

from cuwhy_keep import Keeper, locate, read_list

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# These open a file in C++ or Rust. Its path is the second argument, which some call `filename`.
NATIVE_WRITERS = {
    "torch": (
        "_C.PyTorchFileWriter.__init__",
        "_C.ScriptModule.save",
        "_C.ScriptModule._save_for_mobile",
        "_C.ScriptFunction.save",
    ),
    "safetensors": ("serialize_file",),
}


class Watch:
    """Its methods take the arguments of Python's audit events."""

    def __init__(self, keeper: Keeper) -> None:
        self.keeper = keeper
        self.events = {
            "open": self.open,
            "os.truncate": lambda path, length: self.write(path),
            "os.rename": self.rename,
            "os.remove": self.remove,
            "os.rmdir": self.remove,
            "os.mkdir": lambda path, mode=0, folder=None: self.make(path, folder),
            "os.symlink": lambda source, path, folder=None: self.make(path, folder),
            "os.link": lambda source, path, _=None, folder=None: self.make(path, folder),
            "_winapi.CopyFile2": lambda source, path, flags: self.write(path),
            "os.chmod": lambda path, mode, folder=None: self.touch(path, folder),
            "os.utime": lambda path, times=None, ns=None, folder=None: self.touch(path, folder),
        }  # type: dict[str, Callable[..., None]]

    def open(self, path: Any, mode: Any, flags: int) -> None:
        if flags & WRITING and not isinstance(path, int):
            self.write(path)

    def write(self, path: Any) -> None:
        if path == os.devnull:
            return
        path = locate(path, follow=True)
        if os.path.isfile(path) or not os.path.lexists(path):
            self.keeper.keep(path)

    def touch(self, path: Any, folder: Any) -> None:
        self.keeper.keep(locate(path, folder, follow=True))

    def make(self, path: Any, folder: Any) -> None:
        path = locate(path, folder)
        if not os.path.lexists(path):
            self.keeper.keep(path)

    def remove(self, path: Any, folder: Any = None) -> None:
        path = locate(path, folder)
        if os.path.lexists(path):
            self.keeper.keep(path)

    def rename(self, source: Any, target: Any, old: Any = None, new: Any = None) -> None:
        self.keeper.keep_move(locate(source, old), locate(target, new))


class Around:
    """Stands for a built-in function. Like one, it does not become a method in a class."""

    def __init__(self, function: Any, around: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.call = functools.partial(around, function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.call(*args, **kwargs)


def watch_by_wrapping(watch: Watch) -> None:
    """For a Python that has no audit events."""

    def open_file(real: Any, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        watch.open(file, mode, WRITING if set(mode) & set("wax+") else 0)
        return real(file, mode, *args, **kwargs)

    def open_descriptor(real: Any, path: Any, flags: int, *args: Any, **kwargs: Any) -> Any:
        watch.open(path, None, flags)
        return real(path, flags, *args, **kwargs)

    def announce(event: str, real: Any, *args: Any, **kwargs: Any) -> Any:
        paths = [*args, *(kwargs[name] for name in ("path", "src", "dst") if name in kwargs)]
        watch.events[event](*paths)
        return real(*args, **kwargs)

    vars(builtins)["open"] = vars(io)["open"] = Around(io.open, open_file)
    vars(os)["open"] = Around(os.open, open_descriptor)
    events = {event[3:]: event for event in watch.events if event.startswith("os.")}
    for name, event in dict(events, unlink="os.remove", replace="os.rename").items():
        setattr(os, name, Around(getattr(os, name), functools.partial(announce, event)))


def watch_native_writer(watch: Watch, dotted: str, owner: Any) -> None:
    *holders, name = dotted.split(".")
    for holder in holders:
        owner = getattr(owner, holder, None)
    if owner is None or not hasattr(owner, name):
        return
    function = getattr(owner, name)

    @functools.wraps(function)
    def write(*args: Any, **kwargs: Any) -> Any:
        path = args[1] if len(args) > 1 else kwargs.get("filename")
        if isinstance(path, (str, bytes, os.PathLike)):
            watch.write(path)
        return function(*args, **kwargs)

    setattr(owner, name, write)


def watch_native_writers(watch: Watch, writers: "tuple[str, ...]", module: Any) -> None:
    for dotted in writers:
        watch_native_writer(watch, dotted, module)


def rename_in_overlay(real: Any, src: Any, dst: Any, **folders: Any) -> None:
    """An overlay renames no folder that was there before it, and nothing into another overlay."""
    try:
        real(src, dst, **folders)
        return
    except OSError as error:
        if error.errno != errno.EXDEV or folders:
            raise
    import shutil

    is_folder = os.path.isdir(src) and not os.path.islink(src)
    if os.path.lexists(dst):
        (os.rmdir if is_folder else os.remove)(dst)
    if is_folder:
        shutil.copytree(src, dst, symlinks=True)
        shutil.rmtree(src)
    else:
        shutil.copy2(src, dst, follow_symlinks=False)
        os.remove(src)


def start(after_import: Callable[[str, Callable[[Any], None]], None]) -> None:
    identity, store, *shared = read_list("keep")
    covered = read_list("covered")
    if covered:
        for name in ("rename", "replace"):
            setattr(os, name, Around(getattr(os, name), rename_in_overlay))
    root = os.stat("/")
    # In a container, a path may mean another file than it does to cuwhy.
    if identity and identity.split() != [str(root.st_dev), str(root.st_ino)]:
        return
    watch = Watch(Keeper(store, shared + covered))
    for module, writers in NATIVE_WRITERS.items():
        after_import(module, functools.partial(watch_native_writers, watch, writers))
    if sys.version_info < (3, 9):
        watch_by_wrapping(watch)
    else:
        events = watch.events
        sys.addaudithook(lambda event, args: events[event](*args) if event in events else None)
