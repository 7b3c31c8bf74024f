"""What the end of a log allows: healthy only with evidence, and no failure hidden by what follows."""

import json
import os

import pytest

OOM = """\
Traceback (most recent call last):
  File "/work/train.py", line 52, in <module>
    loss.backward()
torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 512.00 MiB.
"""
OLD_DRIVER = (
    "/env/lib/python3.11/site-packages/torch/cuda/__init__.py:99: UserWarning: CUDA "
    "initialization: The NVIDIA driver on your system is too old (found version 11020).\n"
)
FINISH = "{'train_runtime': 81.5, 'train_loss': 0.61, 'epoch': 1.0}\n"
SCORING = "".join(f"scoring: {n}0%|#| {n}/10 [00:0{n % 10}<00:01, 1.0it/s]\n" for n in range(1, 11))


def steps(first=1, count=6):
    return "".join(f"epoch 1 step {n} loss 0.{n + 40}\n" for n in range(first, first + count))


def verdict(cuwhy, log):
    return cuwhy.explain(log).json["verdict"]


def test_a_log_that_just_stops_is_quoted_with_a_next_step(cuwhy):
    result = cuwhy.explain(steps() + "writing samples\n\n")
    assert (result.status, result.json["verdict"]) == (0, "inconclusive")
    assert (result.json["ending"]["line"], result.json["ending"]["text"]) == (7, "writing samples")
    assert "cuwhy run" in result.json["next_step"]


def test_healthy_quotes_its_evidence(cuwhy):
    answer = cuwhy.explain(steps() + FINISH + "bye\n").json
    assert (answer["verdict"], answer["ending"]["text"]) == ("healthy", FINISH.strip())


@pytest.mark.parametrize("later", [steps(7), "$ python train.py\nloading\n"])
def test_a_finish_does_not_vouch_for_later_work(cuwhy, later):
    assert verdict(cuwhy, steps() + FINISH + later) == "inconclusive"


COMPLAINTS = [
    "ERROR: No matching distribution found for kilnlib==9",
    "fatal: repository 'kiln' does not exist",
    "error: externally-managed-environment",
    "./job.sh: line 4: syntax error near unexpected token `fi'",
    "./job.sh: 行 4: conda: 未找到命令",
    "/var/spool/slurmd/job7/slurm_script: Zeile 9: activate: Datei oder Verzeichnis nicht gefunden",
    "sh: 1: nvcc2: not found",
    "cp: cannot create regular file '/data/a': Permission denied",
    "'kiln' is not recognized as an internal or external command,",
    "'kiln' 不是内部或外部命令，也不是可运行的程序",
    "Aborted!",
    "Usage: fit [OPTIONS]\nTry 'fit --help' for help.\n\nError: No such option: --rat",
    "submitit ERROR (2025-01-02 10:00:00,001) - Submitted job triggered an exception",
    "005 (81.000.000) 2025-01-02 10:00:00 Job terminated.\n\t(1) Normal termination (return value 2)",
    "012 (81.000.000) 2025-01-02 10:00:00 Job was held.",
    "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-01-02T10:00:00 DUE TO JOB REQUEUE ***",
    "2025-01-02 10:00:00.000001: F tensorflow/core/util/kiln.cc:12] Unsupported layout",
    "2025-01-02 10:00:00,001 - kiln - ERROR - the manifest lists no shards",
    "could not start the worker: KeyError: 'rate'",
    "加载模型失败",
    '{"level": "error", "msg": "the manifest lists no shards"}',
]


@pytest.mark.parametrize("complaint", COMPLAINTS)
def test_the_shape_of_an_error_is_a_failure(cuwhy, complaint):
    assert cuwhy.explain(f"{steps()}{complaint}\n").status == 1
    assert cuwhy.explain(f"{complaint}\nEND TIME: Thu Jan 2\nDone\n").status == 1


def test_a_complaint_that_the_job_outlives_is_only_noted(cuwhy):
    answer = cuwhy.explain("./job.sh: line 2: cd: old: Not a directory\n" + steps() + FINISH).json
    assert answer["verdict"] == "healthy"
    assert "Not a directory" in json.dumps(answer["notes"])


@pytest.mark.parametrize(
    "line",
    [
        "Running /work/fit.py in conda env kiln",
        "Starting fit.py in background",
        "test error: 0.031",
        "Error: 0.25",
        "12 passed, failed: 0",
        "Could not find a cache, falling back to the raw files",
        "on_error: continue",
        "bash: no job control in this shell",
        "Exception ignored in: <function Pool.__del__ at 0x7f00>\n"
        "Traceback (most recent call last):\n"
        '  File "/env/lib/python3.11/multiprocessing/pool.py", line 271, in __del__\n'
        "OSError: [Errno 9] Bad file descriptor",
    ],
)
def test_what_only_resembles_an_error_is_none(cuwhy, line):
    assert verdict(cuwhy, f"loading\n{line}\n") == "inconclusive"
    assert verdict(cuwhy, f"{steps()}{line}\n{FINISH}") == "healthy"


@pytest.mark.parametrize(
    "log",
    [
        steps() + OOM + SCORING + "Done\n",
        OOM + SCORING + "Evaluation complete\n",
        steps() + "Killed\n" + SCORING + "Process finished with exit code 0\n",
        "+ python train.py\n" + OOM + "+ python distil.py\n" + steps() + FINISH,
        "+ python train.py --seed 1\n" + OOM + "+ python train.py --seed 2\n" + steps() + FINISH,
        "fold 1\n" + steps() + OOM + "fold 2\n" + steps() + FINISH,
        "lr=0.1\n" + steps() + OOM + "lr=0.01\n" + steps() + FINISH,
    ],
)
def test_other_work_does_not_forgive_a_crash(cuwhy, log):
    result = cuwhy.explain(log)
    assert result.status == 1
    assert "oom" in result.ids[0]
    assert "tried again" in json.dumps(result.json["notes"])


@pytest.mark.parametrize(
    "log",
    [
        "$ python train.py\n" + OOM + "$ python train.py --batch 4\n" + steps() + FINISH,
        "+ python train.py\n" + OOM + "+ python train.py --resume last\n" + steps() + FINISH,
        steps() + OOM + "Resuming from step 5\n" + steps(5) + FINISH,
        "seed 1\n" + steps() + OOM + "seed 1\n" + steps() + FINISH,
    ],
)
def test_a_later_attempt_supersedes_a_crash(cuwhy, log):
    assert verdict(cuwhy, log) == "healthy"


def explain_folder(cuwhy, folder, logs):
    for age, (name, text) in enumerate(logs.items()):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
        os.utime(folder / name, (1e9 + age, 1e9 + age))
    return cuwhy("explain", "--json", "--log-only", folder).json


@pytest.mark.parametrize(
    ("crashed", "finished", "expected"),
    [
        ("slurm-904_3.out", "slurm-904_4.out", "gpu-oom-workload"),
        ("slurm-9_0.out", "slurm-9_1.out", "gpu-oom-workload"),
        ("seed1/train.log", "seed2/train.log", "gpu-oom-workload"),
        ("resnet.log", "vit.log", "gpu-oom-workload"),
        ("0/train.log", "1/train.log", "gpu-oom-workload"),
        ("slurm-904.out", "slurm-911.out", "healthy"),
        ("train_20250102_0900.log", "train_20250102_1100.log", "healthy"),
    ],
)
def test_only_an_attempt_in_a_folder_supersedes(cuwhy, tmp_path, crashed, finished, expected):
    answer = explain_folder(cuwhy, tmp_path, {crashed: steps() + OOM, finished: steps() + FINISH})
    assert (answer["causes"][0]["id"] if answer["causes"] else answer["verdict"]) == expected


def test_an_array_is_healthy_only_if_every_task_finished(cuwhy, tmp_path):
    logs = {"a-71_0.out": steps(), "a-71_1.out": steps() + FINISH}
    answer = explain_folder(cuwhy, tmp_path, logs)
    assert answer["verdict"] == "inconclusive"
    assert answer["ending"]["source"].endswith("a-71_0.out")


@pytest.mark.parametrize(
    "error",
    [
        'Traceback (most recent call last):\n  File "a.py", line 2, in <module>\n'
        "TypeError: Net.forward() missing 1 required positional argument: 'x'",
        "a.py: error: unrecognized arguments: --rat",
        "./job.sh: line 4: cd: out: No such file or directory",
        "Killed",
    ],
)
def test_a_warning_does_not_explain_an_unrelated_error(cuwhy, error):
    result = cuwhy.explain(f"{OLD_DRIVER}{error}\n")
    assert "driver-too-old" not in result.ids
    assert result.json["failure"]["text"] == error.splitlines()[-1]


def test_a_warning_explains_the_error_that_it_leads_to(cuwhy):
    error = "RuntimeError: Attempting to deserialize object on a CUDA device but "
    log = f"{OLD_DRIVER}{error}torch.cuda.is_available() is False.\n"
    assert cuwhy.explain(log).ids[0] == "driver-too-old"


def test_a_time_limit_outranks_a_helpers_error(cuwhy):
    log = "CondaError: Run 'conda init' before 'conda activate'\n\n"
    log += (
        "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-01-02T10:00:00 DUE TO TIME LIMIT ***"
    )
    assert cuwhy.explain(log).ids[0] == "killed-externally"


@pytest.mark.parametrize(
    ("error", "meant"),
    [
        ("AttributeError: module 'torch.nn' has no attribute 'Relu'", "ReLU"),
        ("AttributeError: module 'torch.cuda' has no attribute 'is_availble'", "is_available"),
        ("AttributeError: module 'numpy' has no attribute 'zeroes'", "zeros"),
        ("ImportError: cannot import name 'Dataloader' from 'torch.utils.data'", "DataLoader"),
        ("ModuleNotFoundError: No module named 'torch.nn.functionnal'", "functional"),
    ],
)
def test_a_typo_is_no_version(cuwhy, error, meant):
    answer = cuwhy.explain(error).json
    assert answer["verdict"] != "diagnosed"
    assert f"write `{meant}`" in json.dumps(answer["notes"])


@pytest.mark.parametrize("name", ["numpy.NaN", "numpy.float", "torch.gels", "torch.nn.RMSNorm"])
def test_a_real_name_is_no_typo(cuwhy, name):
    module, _, attribute = name.rpartition(".")
    error = f"AttributeError: module '{module}' has no attribute '{attribute}'"
    assert cuwhy.explain(error).ids[0] == "removed-api"


@pytest.mark.parametrize(
    "nan",
    [
        "epoch 1 step 9 loss nan",
        "{'loss': 0.0, 'grad_norm': nan, 'epoch': 0.4}",
        "tensor([nan, nan], device='cuda:0')",
    ],
)
@pytest.mark.parametrize("size", [10, 30_000])
def test_a_nan_is_found_at_any_size_and_outlives_bars(cuwhy, nan, size):
    log = steps(count=size) + f"{nan}\n" * 3 + "sensor 3 reads 61 C\n" * size + SCORING + FINISH
    assert cuwhy.explain(log).ids[:1] == ["non-finite-values"]


def test_a_step_that_the_scaler_skipped_is_no_nan(cuwhy):
    assert verdict(cuwhy, "{'loss': 1.7, 'grad_norm': nan, 'epoch': 0.1}\n" + FINISH) == "healthy"


LINES = (steps() + OOM).splitlines()
DATED = [{"timestamp": f"2025-01-02T10:00:{n:02}Z", "textPayload": x} for n, x in enumerate(LINES)]
EXPORTS = {
    "events": json.dumps({"events": [{"timestamp": 5, "message": x} for x in LINES]}, indent=4),
    "newest first": json.dumps(DATED[::-1], indent=2),
    "one line": json.dumps({"hits": [{"_source": {"message": x}} for x in LINES]}),
    "records": "\n".join(json.dumps({"MESSAGE": x, "PRIORITY": "6"}) for x in LINES),
    "syslog": "Jan  2 10:00:00 box fit[7]: " + "#012".join(LINES),
    "numbered": "".join(f"{n:6}\t{x}\n" for n, x in enumerate(LINES, 1)),
    "after settings": json.dumps({"message": "hello"}, indent=2) + "\n" + "\n".join(LINES),
}


@pytest.mark.parametrize("form", EXPORTS)
def test_an_export_gives_the_plain_logs_answer(cuwhy, form):
    plain, exported = cuwhy.explain("\n".join(LINES)), cuwhy.explain(EXPORTS[form])
    assert exported.ids == plain.ids
    assert exported.json["failure"]["location"] == plain.json["failure"]["location"]


def test_an_export_that_was_cut_short_says_so(cuwhy):
    result = cuwhy.explain(EXPORTS["events"][:-20])
    assert result.status == 2
    assert "cut short" in result.stderr
