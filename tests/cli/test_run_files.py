"""What `cuwhy run` saves, and what it does to the job's output and to what the job leaves running."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from made_up_environment import write
from watched_job import OUT_OF_MEMORY, Project, wait_until

FORMAT_1 = Path(__file__).parent.parent / "fixtures/run-format-1"
SECRET = "Vq7madeUp2x"
WAIT = "for i in $(seq 600); do [ -e go ] && break; sleep 0.1; done"


@pytest.fixture
def project(cuwhy, tmp_path):
    return Project(cuwhy, tmp_path)


def start(project, *words, **streams):
    variables = project.cuwhy.environment(project.variables)
    command = [project.cuwhy.path, "run", *words]
    return subprocess.Popen(command, cwd=project.folder, env=variables, text=True, **streams)


@pytest.mark.parametrize("name", ["train.py", "link.py"])
def test_a_file_that_exists_is_not_taken_for_the_log(project, name):
    project.write("print('trained')")
    (project.folder / "link.py").symlink_to("train.py")
    result = project("run", "--log", name, "--", sys.executable, "train.py")
    numbered = name.replace(".py", "-2.py")
    assert (result.stdout, numbered in result.stderr) == ("trained\n", True)
    assert (project.folder / "train.py").read_text() == "print('trained')"
    assert (project.folder / numbered).read_text() == "trained\n"


def test_nor_is_the_log_of_a_run_that_has_printed_nothing_yet(project):
    with start(project, "--log", "a.log", "--", "sh", "-c", f"touch on; {WAIT}; echo first"):
        wait_until((project.folder / "on").exists)
        project("run", "--log", "a.log", "--", "echo", "second")
        (project.folder / "go").touch()
    logs = [(project.folder / name).read_text() for name in ("a.log", "a-2.log")]
    assert logs == ["first\n", "second\n"]


def test_a_stream_as_the_log_is_added_to(project):
    kept = write(project.folder / "kept", "before\n")
    with kept.open("a") as errors:
        start(project, "--log", "/dev/stderr", "--", "echo", "after", stderr=errors).wait()
    assert kept.read_text() == "before\nafter\n"


@pytest.mark.parametrize(("job", "status"), [("echo x", 2), ("echo x; exit 5", 5)])
def test_output_that_cannot_be_written_is_a_failure(project, job, status):
    with open("/dev/full", "w") as full:
        cuwhy = start(project, "--", "sh", "-c", job, stdout=full, stderr=subprocess.PIPE)
        said = cuwhy.communicate()[1]
    assert cuwhy.returncode == status
    assert "job's output: No space left on device; it is all in cuwhy-logs/" in said


@pytest.mark.parametrize("launcher", ["", "nohup", "setsid"])
def test_what_a_successful_job_leaves_running_goes_on_and_is_heard(project, launcher):
    script = f"{launcher} sh -c '{WAIT}; echo out; echo err >&2' &"
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    cuwhy = start(project, "--report", "a.json", "--", "sh", "-c", script, **pipes)
    assert cuwhy.wait(50) == 0
    (project.folder / "go").touch()
    assert cuwhy.communicate() == ("out\n", "err\n")
    assert json.loads((project.folder / "a.json").read_text())["verdict"] == "inconclusive"


def test_one_that_writes_to_its_own_file_holds_no_pipe_open(project):
    script = f"sh -c '{WAIT}; echo done' > own.log 2>&1 &"
    assert project("run", "--", "sh", "-c", script).status == 0
    assert (project.folder / "own.log").read_text() == ""
    (project.folder / "go").touch()
    assert wait_until((project.folder / "own.log").read_text) == "done\n"


@pytest.mark.parametrize(
    "words",
    [[f"--token={SECRET}"], ["--api-key", SECRET], ["--password", f"one {SECRET}"]],
    ids=["joined", "apart", "spaced"],
)
def test_what_is_saved_is_private_and_holds_no_secret(project, words):
    project.write(
        "import sys\nprint(sys.argv)\nraise RuntimeError('CUDA error: device-side assert triggered')"
    )
    write(project.folder / "logs/a.log", "").chmod(0o644)
    flags = ["--log", "logs/a.log", "--report", "a.html", "--experiments", "yes"]
    result = project("run", *flags, "--", sys.executable, "train.py", *words, "--lr=0.1")
    assert SECRET in result.stdout
    saved = [path for path in (project.folder / "logs").rglob("*") if path.is_file()]
    assert {"a.log", "a.log.cuwhy.json", "launch-blocking.log"} <= {path.name for path in saved}
    for path in saved:
        assert (path.stat().st_mode & 0o077, SECRET in path.read_text()) == (0, False)
        assert "--lr=0.1" in path.read_text()
    assert SECRET not in (project.folder / "a.html").read_text()


def answers(project, log):
    return [project("explain", "--json", *flags, log).json for flags in ([], ["--log-only"])]


@pytest.mark.parametrize("ending", ["kill -9 $$", "exit 0"])
@pytest.mark.parametrize("mode", ["w", "a"])
def test_evidence_is_not_believed_of_a_later_log(project, ending, mode):
    project("run", "--log", "a.log", "--", "sh", "-c", f"echo step 1; {ending}")
    informed, plain = answers(project, "a.log")
    assert informed["verdict"] != plain["verdict"]
    with (project.folder / "a.log").open(mode) as log:
        log.write("step 2\n")
    informed, plain = answers(project, "a.log")
    assert informed == plain


def test_nor_is_evidence_of_format_1(project):
    shutil.copytree(FORMAT_1, project.folder, dirs_exist_ok=True)
    write(project.folder / "train.log", "epoch 1\nepoch 2\n")
    informed, plain = answers(project, "train.log")
    assert informed == plain


def test_evidence_moves_with_its_log(project):
    project("run", "--log", "old/a.log", "--", "sh", "-c", "echo step 1; kill -9 $$")
    shutil.copytree(project.folder / "old", project.folder / "new")
    os.utime(project.folder / "new/a.log.cuwhy.json", (0, 0))
    assert project("explain", "--json", "new/a.log").ids[0] == "killed-externally"


@pytest.mark.parametrize("named", ["train.log", "."])
def test_fix_uses_the_evidence_as_explain_does(project, named):
    folder = shutil.copytree(FORMAT_1, project.folder / "saved")
    for command in ("explain", "fix"):
        assert project(command, "--json", folder / named).ids[0] == "gpu-oom-other-process"


@pytest.mark.parametrize("after", ["true", "echo Done"])
@pytest.mark.parametrize(
    "crash",
    [f"raise RuntimeError({OUT_OF_MEMORY!r})", "{}['image']", "import os; os.kill(os.getpid(), 9)"],
    ids=["known", "unknown", "killed"],
)
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_script_that_goes_on_after_a_crash_is_not_healthy(project, shell, crash, after):
    project.write(crash)
    write(project.folder / "job.sh", f"{sys.executable} train.py\n{after}\n")
    result = project("run", "--log", "a.log", "--report", "a.json", "--", shell, "job.sh")
    verdict = json.loads((project.folder / "a.json").read_text())["verdict"]
    assert (result.status, verdict in ("diagnosed", "undecided", "unrecognised")) == (0, True)
    assert "pipefail" in result.stderr
    assert project("explain", "--json", "a.log").json["verdict"] == verdict
