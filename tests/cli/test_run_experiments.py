"""Which reruns `cuwhy run` makes, and what it concludes. The jobs only raise a GPU's errors."""

import pytest
from made_up_environment import write
from watched_job import OUT_OF_MEMORY, Project, first_cause, outcomes, state_of

ASSERT = "CUDA error: device-side assert triggered"
ILLEGAL = "CUDA error: an illegal memory access was encountered"
NCCL = "NCCL error in: ProcessGroupNCCL.cpp:1275, unhandled system error, NCCL version 2.14.3"
FRAGMENTED = OUT_OF_MEMORY.replace("23.10 GiB already", "14.00 GiB already")
EXPANDABLE = "env('PYTORCH_CUDA_ALLOC_CONF') == 'expandable_segments:True'"
NOT_BLOCKING_OR_CPU = ("--tried", "launch-blocking,cpu-run")


@pytest.fixture
def project(cuwhy, tmp_path):
    return Project(cuwhy, tmp_path)


def job(error, unless="False", then="pass", first="pass"):
    return f"""
import os, subprocess, sys, time
env = os.environ.get
with open("runs", "a") as runs:
    runs.write(".")
run = os.path.getsize("runs")
{first}
if {unless}:
    {then}
else:
    raise RuntimeError({error!r})
"""


def runs(project):
    return (project.folder / "runs").stat().st_size


@pytest.mark.parametrize("flags", [(), ("--experiments", "no")])
def test_nothing_is_rerun_without_leave(project, flags):
    answer = project.run(job(ASSERT), *flags)
    assert (runs(project), answer["verdict"], answer["experiments"]) == (1, "undecided", [])
    assert "--experiments yes" in project.result.stderr
    assert "side effects" in project.result.stderr


def test_a_failure_that_is_not_ours_is_not_rerun(project):
    answer = project.experiment("open('missing.csv')")
    assert (answer["verdict"], answer["experiments"]) == ("unrecognised", [])


def test_a_fault_of_the_machine_that_does_not_explain_the_error_settles_nothing(project):
    oom = f"raise RuntimeError({OUT_OF_MEMORY!r})"
    answer = project.experiment(job(ASSERT, "env('CUDA_LAUNCH_BLOCKING')", oom))
    assert outcomes(answer) == {"launch-blocking": "different"}
    assert answer["causes"][0]["id"] == "gpu-oom-workload"
    assert "CUDA_LAUNCH_BLOCKING=1" in project.result.stderr


def test_expandable_segments_though_the_script_sets_the_variable_itself(project):
    own = "os.environ['PYTORCH_CUDA_ALLOC_CONF'] = 'max_split_size_mb:64'"
    answer = project.experiment(job(FRAGMENTED, EXPANDABLE, first=own))
    assert outcomes(answer) == {"expandable-segments": "passed"}
    assert answer["causes"][0]["id"] == "gpu-oom-fragmentation"
    assert (runs(project), project.result.status) == (5, 1)


def test_p2p_off(project):
    answer = project.experiment(job(NCCL, "env('NCCL_P2P_DISABLE')"))
    assert outcomes(answer)["no-p2p"] == "passed"
    assert first_cause(answer) == ("nccl-p2p-broken", "likely")


def test_nccl_debug_output(project):
    warning = (
        "node:41:77 [0] misc/shmutils.cc:72 NCCL WARN Error: failed to extend "
        "/dev/shm/nccl-AbC123 to 9637892 bytes"
    )
    answer = project.experiment(job(NCCL, first=f"env('NCCL_DEBUG') and print({warning!r})"))
    assert list(outcomes(answer)) == ["nccl-debug"]
    assert (answer["verdict"], answer["causes"][0]["id"]) == (
        "diagnosed",
        "shared-memory-too-small",
    )


def test_a_clean_library_path(project):
    source = job("cuDNN error: CUDNN_STATUS_NOT_INITIALIZED", "not env('LD_LIBRARY_PATH')")
    answer = project.experiment(source, *NOT_BLOCKING_OR_CPU, LD_LIBRARY_PATH=project.folder)
    assert outcomes(answer)["clean-library-path"] == "passed"
    assert first_cause(answer) == ("cuda-library-wrong-version", "likely")


def test_a_free_gpu(project, fake_driver):
    project.add_gpus(fake_driver, "used=24000,pid=1;used=0")
    source = job("CUDA error: out of memory", "env('CUDA_VISIBLE_DEVICES', '').startswith('GPU-1')")
    answer = project.experiment(source)
    assert outcomes(answer) == {"free-gpu": "passed"}
    assert first_cause(answer) == ("gpu-oom-other-process", "likely")
    assert answer["causes"][0]["fixes"][0]["commands"][0].endswith("CUDA_VISIBLE_DEVICES=1")


def test_one_gpu(project, fake_driver):
    project.add_gpus(fake_driver, "cc=86;cc=86")
    source = job(ILLEGAL, "env('CUDA_VISIBLE_DEVICES', '').startswith('GPU-0')")
    answer = project.experiment(source, *NOT_BLOCKING_OR_CPU)
    assert outcomes(answer)["one-gpu"] == "passed"
    assert first_cause(answer) == ("wrong-current-device", "possible")


def test_compute_sanitizer_where_it_is_installed(project):
    write(
        project.folder / "toolkit/bin/compute-sanitizer",
        """#!/bin/sh
echo '========= COMPUTE-SANITIZER'
echo '========= Invalid __global__ write of size 4 bytes'
echo '=========     at 0x70 in /home/me/ops/roi.cu:31:roi_forward(float *, int)'
echo '=========     Address 0x7f00 is out of bounds'
shift 2
exec "$@"
""",
    ).chmod(0o755)
    answer = project.experiment(job(ILLEGAL), *NOT_BLOCKING_OR_CPU, CUDA_HOME="toolkit")
    assert "sanitizer" in outcomes(answer)
    assert (answer["verdict"], answer["causes"][0]["id"]) == ("diagnosed", "custom-kernel-bug")


@pytest.mark.parametrize("passes_on", ["run > 1", "run == 2", "run % 2 == 0"])
def test_a_job_that_fails_only_sometimes_proves_nothing(project, passes_on):
    answer = project.experiment(job(NCCL, passes_on), NCCL_DEBUG="INFO")
    assert outcomes(answer) == {"no-p2p": "erratic"}
    assert answer["verdict"] == "undecided"
    assert "proves nothing" in answer["experiments"][0]["happened"]


@pytest.mark.parametrize(
    ("then", "outcome"),
    [
        ("open('missing.csv')", "unrelated"),
        ("sys.exit(4)", "unrelated"),
        ("time.sleep(99)", "timed-out"),
    ],
)
def test_a_rerun_that_fails_for_its_own_reasons_proves_nothing(project, then, outcome):
    source = job(NCCL, "run > 1", then)
    answer = project.experiment(source, "--rerun-limit", 2, NCCL_DEBUG="INFO")
    (row,) = answer["experiments"]
    assert (row["outcome"], row["ruled_out"], row["points_to"]) == (outcome, [], None)
    assert answer["verdict"] == "undecided"
    assert "nccl-p2p-broken" in [cause["id"] for cause in answer["causes"]]


def test_a_hook_that_cannot_take_hold_is_reported(project):
    answer = project.experiment(job(ASSERT), "--tried", "launch-blocking", launcher=["-I"])
    assert set(outcomes(answer).values()) == {"not-run"}
    assert "PYTHONPATH" in answer["experiments"][0]["happened"]


def test_the_same_error_rules_a_cause_out(project):
    answer = project.experiment(job(NCCL), "--why", NCCL_DEBUG="INFO")
    assert answer["experiments"][0]["ruled_out"] == ["nccl-p2p-broken"]
    assert "rules out nccl-p2p-broken" in project.result.stderr


def test_a_rerun_is_ended_once_well_past_the_failure_and_leaves_nothing(project):
    endless = (
        "open('child', 'w').write(str(subprocess.Popen(['setsid', 'sleep', '99']).pid)); "
        "[(print('step', step), time.sleep(0.01)) for step in range(99999)]"
    )
    source = job(ASSERT, "env('CUDA_LAUNCH_BLOCKING')", endless, first="print('step 0')")
    answer = project.experiment(source, "--tried", "cpu-run")
    assert outcomes(answer)["launch-blocking"] == "passed-once"
    assert state_of((project.folder / "child").read_text()) is None


def test_trackers_are_off_in_reruns_only(project):
    note = "os.environ['WANDB_MODE'] = 'online'; open('modes', 'a').write(env('WANDB_MODE') + ' ')"
    project.experiment(job(NCCL, first=note), NCCL_DEBUG="INFO")
    assert (project.folder / "modes").read_text().split() == ["online", "disabled"]


def test_the_table_in_chinese(project):
    project.experiment(job(NCCL), "--why", "--lang", "zh", NCCL_DEBUG="INFO")
    assert "同样的错误" in project.result.stderr
    assert "排除 nccl-p2p-broken" in project.result.stderr
