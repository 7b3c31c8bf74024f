"""`run` notices a stall by itself, and a job that was killed in one is explained as the hang."""

import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from live_jobs import PLAIN, running
from watched_job import place_of, wait_until

APART = """
def main(rank):
    others = dist.new_group()
    print("step 1 loss 0.5", flush=True)
    if rank == 2:
        ready()
        dist.barrier(others)  # here
    dist.all_reduce(torch.ones(4))
on_ranks(main)
"""
JOBS = {
    "left": ([], APART),
    "limited": (["--stall-limit", "5"], "ready()\ninput()  # here\n"),
    "asleep": (["--stall-limit", "5"], "ready()\ntime.sleep(900)\n"),
    "working": (["--stall-limit", "5"], """
ready()
end = time.time() + 25
while time.time() < end:
    sum(range(500_000))
    time.sleep(0.02)
"""),
    "resumes": ([], """
ready()
subprocess.Popen(f"sleep 12; kill -CONT {os.getpid()}", shell=True, start_new_session=True)
os.kill(os.getpid(), signal.SIGSTOP)
print("step 2", flush=True)
raise MemoryError
"""),
}  # fmt: skip


@pytest.fixture(scope="module")
def jobs(cuwhy, tmp_path_factory):
    """All wait at the same time."""
    with ExitStack() as stack:

        def start(name, flags, source):
            command = [cuwhy.path, "run", "--log", "job.log", *flags, "--", sys.executable]
            folder = tmp_path_factory.mktemp(name)
            return stack.enter_context(running(cuwhy, folder, source, command))

        yield {name: start(name, *row) for name, row in JOBS.items()}


def explained(job):
    return job.cuwhy("explain", "--json", "job.log", cwd=job.folder, env=PLAIN)


def test_the_limit_ends_a_stalled_job_and_says_why(jobs):
    job = jobs["limited"]
    assert job.process.wait(120) == 124
    assert "waits for input" in job.output()
    assert place_of(explained(job).json["causes"][0]) == ("train.py", job.line)


def test_a_stall_with_no_sign_gets_no_cause(jobs):
    job = jobs["asleep"]
    assert job.process.wait(120) == 124
    result = explained(job)
    assert result.json["verdict"] not in ("healthy", "diagnosed")
    assert "killed-externally" not in result.ids[:1]


def test_a_silent_job_that_works_is_left_alone(jobs):
    job = jobs["working"]
    assert (job.process.wait(120), job.output()) == (0, "READY\n")


def test_a_stall_that_passed_is_not_blamed_for_a_later_failure(jobs):
    job = jobs["resumes"]
    assert job.process.wait(120) == 1
    assert explained(job).ids[0] != "process-stopped"


def test_a_hang_is_told_once_and_explained_after_the_job_is_killed(jobs):
    job = jobs["left"]
    wait_until(lambda: "is left running" in job.output(), 180)
    assert job.process.poll() is None
    os.killpg(job.process.pid, signal.SIGKILL)
    job.process.wait()
    assert job.output().count("out of step") == 1
    assert "is left running" not in (job.folder / "job.log").read_text()
    found = explained(job).json["causes"][0]
    assert (found["id"], found["location"]["rank"]) == ("ranks-out-of-sync", 2)
    assert place_of(found) == ("train.py", job.line)


@pytest.fixture(scope="module")
def dumps(cuwhy, tmp_path_factory):
    """Gloo writes no dump by itself, so each rank asks torch for one."""
    source = """
def main(rank):
    for _ in range(3):
        dist.all_reduce(torch.ones(4))
    if rank != 1:
        dist.all_reduce(torch.ones(4), async_op=True)  # here
    time.sleep(1)
    recorder = torch._C._distributed_c10d
    open(f"pickled/trace_{rank}", "wb").write(recorder._dump_fr_trace())
    open(f"json/trace_{rank}", "wb").write(recorder._dump_fr_trace_json())
    open(f"done{rank}", "w")
    while not all(os.path.exists(f"done{other}") for other in range(3)): time.sleep(0.1)
    ready()
    time.sleep(900)
os.mkdir("pickled"), os.mkdir("json")
on_ranks(main)
"""
    with running(cuwhy, tmp_path_factory.mktemp("flight"), source) as job:
        return job.wait()


@pytest.mark.parametrize("form", ["pickled", "json"])
def test_flight_recorder_dumps_show_the_rank_that_never_came(cuwhy, dumps, form):
    result = cuwhy("explain", "--json", "--log-only", dumps.folder / form)
    assert result.ids[0] == "ranks-out-of-sync"
    assert "rank 1 never came to collective 4" in result.json["causes"][0]["summary"]
    if form == "pickled":
        assert place_of(result.json["causes"][0]) == ("train.py", dumps.line)


def test_a_damaged_dump_is_refused(cuwhy, dumps, tmp_path):
    (tmp_path / "trace_0").write_bytes((dumps.folder / "pickled/trace_0").read_bytes()[:900])
    result = cuwhy("explain", tmp_path / "trace_0")
    assert result.status == 2
    assert "trace_0" in result.stderr


def test_the_saved_stall_of_format_1_opens(cuwhy):
    log = Path(__file__).parent.parent / "fixtures/run-format-1/stalled.log"
    assert cuwhy("explain", "--json", log, env=PLAIN).ids[0] == "waiting-for-input"
