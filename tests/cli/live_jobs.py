"""Starts jobs that go on running, and asks cuwhy about them."""

import os
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

from made_up_environment import write
from made_up_machine import BARE
from watched_job import MARK, UNSET, wait_until

PLAIN = BARE | dict.fromkeys(UNSET.split()) | {"OMP_NUM_THREADS": 1}
TOOLS = """\
import multiprocessing, os, signal, socket, subprocess, sys, threading, time
def ready(): print("READY", flush=True)
"""
TORCH = """\
import torch, torch.distributed as dist
from torch import nn
from torch.utils.data import DataLoader
def _rank(rank, main, world):
    dist.init_process_group("gloo", "file://" + os.getcwd() + "/meeting", rank=rank, world_size=world)
    main(rank)
def on_ranks(main, world=3):
    torch.multiprocessing.start_processes(_rank, (main, world), world, start_method="fork")
"""


def script_of(source):
    needs_torch = any(word in source for word in ("torch", "dist.", "nn.", "DataLoader"))
    return TOOLS + (TORCH if needs_torch else "") + textwrap.dedent(source)


class Job:
    def __init__(self, cuwhy, folder, process, script):
        self.cuwhy, self.folder, self.process = cuwhy, folder, process
        self.line = script.partition(MARK)[0].count("\n") + 1

    def output(self):
        return (self.folder / "output").read_text()

    def wait(self):
        wait_until(lambda: "READY" in self.output() or self.process.poll() is not None, 300)
        assert self.process.poll() is None, self.output()
        return self

    def explain(self, *flags, seconds=2, **variables):
        flags = ("--pid", self.process.pid, "--watch", seconds, *flags)
        result = self.cuwhy("explain", *flags, env=PLAIN | variables)
        assert self.process.poll() is None, self.output()
        return result


@contextmanager
def running(cuwhy, folder, source, python=(sys.executable,), name="train.py", **variables):
    """Its input is a pipe that stays open and silent."""
    script = script_of(source)
    write(folder / name, script)
    with open(folder / "output", "w") as output:
        process = subprocess.Popen(
            [*python, name],
            cwd=folder,
            env=cuwhy.environment(PLAIN | variables),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    with process:
        try:
            yield Job(cuwhy, folder, process, script)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def all_running(cuwhy, folder, sources):
    with ExitStack() as stack:
        jobs = {
            name: stack.enter_context(running(cuwhy, folder / name, source))
            for name, source in sources.items()
        }
        yield {name: job.wait() for name, job in jobs.items()}


def side_by_side(work, items):
    """Watching is waiting, so it is done for all at once."""
    with ThreadPoolExecutor(len(items)) as pool:
        return dict(zip(items, pool.map(work, items.values()), strict=True))
