"""A repair and its undo lose nothing of the user's, and a missing package comes at its pin."""

import json
import os
import signal
import subprocess
import time

import pytest
from fix_fixtures import NO_TENSORBOARD, TORCH_24, break_uv
from made_up_environment import write
from made_up_index import installed, module, wheel

OLD_DRIVER = ["--apply", "--yes", "--driver", "470.82"]


def own_package(place, name, version, requires=(), code=""):
    """A wheel that no index has."""
    return wheel(place.folder / "own", name, version, module(name, version, code), requires)


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_wheel_that_no_index_has_comes_back(place, installer):
    place.make(installer, *TORCH_24)
    own = own_package(place, "torchvision", "0.15.2", code="MINE = 1\n")
    place.install(own)
    own.unlink()
    place.before = installed(place.prefix)
    assert place.fix("--apply", "--yes").status == 0
    assert "MINE" not in (place.site / "torchvision/__init__.py").read_text()
    place.assert_undone()
    assert "MINE" in (place.site / "torchvision/__init__.py").read_text()
    assert not list(place.prefix.glob(".cuwhy-undo/*"))


@pytest.mark.parametrize("origin", ["dir_info", "vcs_info", "no record"])
def test_a_torch_that_cannot_be_had_again_is_left_and_another_environment_offered(place, origin):
    place.make("uv", *TORCH_24)
    info = place.site / "torch-2.4.1.dist-info"
    if origin == "no record":
        (info / "RECORD").unlink()
    else:
        write(info / "direct_url.json", json.dumps({"url": "file:///src/pytorch", origin: {}}))
    result = place.fix(*OLD_DRIVER)
    assert (result.status, installed(place.prefix), place.records()) == (2, place.before, [])
    assert "--new-env" in result.stderr
    assert place.fix(*OLD_DRIVER, "--new-env", place.folder / "new").status == 0
    assert "torch-2.4.1+cu118" in installed(place.folder / "new")


def test_undo_leaves_a_later_install_and_what_it_needs(place):
    place.make("uv", *TORCH_24).fix("--apply", "--yes", "-", stdin=NO_TENSORBOARD)
    place.install("tqdm", own_package(place, "notes", "1.0", ["markdown"]))
    place.before |= {"tqdm-4.66.0", "notes-1.0", "markdown-3.6"}
    place.assert_undone()
    assert "no repair to undo" in place.fix("--undo").stderr


def test_undo_does_not_revert_a_later_torch(place):
    assert place.make("uv", *TORCH_24).fix(*OLD_DRIVER).status == 0
    place.install("torch==2.7.1")
    later = installed(place.prefix)
    result = place.fix("--undo")
    assert (result.status, installed(place.prefix)) == (2, later)
    assert "torch 2.7.1" in result.stderr


def test_undo_does_not_break_a_later_package(place):
    place.make("uv", *TORCH_24, "torchvision==0.15.2").fix("--apply", "--yes")
    place.install(own_package(place, "detector", "1.0", ["torchvision>=0.19"]))
    later = installed(place.prefix)
    result = place.fix("--undo")
    assert (result.status, installed(place.prefix)) == (2, later)
    assert "detector 1.0" in result.stderr


def test_an_install_after_a_killed_repair_stays(place):
    break_uv(place.make("uv", *TORCH_24), "exec sleep 100")
    where = ["--env", place.prefix, "--torch-mirror", place.mirror]
    env = place.cuwhy.environment(place.variables)
    command = [place.cuwhy.path, "fix", *OLD_DRIVER, *where]
    with subprocess.Popen(command, env=env, start_new_session=True) as job:
        while not (place.folder / "midway").exists():
            assert job.poll() is None
            time.sleep(0.02)
        os.killpg(job.pid, signal.SIGKILL)
    place.install("tqdm")
    place.before.add("tqdm-4.66.0")
    place.assert_undone()


def test_a_new_environment_that_holds_the_users_file_stays(place):
    new = place.folder / "new"
    assert place.make("uv", *TORCH_24).fix(*OLD_DRIVER, "--new-env", new).status == 0
    results = write(new / "results.csv", "0.93\n")
    said = place.fix("--undo")
    assert (results.read_text(), str(results) in said.stdout) == ("0.93\n", True)
    assert "torch-2.4.1+cu118" in installed(new)


def missing(name):
    return f"Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    import {name}\nModuleNotFoundError: No module named '{name}'\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "timm==0.4.12\n"),
        ("requirements/train.txt", "TIMM >= 0.4, < 0.5  # later ones moved the layers\n"),
        ("pyproject.toml", '[project]\nname = "x"\ndependencies = ["timm==0.4.12"]\n'),
        ("environment.yml", "dependencies:\n  - timm=0.4.12\n"),
    ],
)
def test_a_missing_package_comes_at_the_projects_pin(place, name, text):
    place.make("uv", *TORCH_24)
    own_package(place, "timm", "1.0.9")
    wheels = own_package(place, "timm", "0.4.12").parent
    write(place.project / name, text)
    result = place.fix("--apply", "--yes", "--json", "--wheels", wheels, "-", stdin=missing("timm"))
    assert result.json["outcome"]["state"] == "verified", result.stderr
    assert installed(place.prefix) - place.before == {"timm-0.4.12"}


def test_a_package_that_installs_but_does_not_import_is_not_verified(place):
    place.make("uv", *TORCH_24)
    wheels = own_package(place, "timm", "0.4.12", code="import torch._six\n").parent
    result = place.fix("--apply", "--yes", "--json", "--wheels", wheels, "-", stdin=missing("timm"))
    assert (result.status, result.json["outcome"]["state"]) == (1, "unverified")
    assert "torch._six" in json.dumps(result.json["outcome"])
