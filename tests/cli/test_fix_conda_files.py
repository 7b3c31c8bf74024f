"""An edited environment.yml is valid, and a real solver can serve it."""

import json
import shutil
import subprocess

import pytest
import yaml

OLD = """\
name: paper
channels:
  - pytorch
  - conda-forge
dependencies:
  - python=3.7.6=h0371630_2
  - numpy=1.18.1=py37h4f9e942_0
  - pip=20.0.2=py37_1
  - pytorch=1.4.0=py3.7_cuda10.1.243_cudnn7.6.3_0
  - torchvision=0.5.0=py37_cu101
  - cudatoolkit=10.1.243=h6bb024c_0
  - tqdm=4.42.1=py_0
"""
LAYOUTS = {
    "exported": OLD,
    "with a pip section": OLD + "  - pip:\n    - einops==0.3.0\n",
    "not indented": OLD.replace("  - ", "- "),
    "CRLF": OLD.replace("\n", "\r\n"),
    "in brackets": "channels: [pytorch, conda-forge]\ndependencies: [python=3.7, pytorch=1.4.0,  # old\n  torchvision=0.5.0, cudatoolkit=10.1, tqdm]\n",
}


def parts(text):
    entries = yaml.safe_load(text)["dependencies"]
    [by_pip] = [entry["pip"] for entry in entries if isinstance(entry, dict)]
    return [entry for entry in entries if isinstance(entry, str)], by_pip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_torch_after_the_channels_last_goes_to_pip(rewrite, layout):
    by_conda, by_pip = parts(rewrite("environment.yml", LAYOUTS[layout], "--gpu", "RTX 5090"))
    assert {"torch==2.7.1+cu128", "torchvision==0.22.1+cu128"} <= set(by_pip)
    assert ("einops==0.3.0" in by_pip) == ("einops" in LAYOUTS[layout])
    assert "python=3.9" in by_conda and any(entry.startswith("pip") for entry in by_conda)
    assert not [entry for entry in by_conda if "torch" in entry or "py37" in entry]


def test_a_channel_joins_the_list_that_is_there(rewrite):
    edited = rewrite("environment.yml", LAYOUTS["in brackets"], "--gpu", "RTX 4090")
    assert edited.count("channels") == 1
    assert yaml.safe_load(edited)["channels"] == ["pytorch", "nvidia", "conda-forge"]


@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_condas_part_of_the_edit_is_solved(rewrite, tmp_path):
    by_conda, _ = parts(rewrite("environment.yml", OLD, "--gpu", "RTX 5090"))
    command = ["micromamba", "create", "--dry-run", "--json", "--yes", "--name", "trial"]
    command += ["--root-prefix", tmp_path / "mamba", "--override-channels", "-c", "conda-forge"]
    done = subprocess.run([*command, *by_conda], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    chosen = {one["name"]: one["version"] for one in json.loads(done.stdout)["actions"]["LINK"]}
    assert chosen["python"].startswith("3.9.") and chosen["numpy"].startswith("1.")
