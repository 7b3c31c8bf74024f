"""Finds the native program and runs it."""

import os
import shutil
import subprocess
import sys
from typing import Sequence, Union


class Error(Exception):
    """cuwhy could not do its job. A failure that it finds is an answer, not an error."""


def find_program() -> str:
    """The program that was installed with this package. A kernel's PATH often lacks it."""
    site = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    # Where `pip install --target` puts it, and where a site of Linux or of Windows has it.
    places = ("bin", "../../../bin", "../../Scripts", "../Scripts")
    folders = [os.path.normpath(os.path.join(site, place)) for place in places]
    # A name with its folder, since on Windows `which` would first look in the working folder.
    name = "cuwhy.exe" if os.name == "nt" else "cuwhy"
    for folder in folders + os.get_exec_path():
        program = shutil.which(os.path.join(folder or os.curdir, name))
        if program is not None:
            return program
    raise Error("the program `cuwhy` is neither beside this package nor on PATH; reinstall it")


def own_environment() -> str:
    """This interpreter's environment for --env. A prefix alone may hold several Pythons."""
    is_python = os.path.basename(sys.executable or "").startswith("python")
    return sys.executable if is_python else sys.prefix


def run(arguments: Sequence[str], log: Union[str, bytes] = b"") -> str:
    """What the program prints, given `log` as its input."""
    try:
        done = subprocess.run(
            [find_program(), *arguments],
            input=log.encode("utf-8", "replace") if isinstance(log, str) else log,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    except OSError as error:
        raise Error(f"the program could not be started: {error}") from error
    if done.returncode not in (0, 1) or not done.stdout:
        reason = done.stderr.decode("utf-8", "replace").strip().replace("cuwhy: ", "", 1)
        raise Error(reason or f"the program ended with status {done.returncode}")
    return done.stdout.decode("utf-8")
