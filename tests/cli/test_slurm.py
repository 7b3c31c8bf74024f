"""`explain --job` and `check --nodes` against a real Slurm. Only the driver is fake."""

import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from loopback_slurm import RUNNING_NODES, CannotStart, running_slurm, wait_until
from made_up_environment import venv, write
from made_up_machine import BARE, add_driver

TRACEBACK = """Traceback (most recent call last):
  File "train.py", line 7, in <module>
    loss = model(batch)
"""
BAD_MEMORY = TRACEBACK + "RuntimeError: CUDA error: uncorrectable ECC error encountered\n"
WRONG_TYPE = TRACEBACK + "RuntimeError: expected scalar type Float but found Half\n"
TWO_GPUS = "cc=86;cc=86"


@pytest.fixture(scope="module")
def slurm():
    with ExitStack() as stack:
        # A socket's path must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        try:
            started = stack.enter_context(running_slurm(folder))
        except CannotStart as reason:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"Slurm cannot start here: {reason}")
        yield started


@pytest.fixture(scope="module", autouse=True)
def overdue_job(slurm, tmp_path_factory):
    """Slurm looks at time limits twice a minute, so this job waits while the other tests run."""
    folder = tmp_path_factory.mktemp("overdue")
    job = slurm.submit(folder, "echo epoch 1; exec sleep 600", "--time=5", "--nodelist=n1")
    slurm.wait_for(job, "RUNNING")
    slurm("scontrol", "update", f"JobId={job}", "EndTime=now+2")
    return job


@pytest.fixture
def ask(cuwhy, slurm):
    def run(*args, cwd=slurm.folder, **changes):
        return cuwhy(*args, env=BARE | slurm.variables | changes, cwd=cwd)

    return run


@pytest.fixture
def finished(slurm, tmp_path):
    write(tmp_path / "bad-memory", BAD_MEMORY)
    write(tmp_path / "wrong-type", WRONG_TYPE)

    def run(script, *options):
        job = slurm.submit(tmp_path, script, *options)
        slurm.wait_for(job)
        return job

    return run


@pytest.fixture
def forgetful(slurm, tmp_path):
    """Variables under which scontrol has forgotten the job, as it does after five minutes."""

    def variables(job):
        record = ("sacct", "-nPX", "--jobs", job, "--format=State,WorkDir")
        wait_until(lambda: slurm(*record) == f"FAILED|{tmp_path}")
        script = f'[ "$2" = job ] && set -- show job 999999\nexec {shutil.which("scontrol")} "$@"'
        write(tmp_path / "bin/scontrol", f"#!/bin/sh\n{script}\n").chmod(0o755)
        return {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}

    return variables


@pytest.fixture
def equip(slurm, fake_driver, tmp_path):
    """Gives each node two GPUs, and the named ones their changes. Returns the flags for `check`."""
    venv(tmp_path / "env").torch()

    def run(**changes):
        for node in RUNNING_NODES:
            own = {"FAKE_GPUS": TWO_GPUS, "FAKE_DRIVER": "550.54.14"} | changes.get(node, {})
            root = add_driver(Path(tempfile.mkdtemp(dir=tmp_path)), own["FAKE_DRIVER"])
            slurm.set_variables(node, LD_LIBRARY_PATH=fake_driver, CUWHY_MACHINE_ROOT=root, **own)
        return "check", "--env", tmp_path / "env"

    yield run
    for node in RUNNING_NODES:
        slurm.set_variables(node)


def states(result):
    return {node["name"]: node["state"] for node in result.json["nodes"]}


def test_a_job_is_explained_by_scontrol_alone_from_any_folder(ask, slurm, finished, tmp_path):
    (tmp_path / "my logs").mkdir()
    options = ["--job-name=bert large", "--output=my logs/%x-%j.out", "--error=my logs/%j.err"]
    job = finished("echo start; cat wrong-type >&2; exit 3", *options, "--time=9", "-w", "n2")
    result = ask("explain", "--json", "--job", job, SLURM_CONF=slurm.folder / "no-accounting.conf")
    assert (result.status, result.ids[0], result.json["exclude"]) == (1, "dtype-mismatch", None)
    known = result.json["job"]
    assert {Path(log).name for log in known["logs"]} == {f"bert large-{job}.out", f"{job}.err"}
    assert (known["name"], known["source"], known["state"]) == ("bert large", "scontrol", "FAILED")
    assert (known["exit_code"], known["time_limit"], known["nodes"]) == ("3:0", "00:09:00", "n2")


def test_an_old_job_is_explained_by_sacct_and_its_script(ask, finished, forgetful, tmp_path):
    script = "#SBATCH --output=%x.log\nsrun true\nsrun sh -c 'cat bad-memory; exit 1'"
    job = finished(script, "--job-name=old", "--nodelist=n2", "--gres=gpu:1")
    variables = forgetful(job)
    result = ask("explain", "--json", "--job", job, **variables)
    known = result.json["job"]
    assert (known["source"], known["logs"]) == ("sacct", [str(tmp_path / "old.log")])
    assert "gres/gpu=1" in known["resources"]
    assert result.json["exclude"] == "--exclude=n2"
    step = ask("explain", "--json", "--job", f"{job}.0", **variables).json["job"]
    assert (step["step"], step["state"]) == ("0", "COMPLETED")


def test_the_node_at_fault_joins_those_excluded_and_slurm_takes_the_line(ask, slurm, finished):
    job = finished("cat bad-memory; exit 1", "--nodelist=n1", "--exclude=n4")
    text = ask("explain", "--job", job).stdout
    assert "FAILED, exit code 1:0" in text
    assert "  --exclude='n[1,4]'\n" in text
    assert slurm("srun", "--exclude=n[1,4]", "printenv", "SLURMD_NODENAME") == "n2"
    assert "排除节点" in ask("explain", "--job", job, "--lang", "zh").stdout


def test_the_only_node_whose_task_failed_is_excluded(ask, finished):
    task = "echo start; [ $SLURMD_NODENAME = n1 ] || { cat bad-memory; exit 1; }"
    job = finished(f"srun --output=steps-%J.out sh -c '{task}'", "--nodes=2")
    assert ask("explain", "--json", "--job", job).json["exclude"] == "--exclude=n2"


def test_a_log_named_after_its_node_blames_that_node(ask, finished, tmp_path):
    write(tmp_path / "n1", "Training complete\n")
    write(tmp_path / "n2", BAD_MEMORY)
    task = "cat $SLURMD_NODENAME > $SLURM_JOB_ID-$SLURMD_NODENAME.log; exit 1"
    job = finished(f"srun sh -c '{task}'", "--nodes=2")
    (tmp_path / f"{job}-n1.log").touch()
    result = ask("explain", "--json", "--job", job)
    assert (result.ids[0], result.json["exclude"]) == ("gpu-memory-fault", "--exclude=n2")


def test_the_tasks_of_cuwhy_run_are_joined(ask, cuwhy, finished, tmp_path):
    task = "echo start; [ $SLURMD_NODENAME = n1 ] || { cat bad-memory; exit 1; }"
    job = finished(f"srun {cuwhy.path} run -- sh -c '{task}'", "--nodes=2")
    answer = ask("explain", "--json", "--job", job, cwd=tmp_path).json
    cause = answer["causes"][0]
    assert (cause["id"], cause["location"]["rank"]) == ("gpu-memory-fault", 1)
    assert cause["evidence"][0]["source"] == f"cuwhy-logs/slurm-{job}.0/rank1.log"
    assert (answer["job"]["exit_code"], answer["exclude"]) == ("1:0", "--exclude=n2")


def test_no_node_is_blamed_when_nothing_says_which(ask, finished):
    job = finished("srun sh -c 'cat bad-memory; exit 1'", "--nodes=2")
    result = ask("explain", "--json", "--job", job)
    assert result.json["exclude"] is None
    assert "cuwhy check --nodes 'n[1-2]'" in result.stdout


def test_of_an_array_the_task_that_failed_is_explained(ask, finished):
    script = "echo start; [ $SLURM_ARRAY_TASK_ID != 2 ] || { cat wrong-type; exit 1; }"
    job = finished(script, "--array=1-3")
    result = ask("explain", "--json", "--job", job)
    assert (result.ids[0], result.json["job"]["id"]) == ("dtype-mismatch", f"{job}_2")
    assert ask("explain", "--job", f"{job}_3").status == 0


def test_a_cancelled_job_needs_no_log(ask, slurm, tmp_path):
    job = slurm.submit(tmp_path, "exec sleep 600", "--output=/dev/null")
    slurm.wait_for(job, "RUNNING")
    slurm("scancel", job)
    slurm.wait_for(job)
    result = ask("explain", "--json", "--job", job)
    assert (result.ids, result.json["job"]["logs"]) == (["killed-externally"], [])
    assert "cancelled" in result.json["causes"][0]["summary"]


def test_a_job_that_slurm_calls_failed_is_not_healthy(ask, finished):
    result = ask("explain", "--json", "--job", finished("echo epoch 1; exit 4"))
    assert (result.status, result.json["verdict"]) == (1, "unrecognised")


def test_only_a_job_that_has_completed_is_healthy(ask, slurm, finished, tmp_path):
    answer = ask("explain", "--json", "--job", finished("echo epoch 1")).json
    assert (answer["verdict"], answer["ending"]["source"]) == ("healthy", "Slurm")
    job = slurm.submit(tmp_path, "echo epoch 1; exec sleep 600", "--output=running")
    wait_until(lambda: (tmp_path / "running").exists() and (tmp_path / "running").stat().st_size)
    result = ask("explain", "--json", "--job", job, "--watch", 1)
    slurm("scancel", job)
    slurm.wait_for(job)
    assert (result.status, result.json["verdict"]) == (0, "inconclusive")


def test_a_running_job_is_watched_on_each_of_its_nodes(ask, slurm, tmp_path):
    source = """import os, signal, time
open("ready" + os.environ["SLURM_PROCID"], "w")
if os.environ["SLURM_PROCID"] == "1":
    os.kill(os.getpid(), signal.SIGSTOP)
time.sleep(600)
"""
    write(tmp_path / "train.py", source)
    preload = "LD_PRELOAD=$(dirname $SLURM_CONF)/localhost.so"
    job = slurm.submit(tmp_path, f"{preload} srun {sys.executable} train.py", "--nodes=2")
    wait_until(lambda: len(list(tmp_path.glob("ready*"))) == 2)
    result = ask("explain", "--json", "--job", job, "--watch", 1)
    slurm("scancel", "--signal=KILL", job)
    slurm.wait_for(job)
    assert result.ids == ["process-stopped"]
    location = result.json["causes"][0]["location"]
    assert (location["rank"], location["line"]) == (1, 4)
    assert {process["host"] for process in result.json["processes"]} == {"n1", "n2"}


def test_the_signal_that_ended_a_silent_job_is_evidence(ask, finished):
    result = ask("explain", "--json", "--job", finished("echo epoch 1; kill -9 $$"))
    assert (result.json["verdict"], result.ids[0]) == ("undecided", "host-oom")


def test_the_log_of_a_job_that_slurm_forgot_is_found_by_its_number(ask, tmp_path):
    write(tmp_path / "logs/train-771234.out", WRONG_TYPE)
    write(tmp_path / "logs/train-7712345.out", BAD_MEMORY)
    result = ask("explain", "--json", "--job", 771234, cwd=tmp_path)
    assert (result.ids[0], result.json["job"]["state"]) == ("dtype-mismatch", None)


def test_a_job_that_has_not_started_has_no_answer(ask, slurm, tmp_path):
    job = slurm.submit(tmp_path, "true", "--hold")
    result = ask("explain", "--job", job)
    assert (result.status, result.stderr) == (2, f"cuwhy: job {job} has not started\n")


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["explain", "--job", "771234"], "Slurm does not know job 771234"),
        (["explain", "--job", "train"], "--job takes an id"),
        (["check", "--nodes", "n[1,8-9]"], "Slurm has no node n[8-9]"),
        (["check", "--nodes", "n[1"], "not a list of nodes"),
        (["check", "--nodes", "n4"], "bad fan"),
        (["check", "--nodes", "n1", "--node-timeout", "0"], "--node-timeout takes"),
        (["check", "--nodes", "n1", "--srun-options=--partition=nowhere"], "invalid partition"),
    ],
)
def test_what_cannot_be_done_gets_one_line(ask, args, says):
    result = ask(*args)
    assert (result.status, result.stderr.count("\n")) == (2, 1)
    assert says in result.stderr


def test_alike_nodes_of_two_partitions_are_one_group(ask, equip):
    result = ask(*equip(), "--json", "--nodes", "n[1-3]")
    assert (result.status, result.json["exclude"]) == (0, None)
    assert [group["nodes"] for group in result.json["groups"]] == [["n1", "n2", "n3"]]


def test_the_odd_node_and_the_dead_one_are_named(ask, equip):
    odd = {"FAKE_DRIVER": "535.104.05", "FAKE_GPUS": "cc=86,ecc=3"}
    result = ask(*equip(n2=odd), "--json", "--nodes", "n[1-4]")
    assert states(result) == {"n1": "usual", "n2": "odd", "n3": "usual", "n4": "silent"}
    assert result.json["nodes"][1]["odd_in"] == ["driver", "gpu_count", "ecc"]
    assert "bad fan" in result.json["nodes"][3]["reason"]
    assert (result.status, result.json["exclude"]) == (1, "--exclude=n2")


def test_a_busy_node_and_a_hung_one_hold_up_no_other(ask, slurm, equip, tmp_path):
    flags = equip(n3={"FAKE_FAIL": "cuInit=hang"})
    job = slurm.submit(tmp_path, "exec sleep 600", "--nodelist=n2", "--gres=gpu:2")
    slurm.wait_for(job, "RUNNING")
    result = ask(*flags, "--json", "--nodes", "n[1-3]", "--node-timeout", 5)
    slurm("scancel", job)
    assert states(result) == {"n1": "usual", "n2": "silent", "n3": "silent"}
    wait_until(lambda: "cuwhy" not in slurm("squeue", "--format=%j"))


def test_a_job_can_check_its_own_nodes(cuwhy, equip, finished, tmp_path):
    flags = " ".join(map(str, equip(n2={"FAKE_FAIL": "cuLaunchKernel@1=719"})))
    preload = "LD_PRELOAD=$(dirname $SLURM_CONF)/localhost.so"
    script = f"{preload} {cuwhy.path} {flags} --nodes $SLURM_JOB_NODELIST"
    finished(script, "--nodes=2", "--gres=gpu:2", "--output=answer")
    text = (tmp_path / "answer").read_text()
    assert text.startswith("fault: n2: ")
    assert "  --exclude=n2\n" in text


def test_a_node_that_goes_down_under_a_job_is_excluded(ask, slurm, tmp_path):
    job = slurm.submit(tmp_path, "echo epoch 1; exec sleep 600", "--nodes=2", "--no-requeue")
    wait_until(lambda: any(log.stat().st_size for log in tmp_path.glob("*.out")))
    slurm("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=power")
    try:
        slurm.wait_for(job)
        result = ask("explain", "--json", "--job", job)
    finally:
        slurm("scontrol", "update", "NodeName=n2", "State=RESUME")
    assert (result.ids[0], result.json["job"]["state"]) == ("killed-externally", "NODE_FAIL")
    assert result.json["exclude"] == "--exclude=n2"


def test_a_requeue_does_not_hide_the_node_that_failed(ask, slurm, tmp_path):
    job = slurm.submit(tmp_path, "echo epoch 1; exec sleep 600", "--nodelist=n3", "-p", "extra")
    wait_until(lambda: any(log.stat().st_size for log in tmp_path.glob("*.out")))
    slurm("scontrol", "update", "NodeName=n3", "State=DOWN", "Reason=power")
    try:
        slurm.wait_for(job, "PENDING")
        wait_until(lambda: "NODE_FAIL" in slurm("sacct", "-nXD", "--jobs", job, "--format=State"))
        answer = ask("explain", "--json", "--job", job).json
    finally:
        slurm("scancel", job)
        slurm("scontrol", "update", "NodeName=n3", "State=RESUME")
    assert (answer["job"]["state"], answer["exclude"]) == ("NODE_FAIL", "--exclude=n3")
    assert any("now PENDING" in note["text"] for note in answer["notes"])


def test_a_job_that_reached_its_time_limit(ask, slurm, overdue_job):
    slurm.wait_for(overdue_job)
    result = ask("explain", "--json", "--job", overdue_job)
    assert (result.ids, result.json["job"]["state"]) == (["killed-externally"], "TIMEOUT")
    assert "time limit" in result.json["causes"][0]["summary"]
