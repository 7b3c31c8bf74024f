"""Keeps the knowledge in step with the messages inside the installed torch and NCCL.

When a new torch fails this, give its new assertion a pattern in knowledge/ and a row here.
"""

import ctypes
import re
from importlib import metadata

import pytest
from kernel_strings import assertions, mapped


def file_of(package, name):
    return next(file.locate() for file in metadata.files(package) if file.name == name)


TORCH = file_of("torch", "libtorch_cuda.so")
NCCL = file_of("nvidia-nccl-cu13", "libnccl.so.2")
FRAME = 'Traceback (most recent call last):\n  File "fit.py", line 9, in main\n    step()\n'
ASSERTED = FRAME + "torch.AcceleratorError: CUDA error: device-side assert triggered\n"

# The first row that fits an assertion gives its cause, and the file if the words do not tell.
CAUSES = [
    (
        r"embedding_renorm_|input index in EmbeddingBag|^srcIndex",
        "embedding-index-out-of-range",
        "",
    ),
    (r"n_classes|^target_k", "label-out-of-range", ""),
    (r"^(input|target)_val", "probability-out-of-range", ""),
    (r"isnan|HasNan|^0 <= p\d|val < zero|^cumdist", "non-finite-values", ""),
    (r"index out of bounds|offset2bag|^dstIndex|outputImageSize", "index-out-of-bounds", ""),
    (r"^end >= begin$", "index-out-of-bounds", "EmbeddingBag.cu"),
    (r"^cond && message$", "index-out-of-bounds", "ValidateCompressedIndicesCommon.h"),
    (r"^totalElements|result_size|^lengths_data", "shape-mismatch", ""),
    (r"grouped gemm|expected (gemm|offset|\w+ tensor dynamic)", "shape-mismatch", ""),
    (r"^\[FATAL\] SymmetricMemory", "ranks-out-of-sync", ""),
]
# Two causes trip these, and only the rest of a log can decide.
SHARED = {
    r"vectorized gather kernel|index_select\(\)": "embedding-index-out-of-range",
    r"^input_val": "non-finite-values",
}
# What only a defect in torch can trip, and the words that go with another assertion.
NOT_THE_USERS = (
    r"CUTE_ARCH_|^false && |^ERROR : Arch|^ScalarType::|blockDim|threadIdx|& 15\) == 0|"
    r"^offsets != nullptr|output_vec_size|noutputs|final_output|outputSliceSize|"
    r"^(grad_input_|input_)?index >= 0$|gradInput\.size|is not satisfied\.$|^\[CUDA_KERNEL_ASSERT\]"
)


def test_every_assertion_of_torchs_kernels_has_its_cause(cuwhy):
    found = assertions(TORCH)
    assert len(found) > 80
    wrong = {}
    for text, files in found.items():
        if re.search(NOT_THE_USERS, text):
            continue
        cause, file = next((row[1:] for row in CAUSES if re.search(row[0], text)), (None, ""))
        assert not file or file in files
        place = f"/src/{file or 'Kernel.cu'}:7: operator(): block: [0,0,0], thread: [1,0,0]"
        line = f"{place} Assertion `{text}` failed.\n"
        result = cuwhy.explain((filled(text) if "%d" in text else line) + ASSERTED)
        if rivals := [rival for words, rival in SHARED.items() if re.search(words, text)]:
            right = set(result.ids[:2]) == {cause, *rivals}
        else:
            right = (result.json["verdict"], result.ids[0]) == ("diagnosed", cause)
        if not right:
            wrong[text] = cause, result.json["verdict"], result.ids[0]
    assert wrong == {}


def filled(template):
    return re.sub(r"%[lz]*[dux]", "7", template.replace("%s", "x"))


def test_every_status_of_nccl_has_suspects(cuwhy):
    describe = ctypes.CDLL(str(NCCL)).ncclGetErrorString
    describe.restype = ctypes.c_char_p
    statuses = {describe(code).decode() for code in range(1, 32)}
    statuses -= {"unknown result code", "NCCL operation in progress"}
    raised = (
        "torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:94, {}, NCCL version 2"
    )
    errors = [raised.format(status) for status in statuses]
    details = re.findall(rb"\0(nccl[A-Z]\w+(?:Error|Usage|Argument): [ -~]+)", mapped(TORCH))
    errors += [f"RuntimeError: {detail.decode()}" for detail in details]
    assert len(errors) >= 13
    assert [error for error in errors if not cuwhy.explain(FRAME + error).ids] == []


# The start of a warning of NCCL's, and the cause to which it leads.
WARNINGS = {
    "Bootstrap : no socket interface found": "nccl-network",
    "NET/Socket : No usable listening interface": "nccl-network",
    "no device found matching": "nccl-network",
    "no device found after excluding": "nccl-network",
    "Call to ibv_modify_qp failed with %d %s, %s\0": "nccl-network",
    "NET/IB : %s:%d async fatal event on QP": "nccl-network",
    "NET/IB : %s:%d async fatal event:": "nccl-network",
    "NET/IB: NCCL_IB_PKEY_VALUE=0x%x not found": "nccl-network",
    "Could not find any local path from gpu": "nccl-network",
    "Detected mixed local Net device counts across ranks (min %d, max %d). Set": "nccl-network",
    "%s: connect to %s returned %s, exceeded": "nccl-network",
    "Message truncated : received %d bytes": "ranks-out-of-sync",
    "Message truncated : received %d,%d": "ranks-out-of-sync",
    "NET/Socket : peer %s message truncated": "ranks-out-of-sync",
    "Bootstrap Root : mismatch in info from procs": "rendezvous-misconfigured",
    "Multiple Ranks are using the same GPU": "ranks-share-gpu",
    "Mismatched NCCL version detected": "cuda-library-wrong-version",
    "%s : %s allocated on device %d mismatchs": "wrong-current-device",
    "Failed to CUDA calloc %ld": "gpu-oom-workload",
    "Failed to CUDA malloc %ld": "gpu-oom-workload",
    "Failed to bind NVLink SHARP": "fabric-manager-down",
    "MNNVL (cliqueSize %d) is available but not working": "fabric-manager-down",
}
# The same for what torch raises itself.
ERRORS = {
    "NCCL timeout when waiting for nonblocking call": "ranks-out-of-sync",
    "timeout - collective operation timed out": "ranks-out-of-sync",
    "NCCL communicator was aborted after": "ranks-out-of-sync",
    "input tensor must be the same size as output size times world size": "shape-mismatch",
    "output tensor size must be equal to world_size times": "shape-mismatch",
    "All input tensors must have same size as output tensor": "shape-mismatch",
    "All output tensors must have same size as input tensor": "shape-mismatch",
    "Input tensor must have the same size as the output tensor for its rank": "shape-mismatch",
    "Input and output tensors must have same size for allToAll": "shape-mismatch",
    "Tensor list sizes must equal comm_size": "shape-mismatch",
    "Input tensor data type is not supported for NCCL": "dtype-unsupported-on-device",
}


@pytest.mark.parametrize(
    ("start", "cause"), (WARNINGS | ERRORS).items(), ids=lambda text: text[:30].strip("\0")
)
def test_a_message_about_collectives(cuwhy, start, cause):
    library = mapped(NCCL if start in WARNINGS else TORCH)
    at = library.find(start.encode())
    assert at >= 0, "its wording has changed"
    text = filled(library[at : library.find(b"\0", at)].decode())
    log = FRAME + f"RuntimeError: {text}\n"
    if start in WARNINGS:
        log = f"n1:7:9 [0] init.cc:9 NCCL WARN {text}\n{FRAME}torch.distributed.DistBackendError: "
        log += f"NCCL error in: NCCLUtils.cpp:94, invalid argument, NCCL version 2\nLast error:\n{text}\n"
    assert cuwhy.explain(log).ids[:1] == [cause]
