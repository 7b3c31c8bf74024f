"""States and file names that the Slurm of the other tests cannot be brought to give.

scontrol and sacct are scripts here. The words are those of job_state_string in Slurm's
slurm_protocol_defs.c, and of the filename patterns in its sbatch(1).
"""

import os

import pytest
from made_up_environment import write
from made_up_machine import BARE

FIELDS = "JobID JobIDRaw JobName User State ExitCode NodeList Start End WorkDir StdOut SLUID"
WRONG_TYPE = "RuntimeError: expected scalar type Float but found Half\n"
SLUID = "s8FN1ZYV4X0400"


@pytest.fixture
def explain(cuwhy, tmp_path):
    """Answers for job 7123, given its runs in sacct, oldest first. scontrol has forgotten it."""

    def run(*runs):
        usual = dict.fromkeys(FIELDS.split(), "") | {"JobID": "7123", "JobIDRaw": "7123"}
        usual |= {"JobName": "fit", "User": "u", "ExitCode": "0:0", "NodeList": "n1", "Start": "1"}
        usual |= {"WorkDir": str(tmp_path), "StdOut": "out"}
        lines = ["\x1f".join((usual | each).values()) + "\n" for each in runs]
        records = write(tmp_path / "bin/records", "".join(lines))
        scripts = {
            "sacct": f'case "$*" in --helpformat) echo "{FIELDS} ";;\n'
            f"*--duplicates*) cat {records};; *) tail -n 1 {records};; esac",
            "scontrol": '[ "$2" = hostnames ] && exec echo "$3"; echo Invalid job id >&2; exit 1',
        }
        for name, script in scripts.items():
            write(tmp_path / "bin" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
        path = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
        return cuwhy("explain", "--json", "--log-only", "--job", 7123, env=BARE | path)

    write(tmp_path / "out", "epoch 1\n")
    return run


LIVING = """COMPLETING STAGE_OUT CONFIGURING EXPEDITING RESIZING REQUEUED REQUEUE_FED REQUEUE_HOLD
SPECIAL_EXIT STOPPED REVOKED RESV_DEL_HOLD SIGNALING PENDING RUNNING SUSPENDED"""


@pytest.mark.parametrize("state", LIVING.split())
def test_a_job_that_has_not_ended_has_not_failed(explain, state):
    result = explain({"State": state})
    assert (result.status, result.json["verdict"]) == (0, "inconclusive")


@pytest.mark.parametrize(
    ("state", "says"),
    [
        ("BOOT_FAIL", "did not boot"),
        ("DEADLINE", "--deadline"),
        ("CANCELLED by 1000", "cancelled"),
        ("PREEMPTED", "pre-empted"),
        ("OUT_OF_MEMORY", "more RAM"),
    ],
)
def test_a_bad_end_is_named(explain, state, says):
    answer = explain({"State": state}).json
    assert answer["verdict"] == "diagnosed"
    assert says in answer["causes"][0]["summary"]
    assert answer["exclude"] == ("--exclude=n1" if state == "BOOT_FAIL" else None)


def test_a_later_run_supersedes_an_earlier_one_which_is_still_told(explain):
    answer = explain({"State": "NODE_FAIL"}, {"State": "COMPLETED", "NodeList": "n2"}).json
    assert answer["verdict"] == "healthy"
    assert "NODE_FAIL (n1)" in answer["notes"][0]["text"]


def test_another_job_of_the_same_number_is_no_earlier_run(explain):
    answer = explain({"State": "NODE_FAIL", "User": "other"}, {"State": "PENDING"}).json
    assert (answer["verdict"], answer["notes"]) == ("inconclusive", [])


def test_an_array_with_tasks_to_come_has_not_finished(explain):
    tasks = {"JobID": "7123_1", "State": "COMPLETED"}, {"JobID": "7123_2", "State": "PENDING"}
    assert explain(*tasks).json["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("pattern", "own", "other"),
    [
        ("try-%2r", "try-01", "try-00"),
        ("try-%r", "try-%r", "try-0"),
        ("run-%S", f"run-{SLUID}", "run-s8FN1ZYV4X0300"),
    ],
)
def test_the_log_is_that_of_the_last_run(explain, tmp_path, pattern, own, other):
    write(tmp_path / own, WRONG_TYPE)
    write(tmp_path / other, "epoch 1\n")
    result = explain({"State": "REQUEUED"}, {"State": "FAILED", "StdOut": pattern, "SLUID": SLUID})
    assert (result.ids[0], result.json["job"]["logs"]) == ("dtype-mismatch", [str(tmp_path / own)])
