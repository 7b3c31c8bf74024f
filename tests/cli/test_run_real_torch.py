"""`cuwhy run` on unmodified scripts with real torch and no GPU."""

import shutil
import socket
from pathlib import Path

import pytest
from made_up_environment import write
from watched_job import Project, first_cause, outcomes, place_of

IMPORTS = "import torch\nfrom torch import nn\n"
BAD_LABEL = """
model = nn.Linear(4, 10).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for label in (3, 9, 12):
    labels = torch.tensor([0, label]).cuda()
    loss = nn.CrossEntropyLoss()(model(torch.ones(2, 4).cuda()), labels)  # here
    loss.backward()
    optimizer.step()
torch.cuda.synchronize()
"""
BAD_VALUES = {
    "label": (BAD_LABEL, "label-out-of-range", "label 12 lies outside 0 to 9"),
    "token": (
        """
table = nn.Embedding(100, 8).to("cuda:0").half()
with torch.autocast("cuda"):
    table(torch.tensor([[5, 104]], device="cuda"))  # here
""",
        "embedding-index-out-of-range",
        "id 104 lies outside 0 to 99",
    ),
    "token-in-transformers": (
        """
from transformers import BertConfig, BertModel
config = BertConfig(vocab_size=50, hidden_size=8, num_hidden_layers=1, num_attention_heads=2)
model = BertModel(config).cuda()
model(input_ids=torch.tensor([[1, 2, 3]]).cuda())
model(input_ids=torch.tensor([[1, 57, 3]]).cuda())  # here
""",
        "embedding-index-out-of-range",
        "id 57 lies outside 0 to 49",
    ),
    "gather": (
        """
values = torch.zeros(2, 4).cuda()
assert values.is_cuda
values.gather(1, torch.tensor([[0], [7]]).cuda())  # here
""",
        "index-out-of-bounds",
        "index 7 lies outside 0 to 3",
    ),
    "bce": (
        "nn.BCELoss()(torch.tensor([0.5, 1.75]).cuda(), torch.ones(2).cuda())  # here",
        "probability-out-of-range",
        "the input 1.75, outside 0 to 1",
    ),
}


@pytest.fixture
def project(cuwhy, tmp_path):
    return Project(cuwhy, tmp_path)


@pytest.fixture
def with_gpu(project, fake_driver):
    def add(gpus="cc=86"):
        double = Path(__file__).parent.parent / "fakes/asynchronous_gpu.py"
        write(project.folder / "site-packages/sitecustomize.py", double.read_text())
        # With a libcuda.so.1 in reach, torch would try to use it.
        (project.folder / "driver").mkdir()
        shutil.copy(fake_driver / "libnvidia-ml.so.1", project.folder / "driver")
        project.add_gpus(project.folder / "driver", gpus)
        project.variables["PYTHONPATH"] = project.folder / "site-packages"

    return add


@pytest.mark.parametrize("job", BAD_VALUES)
def test_a_bad_value_is_found_with_its_range_and_line(project, job):
    source, cause, words = BAD_VALUES[job]
    answer = project.experiment(IMPORTS + source, HF_HUB_OFFLINE=1, CUDA_VISIBLE_DEVICES="")
    found = answer["other_faults"][0]
    assert (found["id"], found["confidence"]) == (cause, "proven")
    assert words in found["summary"]
    assert place_of(found) == ("train.py", project.line)
    assert words in project.result.stderr
    assert f"train.py:{project.line}" in project.result.stderr


def test_a_device_side_assert_leads_to_the_label(project, with_gpu):
    with_gpu()
    answer = project.experiment(IMPORTS + BAD_LABEL, "--tried", "launch-blocking")
    assert first_cause(answer) == ("label-out-of-range", "proven")
    assert "label 12 lies outside 0 to 9" in answer["causes"][0]["summary"]
    assert place_of(answer["causes"][0]) == ("train.py", project.line)
    assert answer["experiments"][-1]["id"] == "cpu"
    assert answer["experiments"][-1]["ruled_out"]
    assert project("explain", "--json", "train.log").json == answer


def test_story_5_the_assert_was_a_full_gpu(project, with_gpu):
    with_gpu("total=24576,used=24575,pid=1")
    source = """
model = nn.Linear(1024, 1024)
model = model.to("cuda")  # here
torch.cuda.empty_cache()
"""
    answer = project.experiment(IMPORTS + source)
    assert "device-side assert" in (project.folder / "train.log").read_text()
    assert outcomes(answer) == {"launch-blocking": "different"}
    assert first_cause(answer) == ("gpu-oom-other-process", "likely")
    assert place_of(answer["causes"][0]) == ("train.py", project.line)
    assert any("may return" in note["text"] for note in answer["notes"])


def test_a_loader_worker_that_is_killed(project):
    source = """
import os, pathlib, signal
def collate(rows):
    pathlib.Path("root/sys/fs/cgroup/job/memory.events").write_text("oom_kill 1")
    os.kill(os.getpid(), signal.SIGKILL)
list(torch.utils.data.DataLoader(
    range(8), collate_fn=collate, num_workers=1, multiprocessing_context="fork"))
"""
    answer = project.experiment(IMPORTS + source)
    assert first_cause(answer) == ("host-oom", "proven")
    assert (project.result.status, answer["experiments"]) == (1, [])


def test_torchrun_with_one_failing_rank(project):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    source = """
import torch.distributed as dist
dist.init_process_group("gloo")
model = nn.parallel.DistributedDataParallel(nn.Linear(4, 3))
for step in range(3):
    ids = torch.tensor([0, 11 if (step, dist.get_rank()) == (2, 1) else 1])
    model(nn.Embedding(8, 4)(ids)).sum().backward()  # here
"""
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    answer = project.experiment(IMPORTS + source, launcher=launcher, GLOO_SOCKET_IFNAME="lo")
    cause = answer["causes"][0]
    assert first_cause(answer) == ("embedding-index-out-of-range", "proven")
    assert "id 11 lies outside 0 to 7" in cause["summary"]
    assert (place_of(cause), cause["location"]["rank"]) == (("train.py", project.line), 1)


def test_cudnn_stays_off_though_the_script_turns_it_on(project):
    source = """
torch.backends.cudnn.enabled = True
if torch.backends.cudnn.enabled:
    raise RuntimeError("cuDNN error: CUDNN_STATUS_NOT_SUPPORTED")
nn.Conv2d(3, 8, 3)(torch.zeros(1, 3, 9, 9).double())  # here
"""
    answer = project.experiment(IMPORTS + source, "--tried", "launch-blocking,cpu-run")
    assert outcomes(answer) == {"no-cudnn": "different"}
    assert answer["causes"][0]["id"] == "dtype-mismatch"
    assert place_of(answer["causes"][0]) == ("train.py", project.line)


def test_without_workers_the_error_that_killed_one_shows(project):
    source = """
import os
def collate(rows):
    if torch.utils.data.get_worker_info():
        os._exit(3)
    return torch.zeros(4).gather(0, torch.tensor([9]))  # here
list(torch.utils.data.DataLoader(
    range(8), collate_fn=collate, num_workers=1, multiprocessing_context="fork"))
"""
    answer = project.experiment(IMPORTS + source)
    assert outcomes(answer)["no-workers"] == "different"
    assert answer["causes"][0]["id"] == "index-out-of-bounds"
    assert place_of(answer["causes"][0]) == ("train.py", project.line)


def test_spawned_workers_that_fail_too_rule_out_the_fork(project):
    source = """
import multiprocessing, os
def collate(rows):
    if torch.utils.data.get_worker_info():
        open("workers", "a").write(type(multiprocessing.current_process()).__name__ + " ")
    os._exit(3)
if __name__ == "__main__":
    list(torch.utils.data.DataLoader(
        range(8), collate_fn=collate, num_workers=1, multiprocessing_context="fork"))
"""
    answer = project.experiment(IMPORTS + source)
    assert (project.folder / "workers").read_text().split() == ["ForkProcess", "SpawnProcess"]
    assert outcomes(answer) == {"no-workers": "unrelated", "spawn": "same"}
    assert "fork-after-cuda-init" not in [cause["id"] for cause in answer["causes"]]


def test_anomaly_detection_finds_the_nan_behind_an_assert(project):
    source = """
weight = torch.zeros(1, requires_grad=True)
(weight.sqrt() * 0).sum().backward()  # here
raise RuntimeError("CUDA error: device-side assert triggered")
"""
    answer = project.experiment(IMPORTS + source, "--tried", "launch-blocking,cpu-run")
    assert outcomes(answer) == {"anomaly": "same"}
    assert answer["causes"][0]["id"] == "non-finite-values"
    assert place_of(answer["causes"][0]) == ("train.py", project.line)
