"""A patch goes where the failure was, cures it, and changes nothing else about the file."""

import os
import subprocess

import pytest

SERVE = "import torch\n\ndef upload(file):\n    return torch.load(file)\n"


def run(python, folder):
    return subprocess.run([python, "fit.py"], cwd=folder, capture_output=True, text=True)


def repair(cuwhy, folder, log):
    (folder / "job.log").write_text(log)
    return cuwhy("fix", "job.log", "--apply", "--yes", cwd=folder, env={"XDG_STATE_HOME": folder})


@pytest.mark.parametrize(
    ("saved", "patch"),
    [("argparse.Namespace(rate=1)", "add_safe_globals"), ("numpy.ones(2)", "weights_only=False")],
)
def test_only_the_load_that_failed_is_opened(cuwhy, torch_python, tmp_path, saved, patch):
    (tmp_path / "serve.py").write_text(SERVE)
    (tmp_path / "fit.py").write_text(
        "import argparse, numpy, torch\n"
        "def resume():\n"
        f"    torch.save({saved}, 'a.pt')\n"
        "    return torch.load('a.pt')\n"
        "def other(file):\n"
        "    return torch.load(file)\n"
        "resume()\n"
    )
    repair(cuwhy, tmp_path, run(torch_python, tmp_path).stderr)
    patched = (tmp_path / "fit.py").read_text()
    assert patched.count(patch) == 1
    assert "    return torch.load(file)\n" in patched
    assert (tmp_path / "serve.py").read_text() == SERVE
    assert run(torch_python, tmp_path).returncode == 0


def test_a_checkpoint_that_calls_the_shell_gets_no_patch(cuwhy, tmp_path):
    (tmp_path / "serve.py").write_text(SERVE)
    log = (
        'Traceback (most recent call last):\n  File "serve.py", line 4, in upload\n'
        "    return torch.load(file)\n_pickle.UnpicklingError: Weights only load failed.\n"
        "Trying to load unsupported GLOBAL posix.system whose module posix is blocked.\n"
    )
    assert "do not load" in repair(cuwhy, tmp_path, log).stdout
    assert (tmp_path / "serve.py").read_text() == SERVE


@pytest.mark.parametrize("linked", [False, True])
def test_an_edit_keeps_working_lines_owner_and_links(cuwhy, tmp_path, linked):
    script = tmp_path / "fit.py"
    script.write_text("print(losses.data[0])\nprint(loss.data[0])\n")
    script.chmod(0o664)
    if os.geteuid() == 0:
        os.chown(script, 4001, 4002)
    if linked:
        os.link(script, tmp_path / "fit.link")
    before = script.stat()
    log = (
        'Traceback (most recent call last):\n  File "fit.py", line 2, in <module>\n'
        "    print(loss.data[0])\nIndexError: invalid index of a 0-dim tensor.\n"
    )
    repair(cuwhy, tmp_path, log)
    assert script.read_text() == "print(losses.data[0])\nprint(loss.item())\n"
    for field in ("st_uid", "st_gid", "st_mode", "st_nlink"):
        assert getattr(script.stat(), field) == getattr(before, field)
