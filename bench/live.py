#!/usr/bin/env python3
"""Time `explain --pid` on 64 Python processes beside py-spy, in one run."""

import argparse
import json
import os
import resource
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from timing import PROGRAM

JOB = """
import subprocess, sys, time
def down(depth):
    if depth: return down(depth - 1)
    print(flush=True)
    time.sleep(3600)
others = [subprocess.Popen([*sys.orig_argv[:3], "1"]) for _ in range(int(sys.argv[1]) - 1)]
down(30)
"""


def timed(command: list[str]) -> tuple[float, float, bytes]:
    """Its seconds, its processor's seconds, and its output."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(command, capture_output=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - start, used, output


def compare(pid: int, processes: int, spy: str) -> None:
    watch = [str(PROGRAM), "explain", "--json", "--pid", str(pid)]
    dump = [spy, "dump", "--nonblocking", "--subprocesses", "--pid", str(pid)]
    turns = [(timed([*watch, "--watch", "1"]), timed(dump)) for _ in range(5)]
    ours, theirs = zip(*turns, strict=True)
    stacks = [row for row in json.loads(ours[0][2])["processes"] if len(row["stack"]) > 30]
    if len(stacks) != processes or theirs[0][2].count(b"<module>") < processes:
        raise SystemExit("a stack is missing")
    # This is an upper bound for one sample, since a second of watching takes many.
    for label, runs in (("cuwhy, all samples of 1 s", ours), ("py-spy, one sample", theirs)):
        print(f"{label:28}{statistics.median(run[1] for run in runs):.2f} s of processor time")
    print(f"cuwhy, the default answer   {timed(watch)[0]:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=64)
    parser.add_argument("--py-spy", default=str(Path(PROGRAM).parent / "venv/bin/py-spy"))
    options = parser.parse_args()
    command = [sys.executable, "-c", JOB, str(options.processes)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as job:
        try:
            assert job.stdout is not None
            job.stdout.read(options.processes)
            compare(job.pid, options.processes, options.py_spy)
        finally:
            os.killpg(job.pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
