"""A plan names only what was published for the user's platform."""

import json

import pytest
from fix_fixtures import first_fix
from made_up_environment import venv, write
from made_up_machine import save, snapshot

WHL = "https://download.pytorch.org/whl"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"


def report(system, torch, gpu, more=""):
    return f"{NO_KERNEL}PyTorch version: {torch}\nOS: {system}\nGPU 0: {gpu}\n{more}"


def commands(result):
    return [line for fix in result.json["causes"][0]["fixes"] for line in fix["commands"]]


def test_a_companion_is_the_one_published_with_that_torch(fix, tmp_path):
    site = venv(tmp_path / "env")
    site.torch("2.14.0+cu130", "13.0")
    site.companion("torchvision", "0.29.0+cu130", "==2.14.0")
    [command] = first_fix(fix("--env", "env", "--driver", "560.35", "--gpu", "A100"))["commands"]
    assert "torch==2.14.0+cu126 torchvision==0.29.0+cu126" in command


def test_windows_gets_no_variant_that_only_linux_has(fix, tmp_path):
    write(tmp_path / "requirements.txt", f"--index-url {WHL}/cu129\ntorch==2.9.0+cu129\n")

    def causes(system):
        node = save(tmp_path / "node.json", snapshot(os=system))
        return fix("-r", "requirements.txt", "--machine", node, "--python", "3.12").ids

    assert (causes("linux"), causes("windows")) == ([], ["no-matching-wheel"])


def test_windows_never_gets_the_release_that_lacks_a_dll(fix, tmp_path):
    write(tmp_path / "requirements.txt", "torch==2.4.0\n")
    node = save(tmp_path / "node.json", snapshot(os="windows"))
    result = fix("-r", "requirements.txt", "--machine", node, "--python", "3.12")
    assert "torch==2.4.1+cu" in commands(result)[0]


def test_windows_gets_a_torch_that_has_companions_there(fix):
    def variant(system):
        log = report(system, "1.10.0+cu102", "NVIDIA GeForce RTX 3090", "torchvision==0.11.1\n")
        return first_fix(fix("-", "--driver", "460.91", stdin=log))["install"]["cuda"]

    assert variant("Microsoft Windows 10 Pro") == "11.3"


def test_an_arm_server_gets_a_build_for_arm(fix):
    log = report("Ubuntu 22.04.4 LTS (aarch64)", "2.4.1", "NVIDIA GB10")
    result = fix("-", "--offline", stdin=log)
    assert first_fix(result)["install"]["torch"].startswith("2.11")
    downloads = json.dumps(result.json["repair"]["downloads"])
    assert "aarch64" in downloads and "x86_64" not in downloads


def test_a_jetson_is_sent_to_nvidias_wheels(fix):
    result = fix("-", stdin=report("Ubuntu 22.04.4 LTS (aarch64)", "2.4.1", "Orin"))
    assert not any("torch==" in command for command in commands(result))
    assert "nvidia.com" in json.dumps(result.json["causes"][0]["fixes"])


def test_offline_lists_every_manylinux_tag(fix):
    log = report("Ubuntu 20.04 (x86_64)", "2.4.1+cu121", "NVIDIA GeForce RTX 5090")
    [fetch] = fix("-", "--offline", stdin=log).json["repair"]["downloads"]["fetch"]
    for tag in ("manylinux2014", *(f"manylinux_2_{minor}" for minor in range(5, 29))):
        assert f"--platform {tag}_x86_64" in fetch


@pytest.mark.parametrize(
    ("variant", "causes"), [("cu130", []), ("cu132", ["companion-version-mismatch"])]
)
def test_torchaudio_refuses_another_minor_cuda(cuwhy, tmp_path, variant, causes):
    text = f"--extra-index-url {WHL}/{variant}\ntorch==2.12.0+{variant}\ntorchaudio==2.11.0\n"
    file = write(tmp_path / "requirements.txt", text)
    assert cuwhy("check", "--json", "-r", file, "--gpu", "A100", "--python", "3.12").ids == causes


def tied(fix, *target):
    return {one["name"]: one for one in fix("--env", "env", *target).json["repair"]["tied"]}


@pytest.mark.parametrize(("driver", "release"), [("560.35", "0.0.35"), ("580.65", "0.0.36")])
def test_xformers_suits_the_cuda(fix, tmp_path, driver, release):
    site = venv(tmp_path / "env")
    site.torch(*(("2.12.0+cu130", "13.0") if release == "0.0.35" else ("2.12.0+cpu", None)))
    site.install("xformers", "0.0.34")
    assert tied(fix, "--gpu", "A100", "--driver", driver)["xformers"]["version"] == release


def test_a_wheel_that_needs_a_recent_glibc_says_so(fix, tmp_path):
    site = venv(tmp_path / "env")
    site.torch()
    site.install("flash-attn", "2.6.3")
    node = save(tmp_path / "node.json", snapshot())
    plan = fix("--env", "env", "--machine", node, "--gpu", "RTX 5090", "--driver", "580.65")
    assert "needs glibc 2.32" in plan.stdout
