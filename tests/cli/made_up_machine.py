"""Machines for cuwhy to read: a fake driver, and a folder that stands for /proc, /sys and /dev."""

import copy
import json
from pathlib import Path

from made_up_environment import NEUTRAL, write

FORMAT_1 = Path(__file__).parent.parent / "fixtures/snapshot-format-1.json"
_SAVED = json.loads(FORMAT_1.read_text())

# Whatever could bring the tester's own machine into an answer.
BARE = NEUTRAL | dict.fromkeys(
    [
        "CUDA_VISIBLE_DEVICES",
        "CUDA_DEVICE_ORDER",
        "SLURMD_NODENAME",
        "SLURM_JOB_ID",
        "KUBERNETES_SERVICE_HOST",
        "ENROOT_PID",
    ]
)


def snapshot(**changes):
    """A healthy server with two A100s and torch 2.4.1, as format 1 describes it."""
    return copy.deepcopy(_SAVED) | changes


def save(path, described):
    return write(path, json.dumps(described))


def add_card(root, address="0000:1a:00.0", vendor="0x10de", kind="0x030200", driver=None):
    folder = root / "sys/bus/pci/devices" / address
    for name, value in (("class", kind), ("vendor", vendor), ("device", "0x2204")):
        write(folder / name, value + "\n")
    if driver:
        (folder / "driver").symlink_to(f"../../drivers/{driver}")


def add_driver(root, release="550.54.14"):
    """A card, its kernel module and its device files."""
    add_card(root, driver="nvidia")
    banner = f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {release}  Thu Feb 22 2024\n"
    write(root / "proc/driver/nvidia/version", banner + "GCC version:  gcc version 12.2.0\n")
    write(root / "dev/nvidiactl")
    write(root / "dev/nvidia-uvm")
    return root
