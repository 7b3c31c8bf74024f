"""As `sitecustomize`, gives real torch as much of a GPU as the jobs of tests/gpu ask for.

Tensors stay on the CPU. The messages are those of torch's own strings.
"""

import ctypes
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import torch

MIB = 1 << 20
TOTAL = 24576 * MIB
# What a process holds, in the form that the fake libnvidia-ml.so.1 reads.
HELD = Path(os.environ["FAKE_HELD"])
BLOCKING = os.environ.get("CUDA_LAUNCH_BLOCKING") == "1"
state = SimpleNamespace(owner=None, allocated=0, pending=None)
getenv = ctypes.CDLL(None).getenv


def upload(value, *_):
    state.owner = state.owner or os.getpid()
    if state.owner != os.getpid():
        raise RuntimeError(
            "Cannot re-initialize CUDA in forked subprocess. To use CUDA with multiprocessing, "
            "you must use the 'spawn' start method"
        )
    return value


def synchronize():
    if getenv(b"FAKE_OVERRUN"):
        state.pending = "an illegal memory access was encountered"
    if state.pending:
        raise RuntimeError(f"CUDA error: {state.pending}")


def asserting(on_cpu, kernel, expression):
    def call(*args, **kwargs):
        try:
            return on_cpu(*args, **kwargs)
        except IndexError:
            place = f"{kernel}: block: [0,0,0], thread: [2,0,0]"
            print(f"{place} Assertion `{expression}` failed.", file=sys.stderr)
        state.pending = "device-side assert triggered"
        return synchronize() if BLOCKING else None

    return call


def held_by_other():
    pid, mebibytes = map(int, HELD.read_text().split()) if HELD.exists() else (0, 0)
    return mebibytes * MIB if pid != os.getpid() and Path(f"/proc/{pid}").exists() else 0


def memory():
    return TOTAL - 300 * MIB - held_by_other() - state.allocated, TOTAL


def empty(*size, on_cpu=torch.empty, **options):
    if options.get("device") != "cuda":
        return on_cpu(*size, **options)
    free, own = memory()[0] / MIB, state.allocated / MIB
    if size[0] / MIB > free:
        raise torch.OutOfMemoryError(
            f"CUDA out of memory. Tried to allocate {size[0] / MIB:.2f} MiB. GPU 0 has a total "
            f"capacity of 24.00 GiB of which {free:.2f} MiB is free. Including non-PyTorch memory, "
            f"this process has {own + 300:.2f} MiB memory in use. Of the allocated memory "
            f"{own:.2f} MiB is allocated by PyTorch, and 0 bytes is reserved by PyTorch but "
            "unallocated."
        )
    state.allocated += size[0]
    if not held_by_other():
        HELD.write_text(f"{os.getpid()} {state.allocated // MIB}")
    return None


if os.environ.get("CUDA_VISIBLE_DEVICES") != "":
    functional = torch.nn.functional
    functional.cross_entropy = asserting(
        functional.cross_entropy,
        "Loss.cu:245: nll_loss_forward_reduce_cuda_kernel_2d",
        "t >= 0 && t < n_classes",
    )
    functional.embedding = asserting(
        functional.embedding,
        "IndexKernelUtils.cu:16: vectorized_gather_kernel",
        'ind >=0 && ind < ind_dim_size && "vectorized gather kernel index out of bounds"',
    )
    torch.Tensor.cuda = torch.nn.Module.cuda = upload
    torch.empty = empty
    torch.cuda.synchronize = synchronize
    torch.cuda.mem_get_info = memory
    torch.cuda.device_count = lambda: os.environ.get("FAKE_GPUS", "").count(";") + 1
    torch.cuda.set_device = lambda _: None
    join = torch.distributed.init_process_group
    torch.distributed.init_process_group = lambda _, *args, **kwargs: join("gloo", *args, **kwargs)
    torch.cuda.get_device_properties = lambda _: SimpleNamespace(
        name="NVIDIA GeForce RTX 3090", major=8, minor=6, total_memory=TOTAL, is_integrated=0
    )
