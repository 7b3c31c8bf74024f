"""GPUs that break the usual assumptions: unlike ones in one machine, and shared memory."""

import pytest
from made_up_environment import venv
from made_up_machine import BARE, add_driver
from watched_job import Project, first_cause

OLD_THEN_NEW = "name=Tesla T4,cc=75{};name=NVIDIA A10,cc=86{}"
FULL = ",pid=4242,used=24000"
JOB = "import time\ntime.sleep(1)\nraise RuntimeError('CUDA error: out of memory')"


@pytest.fixture
def ask(cuwhy, fake_driver, tmp_path):
    venv(tmp_path / "env").torch()
    machine = {"LD_LIBRARY_PATH": fake_driver, "CUWHY_MACHINE_ROOT": add_driver(tmp_path / "root")}

    def run(*command, **changes):
        return cuwhy(*command, "--env", tmp_path / "env", env=BARE | machine | changes).json

    return run


@pytest.mark.parametrize(
    ("changes", "visible"),
    [
        ({}, [False, True]),
        ({"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, [True, False]),
        ({"FAKE_FAIL": "cuInit=999"}, [True, True]),
        ({"FAKE_FAIL": "cuInit=999", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, [True, False]),
    ],
)
def test_only_cuda_knows_which_of_unlike_gpus_is_the_first(ask, changes, visible):
    gpus = OLD_THEN_NEW.format("", "")
    described = ask("snapshot", FAKE_GPUS=gpus, CUDA_VISIBLE_DEVICES=0, **changes)
    assert [gpu["visible"] for gpu in described["gpus"]] == visible


def test_check_says_when_the_two_orders_differ(ask):
    def order(**changes):
        rows = ask("check", "--json", FAKE_GPUS=OLD_THEN_NEW.format("", ""), **changes)["checked"]
        return [row["text"] for row in rows if row["label"] == "CUDA's order"]

    assert order() == ["cuda:0 is GPU 1, cuda:1 is GPU 0"]
    assert order(CUDA_DEVICE_ORDER="PCI_BUS_ID") == []


@pytest.mark.parametrize(
    ("gpus", "blamed"),
    [
        (OLD_THEN_NEW.format("", FULL), True),
        (OLD_THEN_NEW.format(FULL, ""), False),
        ("numa=1,cache=24000", False),
        ("numa=1" + FULL, True),
    ],
)
def test_run_blames_others_for_what_they_hold_of_the_jobs_gpu(
    cuwhy, fake_driver, tmp_path, gpus, blamed
):
    project = Project(cuwhy, tmp_path)
    project.add_gpus(fake_driver, gpus)
    answer = project.run(JOB, "--experiments", "no", CUDA_VISIBLE_DEVICES=0)
    assert (first_cause(answer) == ("gpu-oom-other-process", "likely")) == blamed


@pytest.mark.parametrize(
    ("gpu", "busy"),
    [
        ("cache=24000", True),
        ("cache=24000,numa=1", False),
        ("cache=24000,name=NVIDIA GH200 480GB", False),
        ("numa=1" + FULL, True),
    ],
)
def test_the_systems_cache_is_no_other_process(ask, gpu, busy):
    risks = ask("check", "--json", FAKE_GPUS=gpu)["other_faults"]
    assert ("gpu-oom-other-process" in [risk["id"] for risk in risks]) == busy


@pytest.mark.parametrize(
    ("name", "architecture"),
    [
        ("NVIDIA CMP 40HX", 75),
        ("NVIDIA T1200 Laptop GPU", 75),
        ("NVIDIA PG506-232", 80),
        ("NVIDIA RTX A500 Laptop GPU", 86),
        ("NVIDIA GeForce MX570 A", 86),
        ("NVIDIA GeForce RTX 3050 A Laptop GPU", 89),
        ("NVIDIA GeForce RTX 3050 Laptop GPU", 86),
        ("NVIDIA RTX 4000 SFF Ada Generation", 89),
        ("NVIDIA L2", 89),
        ("NVIDIA RTX 6000D", 120),
        ("NVIDIA RTX PRO 500 Blackwell Generation Laptop GPU", 120),
    ],
)
def test_a_name_gives_its_architecture(ask, name, architecture):
    rows = ask("check", "--json", "--gpu", name)["checked"]
    assert any(f"{name} (sm_{architecture})" in row["text"] for row in rows)
