"""Fixtures that run the built program as a user would."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parent.parent
# A shell's background job ignores Ctrl-C, and would hand that down to the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self) -> Any:
        assert self.stdout, f"no answer, status {self.status}: {self.stderr}"
        return json.loads(self.stdout)

    @property
    def ids(self) -> list[str]:
        """The causes of a JSON answer, best first."""
        return [cause["id"] for cause in self.json["causes"]]


@dataclass(frozen=True)
class Cuwhy:
    path: Path

    @staticmethod
    def environment(changes: Mapping[str, object] | None = None) -> dict[str, str]:
        """This process's environment in English, with `changes`; None removes a variable."""
        english = {"LANG": "C.UTF-8", "LANGUAGE": None, "LC_ALL": None, "LC_MESSAGES": None}
        merged = {**os.environ, **english, **(changes or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def __call__(
        self,
        *args: object,
        stdin: str | bytes = b"",
        env: Mapping[str, object] | None = None,
        cwd: Path | None = None,
        timeout: float = 300,
    ) -> Result:
        done = subprocess.run(
            [self.path, *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            env=self.environment(env),
            cwd=cwd,
            capture_output=True,
            timeout=timeout,
        )
        # Decoding is strict, since whatever it reads, the program must write UTF-8.
        return Result(done.returncode, done.stdout.decode(), done.stderr.decode())

    def explain(self, log: str | bytes, *args: object) -> Result:
        """The JSON answer for a log alone."""
        return self("explain", "--json", "--log-only", *args, "-", stdin=log)


@pytest.fixture(scope="session")
def cuwhy() -> Cuwhy:
    path = Path(os.environ.get("CUWHY", ROOT / "build/cuwhy")).absolute()
    if not path.is_file():
        pytest.exit(f"{path} is not built: run scripts/test, or set CUWHY", returncode=2)
    return Cuwhy(path)


@pytest.fixture(scope="session")
def torch_python() -> Path:
    """An interpreter with real torch: scripts/test installs it beside pytest."""
    return Path(sys.executable)


@pytest.fixture(scope="session")
def fake_driver(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder for LD_LIBRARY_PATH with a fake driver, steered as fakes/fake.h describes."""
    folder = tmp_path_factory.mktemp("driver")
    for source, name in (("cuda.c", "libcuda.so.1"), ("nvml.c", "libnvidia-ml.so.1")):
        flags = ["-shared", "-fPIC", f"-Wl,-soname,{name}", "-o", str(folder / name)]
        subprocess.run(["gcc", *flags, str(ROOT / "tests/fakes" / source), "-ldl"], check=True)
    return folder


@pytest.fixture(scope="session")
def uv(torch_python: Path) -> Path:
    """The real uv, which scripts/test installs beside pytest."""
    found = shutil.which("uv", path=f"{torch_python.parent}:{os.environ['PATH']}")
    assert found, "uv is neither beside this Python nor on PATH"
    return Path(found)
