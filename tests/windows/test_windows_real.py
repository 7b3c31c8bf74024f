"""Real torch, uv and IPython for Windows, from PyPI."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from made_up_environment import write
from made_up_index import module, wheel
from under_wine import PYTHON_HOME, windows_path

pytestmark = pytest.mark.slow
TRAINS = "import torch; m = torch.nn.Linear(2, 1); m(torch.ones(2)).backward(); print('trained')"


@pytest.fixture
def fetch(uv):
    def into(folder, *packages):
        flags = ["--python-platform", "windows", "--python-version", "3.12", "--link-mode", "copy"]
        subprocess.run(
            [uv, "pip", "install", "-q", *flags, "--target", folder, *packages], check=True
        )

    return into


def test_torch_2_4_0_is_diagnosed_repaired_and_brought_back(computer, fetch, tmp_path):
    fetch(computer.make_venv().site, "torch==2.4.0")
    log = computer.run(computer.python, "-c", TRAINS, PYTHONIOENCODING="utf-8").stderr
    assert "WinError 126" in log
    for result in (computer("check", "--json"), computer("explain", "--json", stdin=log.encode())):
        assert (
            "fbgemm.dll of torch needs libomp140.x86_64.dll" in result.json["causes"][0]["summary"]
        )
    flags = [
        "--platform",
        "win_amd64",
        "--python-version",
        "3.12",
        "--no-deps",
        "-q",
        "-d",
        tmp_path / "wheels",
    ]
    subprocess.run([sys.executable, "-m", "pip", "download", *flags, "torch==2.4.1"], check=True)
    assert computer("fix", "--apply", "--yes", "--wheels", tmp_path / "wheels").status == 0
    assert computer.run(computer.python, "-c", TRAINS).stdout.strip() == "trained"
    assert computer("fix", "--undo", "--yes").status == 0
    assert "WinError 126" in computer.run(computer.python, "-c", TRAINS).stderr


def test_a_working_torch_passes_and_runs(computer, fetch):
    fetch(computer.make_venv().site, "torch==2.16.0")
    checked = computer("check")
    assert (checked.status, "torch finds all that it needs" in checked.stdout) == (0, True)
    ran = computer("run", "--", "python", "-c", TRAINS)
    assert (ran.status, ran.stdout.strip()) == (0, "trained")


def test_the_kernels_of_a_real_dll_are_read(cuwhy, computer, fetch, tmp_path):
    fetch(tmp_path / "site", "--no-deps", "nvidia-nvjpeg-cu12")
    [dll] = tmp_path.rglob("nvjpeg64*.dll")
    found = computer("archs", "--json", dll).json["sass"]
    assert "sm_86" in found
    assert found == cuwhy("archs", "--json", dll).json["sass"]


def test_the_notebook_extension_explains_a_cell(computer, fetch):
    fetch(computer.make_venv().site, "ipython")
    assert (
        computer.run(
            computer.python, "-m", "pip", "install", Path(os.environ["CUWHY_WHEEL"])
        ).status
        == 0
    )
    code = """
from IPython import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell("%load_ext cuwhy")
shell.run_cell("raise IndexError('Target 12 is out of bounds.')")
"""
    ran = computer.run(computer.python, "-c", code, PYTHONIOENCODING="utf-8")
    assert "cause: " in ran.stdout + ran.stderr


WINE = subprocess.run(["wine", "--version"], capture_output=True, text=True).stdout


@pytest.mark.skipif(WINE.startswith("wine-8"), reason="uv hangs under Wine 8")
def test_setup_makes_an_environment_and_takes_it_back(computer, fetch, tmp_path):
    fetch(tmp_path / "uv", "uv")
    wheel(tmp_path / "pypi", "tqdm", "4.66.0", module("tqdm", "4.66.0"))
    for name in ("pip", "setuptools", "wheel"):
        wheel(tmp_path / "pypi", name, "1.0", module(name + "_", "1.0"))
    write(computer.folder / "requirements.txt", "tqdm\n")
    write(computer.folder / "train.py", "import tqdm\nprint('Training complete')\n")
    index = f"file:///Z:{tmp_path}/pypi"
    computer.variables |= {
        "WINEPATH": f"{windows_path(tmp_path / 'uv/bin')};{windows_path(PYTHON_HOME)}",
        "PIP_INDEX_URL": index,
        "UV_DEFAULT_INDEX": index,
        "UV_CACHE_DIR": windows_path(tmp_path / "uv-cache"),
    }
    result = computer("setup", "--yes", "--python", "3.12", "--", "python", "train.py")
    assert (result.status, "the job runs in it" in result.stdout) == (0, True)
    assert (computer.folder / ".venv/Lib/site-packages/tqdm").is_dir()
    assert computer("fix", "--undo", "--yes").status == 0
    assert not (computer.folder / ".venv").exists()
