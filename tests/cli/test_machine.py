"""The machine's side of `check`, and snapshots. No GPU is involved: the driver is fake."""

import gzip
import json
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from made_up_environment import program, venv, write
from made_up_machine import BARE, FORMAT_1, add_card, add_driver, save, snapshot

ABSENT = {"start": {"result": "absent", "call": "dlopen"}}
NO_DRIVER = {"gpus": [], "nvml": ABSENT, "cuda": ABSENT, "kernel_module": "", "kernel_log": None}
CARD = {"address": "0000:1a:00.0", "id": "10de:20b0", "kind": "gpu", "driver": ""}


def failed(call, status):
    return {"start": {"result": "failed", "call": call, "status": status}}


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("environment")
    venv(prefix).torch()
    return prefix


@pytest.fixture
def root(tmp_path):
    return add_driver(tmp_path / "root")


@pytest.fixture
def variables(fake_driver, root):
    return BARE | {"LD_LIBRARY_PATH": fake_driver, "CUWHY_MACHINE_ROOT": root, "PATH": root / "bin"}


@pytest.fixture
def check(cuwhy, environment, variables):
    def run(*args, **changes):
        return cuwhy("check", "--json", "--env", environment, *args, env=variables | changes)

    return run


@pytest.fixture
def describe(cuwhy, variables):
    return lambda *args, **changes: cuwhy("snapshot", *args, env=variables | changes).json


@pytest.fixture
def judge(check, tmp_path):
    return lambda described: check("--machine", save(tmp_path / "machine.json", described))


def risks(result, own=("toolkit-", "host-compiler-", "disk-full")):
    """Without those of the tester's own compilers and disk."""
    return [risk["id"] for risk in result.json["other_faults"] if not risk["id"].startswith(own)]


def test_healthy_gpus_run_the_test_kernel(check):
    result = check(FAKE_GPUS="cc=86;cc=86")
    assert (result.status, result.ids, risks(result)) == (0, [], [])
    rows = {row["label"]: row["text"] for row in result.json["checked"]}
    assert rows["GPU 0,1"] == "NVIDIA GeForce RTX 3090 (sm_86), 24 GiB, ran a test kernel"
    assert rows["driver"] == "550.54.14, for CUDA 12.4"


@pytest.mark.parametrize(
    ("plan", "cause", "words"),
    [
        ("cuInit=3", "driver-state-stuck", "cuInit: error 3"),
        ("cuInit=34", "driver-library-mismatch", "stub"),
        ("cuInit=100", "gpu-not-exposed", "CUDA_ERROR_NO_DEVICE"),
        ("cuInit=802", "fabric-manager-down", "NVSwitch"),
        ("cuInit=803,nvmlInit_v2=18", "driver-library-mismatch", "kernel module (550.54.14)"),
        ("cuInit=804", "driver-library-mismatch", "error 804"),
        ("cuInit=805", "driver-state-stuck", "MPS"),
        ("cuInit=999", "driver-state-stuck", "error 999"),
        ("cuInit=100,nvmlInit_v2=4", "gpu-not-exposed", "may not open"),
        ("cuInit=100,nvmlInit_v2=8", "gpu-thermal-or-power", "power cable"),
        ("cuInit=999,nvmlDeviceGetHandleByIndex_v2=15", "gpu-lost", "GPU is lost"),
        ("nvmlDeviceGetMemoryInfo=16", "driver-state-stuck", "needs a reset"),
        ("cuInit=crash", "driver-state-stuck", "cuInit: Segmentation fault"),
        ("cuLaunchKernel=crash", "driver-state-stuck", "cuLaunchKernel: Segmentation fault"),
        ("cuCtxSynchronize=719", "driver-state-stuck", "test kernel does not run on GPU 0"),
        ("cuCtxSynchronize=214", "gpu-memory-fault", "error 214"),
        ("cuDevicePrimaryCtxRetain=2", "gpu-oom-other-process", "no memory left"),
    ],
)
def test_a_failing_call_is_named(check, plan, cause, words):
    result = check(FAKE_FAIL=plan)
    assert (result.status, result.ids, result.stderr) == (1, [cause], "")
    assert words in json.dumps(result.json["causes"])


@pytest.mark.parametrize("call", ["nvmlInit_v2", "cuInit", "cuCtxSynchronize"])
def test_a_hanging_driver_is_named_and_left_with_no_process(check, tmp_path, call):
    pid = tmp_path / "pid"
    result = check(FAKE_FAIL=f"{call}=hang", FAKE_PID=pid, CUWHY_DRIVER_TIMEOUT=1)
    assert result.ids == ["driver-state-stuck"]
    assert f"{call}: no answer in 1 s" in result.stdout
    assert "torch" in [row["label"] for row in result.json["checked"]]
    assert not Path("/proc", pid.read_text().strip()).exists()


def test_killing_cuwhy_ends_a_hanging_child(cuwhy, variables, tmp_path):
    pid = tmp_path / "pid"
    hanging = cuwhy.environment(variables | {"FAKE_FAIL": "cuInit=hang", "FAKE_PID": pid})
    with subprocess.Popen([cuwhy.path, "snapshot"], env=hanging, stdout=subprocess.PIPE) as parent:
        while not (pid.exists() and pid.read_text().strip()):
            assert parent.poll() is None
            time.sleep(0.01)
        parent.kill()
    program_of_child = Path("/proc", pid.read_text().strip(), "exe")
    deadline = time.monotonic() + 20
    while program_of_child.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_crash_of_nvml_costs_nothing_of_cuda(check):
    result = check(FAKE_FAIL="nvmlInit_v2=crash")
    assert (result.ids, risks(result)) == ([], ["driver-library-mismatch"])
    assert "ran a test kernel" in result.stdout


def test_a_driver_that_cannot_compile_is_no_fault(check):
    result = check(FAKE_FAIL="cuModuleLoadData=221")
    assert result.ids == []
    assert "could not compile the test kernel" in result.stdout


@pytest.mark.parametrize("seconds", ["soon", "0", "nan", "5s"])
def test_a_bad_time_limit_is_refused(check, seconds):
    result = check(CUWHY_DRIVER_TIMEOUT=seconds)
    assert result.status == 2
    assert "CUWHY_DRIVER_TIMEOUT takes seconds" in result.stderr


@pytest.mark.parametrize(
    ("gpus", "faults", "warnings"),
    [
        ("used=12000,pid=7", [], []),
        ("used=23000,pid=7", [], ["gpu-oom-other-process"]),
        ("mode=3", [], []),
        ("mode=3,pid=7", ["gpu-exclusive-mode"], []),
        ("mode=3,pid=7;mode=3", [], ["gpu-exclusive-mode"]),
        ("mode=2", ["gpu-exclusive-mode"], []),
        ("mig=1", ["gpu-not-exposed"], []),
        ("mig=1,instances=2,used=24000", [], []),
        ("ecc=0", [], []),
        ("ecc=2", [], ["gpu-memory-fault"]),
        ("remap_pending=1", [], ["gpu-memory-fault"]),
        ("remap_failed=1", [], ["gpu-memory-fault"]),
        ("wrong=1", ["gpu-memory-fault"], []),
        ("throttle=0x04", [], []),
        ("throttle=0x48", [], ["gpu-thermal-or-power"]),
        ("throttle=0x88", [], ["gpu-thermal-or-power"]),
        ("name=NVIDIA GeForce RTX 5090,cc=120", ["gpu-newer-than-build"], []),
    ],
)
def test_the_state_of_a_gpu(check, gpus, faults, warnings):
    result = check(FAKE_GPUS=gpus)
    assert (result.ids, risks(result), result.status) == (faults, warnings, int(bool(faults)))


def test_who_holds_memory_is_named_and_left_its_room(check, root):
    write(root / "proc/4242/comm", "jupyter\n")
    result = check(FAKE_GPUS="used=24000,pid=4242")
    assert "jupyter holds 23.4 GiB" in result.stdout
    assert "no test kernel was run" in result.stdout


def test_a_container_does_not_take_the_hosts_process_id_for_its_own(check, root):
    write(root / "proc/4242/comm", "innocent\n")
    write(root / ".dockerenv")
    result = check(FAKE_GPUS="used=24000,pid=4242")
    assert "process 4242" in result.stdout
    assert "innocent" not in result.stdout


@pytest.mark.parametrize("plan", ["", "cuInit=999"], ids=["by CUDA", "by cuwhy's own reading"])
@pytest.mark.parametrize(
    ("value", "visible"),
    [
        (None, [0, 1, 2]),
        ("2,0", [0, 2]),
        ("0,7,1", [0]),
        ("1,-1,2", [1]),
        ("GPU-10c0ffee", [1]),
        ("MIG-5c89852c-d268-c3f3-1b07-005d5ae1dc3f", [2]),
        ("", []),
    ],
)
def test_which_gpus_are_visible(describe, plan, value, visible):
    gpus = "cc=86;cc=86;mig=1,instances=1"
    described = describe(FAKE_GPUS=gpus, FAKE_FAIL=plan, CUDA_VISIBLE_DEVICES=value)
    assert [gpu["index"] for gpu in described["gpus"] if gpu["visible"]] == visible


@pytest.mark.parametrize("value", ["", "-1", "1", "all", '"0"', "cuda:0", "GPU-dead", "NoDevFiles"])
def test_a_value_that_hides_every_gpu(check, value):
    result = check(CUDA_VISIBLE_DEVICES=value)
    assert result.ids == ["gpu-not-exposed"]
    assert result.json["causes"][0]["fixes"][0]["commands"] == ["unset CUDA_VISIBLE_DEVICES"]


def test_a_hidden_gpu_is_not_judged(check):
    result = check(FAKE_GPUS="cc=86;cc=35,ecc=9,mode=2", CUDA_VISIBLE_DEVICES="0")
    assert (result.ids, risks(result)) == ([], [])


def test_a_named_gpu_stands_in_for_a_sick_one(check):
    assert check("--gpu", "A100", FAKE_FAIL="cuInit=999").ids == []


def test_a_libcuda_that_cannot_load(check, tmp_path):
    write(tmp_path / "empty/libcuda.so.1")
    result = check(LD_LIBRARY_PATH=tmp_path / "empty")
    assert result.ids == ["driver-missing"]
    assert "cannot be loaded" in result.stdout


def test_proc_and_sys_are_read(describe, root):
    add_card(root, "0000:03:00.0", vendor="0x1a03", kind="0x030000", driver="ast")
    add_card(root, "0000:05:00.0", kind="0x068000")
    add_card(root, "0000:1a:00.1", kind="0x040300")
    banner = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.10  Release Build\n"
    write(root / "proc/driver/nvidia/version", banner)
    write(root / "proc/sys/kernel/osrelease", "5.15.153.1-microsoft-standard-WSL2\n")
    write(root / "proc/self/limits", "Max open files   256   4096\nMax processes   unlimited   9\n")
    write(root / "sys/fs/cgroup/pids.max", "100\n")
    described = describe()
    assert [(card["id"][:4], card["kind"], card["driver"]) for card in described["pci"]] == [
        ("1a03", "gpu", "ast"),
        ("10de", "nvswitch", ""),
        ("10de", "gpu", "nvidia"),
    ]
    assert (described["kernel_module"], described["wsl"]) == ("570.86.10", True)
    assert (described["limits"]["open_files"], described["limits"]["processes"]) == (256, 100)


@pytest.mark.parametrize(
    ("mark", "kind"),
    [
        (".dockerenv", "docker"),
        ("run/.containerenv", "podman"),
        (".singularity.d", "apptainer"),
        ("run/secrets/kubernetes.io", "kubernetes"),
    ],
)
def test_a_container_is_recognised(describe, root, mark, kind):
    write(root / mark)
    assert describe()["container"] == kind


def test_a_login_node_is_told_from_a_job(describe, root):
    program(root / "bin/sbatch")
    assert describe(SLURM_JOB_ID=7)["slurm"] == "login"
    described = describe(SLURMD_NODENAME="n7")
    assert (described["slurm"], described["slurm_node"]) == ("job", "n7")


@pytest.mark.parametrize(("name", "state"), [("nv-fabricmanage", "running"), ("sshd", "stopped")])
def test_the_fabric_manager_is_looked_for(describe, root, name, state):
    write(root / "proc/1/comm", "systemd\n")
    write(root / "proc/77/comm", name + "\n")
    assert describe(FAKE_FAIL="cuInit=802")["fabric_manager"] == state


def test_the_kernel_log_keeps_the_latest_line_of_each_kind(describe, root):
    write(root / "proc/uptime", "1000.00 1.00\n")
    lines = ["4,1,1000000,-;NVRM: Xid (PCI:0000:1a:00): 79, GPU has fallen off the bus."]
    lines += [f"4,2,{n}000000,-;NVRM: Xid (PCI:0000:1a:00): 31, pid={n}" for n in range(2, 901)]
    write(root / "dev/kmsg", "\n".join([*lines, "6,3,901000000,-;usb 1-1: new device"]))
    assert [line["age_seconds"] for line in describe()["kernel_log"]] == [999, 100]


def with_xid(xid, address="0000:1a:00", age=60):
    text = f"NVRM: Xid (PCI:{address}): {xid}, pid=1, name=python"
    return {"kernel_log": [{"text": text, "age_seconds": age}]}


@pytest.mark.parametrize("xid", [48, 54, 62, 64, 74, 79, 94, 95, 119, 120, 140, 171, 172])
def test_an_xid_means_the_same_to_check_and_to_explain(cuwhy, judge, xid):
    described = snapshot(**with_xid(xid))
    assert risks(judge(described)) == cuwhy.explain(described["kernel_log"][0]["text"]).ids[:1]


SECOND_GPU_HIDDEN = [snapshot()["gpus"][0], snapshot()["gpus"][1] | {"visible": False}]
COMPAT = {"path": "/usr/local/cuda/compat/libcuda.so.560.35.05", **failed("cuInit", 804)}
LINUX_LIBCUDA = {"path": "/usr/lib/libcuda.so.535.183.01", **failed("cuInit", 100)}
UNCLAIMED = NO_DRIVER | {"cuda": failed("cuInit", 100), "kernel_module": "550.54.14"}
MISMATCHED = UNCLAIMED | {"cuda": failed("cuInit", 803), "nvml": failed("nvmlInit_v2", 18)}


@pytest.mark.parametrize(
    ("changes", "faults", "warnings", "words"),
    [
        (NO_DRIVER | {"pci": []}, [], ["no-nvidia-gpu"], "--gpu A100"),
        (NO_DRIVER | {"pci": None}, [], [], "no PCI list"),
        (NO_DRIVER | {"pci": [CARD]}, ["driver-missing"], [], "10de:20b0, with no driver"),
        (NO_DRIVER | {"pci": [CARD | {"driver": "nouveau"}]}, ["driver-missing"], [], "reboot"),
        (NO_DRIVER | {"pci": [CARD | {"driver": "vfio-pci"}]}, ["gpu-not-exposed"], [], "virtual"),
        (NO_DRIVER | {"kernel_module": "550.54.14"}, ["driver-missing"], [], "libcuda"),
        (NO_DRIVER | {"container": "docker"}, ["gpu-not-exposed"], [], "--gpus all"),
        (UNCLAIMED | {"container": "docker", "nvml": failed("nvmlInit_v2", 999)}, ["gpu-not-exposed"], [], "lost its access"),
        (UNCLAIMED | {"control_node": "denied"}, ["gpu-not-exposed"], [], "/dev/nvidiactl"),
        (NO_DRIVER | {"wsl": True, "pci": []}, [], ["driver-missing"], "Windows"),
        (NO_DRIVER | {"wsl": True, "pci": [], "cuda": LINUX_LIBCUDA}, ["driver-library-mismatch"], [], "/usr/lib/wsl/lib"),
        ({"cuda": COMPAT}, ["driver-library-mismatch"], [], "compat"),
        ({"cuda": LINUX_LIBCUDA}, ["driver-library-mismatch"], [], "(535.183.01)"),
        ({"cuda": failed("cuInit", 999), "memory_node": "absent"}, ["driver-state-stuck"], [], "nvidia-modprobe"),
        ({"cuda": failed("cuInit", 2), "limits": {"address_bytes": 2**33}}, ["process-limit-reached"], [], "ulimit -v"),
        (NO_DRIVER | {"slurm": "login", "pci": []}, [], [], "srun --gres=gpu:1 cuwhy snapshot"),
        (UNCLAIMED | {"slurm": "login", "limits": {"processes": 64}}, [], [], "login node"),
        (MISMATCHED | {"slurm": "login"}, ["driver-library-mismatch"], [], "reboot"),
        (NO_DRIVER | {"slurm": "job", "pci": []}, [], ["gpu-not-exposed"], "--gres=gpu:1"),
        (UNCLAIMED | with_xid(79, age=10**6), ["gpu-lost"], [], "Xid 79"),
        (with_xid(79, age=10**6), [], [], "Xid 79"),
        (with_xid(31), [], [], "Xid 31"),
        (with_xid(48, "0000:1b:00") | {"gpus": SECOND_GPU_HIDDEN}, [], [], "Xid 48"),
        ({"kernel_log": None}, [], [], "sudo dmesg"),
        ({"shared_memory": {"free_bytes": 2**26}}, [], ["shared-memory-too-small"], "64 MiB"),
        ({"disks": [{"path": "/data", "free_bytes": 2**20}]}, [], ["disk-full"], "/data"),
        ({"disks": [{"path": "/data", "free_files": 3}]}, [], ["disk-full"], "3 inodes"),
        ({"limits": {"open_files": 256}}, [], ["process-limit-reached"], "ulimit -n"),
        ({"limits": {"locked_bytes": 2**16}, "infiniband": False}, [], [], "healthy"),
        ({"limits": {"locked_bytes": 2**16}, "infiniband": True}, [], ["process-limit-reached"], "ulimit -l"),
    ],
)  # fmt: skip
def test_a_described_machine(judge, changes, faults, warnings, words):
    result = judge(snapshot(**changes))
    assert (result.ids, risks(result, own=("toolkit-", "host-compiler-"))) == (faults, warnings)
    assert words in result.stdout


def test_a_snapshot_is_judged_as_its_machine_is(check, describe, judge):
    sick = {"FAKE_GPUS": "cc=86;cc=120,wrong=1"}
    assert judge(describe(**sick)).json["causes"] == check(**sick).json["causes"] != []


def test_format_1_opens(check):
    result = check("--machine", FORMAT_1)
    rows = {row["label"]: row["text"] for row in result.json["checked"]}
    assert result.status == 0
    assert rows["GPU 0,1"] == "NVIDIA A100-SXM4-40GB (sm_80), 40 GiB, ran a test kernel"
    assert rows["driver"] == "550.54.14, for CUDA 12.4"


def keys_of(value, place=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, place)}
    if isinstance(value, dict):
        return {place}.union(*(keys_of(item, f"{place}.{key}") for key, item in value.items()))
    return {place}


def test_a_snapshot_of_real_torch_keeps_every_key_of_format_1(describe, torch_python):
    described = describe("--env", torch_python.parent.parent)
    assert keys_of(snapshot()) <= keys_of(described)
    environment = described["environment"]
    assert environment["torch"] and environment["cuda"] and "sm_90" in environment["archs"]
    assert "numpy" in [package["name"] for package in environment["packages"]]
    assert "pytest" not in json.dumps(environment["packages"])
    nccl = next(each for each in environment["libraries"] if each["name"] == "libnccl.so.2")
    assert nccl["bytes"] == Path(nccl["path"]).stat().st_size


def test_a_snapshot_needs_no_python_unless_one_is_named(cuwhy, describe, variables, tmp_path):
    assert describe()["environment"] is None
    assert cuwhy("snapshot", "--env", tmp_path / "none", env=variables).status == 2


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace('"host"', '"from_a_later_release": [1], "host"').encode(),
    ],
    ids=["CRLF", "BOM", "PowerShell", "UTF-16BE", "gzip", "unknown key"],
)
def test_a_saved_copy_gives_the_same_answer(check, tmp_path, encode):
    copy = tmp_path / "copy.json"
    copy.write_bytes(encode(FORMAT_1.read_text()))
    assert check("--machine", copy).json == check("--machine", FORMAT_1).json


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "is empty"),
        ("Fri Mar 1 NVIDIA-SMI 550.54.14", "is not a snapshot"),
        ('{"schema": 1, "verdict": "healthy"}', "is not a snapshot"),
        ("[" * 500_000, "is not a snapshot"),
        (FORMAT_1.read_text()[:900], "cut short"),
        (json.dumps(snapshot(format=2)), "format 2, and this cuwhy reads 1"),
        (json.dumps(snapshot(gpus=[{"memory_bytes": -1}])), "`gpus.memory_bytes` has the wrong"),
        (json.dumps(snapshot(gpus=[{}] * 1025)), "more than 1024 entries"),
        (" " * 2**21, "larger than 1 MiB"),
        (None, "No such file"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_snapshot_gets_one_line(check, tmp_path, text, reason):
    if text is not None:
        write(tmp_path / "bad.json", text)
    result = check("--machine", tmp_path / "bad.json")
    assert (result.status, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert reason in result.stderr and "bad.json" in result.stderr


def test_text_in_a_snapshot_cannot_drive_the_terminal(cuwhy, environment, tmp_path):
    file = save(tmp_path / "machine.json", snapshot(host="n1\x1b[2J"))
    shown = cuwhy("check", "--env", environment, "--machine", file, "--lang", "zh", env=BARE).stdout
    assert "已运行测试内核" in shown and "\x1b" not in shown


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs the CUDA toolkit's ptxas")
def test_the_test_kernel_assembles(tmp_path):
    source = (Path(__file__).parents[2] / "src/inspect/machine/cuda_probe.cpp").read_text()
    kernel = write(tmp_path / "kernel.ptx", source.split('R"(')[1].split(')"')[0])
    subprocess.run(["ptxas", "-arch=sm_80", kernel, "-o", tmp_path / "kernel.cubin"], check=True)


NEW_DRIVER = {"FAKE_CUDA": "13090", "FAKE_DRIVER": "610.43.02"}
FAILURES = {
    "old": ({"FAKE_CUDA": "11040", "FAKE_DRIVER": "470.256.02"}, "driver-too-old"),
    "hidden": ({"CUDA_VISIBLE_DEVICES": ""}, "gpu-not-exposed"),
    "mig": ({"FAKE_GPUS": "mig=1"}, "gpu-not-exposed"),
    "stub": ({"FAKE_FAIL": "cuInit=34"}, "driver-library-mismatch"),
    "fabric": ({"FAKE_FAIL": "cuInit=802"}, "fabric-manager-down"),
    "mismatch": ({"FAKE_FAIL": "cuInit=803"}, "driver-library-mismatch"),
    "unknown": ({"FAKE_FAIL": "cuInit=999"}, "driver-state-stuck"),
    "lost": ({"FAKE_FAIL": "cuInit=999,nvmlDeviceGetHandleByIndex_v2=15"}, "gpu-lost"),
}

# One import serves every case: CUDA starts only in the children.
FIRST_USE = """
import json, os, sys, traceback, torch
for log, variables in json.loads(sys.argv[1]).items():
    if os.fork() == 0:
        os.environ.update(variables)
        with open(log, "w") as file:
            try:
                torch.zeros(1, device="cuda")
            except Exception:
                traceback.print_exc(file=file)
        os._exit(0)
    os.wait()
"""


def test_real_torch_fails_for_the_reason_that_check_gives(cuwhy, torch_python, variables, tmp_path):
    cases = {name: NEW_DRIVER | changes for name, (changes, _) in FAILURES.items()}
    command = [torch_python, "-c", FIRST_USE, json.dumps(cases)]
    subprocess.run(command, env=cuwhy.environment(variables), cwd=tmp_path, check=True)
    for name, (_, cause) in FAILURES.items():
        assert "RuntimeError" in (tmp_path / name).read_text(), name
        machine = variables | cases[name]
        # Not the only fault: the fake libcuda lacks functions that torch's libraries link to.
        assert cause in cuwhy("check", "--json", "--env", torch_python, env=machine).ids, name
        explained = cuwhy("explain", "--json", tmp_path / name, env=machine)
        assert (explained.ids[0], explained.json["verdict"]) == (cause, "diagnosed"), name
