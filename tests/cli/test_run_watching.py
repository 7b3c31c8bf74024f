"""What `cuwhy run` sees that a log lacks, and how `explain` reads it afterwards."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from watched_job import OUT_OF_MEMORY, Project, first_cause

FORMAT_1 = Path(__file__).parent.parent / "fixtures/run-format-1"
KILLED = "import os\nos.kill(os.getpid(), 9)\n"
OOM_KILLED = "open('root/sys/fs/cgroup/job/memory.events', 'w').write('oom_kill 1')\n" + KILLED


@pytest.fixture
def project(cuwhy, tmp_path):
    return Project(cuwhy, tmp_path)


@pytest.fixture
def saved(project):
    """An assert that a rerun showed to be a full GPU, as format 1 saved it."""
    shutil.copytree(FORMAT_1, project.folder, dirs_exist_ok=True)
    return project.folder / "train.log.cuwhy.json"


def training(mebibytes, says="f'step {step} loss 0.5'"):
    return f"""
import os, time
for step in range(60):
    with open("next", "w") as held:
        held.write(f"{{os.getpid()}} {{{mebibytes}}}")
    os.replace("next", "held")
    print({says}, flush=True)
    time.sleep(0.06)
raise RuntimeError({OUT_OF_MEMORY!r})
"""


def test_a_job_that_succeeds_gets_a_healthy_report_and_no_word(project):
    answer = project.run("print('done')")
    assert (answer["verdict"], answer["causes"]) == ("healthy", [])
    assert (project.result.status, project.result.stdout, project.result.stderr) == (
        0,
        "done\n",
        "",
    )
    assert (project.folder / "train.log").read_text() == "done\n"


def test_killed_by_the_oom_killer(project):
    answer = project.run(OOM_KILLED)
    assert first_cause(answer) == ("host-oom", "proven")
    assert project.result.status == -9


def test_a_silent_oom_kill_in_a_script_that_goes_on_is_not_healthy(project):
    project.write(OOM_KILLED)
    project("run", "--report", "a.json", "--", "sh", "-c", f"{sys.executable} train.py & wait")
    assert json.loads((project.folder / "a.json").read_text())["verdict"] != "healthy"


def test_killed_by_somebody_else(project):
    answer = project.run(KILLED)
    assert first_cause(answer) == ("killed-externally", "likely")
    assert "host-oom" in [cause["id"] for cause in answer["ruled_out"]]


def test_a_leak_on_the_gpu(project, fake_driver):
    project.add_gpus(fake_driver)
    answer = project.run(training("2000 + 370 * step"))
    assert first_cause(answer) == ("gpu-oom-retained-graph", "likely")
    assert "kept growing" in project.result.stderr


def test_growth_without_steps_may_be_loading(project, fake_driver):
    project.add_gpus(fake_driver)
    answer = project.run(training("2000 + 370 * step", says="end=''"))
    assert first_cause(answer) == ("gpu-oom-retained-graph", "possible")


def test_the_same_log_from_a_job_that_is_too_large(project, fake_driver):
    project.add_gpus(fake_driver)
    answer = project.run(training("23000"))
    assert first_cause(answer) == ("gpu-oom-workload", "likely")
    assert "not leaking" in answer["causes"][0]["summary"]


def test_who_held_the_gpu(project, fake_driver):
    project.add_gpus(fake_driver, "used=23552,pid=1")
    answer = project.run("raise RuntimeError('CUDA error: out of memory')")
    assert first_cause(answer) == ("gpu-oom-other-process", "likely")
    assert "pid 1, 23 GiB" in project.result.stderr


@pytest.mark.parametrize("fault", ["hang", "crash"])
def test_a_broken_driver_does_not_touch_the_job(project, fake_driver, fault):
    project.add_gpus(fake_driver)
    project.run("print('done')", FAKE_FAIL=f"nvmlDeviceGetMemoryInfo={fault}")
    assert (project.result.status, project.result.stdout, project.result.stderr) == (
        0,
        "done\n",
        "",
    )


def test_each_task_of_srun_saves_its_own_and_explain_joins_them(project):
    lost = "raise RuntimeError('[gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.2]:4')"
    for task, source in enumerate([lost, OOM_KILLED, lost]):
        project.write(source)
        step = {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": 0, "SLURM_NTASKS": 3, "SLURM_PROCID": task}
        result = project("run", "--experiments", "yes", "--", sys.executable, "train.py", **step)
        assert "rerunning" not in result.stderr
    folder = project.folder / "cuwhy-logs/slurm-77.0"
    assert sorted(path.name for path in folder.glob("*.json")) == [
        f"rank{task}.log.cuwhy.json" for task in range(3)
    ]
    shutil.rmtree(project.root)
    answer = project("explain", "--json", folder).json
    assert first_cause(answer) == ("host-oom", "proven")
    assert answer["causes"][0]["location"]["rank"] == 1


def test_format_1_is_still_read(project, saved):
    answer = project("explain", "--json", "train.log").json
    assert first_cause(answer) == ("gpu-oom-other-process", "likely")
    assert [row["outcome"] for row in answer["experiments"]] == ["different"]
    assert answer["memory"][0]["gpus"][0]["total_bytes"] == 24 << 30
    assert project("explain", "--json", "--log-only", "train.log").json["verdict"] == "undecided"


def edit(record, **changes):
    record.write_text(json.dumps(json.loads(record.read_text()) | changes))


def test_a_long_silence_is_told(project, saved):
    edit(saved, final_silence_seconds=1800)
    assert "nothing in its last 30 min" in project("explain", "train.log").stdout


def test_a_full_dev_shm(project):
    saved = project.folder / "train.log.cuwhy.json"
    project.run("import os\nos.kill(os.getpid(), 7)")
    sample = json.loads(saved.read_text())["memory"][0]
    edit(saved, memory=[sample | {"shm_total_bytes": 64 << 20, "shm_used_bytes": 64 << 20}])
    answer = project("explain", "--json", "train.log").json
    assert first_cause(answer) == ("shared-memory-too-small", "likely")


@pytest.mark.parametrize(("changes", "words"), [({"format": 2}, "later"), ({"gpus": 1}, "damaged")])
def test_evidence_that_cannot_be_read_is_refused(project, saved, changes, words):
    edit(saved, **changes)
    result = project("explain", "train.log")
    assert (result.status, result.stderr.count("\n")) == (2, 1)
    assert words in result.stderr


@pytest.mark.parametrize(
    "flags", [("--report", "a.txt"), ("--tried", "prayer"), ("--rerun-limit", "0")]
)
def test_a_mistake_in_the_flags_is_refused_before_the_job(project, flags):
    result = project("run", *flags, "--", "touch", "ran")
    assert (result.status, result.stderr.count("\n")) == (2, 1)
    assert not (project.folder / "ran").exists()


def test_a_log_that_cannot_be_written_costs_neither_the_job_nor_the_answer(project):
    project.write(f"print('step 1')\nraise RuntimeError({OUT_OF_MEMORY!r})")
    result = project("run", "--why", "--log", "/dev/full", "--", sys.executable, "train.py")
    assert (result.status, result.stdout) == (1, "step 1\n")
    assert "gpu-oom-workload" in result.stderr
    assert "could not write all of /dev/full" in result.stderr


def test_an_answer_in_the_schedulers_log_is_not_read_back(cuwhy, tmp_path):
    job = "raise IndexError('Target 10 is out of bounds.')"
    printed = cuwhy("run", "--", sys.executable, "-c", job, cwd=tmp_path).stderr
    assert printed.count("Target 10") > 1
    answer = cuwhy.explain(printed + "slurmstepd: step ended\n").json
    assert {line["line"] for line in answer["causes"][0]["evidence"]} == {3}
    assert (
        cuwhy.explain("epoch 1\n" + printed[printed.index("─") :]).json["verdict"] == "inconclusive"
    )
