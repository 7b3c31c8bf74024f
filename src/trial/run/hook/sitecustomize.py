"""Makes an experiment's change inside each Python process of a rerun. Valid on Python 3.6.

cuwhy puts this folder first on PYTHONPATH, and learns what happened from the files left in it.
"""

import importlib.machinery
import os
import sys
from types import ModuleType
from typing import Any, Callable

import cuwhy_changes
import cuwhy_writes

FOLDER = os.path.dirname(os.path.abspath(__file__))


def leave_mark(name: str) -> None:
    open(os.path.join(FOLDER, name), "w").close()


def pin_variables() -> None:
    """Scripts often set CUDA_VISIBLE_DEVICES and the like, which would undo the change."""
    pinned = {}
    with open(os.path.join(FOLDER, "pinned"), "rb") as file:
        for line in os.fsdecode(file.read()).splitlines():
            name, equals, value = line.partition("=")
            if equals:
                pinned[name] = os.environ[name] = value
            elif os.environ.get(name):
                leave_mark("overridden")  # the loader has read it already
    kind: Any = type(os.environ)
    set_item = kind.__setitem__
    kind.__setitem__ = lambda self, name, value: set_item(self, name, pinned.get(name, value))


class AfterImport:
    """A finder that calls `action` once a module has been imported."""

    def __init__(self, name: str, action: Callable[[ModuleType], None]) -> None:
        self.name = name
        self.action = action
        self.searching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self.name or self.searching:
            return None
        from importlib.util import find_spec

        self.searching = True
        try:
            spec: Any = find_spec(name)
        finally:
            self.searching = False
        if spec is not None and hasattr(spec.loader, "exec_module"):
            execute = spec.loader.exec_module

            def execute_then_act(module: ModuleType) -> None:
                execute(module)
                self.action(module)

            spec.loader.exec_module = execute_then_act
        return spec


def after_import(name: str, action: Callable[[ModuleType], None]) -> None:
    sys.meta_path.insert(0, AfterImport(name, action))


def change_torch(torch: ModuleType) -> None:
    cuwhy_changes.HOOKS[HOOK](torch, lambda: leave_mark("patched"))


def run_shadowed_sitecustomize() -> None:
    others = [entry for entry in sys.path if os.path.abspath(entry) != FOLDER]
    spec: Any = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


HOOK = os.environ.get("CUWHY_HOOK", "")
cuwhy_writes.start(after_import)
pin_variables()
if HOOK:
    after_import("torch", change_torch)
leave_mark("hooked")
run_shadowed_sitecustomize()
