"""The stacks that cuwhy reads from outside are those of py-spy, and of Python itself."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from live_jobs import running

SOURCE = """
import json, traceback
class 模型:
    def 前向(self, depth):
        if depth:
            return self.前向(
                depth - 1,
            )
        for _ in steps():
            pass
def steps():
    yield [
        wait()
        for _ in "x"
    ]
threading.Thread(target=time.sleep, args=(900,), daemon=True).start()
def wait():
    json.dump([list(at)[:3] for at in traceback.extract_stack()], open("truth", "w")); ready(); time.sleep(900)
""" + "\n" * 300 + "模型().前向(3)\n"  # fmt: skip
RELEASES = [f"3.{minor}" for minor in range(6, 16)] + ["3.13t", "3.14t"]


def spied_on(pid):
    spy = [Path(sys.executable).parent / "py-spy", "dump", "--json", "--nonblocking"]
    threads = json.loads(subprocess.check_output([*spy, "--pid", str(pid)]))
    frames = max((thread["frames"] for thread in threads), key=len)
    return [(Path(at["filename"]).name, at["line"], at["name"].split(".")[-1]) for at in frames]


def compare(cuwhy, python, folder, with_py_spy=True):
    with running(cuwhy, folder, SOURCE, [python], name="训练 🙂.py") as job:
        (process,) = job.wait().explain("--json", seconds=1).json["processes"]
        ours = [(Path(at["file"]).name, at["line"], at["function"]) for at in process["stack"]]
        if with_py_spy:
            assert ours == spied_on(job.process.pid)
    truth = json.loads((folder / "truth").read_text())
    assert ours == [(Path(file).name, line, name) for file, line, name in reversed(truth)]


@pytest.mark.parametrize("python", [sys.executable, "/usr/bin/python3"], ids=["own", "system"])
def test_stacks_agree_with_py_spy(cuwhy, python, tmp_path):
    compare(cuwhy, python, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES)
def test_stacks_agree_with_py_spy_on_every_python(cuwhy, release, tmp_path):
    threaded = "python-freethreading" if release.endswith("t") else "python"
    prefix = tmp_path / "python"
    command = [shutil.which("micromamba") or "conda", "create", "--yes", "--prefix", prefix]
    command += ["--override-channels", "-c", "conda-forge", f"{threaded}={release.rstrip('t')}"]
    subprocess.run(command, check=True, capture_output=True)
    python = (prefix / "bin/python").resolve()
    # py-spy cannot read 3.13t.
    compare(cuwhy, python, tmp_path / "whole", with_py_spy=release != "3.13t")
    # A copy, since conda links the file to its cache.
    subprocess.run(["strip", "-o", prefix / "bin/python-stripped", python], check=True)
    compare(cuwhy, prefix / "bin/python-stripped", tmp_path / "stripped", with_py_spy=False)


def test_a_stack_that_changes_all_the_time_is_never_made_up(cuwhy, tmp_path):
    source = """
def down(depth): return depth and up(depth - 1)
def up(depth): return depth and down(depth - 1)
ready()
while True: down(int(time.time() * 1e6) % 200)
"""
    with running(cuwhy, tmp_path, source) as job:
        answer = job.wait().explain("--json").json
    assert answer["verdict"] == "healthy"
    assert {at["function"] for at in answer["processes"][0]["stack"]} <= {"down", "up", "<module>"}
