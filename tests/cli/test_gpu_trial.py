"""A dry run of `scripts/test --gpu`. It shows that the harness works, and nothing about a GPU."""

import ctypes
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from made_up_environment import write
from made_up_machine import BARE, add_driver

ROOT = Path(__file__).resolve().parents[2]
FAKES = ROOT / "tests/fakes"
NVCC = f"""#!/bin/sh
[ "$1" = --list-gpu-code ] && exec printf '%s\\n' sm_75 sm_80 sm_86 sm_89 sm_90
[ "$1" = --version ] && exec echo 'Cuda compilation tools, release 13.2, V13.2.86'
exec gcc -shared -fPIC -DARCHITECTURE="${{3##*sm_}}" -o "$5" {FAKES}/kernel.c
"""


@pytest.fixture
def trial(cuwhy, fake_driver, tmp_path):
    write(tmp_path / "bin/nvcc", NVCC).chmod(0o755)
    write(tmp_path / "site/sitecustomize.py", (FAKES / "trial_gpu.py").read_text())
    machine = BARE | {
        "PATH": f"{tmp_path}/bin:/usr/bin:/bin",
        "PYTHON": sys.executable,
        "CUWHY": cuwhy.path,
        "CUWHY_MACHINE_ROOT": add_driver(tmp_path / "root", "595.45.04"),
        "LD_LIBRARY_PATH": fake_driver,
        "FAKE_DRIVER": "595.45.04",
        "FAKE_CUDA": 13020,
        "FAKE_HELD": tmp_path / "held",
    }

    def run(**changes):
        command = [ROOT / "scripts/test", "--gpu", "--out", tmp_path / "out"]
        variables = cuwhy.environment(machine | changes)
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    return run


def test_without_a_gpu_it_says_so(trial, tmp_path):
    done = trial(FAKE_GPUS="")
    assert (done.returncode, done.stdout) == (0, "skipped: CUDA finds no GPU on this machine\n")
    assert not (tmp_path / "out").exists()


def test_a_gpu_that_torch_cannot_use_is_no_pass(trial, tmp_path):
    write(tmp_path / "broken/torch.py", "raise ImportError('no torch')")
    done = trial(PYTHONPATH=tmp_path / "broken")
    assert done.returncode == 2
    assert "set PYTHON" in done.stderr


def test_every_case_passes_on_the_fake_gpu(trial, tmp_path):
    done = trial(PYTHONPATH=tmp_path / "site", FAKE_GPUS="cc=86;cc=86")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "11 ok, 0 failed, 0 skipped" in done.stdout


def test_wrong_answers_fail_every_case(trial, tmp_path):
    answer = '{"verdict": "diagnosed", "causes": [{"id": "disk-full"}], "gpus": []}'
    script = f"#!/bin/sh\n[ $1 = run ] || exec echo '{answer}'\necho '{answer}' >$5\nexit 1\n"
    write(tmp_path / "wrong", script).chmod(0o755)
    done = trial(PYTHONPATH=tmp_path / "site", CUWHY=tmp_path / "wrong")
    assert done.returncode == 1
    assert "0 ok, 10 failed, 1 skipped" in done.stdout
    assert done.stdout.count("disk-full") == 9


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
def test_the_real_kernel_compiles_without_ptx(cuwhy, tmp_path):
    sys.path.insert(0, str(ROOT / "tests/gpu"))
    try:
        from trial import Bench
    finally:
        sys.path.pop(0)
    bench = Bench(tmp_path)
    bench.gpus = [{"major": 8, "minor": 6}]
    fitting, foreign = bench.architectures()
    assert (max(fitting), 89 in foreign) == (86, False)
    library = bench.compile(min(foreign))
    found = cuwhy("archs", "--json", library).json
    assert (found["sass"], found["ptx"]) == ([f"sm_{min(foreign)}"], [])
    assert ctypes.CDLL(str(library)).launch
