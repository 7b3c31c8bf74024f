"""Keeps a copy of each file before the job changes it, where no overlay protects it.

cuwhy puts them back after the rerun: ../kept_files.cpp reads the journal that is written here.
Nothing is imported that a project might have a module of its own for.
"""

import _thread
import errno
import os
import stat
import sys
from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
FIELDS = 8
SPACE_LEFT_TO_JOB = 256 << 20


if sys.platform == "win32":
    import msvcrt
    import nt

    def hold(file: Any, held: bool) -> None:
        file.seek(1 << 30)  # past its end, since a locked byte cannot be read
        while True:
            try:
                return msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if held else msvcrt.LK_UNLCK, 1)
            except OSError as error:
                if error.errno != errno.EDEADLOCK:  # it gives up after ten seconds
                    raise

    def free_bytes(folder: str) -> int:
        return nt._getdiskusage(folder)[1]

else:
    import fcntl

    def hold(file: Any, held: bool) -> None:
        fcntl.flock(file, fcntl.LOCK_EX if held else fcntl.LOCK_UN)

    def free_bytes(folder: str) -> int:
        disk = os.statvfs(folder)
        return disk.f_bavail * disk.f_frsize


def read_list(name: str) -> "list[str]":
    with open(os.path.join(FOLDER, name), "rb") as file:
        return os.fsdecode(file.read()).split("\0")[:-1]


def locate(path: Any, folder: Any = None, follow: bool = False) -> str:
    """The canonical path, of a link itself unless `follow`. `folder` is a call's dir_fd."""
    name = "/proc/self/fd/" + str(path) if isinstance(path, int) else os.fsdecode(path)
    if folder is not None and folder >= 0:
        name = os.path.join("/proc/self/fd/" + str(folder), name)
    if os.name == "nt":
        # realpath would turn a drive into its server, which is not how cuwhy names the folders.
        whole = os.path.abspath(name)
        if not os.path.islink(whole):
            spelt = os.path.basename(os.path.realpath(whole))
            whole = os.path.join(os.path.dirname(whole), spelt)
        elif follow:
            whole = os.path.realpath(whole)
        return whole.replace(os.sep, "/")
    parent, last = os.path.split(name.rstrip("/"))
    if follow or last in ("", ".", ".."):
        return os.path.realpath(name)
    return os.path.join(os.path.realpath(parent), last)


def key_of(path: str) -> str:
    """The same for two spellings of one file. It ends with a slash."""
    return (path.lower() if os.name == "nt" else path).rstrip("/") + "/"


class Keeper:
    def __init__(self, store: str, spared: "list[str]") -> None:
        self.store = store
        self.spared = tuple(key_of(path) for path in [*spared, "/proc", "/sys"])
        self.modes = {}  # type: dict[str, int]
        self.read = 0
        self.busy = set()  # type: set[int]

    def wants(self, path: str) -> bool:
        known = key_of(path) in self.modes or key_of(path).startswith(self.spared)
        return not known and "/__pycache__/" not in path + "/"

    def keep(self, path: str) -> None:
        """Notes what is at `path`, unless a process of the job has. An error stops the change."""
        thread = _thread.get_ident()
        if thread in self.busy:
            return
        if key_of(path).startswith(key_of(self.store)):
            raise OSError(errno.EACCES, "cuwhy keeps copies of your files here", path)
        if not self.wants(path):
            return
        self.busy.add(thread)
        try:
            with open(os.path.join(FOLDER, "keep"), "rb+") as lock:
                hold(lock, True)
                try:
                    self.note(path)
                finally:
                    hold(lock, False)  # a child may have been forked meanwhile
        finally:
            self.busy.discard(thread)

    def keep_move(self, source: str, target: str) -> None:
        self.keep(source)
        self.keep(target)
        if os.path.isdir(source) and not os.path.islink(source):
            inside = [key_of(path).startswith(self.spared) for path in (source, target)]
            for name in [] if all(inside) else os.listdir(source):
                self.keep_move(source + "/" + name, target + "/" + name)

    def note(self, path: str) -> None:
        with open(os.path.join(self.store, "journal"), "ab+") as journal:
            journal.seek(self.read)
            fields = journal.read().split(b"\0")[:-1]
            for end in range(FIELDS, len(fields) + 1, FIELDS):
                entry = fields[end - FIELDS : end]
                self.modes[key_of(os.fsdecode(entry[0]))] = int(entry[1])
                self.read += sum(map(len, entry)) + FIELDS
            journal.truncate(self.read)  # a process may have died in mid-entry
            if key_of(path) not in self.modes:
                values = (path, *self.original(path))
                journal.write(b"".join(os.fsencode(str(value)) + b"\0" for value in values))

    def original(self, path: str) -> "tuple[object, ...]":
        if self.modes.get(key_of(os.path.dirname(path))) == 0 or not os.path.lexists(path):
            return (0, 0, 0, 0, 0, 0, "")
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode):
            self.copy(path, status.st_size)
        target = os.readlink(path) if stat.S_ISLNK(status.st_mode) else ""
        modified = divmod(status.st_mtime_ns, 10**9)
        number = 0 if os.name == "nt" else status.st_ino
        return (status.st_mode, number, status.st_uid, status.st_gid, *modified, target)

    def copy(self, path: str, size: int) -> None:
        if free_bytes(self.store) < size + min(size, SPACE_LEFT_TO_JOB):
            raise OSError(errno.ENOSPC, "cuwhy has no room to keep a copy of this file", path)
        short = "/%d-%s" % (len(self.modes), os.path.basename(path))
        below = short if os.name == "nt" else path
        copy, link = (os.path.join(self.store, kind) + below for kind in ("files", "links"))
        for name in (copy, link):
            os.makedirs(os.path.dirname(name), exist_ok=True)
        with open(path, "rb") as source, open(copy, "wb") as target:
            target.writelines(iter(lambda: source.read(1 << 20), b""))
        try:  # noqa: SIM105
            os.link(path, link)
        except OSError:
            pass  # on another file system, the copy alone serves
