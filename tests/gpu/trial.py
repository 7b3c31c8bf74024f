"""Provoke real failures on a GPU, and check what cuwhy says of them.

It needs the built program, nvcc, and CUDA torch in the Python that runs it; no network and no
other package. The first GPU should be idle. The logs and answers are kept.
"""

import argparse
import contextlib
import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
PROGRAM = Path(os.environ.get("CUWHY", BUILD / "cuwhy")).absolute()
SECONDS_IN_ALL = 450
SECONDS_FOR_A_RERUN = 45


class Wrong(Exception):
    pass


class Skipped(Exception):
    pass


def expect(subject, found, *wanted):
    if found not in wanted:
        raise Wrong(f"{subject} is {found!r}, not " + " or ".join(map(repr, wanted)))


def causes(answer):
    return [cause["id"] for cause in answer["causes"]]


def expect_cause(subject, answer, cause):
    expect(subject, (answer["verdict"], causes(answer)[:1]), ("diagnosed", [cause]))


def expect_suspect(subject, answer, cause):
    """Where the log leaves it open, a firm answer must still be the right one."""
    if answer["verdict"] == "diagnosed" or cause not in causes(answer)[:3]:
        expect_cause(subject, answer, cause)


class Bench:
    """Runs commands in one folder, within one allowance of time."""

    def __init__(self, folder):
        self.folder = folder
        self.deadline = time.monotonic() + SECONDS_IN_ALL
        self.gpus = []

    def call(self, *command, statuses=(0,)):
        left = self.deadline - time.monotonic()
        words = [str(word) for word in command]
        if left <= 0:
            raise Wrong("the time is up")
        try:
            done = subprocess.run(
                words,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=left,
            )
        except subprocess.TimeoutExpired:
            raise Wrong(f"the time ran out in {' '.join(words)}") from None
        if done.returncode not in statuses:
            raise Wrong(f"{' '.join(words)} exited with {done.returncode}\n{done.stderr[-2000:]}")
        return done.stdout

    def ask(self, name, *arguments):
        """cuwhy's answer, which is kept as NAME.json."""
        text = self.call(PROGRAM, *arguments, statuses=(0, 1))
        (self.folder / f"{name}.json").write_text(text)
        return json.loads(text)

    def fail(self, name, job, *arguments, experiments="yes"):
        """The answers for a job that fails: from its log alone, and of `cuwhy run`."""
        flags = ["--log", f"{name}.log", "--report", f"{name}-run.json", "--lang", "en"]
        flags += ["--experiments", experiments, "--rerun-limit", SECONDS_FOR_A_RERUN]
        # Beside the logs, as a user's script is.
        shutil.copy(HERE / "jobs" / job, self.folder)
        self.call(PROGRAM, "run", *flags, "--", sys.executable, job, *arguments, statuses=(1,))
        watched = json.loads((self.folder / f"{name}-run.json").read_text())
        return self.ask(
            f"{name}-explain", "explain", "--json", "--log-only", f"{name}.log"
        ), watched

    def watch(self, job):
        """The answer for a job that goes on running."""
        shutil.copy(HERE / "jobs" / job, self.folder)
        command = [sys.executable, job]
        with subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, start_new_session=True
        ) as running:
            try:
                if not select.select(
                    [running.stdout], [], [], max(0, self.deadline - time.monotonic())
                )[0]:
                    raise Wrong("the time is up")
                expect("what the job says", running.stdout.readline()[:5], b"ready")
                time.sleep(1)
                return self.ask(
                    Path(job).stem, "explain", "--json", "--pid", running.pid, "--watch", 4
                )
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(running.pid, signal.SIGKILL)

    def compile(self, architecture):
        library = self.folder / f"kernel-{architecture}.so"
        code = f"-gencode=arch=compute_{architecture},code=sm_{architecture}"
        self.call("nvcc", "-shared", "-Xcompiler=-fPIC", code, "-o", library, HERE / "kernel.cu")
        return library

    def architectures(self):
        """Those that nvcc knows: the ones that the GPU runs, and the ones that it does not."""
        known = [
            int(each) for each in re.findall(r"sm_(\d+)\b", self.call("nvcc", "--list-gpu-code"))
        ]
        major, minor = self.gpus[0]["major"], self.gpus[0]["minor"]
        fitting = [each for each in known if each // 10 == major and each % 10 <= minor]
        return fitting, [each for each in known if each // 10 != major]


def snapshot_agrees_with_torch(bench):
    described = bench.ask("snapshot", "snapshot", "--env", sys.prefix)
    seen = {gpu["ordinal"]: gpu for gpu in described["gpus"] if gpu["visible"]}
    expect("the list of visible GPUs", sorted(seen), list(range(len(bench.gpus))))
    for ordinal, real in enumerate(bench.gpus):
        gpu = seen[ordinal]
        expect("the capability", gpu["capability"], f"{real['major']}.{real['minor']}")
        expect("the test kernel", gpu["launch"]["result"], "ok")
        if not gpu["mig"]:
            expect("the name", gpu["name"], real["name"])
            ratio = gpu["memory_bytes"] / real["total_memory"]
            expect("the memory, over torch's figure,", round(ratio, 1), 1.0, 1.1)


def check_finds_no_fault(bench):
    for name, flags in (("check", []), ("check-snapshot", ["--machine", "snapshot.json"])):
        answer = bench.ask(name, "check", "--json", "--env", sys.prefix, *flags)
        expect(name, (answer["verdict"], causes(answer)), ("healthy", []))


def expect_culprit(answer, job, cause, value):
    expect_cause("run", answer, cause)
    found = answer["causes"][0]
    line = (HERE / "jobs" / job).read_text().partition("# here")[0].count("\n") + 1
    expect("the line", found["location"]["line"], line)
    expect(f"{value} in {found['summary']!r}", value in found["summary"], True)


def bad_label(bench):
    logged, watched = bench.fail("label", "label.py")
    expect_cause("explain", logged, "label-out-of-range")
    expect_culprit(watched, "label.py", "label-out-of-range", "17")


def bad_index(bench):
    logged, watched = bench.fail("lookup", "lookup.py")
    expect_suspect("explain", logged, "embedding-index-out-of-range")
    expect_culprit(watched, "lookup.py", "embedding-index-out-of-range", "123")


def require_own_memory(bench):
    if bench.gpus[0]["is_integrated"]:
        raise Skipped("filling this GPU would fill the machine's RAM")


def out_of_memory_alone(bench):
    require_own_memory(bench)
    logged, watched = bench.fail("alone", "fill.py", experiments="no")
    expect_cause("explain", logged, "gpu-oom-workload")
    expect_cause("run", watched, "gpu-oom-workload")


def out_of_memory_beside_another_process(bench):
    require_own_memory(bench)
    command = [sys.executable, HERE / "jobs/hold.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        expect("what the other process says", other.stdout.readline(), b"holding\n")
        # An experiment would move to another GPU, which may be somebody else's.
        logged, watched = bench.fail("beside", "fill.py", experiments="no")
        described = bench.ask("beside-snapshot", "snapshot", "--env", sys.prefix)
    expect_cause("explain", logged, "gpu-oom-other-process")
    expect_cause("run", watched, "gpu-oom-other-process")
    (gpu,) = (gpu for gpu in described["gpus"] if gpu["ordinal"] == 0)
    if not gpu["mig"]:
        expect("over half is in use", gpu["used_bytes"] > gpu["memory_bytes"] / 2, True)


def illegal_access(bench):
    fitting, _ = bench.architectures()
    if not fitting:
        raise Wrong("this nvcc cannot compile for the GPU")
    logged, watched = bench.fail("overrun", "launch.py", bench.compile(max(fitting)))
    expect_suspect("explain", logged, "custom-kernel-bug")
    expect_suspect("run", watched, "custom-kernel-bug")
    outcomes = {row["id"]: row["outcome"] for row in watched["experiments"]}
    expect("the blocking rerun", outcomes.get("launch-blocking"), "same", "different")


def wrong_architecture(bench):
    _, foreign = bench.architectures()
    logged, watched = bench.fail("foreign", "launch.py", bench.compile(min(foreign)))
    expect_suspect("explain", logged, "extension-missing-arch")
    expect("run's first cause", causes(watched)[:1], ["extension-missing-arch"])


def cuda_after_fork(bench):
    logged, watched = bench.fail("fork", "forked.py")
    expect_cause("explain", logged, "fork-after-cuda-init")
    expect_cause("run", watched, "fork-after-cuda-init")


def nccl_hang(bench):
    if len(bench.gpus) < 2:
        raise Skipped("NCCL needs a GPU for each of two ranks")
    expect_cause("explain --pid", bench.watch("apart.py"), "ranks-out-of-sync")


def starved_gpu(bench):
    expect_culprit(bench.watch("starved.py"), "starved.py", "data-loader-bound", "%")


CASES = [
    snapshot_agrees_with_torch,
    check_finds_no_fault,
    bad_label,
    bad_index,
    out_of_memory_alone,
    out_of_memory_beside_another_process,
    illegal_access,
    wrong_architecture,
    cuda_after_fork,
    nccl_hang,
    starved_gpu,
]


def attempt(case, bench):
    start = time.monotonic()
    result, remark = "ok", ""
    try:
        case(bench)
    except Skipped as reason:
        result, remark = "skipped", f": {reason}"
    except (Wrong, OSError, LookupError, TypeError, ValueError) as reason:
        # The others are answers that lack what a case looks at.
        result, remark = "FAILED", f": {reason if isinstance(reason, Wrong) else repr(reason)}"
    name = case.__name__.replace("_", " ")
    print(f"{result:8}{name} ({time.monotonic() - start:.0f} s){remark}", flush=True)
    return result


def refuse(reason):
    print(f"scripts/test --gpu: {reason}", file=sys.stderr)
    sys.exit(2)


def has_gpu():
    """Asked of the driver itself: cuwhy is what is on trial, and torch may be a CPU build."""
    probe = (
        "import ctypes; cuda = ctypes.CDLL('libcuda.so.1'); count = ctypes.c_int(); "
        "cuda.cuInit(0); cuda.cuDeviceGetCount(ctypes.byref(count)); assert count.value"
    )
    done = subprocess.run([sys.executable, "-S", "-c", probe], capture_output=True, timeout=60)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(prog="scripts/test --gpu", description=__doc__)
    parser.add_argument("--out", type=Path, default=BUILD, help="where its folder is made")
    out = parser.parse_args().out
    if not has_gpu():
        print("skipped: CUDA finds no GPU on this machine")
        return
    if not PROGRAM.is_file():
        refuse(f"{PROGRAM} is not built: run scripts/setup, or set CUWHY")
    if not shutil.which("nvcc"):
        refuse("nvcc is not on PATH")
    out.mkdir(parents=True, exist_ok=True)
    bench = Bench(Path(tempfile.mkdtemp(prefix="gpu-trial-", dir=out)).absolute())
    try:
        bench.gpus = json.loads(bench.call(sys.executable, HERE / "jobs/describe.py"))
    except Wrong as reason:
        print(reason, file=sys.stderr)
    if not bench.gpus:
        refuse(f"{sys.executable} has no torch that can use the GPU; set PYTHON to one that has")

    results = [attempt(case, bench) for case in CASES]
    counts = ", ".join(
        f"{results.count(each)} {each.lower()}" for each in ("ok", "FAILED", "skipped")
    )
    print(f"{counts} on {bench.gpus[0]['name']}; the logs and answers are in {bench.folder}")
    sys.exit(1 if "FAILED" in results else 0)


if __name__ == "__main__":
    main()
