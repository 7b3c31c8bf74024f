"""Bisect between real releases from PyPI."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from made_up_environment import NEUTRAL, write
from made_up_index import installed, run

JOB = """\
import argparse
import torch

with open("kept/runs.txt", "a") as runs:
    print(torch.__version__[:5], file=runs)
torch.save({"weights": torch.ones(2), "args": argparse.Namespace(rate=0.1)}, "model.pt")
print(torch.load("model.pt")["args"].rate)
"""


@pytest.mark.slow
def test_the_new_default_of_torch_load_is_found_though_cuwhy_is_killed(cuwhy, tmp_path, uv):
    prefix = tmp_path / "env"
    variables = {
        **NEUTRAL,
        "XDG_STATE_HOME": tmp_path / "state",
        "XDG_CACHE_HOME": tmp_path / "cache",
        "CUWHY_RERUN_WRITES": tmp_path / "kept",
        "PATH": f"{uv.parent}:{os.environ['PATH']}",
    }
    environment = cuwhy.environment(variables)
    job = [prefix / "bin/python", "job.py"]
    arguments = ["bisect", "--yes", "--json", "--pypi-only", "--", *job]
    command = [cuwhy.path, *arguments]
    write(tmp_path / "job.py", JOB)
    write(tmp_path / "kept/runs.txt", "")
    try:
        run(uv, "venv", "--python", sys.executable, prefix, env=environment)
        run(uv, "pip", "install", "--python", prefix, "torch==2.6.0", "numpy", env=environment)
        before = installed(prefix)
        with subprocess.Popen(
            command, env=environment, cwd=tmp_path, stderr=subprocess.PIPE, text=True
        ) as first:
            for line in first.stderr:
                if "Downloading torch" in line and (tmp_path / "kept/runs.txt").stat().st_size > 6:
                    first.kill()
        assert first.returncode == -9

        result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True)
        answer = json.loads(result.stdout)
        found, [cause] = answer["bisect"], answer["causes"]
        assert (found["resumed"], found["control"]["result"]) == (True, "same")
        assert (found["works"], cause["id"]) == ("2.5.1", "checkpoint-weights-only")
        runs = ["2.6.0", "2.6.0", "2.5.1", "2.5.1", "2.6.0", "2.6.0", "2.5.1"]
        assert (tmp_path / "kept/runs.txt").read_text().split() == runs
        assert installed(prefix) == before
        assert not list(tmp_path.glob("cache/cuwhy/bisect/*"))

        for line in cause["fixes"][0]["commands"]:
            run("sh", "-c", line, env=environment)
        subprocess.run(job, cwd=tmp_path, check=True)
    finally:
        for folder in (prefix, tmp_path / "cache"):
            shutil.rmtree(folder, ignore_errors=True)
