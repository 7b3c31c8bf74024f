#!/usr/bin/env python3
"""Time a training loop under `cuwhy run` beside the bare job, in one run. Needs 1 GB of disk."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import PROGRAM, median_seconds

TRAINING = """
import sys
import torch
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(
    nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3), nn.ReLU(),
    nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10),
)
optimizer = torch.optim.AdamW(model.parameters())
for step in range(int(sys.argv[1])):
    loss = nn.functional.cross_entropy(model(torch.randn(32, 3, 32, 32)), torch.randint(10, (32,)))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(f"step {step} loss {loss.item():.4f}", flush=True)
"""
# The job's grandparent is cuwhy, whose peak the kernel keeps apart from its children's.
FLOOD = """
yes 'epoch 3 step 1200 loss 0.4821 lr 3.0e-04' | head -c "$0"
grep VmHWM "/proc/$(awk '/^PPid/ {print $2}' "/proc/$PPID/status")/status" >&2
"""


def watched(log: Path, command: list[str]) -> list[str]:
    return [str(PROGRAM), "run", "--log", str(log), "--", *command]


def overhead(log: Path, python: str, steps: int, runs: int) -> None:
    job = [python, "-c", TRAINING, str(steps)]
    # The second bare job shows how much of the difference is noise.
    bare, ours, again = median_seconds([job, watched(log, job), job], runs)
    if f"step {steps - 1} loss" not in log.read_text():
        raise SystemExit(f"the training loop did not finish: does {python} have torch?")
    print(
        f"training loop   cuwhy run {ours:.2f} s   bare {bare:.2f} s   {ours / bare - 1:+.2%}"
        f"   (bare again {again / bare - 1:+.2%})"
    )


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def own_share(log: Path, python: str, steps: int) -> None:
    """Two runs differ by more than cuwhy costs, so one run is timed from inside and outside."""
    timed = ["bash", "-c", 'TIMEFORMAT="%R %U %S"; time "$@"', "-"]
    command = watched(log, [*timed, python, "-c", TRAINING, str(steps)])
    start, before = time.perf_counter(), processor_seconds()
    done = subprocess.run(command, capture_output=True, check=True)
    whole, used = time.perf_counter() - start, processor_seconds() - before
    job, user, system = map(float, done.stderr.replace(b",", b".").split()[-3:])
    delay, own = whole - job, used - user - system
    print(
        f"in a job of {job:.1f} s, cuwhy adds {delay * 1e3:.0f} ms ({delay / job:.2%})"
        f" and takes {own * 1e3:.0f} ms of processor time ({own / job:.2%} of a core)"
    )


def memory(log: Path, most: int) -> None:
    for size in (most // 100, most // 10, most):
        log.unlink(missing_ok=True)
        command = watched(log, ["sh", "-c", FLOOD, str(size)])
        done = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        if log.stat().st_size < size:
            raise SystemExit("the log lacks some of the output")
        peak = int(done.stderr.split()[1]) / 1000
        print(f"{size / 1e6:>6,.0f} MB of output   cuwhy run {peak:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="an interpreter with torch")
    parser.add_argument("--steps", type=int, default=500, help="of the training loop")
    parser.add_argument("--runs", type=int, default=7, help="of each job")
    parser.add_argument("--megabytes", type=int, default=1000, help="of output")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "job.log"
        overhead(log, options.python, options.steps, options.runs)
        own_share(log, options.python, options.steps)
        memory(log, options.megabytes * 10**6)


if __name__ == "__main__":
    main()
