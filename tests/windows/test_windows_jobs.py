"""Running, repairing and bisecting with a real Windows Python and its pip."""

import os
import pty
import time

import pytest
from made_up_environment import write
from made_up_index import module, publish_torch, wheel
from under_wine import DRIVE, PYTHON_HOME
from watched_job import wait_until

PYTHON = PYTHON_HOME / "python.exe"
# It shows that it lives by writing.
LINGERS = """
import subprocess, sys, time
if sys.argv[1:] == ["child"]:
    for beat in range(150):
        open("beat", "w").write(str(beat))
        time.sleep(0.1)
    sys.exit()
subprocess.Popen([sys.executable, "job.py", "child"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
time.sleep(2)
"""


def beats(computer):
    before = (computer.folder / "beat").stat().st_mtime_ns
    time.sleep(0.6)
    return (computer.folder / "beat").stat().st_mtime_ns != before


def test_run_passes_on_arguments_input_output_and_status(computer):
    words = ["a b", 'say "hi"', "", "dir\\", "x y\\", "%PATH%", "a&b", "中文"]
    code = (
        "import sys; print(ascii(sys.argv[1:]), input()); sys.stderr.write('warned'); sys.exit(7)"
    )
    result = computer("run", "--log", "a.log", "--", PYTHON, "-c", code, *words, stdin=b"typed\n")
    assert (result.status, result.stdout) == (7, ascii(words) + " typed\r\n")
    assert result.stderr.startswith("warned")
    assert "typed" in (computer.folder / "a.log").read_text()


def test_a_crash_is_explained_and_its_evidence_opens_on_linux(cuwhy, computer):
    code = (
        "import ctypes; print('step 1', flush=True); ctypes.windll.kernel32.ExitProcess(0xC0000005)"
    )
    computer("run", "--log", "a.log", "--report", "a.json", "--", PYTHON, "-c", code)
    there = computer("explain", "--why", "a.log")
    assert "exit.segfault" in there.stdout
    here = cuwhy("explain", "--json", "a.log", cwd=computer.folder)
    assert here.json["memory"][0]["host_total_bytes"] > 0
    assert here.ids == computer("explain", "--json", "a.log").ids


def test_a_program_that_is_not_there(computer):
    result = computer("run", "--", "pyhton", "train.py")
    assert (result.status, "cannot start pyhton" in result.stderr) == (127, True)


@pytest.mark.parametrize("status", [0, 1])
def test_only_a_job_that_succeeds_leaves_its_children(computer, status):
    write(computer.folder / "job.py", LINGERS + f"sys.exit({status})")
    with computer.start(computer.program, "run", "--", PYTHON, "job.py") as process:
        assert process.wait(60) == status
        assert beats(computer) == (status == 0)


def test_killing_cuwhy_ends_the_job(computer):
    write(computer.folder / "job.py", LINGERS + "time.sleep(60)")
    with computer.start(computer.program, "run", "--", PYTHON, "job.py") as process:
        wait_until((computer.folder / "beat").exists)
        process.kill()
        time.sleep(1)
        assert not beats(computer)


def test_ctrl_c_reaches_the_job_which_ends_in_its_own_way(computer):
    source = """
import signal, sys, time
signal.signal(signal.SIGINT, lambda *_: (print("saved"), sys.exit(3)))
open("ready", "w").close()
while True: time.sleep(0.1)
"""
    write(computer.folder / "job.py", source)
    keyboard, terminal = pty.openpty()
    with computer.start(
        computer.program, "run", "--log", "中.log", "--", PYTHON, "job.py", terminal=terminal
    ) as process:
        wait_until((computer.folder / "ready").exists)
        os.write(keyboard, b"\x03")
        assert process.wait(60) == 3
    assert "saved" in (computer.folder / "中.log").read_text()


def test_saved_files_are_their_owners_alone(computer):
    computer("run", "--log", "a.log", "--", PYTHON, "-c", "raise KeyError")
    # Wine turns the list of rights into a mode, in which the user counts as a group too.
    assert {file.stat().st_mode & 0o007 for file in computer.folder.glob("a.log*")} == {0}
    assert len(list(computer.folder.glob("a.log*"))) == 2


def test_a_rerun_leaves_the_users_files_as_they_were(computer):
    source = """
import os
blocking = "CUDA_LAUNCH_BLOCKING" in os.environ
open("模型.pt", "w").write("rerun" if blocking else "first")
if blocking:
    open("new.txt", "w").close()
    os.remove("data.txt")
    open("LAST.pt", "w").write("newer")
    os.replace("last.pt", "best.pt")
    raise IndexError("Target 12 is out of bounds.")
raise RuntimeError("CUDA error: an illegal memory access was encountered")
"""
    write(computer.folder / "job.py", source)
    write(computer.folder / "data.txt", "a\r\nb\x1ac")
    for name in ("last.pt", "best.pt"):
        write(computer.folder / name, name)
    result = computer("run", "--experiments", "yes", "--", PYTHON, "job.py")
    assert "Target 12" in result.stderr
    assert (computer.folder / "模型.pt").read_text() == "first"
    assert (computer.folder / "data.txt").read_bytes() == b"a\r\nb\x1ac"
    for name in ("last.pt", "best.pt"):
        assert (computer.folder / name).read_text() == name
        (computer.folder / name).unlink()
    assert {file.name for file in computer.folder.iterdir()} == {
        "job.py",
        "data.txt",
        "模型.pt",
        "cuwhy-logs",
    }


def test_cleaning_up_does_not_follow_a_link(computer, tmp_path):
    kept = write(tmp_path / "models/weights.pt", "mine")
    source = """
import os, time
if "CUDA_LAUNCH_BLOCKING" in os.environ and not os.path.exists("linked"):
    open("scratch", "w").write(os.environ["PYTHONPATH"] + "\\n")
    while not os.path.exists("linked"): time.sleep(0.1)
raise RuntimeError("CUDA error: an illegal memory access was encountered")
"""
    write(computer.folder / "job.py", source)
    note = computer.folder / "scratch"
    with computer.start(
        computer.program, "run", "--experiments", "yes", "--", PYTHON, "job.py"
    ) as process:
        wait_until(lambda: note.exists() and note.read_text().endswith("\n"))
        # Wine shows a link to a folder as Windows shows a junction.
        (DRIVE / note.read_text().strip()[3:] / "models").symlink_to(kept.parent)
        write(computer.folder / "linked")
        process.communicate()
    assert kept.read_text() == "mine"


@pytest.fixture
def laptop(computer, driver, tmp_path):
    """Plain `pip install torch` has given it the build without CUDA."""
    computer.make_venv()
    files = module("torch", "2.4.1+cpu") | {
        "torch/lib/zlib.dll": (PYTHON_HOME / "zlib.dll").read_bytes()
    }
    computer.install(wheel(tmp_path / "pypi", "torch", "2.4.1", files))
    for variant, cuda in (("cu118", "11.8"), ("cu121", "12.1"), ("cu124", "12.4")):
        publish_torch(tmp_path / "whl" / variant, "2.4.1", cuda, "+" + variant)
        wheel(tmp_path / "pypi", f"nvidia-nccl-cu{cuda[:2]}", "2.0", {})
    computer.variables["PIP_INDEX_URL"] = f"file:///Z:{tmp_path}/pypi"
    computer.mirror = ("--torch-mirror", f"file:///Z:{tmp_path}/whl")
    return computer


def test_a_torch_without_cuda_is_replaced_and_brought_back(laptop):
    before = {file: file.read_bytes() for file in (laptop.site / "torch").rglob("*.*")}
    assert laptop("check", "--json").ids == ["cpu-only-build"]
    laptop("fix", "--apply", "--yes", *laptop.mirror)
    assert [name for name in laptop.installed() if name.startswith("torch-2.4.1+cu")]
    assert laptop("check", "--json").ids == []
    assert laptop("fix", "--undo", "--yes", PIP_INDEX_URL="file:///Z:/nowhere").status == 0
    assert {file: file.read_bytes() for file in before} == before
    assert {name for name in laptop.installed() if not name.startswith("pip")} == {"torch-2.4.1"}


def test_a_package_that_is_in_use_is_not_touched(laptop):
    code = "import ctypes, sys; ctypes.CDLL(sys.argv[1]); print(flush=True); input()"
    with laptop.start(laptop.python, "-c", code, laptop.site / "torch/lib/zlib.dll") as notebook:
        notebook.stdout.readline()
        result = laptop("fix", "--apply", "--yes", *laptop.mirror)
        notebook.communicate(b"\n")
    assert (result.status, "a running program has loaded" in result.stderr) == (2, True)
    assert "torch-2.4.1" in laptop.installed()


def test_the_repair_loop_installs_what_is_missing(computer, tmp_path):
    computer.make_venv()
    wheel(tmp_path, "tqdm", "4.66.0", module("tqdm", "4.66.0"))
    write(computer.folder / "train.py", "import tqdm\nprint('Training complete')\n")
    result = computer(
        "fix", "--apply", "--yes", "--", "python", "train.py", PIP_INDEX_URL=f"file:///Z:{tmp_path}"
    )
    assert (result.status, "tqdm-4.66.0" in computer.installed()) == (0, True)


@pytest.mark.slow
def test_bisect_finds_the_release_that_works(computer, tmp_path):
    computer.make_venv()
    computer.install(
        wheel(tmp_path, "widget", "2.0", module("widget", "2.0", "raise RuntimeError('it broke')"))
    )
    wheel(tmp_path, "widget", "1.0", module("widget", "1.0"))
    write(computer.folder / "train.py", "import widget\n")
    flags = ("--yes", "--package", "widget", "--", computer.python, "train.py")
    result = computer("bisect", *flags, PIP_INDEX_URL=f"file:///Z:{tmp_path}")
    assert "widget==1.0" in result.stdout
    assert "widget-2.0" in computer.installed()
