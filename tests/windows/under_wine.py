"""Runs cuwhy.exe and a real Windows Python under the Wine that scripts/test-windows has started."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from made_up_environment import NEUTRAL, write
from made_up_index import unpack_pip

ROOT = Path(__file__).resolve().parents[2]
PYTHON_HOME = ROOT / "build-release/windows/python"
DRIVE = Path(os.environ["WINEPREFIX"]) / "drive_c"
OWN = [name for name in os.environ if name.startswith(("PIP_", "UV_", "XDG_"))]


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Ran:
    def __init__(self, done):
        self.status, self.raw = done.returncode, done.stdout
        self.stdout, self.stderr = (
            text.decode(errors="replace") for text in (done.stdout, done.stderr)
        )
        print(self.stdout[-3000:], self.stderr[-3000:])

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def ids(self):
        return [cause["id"] for cause in self.json["causes"]]


class Computer:
    """A user's folder, with Chinese and a space in its name."""

    def __init__(self, program, folder):
        self.program, self.folder = program, folder / "我的 项目"
        self.folder.mkdir(parents=True)
        self.variables = NEUTRAL | dict.fromkeys(OWN) | {
            "XDG_STATE_HOME": windows_path(folder / "state"),
            "XDG_CACHE_HOME": windows_path(folder / "cache"),
            "PIP_DISABLE_PIP_VERSION_CHECK": 1,
            "PYTHONDONTWRITEBYTECODE": None,
            "KMP_AFFINITY": "disabled",  # Intel's OpenMP cannot start under Wine without it
        }  # fmt: skip

    def start(self, *words, terminal=None, **changes):
        """Through pipes or a terminal: under Wine, Python cannot write to a Linux file."""
        merged = os.environ | self.variables | changes
        return subprocess.Popen(
            [
                *(["setsid", "--ctty"] if terminal else []),
                "wine",
                *(windows_path(word) if isinstance(word, Path) else str(word) for word in words),
            ],
            cwd=self.folder,
            env={name: str(value) for name, value in merged.items() if value is not None},
            **dict.fromkeys(("stdin", "stdout", "stderr"), terminal or subprocess.PIPE),
        )

    def run(self, *words, stdin=b"", **changes):
        with self.start(*words, **changes) as process:
            try:
                streams = process.communicate(stdin, timeout=900)
            finally:
                process.kill()
        return Ran(subprocess.CompletedProcess(words, process.returncode, *streams))

    def __call__(self, *words, **options):
        return self.run(self.program, *words, **options)

    def make_venv(self):
        """It is active, and has pip."""
        self.prefix = self.folder / "环境"
        self.python, self.site = (
            self.prefix / "Scripts/python.exe",
            self.prefix / "Lib/site-packages",
        )
        made = self.run(PYTHON_HOME / "python.exe", "-m", "venv", "--without-pip", self.prefix)
        assert made.status == 0
        unpack_pip(self.site)
        self.variables |= {
            "VIRTUAL_ENV": windows_path(self.prefix),
            "WINEPATH": windows_path(self.python.parent),
        }
        return self

    def install(self, *wheels):
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(self.site)

    def installed(self):
        return {path.name.removesuffix(".dist-info") for path in self.site.glob("*.dist-info")}


def compile_dll(file, code, *libraries):
    source = write(file.with_suffix(".c"), code)
    flags = ["-shared", "-nostdlib", "-Wl,--entry=0", "-Wl,--export-all-symbols"]
    subprocess.run([os.environ["CC"], *flags, "-o", file, source, *libraries], check=True)
    source.unlink()
    return file


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    with zipfile.ZipFile(os.environ["CUWHY_WHEEL"]) as wheel:
        [name] = (name for name in wheel.namelist() if name.endswith("scripts/cuwhy.exe"))
        return Path(wheel.extract(name, tmp_path_factory.mktemp("program")))


@pytest.fixture
def computer(program, tmp_path):
    return Computer(program, tmp_path)


@pytest.fixture(scope="session")
def driver_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    for source, name in (("cuda.c", "nvcuda.dll"), ("nvml.c", "nvml.dll")):
        command = [
            os.environ["CC"],
            "-shared",
            "-static",
            "-o",
            folder / name,
            ROOT / "tests/fakes" / source,
        ]
        subprocess.run(command, check=True)
    return list(folder.glob("*.dll"))


@pytest.fixture
def driver(driver_files):
    """The fake one, where Windows keeps NVIDIA's."""
    placed = [Path(shutil.copy(file, DRIVE / "windows/system32")) for file in driver_files]
    yield
    for file in placed:
        file.unlink()
