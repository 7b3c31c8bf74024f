"""`explain --pid` on real jobs that hang, and on healthy ones that only look so."""

import json
import subprocess
import time

import pytest
from live_jobs import PLAIN, all_running, running, side_by_side
from made_up_environment import write
from watched_job import place_of, state_of

HOLDER = """
def hold(make, then):
    held = multiprocessing.Event()
    def body():
        lock = make()
        held.set()
        then()
    multiprocessing.Process(target=body).start()
    held.wait()
def stop(): os.kill(os.getpid(), signal.SIGSTOP)
"""
SERVER = """
server = socket.create_server(("127.0.0.1", 0), backlog=0)
address = server.getsockname()
"""
# Each has its cause, the rank to blame, words of the answer, and the job.
HANGS = {
    "skipped-collective": ("ranks-out-of-sync", 2, "all_reduce", """
def main(rank):
    others = dist.new_group()
    if rank == 2:
        ready()
        dist.barrier(others)  # here
    dist.all_reduce(torch.ones(1000))
on_ranks(main)
"""),
    "uneven-data": ("ranks-out-of-sync", 0, "DistributedSampler", """
def monitor():
    while True:
        open(sys.executable, "rb").read(99_000), open(os.__file__).read(), time.sleep(0.3)
def main(rank):
    threading.Thread(target=monitor).start()
    model = nn.parallel.DistributedDataParallel(nn.Linear(4, 4))
    others = dist.new_group()
    for _ in range(5 if rank == 0 else 6):
        model(torch.ones(2, 4)).sum().backward()
    ready()
    dist.barrier(others)  # here
on_ranks(main)
"""),
    "stopped-rank": ("process-stopped", 1, "kill -CONT", """
def main(rank):
    dist.barrier()
    if rank == 1:
        ready()
        os.kill(os.getpid(), signal.SIGSTOP)  # here
    dist.all_reduce(torch.ones(2))
on_ranks(main)
"""),
    "debugger-on-a-rank": ("waiting-for-input", 1, "torch.distributed.breakpoint", """
keyboard = os.dup(0)
def main(rank):
    sys.stdin = open(keyboard)
    if rank == 1:
        ready()
        breakpoint()
    dist.all_reduce(torch.ones(2))  # here
on_ranks(main, 2)
"""),
    "prompt": ("waiting-for-input", None, "input", """
ready()
input("overwrite? ")  # here
"""),
    "absent-rank": ("rendezvous-misconfigured", 0, "waits for 2 ranks", """
with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
ready()
dist.init_process_group("gloo", f"tcp://127.0.0.1:{port}", rank=0, world_size=2)  # here
"""),
    "lock-after-fork": ("fork-deadlock", None, "multiprocessing_context", """
lock = threading.Lock()
class Data:
    def __len__(self): return 9
    def __getitem__(self, index):
        with lock:  # here
            return index
with lock:
    batches = iter(DataLoader(Data(), num_workers=1))
ready()
next(batches)
"""),
    "openmp-after-fork": ("fork-deadlock", None, "set_num_threads(1)", """
torch.set_num_threads(2)
torch.ones(1 << 22).exp()
def child():
    ready()
    torch.ones(1 << 22).exp()  # here
multiprocessing.get_context("fork").Process(target=child).start()
"""),
    "filelock": ("lock-held", None, "is stopped", HOLDER + """
from filelock import FileLock
def take():
    lock = FileLock("cache.lock")
    lock.acquire()
    return lock
hold(take, stop)
ready()
FileLock("cache.lock").acquire()  # here
"""),
    "flock": ("lock-held", None, "does no work", HOLDER + """
import fcntl
def take():
    file = open("data.lock", "w")
    fcntl.flock(file, fcntl.LOCK_EX)
    return file
hold(take, signal.pause)
ready()
file = open("data.lock", "w")
fcntl.flock(file, fcntl.LOCK_EX)  # here
"""),
    "stale-build-lock": ("lock-held", None, "rm -- ", """
from torch.utils.file_baton import FileBaton
open("lock", "w").close()
def build(build_directory):
    ready()
    FileBaton(build_directory + "/lock").wait()  # here
build(os.getcwd())
"""),
    "silent-server": ("network-stalled", None, "is connected to 127.0.0.1:", SERVER + """
import http.client
link = http.client.HTTPConnection(*address)
link.request("GET", "/weights")
ready()
link.getresponse()  # here
"""),
    "dropped-packets": ("network-stalled", None, "tries to connect to 127.0.0.1:", SERVER + """
first = socket.create_connection(address)
ready()
socket.create_connection(address)  # here
"""),
    "validation-on-one-of-two": ("ranks-out-of-sync", None, "model.module(x)", """
def main(rank):
    model = nn.parallel.DistributedDataParallel(nn.BatchNorm1d(4))
    others = dist.new_group()
    if rank == 0:
        ready()
        model(torch.ones(2, 4))  # here
    dist.barrier(others)
on_ranks(main, 2)
"""),
    "full-pipe": ("thread-deadlock", None, "communicate()", """
child = subprocess.Popen(["yes"], stdout=subprocess.PIPE)
ready()
child.wait()  # here
"""),
    "dead-pool-worker": ("thread-deadlock", None, "has died", """
def work(item): os.kill(os.getpid(), signal.SIGKILL)
pool = multiprocessing.get_context("fork").Pool(2)
ready()
pool.map(work, [1])  # here
"""),
    "thread-at-exit": ("thread-deadlock", None, "daemon=True", """
def work():
    threading.Event().wait()  # here
threading.Thread(target=work).start()
ready()
"""),
    "two-threads": ("thread-deadlock", None, "each of its threads", """
lock = threading.Lock()
lock.acquire()
other = threading.Thread(target=lock.acquire)
other.start()
ready()
other.join()  # here
"""),
}  # fmt: skip
QUIET = {
    "sleep": "ready(); time.sleep(900)",
    "server": SERVER + "ready(); server.accept()",
    "idle-pool": "pool = multiprocessing.Pool(2); ready(); time.sleep(900)",
    "child": "ready(); subprocess.run(['sleep', '900'])",
    "slow-download": SERVER + """
def serve():
    link = server.accept()[0]
    while True:
        link.send(b"x" * 100)
        time.sleep(0.3)
threading.Thread(target=serve).start()
file = socket.create_connection(address).makefile("rb")
ready()
file.read()
""",
    "rank-0-prepares": """
def main(rank):
    if rank == 0:
        ready()
        time.sleep(900)
    dist.barrier()
on_ranks(main)
""",
    "checkpoint": """
def main(rank):
    while rank == 0:
        torch.save(torch.ones(50_000), "model.pt")
        ready()
        time.sleep(0.1)
    dist.barrier()
on_ranks(main)
""",
}  # fmt: skip
# A kernel with Yama at scope 1 answers so for a process that is no descendant.
YAMA = """
#include <errno.h>
long process_vm_readv(void) { errno = EPERM; return -1; }
"""


@pytest.fixture(scope="module")
def jobs(cuwhy, tmp_path_factory):
    sources = {name: row[3] for name, row in HANGS.items()} | QUIET
    with all_running(cuwhy, tmp_path_factory.mktemp("jobs"), sources) as started:
        time.sleep(1)
        yield started


@pytest.fixture(scope="module")
def answers(jobs):
    return side_by_side(lambda job: job.explain("--json", seconds=3), jobs)


@pytest.fixture(scope="module")
def blind_answers(jobs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("yama")
    command = ["gcc", "-shared", "-fPIC", "-o", folder / "yama.so", write(folder / "yama.c", YAMA)]
    subprocess.run(command, check=True)
    return side_by_side(lambda job: job.explain("--json", LD_PRELOAD=folder / "yama.so"), jobs)


@pytest.mark.parametrize("name", HANGS)
def test_a_hang_is_named_with_its_rank_and_line(jobs, answers, name):
    cause, rank, words, _ = HANGS[name]
    result = answers[name]
    assert (result.status, result.json["verdict"], result.ids[:1]) == (1, "diagnosed", [cause])
    found = result.json["causes"][0]
    assert place_of(found) == ("train.py", jobs[name].line)
    assert found["location"].get("rank") == rank
    assert words in json.dumps(found)


@pytest.mark.parametrize("name", QUIET)
def test_a_job_that_only_waits_gets_no_alarm(answers, blind_answers, name):
    for result in (answers[name], blind_answers[name]):
        assert (result.status, result.ids) == (0, [])


def test_a_job_that_does_nothing_is_not_called_healthy(answers):
    assert answers["sleep"].json["verdict"] == "inconclusive"
    assert answers["checkpoint"].json["verdict"] == "healthy"


@pytest.mark.parametrize("name", HANGS)
def test_without_stacks_it_says_so_and_is_never_firmly_wrong(blind_answers, name):
    result = blind_answers[name]
    assert "start the job with `cuwhy run`" in result.stdout
    assert result.json["verdict"] != "healthy"
    if result.json["verdict"] == "diagnosed" or name in ("stopped-rank", "flock", "prompt"):
        assert result.ids[0] in (HANGS[name][0], "process-stopped")


def test_the_text_shows_the_line_and_with_why_the_stacks(jobs):
    text = jobs["silent-server"].explain("--why", seconds=1).stdout
    assert "link.getresponse()" in text
    assert "getresponse (" in text


def test_watching_leaves_a_stopped_process_stopped(jobs, answers):
    processes = answers["stopped-rank"].json["processes"]
    (stopped,) = (process for process in processes if process["rank"] == 1)
    assert state_of(stopped["pid"]) == "T"


def test_without_a_pid_it_offers_the_users_jobs(cuwhy, jobs):
    result = cuwhy("explain", "--pid", env=PLAIN)
    assert result.status == 2
    assert "train.py" in result.stdout + result.stderr


@pytest.mark.parametrize("pid", ["0", "abc", "4194305"])
def test_a_wrong_pid_is_refused(cuwhy, pid):
    result = cuwhy("explain", "--pid", pid)
    assert (result.status, result.stdout) == (2, "")
    assert pid in result.stderr


def test_the_nan_in_a_running_jobs_output_is_found(cuwhy, tmp_path):
    source = """
for step in range(9000):
    print(f"step {step} loss: {'nan' if step > 3 else 0.5}", flush=True)
    if step == 9: ready()
    time.sleep(0.05)
"""
    with running(cuwhy, tmp_path, source) as job:
        result = job.wait().explain("--json", seconds=1)
    assert result.ids == ["non-finite-values"]
    assert "--experiments yes" in result.json["causes"][0]["fixes"][0]["commands"][0]
