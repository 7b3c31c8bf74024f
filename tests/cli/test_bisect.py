"""Bisect with the real uv and pip, over tiny made-up releases of torch."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from made_up_environment import NEUTRAL, write
from made_up_index import module, run, unpack_pip, wheel

FIXTURE = Path(__file__).parent.parent / "fixtures/bisect-format-1.json"
# Each release's CUDA and torchvision. 2.7.1 is missing from the index on purpose.
RELEASES = {
    "2.2.2": ("12.1", "0.17.2"),
    "2.4.1": ("12.1", "0.19.1"),
    "2.5.0": ("12.4", "0.20.0"),
    "2.5.1": ("12.4", "0.20.1"),
    "2.6.0": ("12.4", "0.21.0"),
    "2.7.0": ("12.6", "0.22.0"),
}
TORCH = """\
def fail(message):
    raise RuntimeError(message)

def torchrun():
    import subprocess, sys
    sys.exit(subprocess.call([sys.executable, *sys.argv[1:]]))
"""
PREAMBLE = """\
import os, sys, time, torch
V = torch.__version__
with open("runs.txt", "a") as runs:
    print(V, file=runs)
RUN = len(open("runs.txt").readlines())
"""
FAILS_ON_26 = 'if V == "2.6.0": torch.fail("the widget broke at step 7")'


def publish_torch(index, release, cuda, vision, label=""):
    files = module("torch", release + label, TORCH, cuda)
    entry = f"torch-{release}{label}.dist-info/entry_points.txt"
    files[entry] = "[console_scripts]\ntorchrun = torch:torchrun\n"
    wheel(index, "torch", release + label, files, [f"nvidia-nccl-cu12=={release}"])
    files = module("torchvision", vision + label)
    wheel(index, "torchvision", vision + label, files, [f"torch=={release}", "numpy"])


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    root = tmp_path_factory.mktemp("shared")
    for release in [*RELEASES, "1.11.0", "1.12.0", "1.12.1"]:
        wheel(root / "pypi", "nvidia-nccl-cu12", release, {"nvidia/nccl/which.txt": release})
    for release, (cuda, vision) in RELEASES.items():
        publish_torch(root / "pypi", release, cuda, vision)
    for release, vision in (("1.11.0", "0.12.0"), ("1.12.0", "0.13.0"), ("1.12.1", "0.13.1")):
        publish_torch(root / "whl/cu113", release, "11.3", vision, "+cu113")
        audio = f"0{release[1:]}+cu113"
        wheel(root / "whl/cu113", "torchaudio", audio, module("torchaudio", audio))
    for release in ("1.26.4", "2.1.0", "2.2.0"):
        wheel(root / "pypi", "numpy", release, module("numpy", release))
    unpack_pip(root / "pip")
    return root


class Place:
    """An environment on torch 2.6.0 and a project, with a home and indexes of their own."""

    def __init__(self, cuwhy, shared, folder, uv):
        self.cuwhy, self.shared, self.folder, self.uv = cuwhy, shared, folder, uv
        self.prefix, self.project = folder / "my env", folder / "project"
        self.project.mkdir()
        (folder / "bin").mkdir()
        (folder / "bin/uv").symlink_to(uv)
        self.mirror = (shared / "whl").as_uri()
        self.variables = {
            **NEUTRAL,
            **{name: None for name in os.environ if name.startswith(("PIP_", "UV_", "XDG_"))},
            "HOME": folder,
            "TMPDIR": folder,
            "CUWHY_RERUN_WRITES": self.project,  # the jobs count their runs in a file
            "VIRTUAL_ENV": self.prefix,
            "PATH": f"{self.prefix}/bin:{folder}/bin:/usr/bin:/bin",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": 1,
            "PIP_INDEX_URL": (shared / "pypi").as_uri(),
            "UV_DEFAULT_INDEX": (shared / "pypi").as_uri(),
            "UV_PYTHON_DOWNLOADS": "never",
            "PYTHONDONTWRITEBYTECODE": None,
        }
        run(uv, "venv", "--python", sys.executable, self.prefix, env=self.environment())
        self.install("torch==2.6.0", "torchvision==0.21.0", "numpy==2.1.0")
        [self.site] = self.prefix.glob("lib/*/site-packages")

    def environment(self):
        return self.cuwhy.environment(self.variables)

    def install(self, *words):
        run(self.uv, "pip", "install", "--link-mode=copy", *words, env=self.environment())

    def job(self, body):
        write(self.project / "job.py", PREAMBLE + body + "\n")

    def arguments(self, flags, command):
        # With a mirror named, nothing is ever asked of torch's own index.
        return ["bisect", "--torch-mirror", self.mirror, *flags, "--", *command]

    def ask(self, *flags, command=("python", "job.py")):
        return self.cuwhy(*self.arguments(flags, command), env=self.variables, cwd=self.project)

    def bisect(self, *flags, **command):
        return self.ask("--yes", "--json", *flags, **command)

    def start(self, *flags, **streams):
        arguments = [self.cuwhy.path, *self.arguments(flags, ["python", "job.py"])]
        return subprocess.Popen(arguments, env=self.environment(), cwd=self.project, **streams)

    def runs(self):
        file = self.project / "runs.txt"
        return file.read_text().split() if file.exists() else []

    def files(self):
        paths = (path for path in self.prefix.rglob("*") if path.is_file())
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in paths}

    def leftovers(self):
        states = self.folder.glob(".local/state/cuwhy/bisect/*/state.json")
        return [*self.folder.glob(".cache/cuwhy/bisect/*"), *states]


@pytest.fixture
def place(cuwhy, shared, tmp_path, uv):
    return Place(cuwhy, shared, tmp_path, uv)


def trials(result):
    return [(trial["torch"], trial["result"]) for trial in result.json["bisect"]["trials"]]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_nearest_working_release_is_found_and_its_commands_cure_the_job(place):
    place.job(
        'if V == "2.7.0": raise KeyError("gone")\n'
        'if V >= "2.5.0": torch.fail(f"the widget broke at step {RUN}")'
    )
    before = place.files()
    result = place.bisect()
    assert result.status == 1
    assert trials(result) == [
        ("2.5.1", "same"),
        ("2.7.0", "different"),
        ("2.5.0", "same"),
        ("2.7.1", "unbuilt"),
        ("2.4.1", "works"),
    ]
    found = result.json["bisect"]
    assert (found["outcome"], found["works"], found["installer"]) == ("found", "2.4.1", "uv")
    assert found["summary"].endswith("2.4.1, of those that could be tried")
    assert "KeyError: 'gone'" in found["trials"][1]["text"]
    assert "installed: Because there is no version of torch==2.7.1" in found["trials"][3]["text"]
    assert all(Path(trial["log"]).is_file() for trial in found["trials"])
    assert place.runs()[:2] == ["2.6.0", "2.6.0"]
    assert place.runs()[-5:] == ["2.4.1", "2.4.1", "2.6.0", "2.6.0", "2.4.1"]
    assert "[6/7] torch 2.4.1: installing" in result.stderr
    assert (place.files(), place.leftovers()) == (before, [])

    [cause] = result.json["causes"]
    assert (cause["id"], cause["confidence"]) == ("library-regression", "proven")
    [fix] = cause["fixes"]
    assert (fix["install"]["torch"], fix["install"]["torchvision"]) == ("2.4.1", "0.19.1")
    script = " && ".join([*fix["commands"], "python job.py"])
    subprocess.run(script, shell=True, env=place.environment(), cwd=place.project, check=True)


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_a_trial_has_the_other_packages_as_they_are_and_no_trackers(place, installer):
    place.install(wheel(place.folder / "private", "secret", "0.3", module("secret", "0.3")))
    write(place.folder / "checkout/mine.py", "")
    write(place.site / "__editable__.mine-1.0.pth", f"{place.folder}/checkout\n")
    if installer == "pip":
        (place.folder / "bin/uv").unlink()
        for part in (place.shared / "pip").iterdir():
            (place.site / part.name).symlink_to(part)
        place.variables.update(PIP_TARGET=place.site, PIP_PREFIX=place.prefix)
    place.job(f"""\
import mine, secret, numpy, torchvision, importlib.metadata as metadata
{FAILS_ON_26}
assert (numpy.__version__, torchvision.__version__) == ("2.1.0", "0.20.1")
assert [metadata.version(name) for name in ("torch", "nvidia-nccl-cu12")] == [V, V]
assert os.environ["WANDB_MODE"] == "disabled"
""")
    before = place.files()
    result = place.bisect()
    assert (trials(result), result.json["bisect"]["installer"]) == ([("2.5.1", "works")], installer)
    assert (place.files(), place.leftovers()) == (before, [])


def test_what_had_to_change_with_torch_is_named_and_weakens_the_claim(place):
    place.job('import numpy\nif numpy.__version__ > "2": torch.fail("no")')
    result = place.bisect("--releases", "2.2.2")
    assert result.json["causes"][0]["confidence"] == "likely"
    assert "numpy 2.1.0 -> 1.26.4" in result.stdout


LAUNCHES = {
    "path": ["../my env/bin/python", "job.py"],
    "torchrun": ["torchrun", "job.py"],
    "activates": ["sh", "-c", '. "../my env/bin/activate"; "../my env/bin/python" job.py'],
    "resets": ["sh", "-c", "export PYTHONPATH=.; python job.py"],
    "console-script": ["sh", "-c", "export PYTHONPATH=.; launch"],
}


@pytest.mark.parametrize("launch", LAUNCHES)
def test_each_way_to_launch_runs_the_trials_torch(place, launch):
    files = {
        "launcher.py": "def main():\n    exec(open('job.py').read(), {})\n",
        "launcher-1.dist-info/entry_points.txt": "[console_scripts]\nlaunch = launcher:main\n",
    }
    place.install(wheel(place.folder / "private", "launcher", "1", files))
    if launch == "path":
        place.variables.update(VIRTUAL_ENV=None, PATH=f"{place.folder}/bin:/usr/bin:/bin")
    place.job(FAILS_ON_26)
    assert trials(place.bisect(command=LAUNCHES[launch])) == [("2.5.1", "works")]


@pytest.mark.parametrize("body", [FAILS_ON_26, "sys.exit(3)"])
def test_a_job_that_keeps_its_own_torch_blames_no_release(place, body):
    place.job(body)
    result = place.bisect(command=["sh", "-c", 'PYTHONPATH=. "../my env/bin/python" job.py'])
    found = result.json["bisect"]
    assert (result.status, found["outcome"], found["trials"]) == (2, "inconclusive", [])
    assert "never imported the trial's torch" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("fails", ["RUN <= 2", "RUN <= 2 or RUN % 2 == 0"])
def test_a_flaky_job_proves_nothing(place, fails):
    place.job(f'if {fails}: torch.fail("bad luck")')
    result = place.bisect()
    assert (trials(result), result.json["bisect"]["works"]) == ([("2.5.1", "erratic")], None)
    assert (result.ids, result.json["retry"]) == ([], "yes")


def test_a_damaged_install_is_not_taken_for_a_bad_release(place):
    place.job('if hasattr(torch, "patched"): torch.fail("no")')
    with open(place.site / "torch/__init__.py", "a") as file:
        file.write("patched = True\n")
    result = place.bisect()
    assert (result.json["bisect"]["outcome"], trials(result), result.ids) == ("reinstall", [], [])
    script = result.json["next_step"].splitlines()[-1] + " && python job.py"
    subprocess.run(script, shell=True, env=place.environment(), cwd=place.project, check=True)


def test_a_job_that_works_needs_no_download(place):
    place.job("")
    result = place.bisect()
    assert (result.status, result.json["verdict"], place.runs()) == (0, "healthy", ["2.6.0"])


def test_when_no_release_works_the_next_are_offered(place):
    place.job("sys.exit(3)")
    result = place.ask("--yes", "--max-releases", "1", "--lang", "zh")
    assert result.status == 1
    assert "都不能运行" in result.stdout and "同样的故障" in result.stdout
    assert "--releases 2.7.0" in result.stdout


def test_a_run_is_ended_when_it_hangs_or_is_well_past_the_failure(place):
    place.job(f"""\
{FAILS_ON_26}
while True:
    if V == "2.7.0": print("a step")
    time.sleep(0.005)
""")
    result = place.bisect("--rerun-limit", "3")
    assert trials(result) == [("2.5.1", "timed-out"), ("2.7.0", "works")]


def test_releases_that_do_not_suit_the_machine_are_left_out(place):
    plan = place.ask("--gpu", "RTX 5090").stderr
    assert "torch 2.7.0 (CUDA 12.8)" in plan and "torch 2.5.1" not in plan
    assert "no build suits this machine" in plan
    assert "torch 2.7.0" not in place.ask("--gpu", "RTX 5090", "--pypi-only").stderr
    assert "torch 2.5.1 (CUDA 11.8)" in place.ask("--driver", "470.141.03").stderr


def test_story_4_is_proved_and_the_way_back_is_a_conda_command(place):
    wanted = [place.uv, "python", "find", "--system", "--no-project", ">=3.8,<3.11"]
    folders = ":".join([*map(str, Path.home().glob(".pyenv/versions/*/bin")), os.environ["PATH"]])
    older = subprocess.run(wanted, env={"PATH": folders}, capture_output=True, text=True).stdout
    if not older:
        pytest.skip("torch 1.12 takes Python 3.10 at most")
    run(place.uv, "venv", "--clear", "-p", older.strip(), place.prefix, env=place.environment())
    pins = ["torch==1.12.0+cu113", "torchvision==0.13.0+cu113", "torchaudio==0.12.0+cu113"]
    place.install("--index", f"{place.mirror}/cu113", *pins, "numpy<2")
    [record] = place.prefix.glob("lib/*/site-packages/torch-*/INSTALLER")
    record.write_text("conda")
    write(place.prefix / "conda-meta/pytorch-1.12.0-py3.8_cuda11.3_cudnn8.3.2_0.json", "{}")
    place.job('if V > "1.12": torch.fail("CUDA error: an illegal memory access was encountered")')
    result = place.bisect("--gpu", "RTX 3090", "--driver", "470.141.03")
    assert trials(result) == [("1.12.1", "same"), ("1.11.0", "works")]
    [cause] = result.json["causes"]
    assert (cause["id"], cause["confidence"]) == ("library-regression", "proven")
    wanted = "pytorch==1.11.0 torchvision==0.12.0 torchaudio==0.11.0 cudatoolkit=11.3"
    assert wanted in cause["fixes"][0]["commands"][0]


def test_it_states_the_cost_and_does_nothing_without_leave(place):
    place.job(FAILS_ON_26)
    result = place.ask()
    assert (result.status, place.runs()) == (2, [])
    assert all(words in result.stderr for words in ("GB at most", "protected", "--yes"))
    for reply, status in ((b"n\n", 2), (b"y\n", 1)):
        assert place.runs() == []
        terminal, its_end = pty.openpty()
        process = place.start(stdin=its_end, stderr=its_end, stdout=subprocess.PIPE)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(terminal, 4096)
        os.write(terminal, reply)
        answer = process.communicate(timeout=60)[0].decode()
        os.close(terminal)
        os.close(its_end)
        assert process.returncode == status
    assert answer.startswith("cause: the job fails on torch 2.6.0 and works on 2.5.1")


def stall_on_the_second_release(place):
    place.job("""\
if V == "2.7.0" and not os.path.exists("pid"):
    open("pid", "w").write(str(os.getpid()))
    time.sleep(100)
if V != "2.7.0": torch.fail("the widget broke")
""")
    process = place.start("--yes", stderr=subprocess.PIPE)
    pid = place.project / "pid"
    wait_for(lambda: pid.exists() and pid.read_text())
    return process, Path("/proc", pid.read_text())


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_it_goes_on_from_where_it_was_stopped(place, blow):
    process, job = stall_on_the_second_release(place)
    if blow == signal.SIGKILL:
        second = place.bisect()
        assert second.status == 2 and "another cuwhy" in second.stderr
    process.send_signal(blow)
    errors = process.communicate(timeout=60)[1].decode()
    wait_for(lambda: not job.exists())
    if blow == signal.SIGINT:
        assert process.returncode == 2 and "the same command goes on" in errors
        assert [path.name for path in place.leftovers()] == ["state.json"]
    done = len(place.runs())
    result = place.bisect()
    assert trials(result) == [("2.5.1", "same"), ("2.7.0", "works")]
    assert place.runs()[done:] == ["2.7.0", "2.7.0", "2.6.0", "2.6.0", "2.7.0"]
    assert (result.json["bisect"]["resumed"], place.leftovers()) == (True, [])


def test_saved_state_of_format_1_is_resumed_while_the_job_is_unchanged(place):
    process, _ = stall_on_the_second_release(place)
    process.kill()
    process.communicate()
    [state] = place.folder.glob(".local/state/cuwhy/bisect/*/state.json")
    written, fixture = json.loads(state.read_text()), json.loads(FIXTURE.read_text())
    assert written.keys() == fixture.keys() and written["fingerprint"] == fixture["fingerprint"]

    for damaged in ("{", json.dumps({**fixture, "format": 2})):
        state.write_text(damaged)
        result = place.bisect()
        assert result.status == 2 and "add --restart" in result.stderr
        assert state.read_text() == damaged
    state.write_text(FIXTURE.read_text())
    assert place.ask("--restart").stderr.startswith("plan:")
    script = (place.project / "job.py").read_text()
    place.job("")
    assert place.ask().stderr.startswith("plan:")
    write(place.project / "job.py", script)
    result = place.bisect()
    assert result.json["bisect"]["trials"][0]["seconds"] == fixture["trials"][1]["seconds"]
    assert trials(result) == [("2.5.1", "same"), ("2.7.0", "works")]


def test_the_environment_of_a_killed_search_goes_with_the_next_of_any_job(place):
    process, job = stall_on_the_second_release(place)
    process.kill()
    process.communicate()
    wait_for(lambda: not job.exists())
    assert list(place.folder.glob(".cache/cuwhy/bisect/*/environment"))
    assert place.bisect(command=["true"]).status == 0
    assert [path.name for path in place.leftovers()] == ["state.json"]


def test_bad_input_is_refused_in_one_line(place):
    job = ["python", "job.py"]
    for flags, command, words in (
        ([], [], "name the job"),
        ([], ["pythno"], "`pythno` is not a program"),
        (["--releases", "2.5.9"], job, "knows no `2.5.9`"),
        (["--releases", "1.4.0"], job, "no wheels for Python"),
        (["--max-releases", "0"], job, "above 0"),
        (["--python", "3.7"], job, "leave out --python"),
    ):
        result = place.bisect(*flags, command=command)
        assert result.status == 2 and words in result.stderr, result.stderr
        assert result.stderr.count("\n") == 1


def test_a_report_has_the_trials_and_the_failure(place):
    place.job(FAILS_ON_26)
    assert place.bisect("--releases", "2.5.1", "--report", "r.md").status == 1
    answer, log = (place.project / "r.md").read_text().split("## Log")
    assert "torch 2.5.1" in answer
    assert "RuntimeError: the widget broke at step 7" in log


@pytest.mark.parametrize("overlay", [None, "off"])
def test_trials_change_no_file_and_save_no_secret(place, overlay):
    place.variables |= {"CUWHY_OVERLAY": overlay, "CUWHY_RERUN_WRITES": None}
    write(place.project / "last.ckpt", "mine")
    place.job("open('last.ckpt', 'w').write(V)\nprint(sys.argv)\n" + FAILS_ON_26)
    result = place.bisect("--releases", "2.5.1", command=("python", "job.py", "--token=Vq7madeUp"))
    assert trials(result) == [("2.5.1", "works")]
    assert "Not protected" in " ".join(result.stderr.split())
    assert ((place.project / "last.ckpt").read_text(), place.runs()) == ("mine", [])
    logs = Path(result.json["bisect"]["logs"])
    assert logs.parent.stat().st_mode & 0o077 == 0
    assert "--token=<secret>" in (logs / "unchanged.log").read_text()
    for log in logs.iterdir():
        assert (log.stat().st_mode & 0o077, "Vq7madeUp" in log.read_text()) == (0, False)


def test_a_release_that_does_not_hang_is_found(place):
    place.job('if V == "2.6.0":\n    import threading\n    threading.Event().wait()')
    result = place.bisect("--stall-limit", "3", "--releases", "2.5.1")
    assert (result.status, trials(result)) == (1, [("2.5.1", "works")])
