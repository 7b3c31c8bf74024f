"""Apply and undo with the real pip and uv, against indexes of tiny made-up wheels."""

import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from fix_fixtures import NO_TENSORBOARD, NUMPY_2, TORCH_20, TORCH_24, break_uv
from made_up_environment import write
from made_up_index import installed, module, wheel

BROKEN = {
    "wrong torchvision": ([*TORCH_24, "torchvision==0.15.2"], [], "", {"torchvision-0.19.1"}),
    "numpy 2": ([*TORCH_20, "numpy==2.2.0"], ["-"], NUMPY_2, {"numpy-1.26.4"}),
    "old for the GPU": (
        [*TORCH_20, "torchvision==0.15.2", "numpy==1.26.4"],
        ["--gpu", "RTX 5090"],
        "",
        {"torch-2.7.1+cu128", "torchvision-0.22.1+cu128", "nvidia_nccl_cu12-2.0"},
    ),
    "new for the driver": (
        TORCH_24,
        ["--driver", "470.82"],
        "",
        {"torch-2.4.1+cu118", "nvidia_nccl_cu11-2.0"},
    ),
    "no tensorboard": (TORCH_24, ["-"], NO_TENSORBOARD, {"tensorboard-2.18.0", "markdown-3.6"}),
}


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("fault", BROKEN)
def test_is_repaired_verified_and_undone(place, installer, fault):
    pins, args, log, new = BROKEN[fault]
    place.make(installer, *pins)
    shared_file = (place.site / "nvidia/nccl/which.txt").read_text()
    result = place.fix("--apply", "--yes", "--json", *args, stdin=log)
    # A fault of a GPU that is not here cannot be tried again.
    state = "applied" if {"--gpu", "--driver"} & set(args) else "verified"
    assert (result.status, result.json["outcome"]["state"]) == (0, state), result.stderr
    assert ("uv pip install" in result.json["repair"]["commands"][0]) == (installer == "uv")
    assert installed(place.prefix) - place.before == new
    assert result.stderr.index("--dry-run") < result.stderr.rindex("\n$ ")
    place.assert_undone()
    assert (place.site / "nvidia/nccl/which.txt").read_text() == shared_file


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_an_index_out_of_reach_changes_nothing_and_names_the_way_out(place, installer):
    place.make(installer, *TORCH_24)
    nowhere = ["--torch-mirror", (place.folder / "nowhere").as_uri(), "--driver", "470.82"]
    result = place.fix("--apply", "--yes", *nowhere)
    assert result.status == 2
    assert all(
        words in result.stderr.splitlines()[-1] for words in ("nothing was changed", "--pypi-only")
    )
    assert (installed(place.prefix), place.records()) == (place.before, [])
    assert place.fix("--apply", "--yes", "--pypi-only", *nowhere).status == 0
    assert "torch-2.0.1" in installed(place.prefix)


def test_pypis_build_replaces_a_labelled_one_and_gives_way_again(place):
    place.make("uv", "torch==2.4.1+cu118", "nvidia-nccl-cu11==2.0")
    version = place.site / "torch/version.py"
    version.write_text(version.read_text().replace("'11.8'", "None"))
    assert place.fix("--apply", "--yes", "--pypi-only", "--gpu", "A100").status == 0
    assert "torch-2.4.1" in installed(place.prefix)
    place.assert_undone()


def test_a_name_from_a_log_is_not_installed(place):
    place.make("uv", *TORCH_24)
    log = "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nModuleNotFoundError: No module named 'evilpkg'\n"
    result = place.fix("--apply", "--yes", "--json", "-", stdin=log)
    assert (result.status, result.json["repair"]["commands"], result.json["outcome"]) == (
        1,
        [],
        None,
    )


def test_a_log_from_another_torch_does_not_change_this_one(place):
    place.make("uv", *TORCH_24)
    log = "RuntimeError: CUDA error: no kernel image is available for execution on the device\nPyTorch version: 2.0.1+cu117\nGPU 0: NVIDIA GeForce RTX 5090\n"
    result = place.fix("--apply", "--yes", "-", stdin=log)
    assert (result.status, installed(place.prefix)) == (2, place.before)


@pytest.mark.parametrize(("reply", "status"), [(None, 2), (b"n\n", 2), (b"y\n", 0)])
def test_it_asks_first(place, reply, status):
    place.make("uv", *BROKEN["wrong torchvision"][0])
    keyboard, terminal = pty.openpty()
    os.write(keyboard, reply or b"")
    done = subprocess.run(
        [place.cuwhy.path, "fix", "--apply", "--env", place.prefix],
        stdin=terminal if reply else subprocess.DEVNULL,
        env=place.cuwhy.environment(place.variables),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, installed(place.prefix) != place.before) == (status, status == 0)
    assert "torchvision==0.19.1" in done.stdout
    assert ("[y/N]" if reply else "--yes") in done.stderr


def test_a_failed_install_says_what_it_left(place):
    break_uv(place.make("uv", *TORCH_24), "exit 1")
    result = place.fix("--apply", "--yes", "--driver", "470.82")
    assert (result.status, place.records()[0]["state"]) == (2, "failed")
    assert "torch 2.4.1 -> 2.4.1+cu118" in result.stderr
    assert f"cuwhy fix --undo --env {place.prefix}" in result.stderr
    place.assert_undone()
    assert (place.site / "numpy/version.py").exists()


@pytest.mark.parametrize(
    ("stop", "state"),
    [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "interrupted"), (signal.SIGKILL, "started")],
)
def test_an_interrupted_install_can_be_undone(place, stop, state):
    break_uv(place.make("uv", *TORCH_24), "exec sleep 100")
    command = [
        place.cuwhy.path,
        "fix",
        "--apply",
        "--yes",
        "--env",
        place.prefix,
        "--driver",
        "470.82",
        "--torch-mirror",
        place.mirror,
    ]
    env = place.cuwhy.environment(place.variables)
    with subprocess.Popen(
        command, env=env, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as job:
        while not (place.folder / "midway").exists():
            assert job.poll() is None
            time.sleep(0.02)
        os.killpg(job.pid, stop) if stop == signal.SIGKILL else job.send_signal(stop)
        said = job.communicate(timeout=60)[1]
    assert place.records()[0]["state"] == state
    assert stop == signal.SIGKILL or (
        "interrupted" in said and "fix --undo" in said and job.returncode == 2
    )
    place.assert_undone()
    assert (place.site / "numpy/version.py").exists()


def test_an_install_that_does_not_import_is_not_verified(place):
    place.make("uv", *BROKEN["wrong torchvision"][0])
    files = module("torchvision", "0.19.1", "raise OSError('libnope.so is gone')")
    file = wheel(place.folder / "local", "torchvision", "0.19.1", files, ["torch==2.4.1"])
    result = place.fix("--apply", "--yes", "--wheels", file.parent)
    assert result.status == 1
    assert "libnope.so is gone" in result.stdout
    assert "fix --undo" in result.stdout


def test_a_system_python_takes_a_flag(place):
    place.make("uv", *BROKEN["wrong torchvision"][0])
    (place.prefix / "pyvenv.cfg").unlink()
    result = place.fix("--apply", "--yes")
    assert (result.status, installed(place.prefix)) == (2, place.before)
    assert "`--system`" in result.stderr


def test_a_new_environment_leaves_the_old_one(place):
    place.make("uv", *TORCH_24, "tqdm")
    new = place.folder / "new"
    args = ["--apply", "--yes", "--driver", "470.82", "--new-env", new]
    assert place.fix(*args).status == 0
    assert {"torch-2.4.1+cu118", "tqdm-4.66.0"} <= installed(new)
    assert installed(place.prefix) == place.before
    assert "exists already" in place.fix(*args).stderr
    place.assert_undone()
    assert not new.exists()


def test_a_requirements_file_is_resolved_edited_and_restored(place):
    place.make("uv").variables["VIRTUAL_ENV"] = place.prefix
    file = place.project / "requirements.txt"
    args = ["-r", file, "--gpu", "RTX 5090", "--apply", "--yes"]
    file.write_text("torch==2.4.1\ntqdm==99\n")
    assert (place.fix(*args).status, file.read_text()) == (2, "torch==2.4.1\ntqdm==99\n")
    original = "torch==2.4.1  # 框架\r\ntqdm\r\n".encode("gbk")
    file.write_bytes(original)
    file.chmod(0o640)
    assert place.fix(*args).status == 0
    edited = file.read_bytes()
    assert edited.endswith(original.replace(b"2.4.1", b"2.7.1+cu128"))
    assert (file.stat().st_mode & 0o777, os.listdir(place.project)) == (0o640, [file.name])

    file.write_bytes(edited + b"six\r\n")
    refused = place.fix("--undo", "-r", file)
    assert (refused.status, file.read_bytes()) == (2, edited + b"six\r\n")
    file.write_bytes(edited)
    assert (place.fix("--undo", "-r", file).status, file.read_bytes()) == (0, original)


def test_a_file_that_changes_while_the_user_decides_is_kept(place):
    file = write(place.project / "requirements.txt", "torch==1.4.0\n")
    keyboard, terminal = pty.openpty()
    command = [
        place.cuwhy.path,
        "fix",
        "--apply",
        "-r",
        file,
        "--gpu",
        "A100",
        "--torch-mirror",
        place.mirror,
    ]
    env = place.cuwhy.environment(place.variables)
    with subprocess.Popen(command, env=env, stdin=terminal, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        file.write_text("torch==1.5.0\n")
        os.write(keyboard, b"y\n")
        job.communicate(timeout=60)
    assert (job.returncode, file.read_text()) == (2, "torch==1.5.0\n")


def test_a_record_of_format_1_is_undone(place):
    place.make("uv", "torch==2.4.1+cu118", "nvidia-nccl-cu11==2.0", "nvidia-nccl-cu12==2.0")
    script = write(place.project / "train.py", "new\n")
    text = (Path(__file__).parents[1] / "fixtures/undo-format-1.json").read_text()
    text = text.replace("/home/mei/env/lib/python3.11/site-packages", str(place.site))
    record = write(
        place.folder / ".local/state/cuwhy/undo/1.json",
        text.replace("/home/mei", str(place.folder)),
    )
    later = write(record.with_name("2.json"), '{"format": 2}')
    assert "later cuwhy" in place.fix("--undo").stderr
    shutil.move(later, place.folder)
    place.before = {"torch-2.4.1", "nvidia_nccl_cu12-2.0"}
    place.assert_undone()
    assert script.read_text() == "old\n"
