"""A project folder in which `cuwhy run` runs train.py, on a made-up machine."""

import json
import sys
import textwrap
import time
from pathlib import Path

from made_up_environment import write
from made_up_machine import BARE, add_driver

GIB = 1 << 30
# The line that the answer must point at.
MARK = "# here"
OUT_OF_MEMORY = (
    "CUDA out of memory. Tried to allocate 512.00 MiB (GPU 0; 24.00 GiB total capacity; "
    "23.10 GiB already allocated; 100.00 MiB free; 23.30 GiB reserved in total by PyTorch)"
)
UNSET = (
    "LD_LIBRARY_PATH LD_PRELOAD CUDA_LAUNCH_BLOCKING NCCL_DEBUG NCCL_P2P_DISABLE WORLD_SIZE "
    "PYTORCH_ALLOC_CONF PYTORCH_CUDA_ALLOC_CONF SLURM_PROCID SLURM_NTASKS SLURM_STEP_ID NO_COLOR"
)


class Project:
    def __init__(self, cuwhy, folder):
        self.cuwhy = cuwhy
        self.folder = folder
        self.root = folder / "root"
        self.group = self.root / "sys/fs/cgroup/job"
        self.variables = BARE | dict.fromkeys(UNSET.split()) | {"CUWHY_MACHINE_ROOT": self.root}
        # The jobs count their runs in files.
        self.variables["CUWHY_RERUN_WRITES"] = folder
        write(self.root / "proc/meminfo", "MemTotal: 67108864 kB\nMemAvailable: 60000000 kB\n")
        write(self.root / "proc/self/cgroup", "0::/job\n")
        write(self.group / "memory.stat", "inactive_file 0\nactive_file 0\n")
        write(self.group / "memory.events", "oom 0\noom_kill 0\n")
        write(self.group / "memory.max", f"{16 * GIB}\n")
        write(self.group / "memory.current", f"{GIB}\n")

    def add_gpus(self, driver, gpus="cc=86"):
        add_driver(self.root)
        self.variables |= {"LD_LIBRARY_PATH": driver, "FAKE_GPUS": gpus, "FAKE_HELD": "held"}

    def write(self, source):
        script = textwrap.dedent(source)
        write(self.folder / "train.py", script)
        self.line = script.partition(MARK)[0].count("\n") + 1

    def __call__(self, *args, stdin=b"", **variables):
        return self.cuwhy(*args, stdin=stdin, cwd=self.folder, env=self.variables | variables)

    def run(self, source, *flags, launcher=(), **variables):
        """Gives the JSON report, and keeps the rest in `result`."""
        self.write(source)
        flags = ("--log", "train.log", "--report", "answer.json", *flags)
        self.result = self("run", *flags, "--", sys.executable, *launcher, "train.py", **variables)
        print(self.result.stderr)
        return json.loads((self.folder / "answer.json").read_text())

    def experiment(self, source, *flags, **options):
        return self.run(source, "--experiments", "yes", *flags, **options)


def first_cause(answer):
    return answer["causes"][0]["id"], answer["causes"][0]["confidence"]


def outcomes(answer):
    return {row["id"]: row["outcome"] for row in answer["experiments"]}


def place_of(finding):
    return Path(finding["location"]["file"]).name, finding["location"]["line"]


def state_of(pid):
    """The letter that ps shows, or None for a process that has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state == "Z" else state


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found
