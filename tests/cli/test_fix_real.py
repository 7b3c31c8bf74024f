"""Repairs of what is really broken: real torch, real installers, and packages from PyPI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from made_up_environment import NEUTRAL, write
from made_up_index import installed, run

CONDAS = ["conda", "mamba", "micromamba"]
REPLICA_JOB = """\
import sys
import torch
from torch._utils import ExceptionWrapper
from modeling import Encoder

# DataParallel's own replicate(), with its copy to the GPUs made on the CPU.
replication = sys.modules["torch.nn.parallel.replicate"]
replication._broadcast_coalesced_reshape = lambda tensors, *_, **__: [[t.clone() for t in tensors]]
[replica] = replication.replicate(Encoder().double(), [0])
try:
    print(replica(torch.ones(1, 2)).dtype)
    sys.exit()
except StopIteration:
    caught = ExceptionWrapper(where="in replica 0 on device 0")
caught.reraise()
"""
MODELING = """\
from torch import nn


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.dense = nn.Linear(2, 2)

    def forward(self, mask):
        mask = mask.to(dtype=next(self.parameters()).dtype)
        return self.dense(mask)
"""
BYTE_JOB = """\
import torch

conv = torch.nn.Conv2d(1, 1, 3)
image = torch.ones(1, 1, 8, 8, dtype=torch.uint8)
out = conv(image)
print(out.dtype)
"""


@pytest.fixture
def fix(cuwhy, tmp_path, uv):
    variables = {
        **NEUTRAL,
        "XDG_STATE_HOME": tmp_path,
        "PATH": f"{uv.parent}:{os.environ['PATH']}",
        "CONDA_CHANNELS": "conda-forge",
    }
    # With --pypi-only, nothing is asked of torch's own index.
    return lambda *args: cuwhy(
        "fix", "--pypi-only", *args, env=variables, cwd=tmp_path, timeout=3600
    )


def attempt(*command, cwd):
    done = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    write(cwd / "job.log", done.stdout)
    return done.returncode, done.stdout.strip()


@pytest.mark.parametrize(
    ("files", "output"),
    [
        ({"job.py": REPLICA_JOB, "modeling.py": MODELING}, "torch.float64"),
        ({"job.py": BYTE_JOB}, "torch.float32"),
    ],
    ids=["story 3", "story 8"],
)
def test_a_patch_makes_the_failing_script_run(fix, torch_python, tmp_path, files, output):
    for name, text in files.items():
        write(tmp_path / name, text)
    assert attempt(torch_python, "job.py", cwd=tmp_path)[0] == 1
    assert "\n+" in fix("job.log").stdout
    assert {name: (tmp_path / name).read_text() for name in files} == files
    result = fix("job.log", "--apply", "--yes")
    assert result.status == 0, result.stdout + result.stderr
    assert attempt(torch_python, "job.py", cwd=tmp_path) == (0, output)
    assert fix("--undo").status == 0
    assert {name: (tmp_path / name).read_text() for name in files} == files


@pytest.fixture
def broken(tmp_path, uv):
    """Makes an environment of the installer's own, and deletes its gigabytes afterwards."""
    prefix = tmp_path / "env"

    def make(installer, pins, forced=()):
        run(
            uv,
            "venv",
            "--python",
            sys.executable,
            *(["--seed"] if installer == "pip" else []),
            prefix,
        )
        # uv sets the scene, since it is quicker; the record of the installer decides who repairs.
        for words in filter(None, (pins, forced and ["--no-deps", *forced])):
            run(uv, "pip", "install", "--python", prefix, *words)
        if installer == "pip":
            config = prefix / "pyvenv.cfg"
            config.write_text(config.read_text().replace("\nuv = ", "\n# "))
            for record in prefix.glob("lib/*/site-packages/*/INSTALLER"):
                record.unlink()
                record.write_text("pip\n")
        return prefix

    yield make
    shutil.rmtree(prefix)


def assert_repaired_and_undone(fix, prefix, installer, args, symptom):
    def works():
        return attempt(*symptom, cwd=prefix.parent)[0] == 0

    before = installed(prefix)
    assert not works()
    result = fix("--env", prefix, "--apply", "--yes", "--json", *args)
    # A fault of a GPU that is not here cannot be tried again.
    state = "applied" if {"--gpu", "--driver"} & set(args) else "verified"
    assert (result.status, result.json["outcome"]["state"]) == (0, state), result.stdout
    program = result.json["repair"]["commands"][0].split()[0]
    assert program in {"uv": ["uv"], "conda": CONDAS}.get(
        installer, [f"{prefix}/bin/python3", f"{prefix}/bin/python"]
    )
    assert works()
    undone = fix("--env", prefix, "--undo")
    assert undone.status == 0, undone.stderr
    assert installed(prefix) == before
    assert not works()


def tensorboard(prefix):
    return ["env", f"PATH={prefix}/bin", "/bin/bash", "-c", "tensorboard --version"]


@pytest.mark.parametrize("installer", ["uv", pytest.param("pip", marks=pytest.mark.slow)])
def test_no_tensorboard(fix, broken, installer):
    prefix = broken(installer, [])
    assert_repaired_and_undone(fix, prefix, installer, ["job.log"], tensorboard(prefix))


def test_a_missing_module_with_pip(fix, broken):
    prefix = broken("pip", [])
    assert_repaired_and_undone(
        fix, prefix, "pip", ["job.log"], [prefix / "bin/python", "-c", "import tqdm"]
    )


ARCHS = "import torch; archs = torch._C._cuda_getArchFlags().split()"
BROKEN = {
    "wrong torchvision": (
        ["torch==2.16.0", "numpy", "pillow"],
        ["torchvision==0.19.1"],
        [],
        "import torchvision",
    ),
    "numpy 2": (
        ["torch==1.13.1", "numpy>2"],
        [],
        [],
        "import numpy, torch; torch.from_numpy(numpy.ones(1))",
    ),
    "old for the GPU": (
        ["torch==2.4.1"],
        [],
        ["--gpu", "RTX 5090"],
        f"{ARCHS}; assert 'sm_120' in archs",
    ),
    "new for the driver": (
        ["torch==2.4.1"],
        [],
        ["--driver", "470.82"],
        "import torch; assert torch.version.cuda < '12'",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["uv", "pip"])
@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_torch_environment(fix, broken, fault, installer):
    pins, forced, args, code = BROKEN[fault]
    prefix = broken(installer, pins, forced)
    assert_repaired_and_undone(fix, prefix, installer, args, [prefix / "bin/python", "-c", code])
    run(prefix / "bin/python", "-c", "import torch; torch.ones(2).sum()")


@pytest.fixture
def conda_forge(tmp_path):
    """Makes a conda environment from conda-forge alone."""
    program = next(filter(shutil.which, CONDAS), None)
    if not program:
        pytest.skip("no conda is on PATH")
    home = tmp_path / "envs"

    def make(*specs):
        channel = ["--override-channels", "-c", "conda-forge"]
        run(program, "create", "-y", "-p", home / "env", *channel, "python=3.11", "pip", *specs)
        return home / "env"

    yield make
    shutil.rmtree(home)


def conda_packages(prefix):
    return sorted(record.name for record in prefix.glob("conda-meta/*.json"))


@pytest.mark.slow
def test_condas_numpy_is_replaced_by_conda(fix, conda_forge, uv):
    prefix = conda_forge("numpy>2")
    run(uv, "pip", "install", "--python", prefix / "bin/python", "torch==1.13.1")
    before = conda_packages(prefix)
    symptom = [prefix / "bin/python", "-c", BROKEN["numpy 2"][-1]]
    assert_repaired_and_undone(fix, prefix, "conda", [], symptom)
    assert conda_packages(prefix) == before


@pytest.mark.slow
def test_conda_makes_the_environment_for_another_python(fix, conda_forge, uv):
    prefix = conda_forge()
    run(uv, "pip", "install", "--python", prefix / "bin/python", "torch==1.13.1")
    for record in prefix.glob("lib/*/site-packages/torch-*/INSTALLER"):
        record.unlink()
        record.write_text("pip\n")
    result = fix("--env", prefix, "--driver", "440.33", "--apply", "--yes", "--json")
    assert (result.status, result.json["outcome"]["state"]) == (0, "applied"), result.stdout
    made = Path(result.json["repair"]["new_environment"])
    assert any(name.startswith("python-3.10.") for name in conda_packages(made))
    run(made / "bin/python", "-c", "import torch; assert torch.version.cuda == '10.2'")
    assert fix("--env", prefix, "--undo").status == 0
    assert list(prefix.parent.iterdir()) == [prefix]
