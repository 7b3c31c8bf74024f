"""cuwhy and the fake driver each declare NVIDIA's interface anew. The real headers judge both."""

import re
import subprocess
from importlib import metadata
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DECLARATIONS = ROOT / "src/inspect/machine/driver_api.h"

# With these macros the headers declare every version of a function under its exported name.
PRELUDE = """
#define __CUDA_API_VERSION_INTERNAL
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <cuda.h>
#include <nvml.h>
#include <bits/stdc++.h>
#include <dlfcn.h>
#include <unistd.h>

// Passed in the same way, and pointing at as many bytes. void* stands for a handle or a buffer.
template <class Ours, class Real> constexpr bool alike() {
  if constexpr (std::is_pointer_v<Ours> != std::is_pointer_v<Real>) {
    return false;
  } else if constexpr (!std::is_pointer_v<Ours>) {
    return sizeof(Ours) == sizeof(Real) && std::is_class_v<Ours> == std::is_class_v<Real>;
  } else if constexpr (std::is_void_v<std::remove_pointer_t<Ours>>) {
    return !requires { sizeof(std::remove_pointer_t<Real>); };
  } else {
    return alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Real>>();
  }
}
template <class A, class... Ours, class B, class... Real>
constexpr bool same_call(A (*)(Ours...), B (*)(Real...)) {
  return alike<A, B>() && (alike<Ours, Real>() && ...);
}
"""
# Each of ours, with the real structure and the names of its fields in the same order.
STRUCTURES = {
    "Pci": ("nvmlPciInfo_t", "busIdLegacy domain bus device pciDeviceId pciSubSystemId busId"),
    "Memory": ("nvmlMemory_t", "total free used"),
    "Load": ("nvmlUtilization_t", "gpu memory"),
    "Process": ("nvmlProcessInfo_t", "pid usedGpuMemory gpuInstanceId computeInstanceId"),
    "OldProcess": ("nvmlProcessInfo_v1_t", "pid usedGpuMemory"),
    "Fabric": ("nvmlGpuFabricInfo_t", "clusterUuid status cliqueId state"),
}
CONSTANTS = {
    "cuda": """OutOfMemory=CUDA_ERROR_OUT_OF_MEMORY StubLibrary=CUDA_ERROR_STUB_LIBRARY
        NoDevice=CUDA_ERROR_NO_DEVICE InvalidDevice=CUDA_ERROR_INVALID_DEVICE
        EccUncorrectable=CUDA_ERROR_ECC_UNCORRECTABLE
        LinkUncorrectable=CUDA_ERROR_NVLINK_UNCORRECTABLE
        NoPtxCompiler=CUDA_ERROR_JIT_COMPILER_NOT_FOUND
        UnsupportedPtx=CUDA_ERROR_UNSUPPORTED_PTX_VERSION
        PtxDisabled=CUDA_ERROR_JIT_COMPILATION_DISABLED SystemNotReady=CUDA_ERROR_SYSTEM_NOT_READY
        DriverMismatch=CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
        CompatNotSupported=CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE
        FirstMpsError=CUDA_ERROR_MPS_CONNECTION_FAILED LastMpsError=CUDA_ERROR_MPS_CLIENT_TERMINATED
        UnknownError=CUDA_ERROR_UNKNOWN Unavailable=CUDA_ERROR_DEVICE_UNAVAILABLE
        NoContext=CUDA_ERROR_INVALID_CONTEXT NotFound=CUDA_ERROR_NOT_FOUND
        CapabilityMajor=CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
        CapabilityMinor=CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR""",
    "nvml": """NoPermission=NVML_ERROR_NO_PERMISSION InsufficientPower=NVML_ERROR_INSUFFICIENT_POWER
        GpuIsLost=NVML_ERROR_GPU_IS_LOST ResetRequired=NVML_ERROR_RESET_REQUIRED
        BlockedBySystem=NVML_ERROR_OPERATING_SYSTEM VersionMismatch=NVML_ERROR_LIB_RM_VERSION_MISMATCH
        UnknownError=NVML_ERROR_UNKNOWN NotSupported=NVML_ERROR_NOT_SUPPORTED
        NotFound=NVML_ERROR_NOT_FOUND TooSmall=NVML_ERROR_INSUFFICIENT_SIZE
        Uncorrected=NVML_MEMORY_ERROR_TYPE_UNCORRECTED SinceDriverLoad=NVML_VOLATILE_ECC
        DieSensor=NVML_TEMPERATURE_GPU""",
}


def folder_of(header, package):
    return next(file.locate().parent for file in metadata.files(package) if file.name == header)


def complaints(source):
    folders = [
        folder_of("cuda.h", "nvidia-cuda-runtime"),
        folder_of("nvml.h", "nvidia-nvml-dev"),
        ROOT / "src",
        ROOT / "tests",
    ]
    # The fakes are C, which converts void* freely.
    command = ["g++", "-std=c++20", "-fsyntax-only", "-fpermissive", "-w", "-x", "c++", "-"]
    command += [f"-I{folder}" for folder in folders]
    return subprocess.run(command, input=PRELUDE + source, text=True, capture_output=True).stderr


def checks_of_data(text, space, library):
    """For the constants and structures that `text` declares in the namespace `space`."""
    real = dict(pair.split("=") for pair in CONSTANTS[library].split())
    for name in re.findall(r"\bk(?!Most)(\w+) = \d", text):
        yield f"static_assert(int({space}::k{name}) == int({real[name]}));"
    for name, body in re.findall(r"^struct (\w+) \{(.*?)^\};", text, re.DOTALL | re.MULTILINE):
        theirs, fields = STRUCTURES[name]
        ours = f"{space}::{name}"
        members = re.findall(r"(\w+)(?:\[\d+\])?[,;]", re.sub(r"<.*>|//.*", "", body))
        for member, field in zip(members, fields.split(), strict=True):
            yield f"static_assert(offsetof({ours}, {member}) == offsetof({theirs}, {field}));"
            yield f"static_assert(sizeof({ours}::{member}) == sizeof({theirs}::{field}));"


def checks_of_declarations(text):
    yield text.replace("#pragma once", "")
    yield "template <class... P> constexpr auto pointer(cuwhy::DriverFunction<P...>) {"
    yield "  return static_cast<int (*)(P...)>(nullptr); }"
    for library, part in re.findall(r"namespace (cuda|nvml) \{(.*?)\}  // name", text, re.DOTALL):
        space = f"cuwhy::{library}"
        yield from checks_of_data(part, space, library)
        functions = re.findall(r'(k\w+)\{\s*"(\w+)"\}', part)
        assert len(functions) == part.count("DriverFunction<") > 10
        for ours, real in functions:
            yield f"static_assert(same_call(pointer({space}::{ours}), &::{real}));"


def test_what_cuwhy_declares():
    assert complaints("\n".join(checks_of_declarations(DECLARATIONS.read_text()))) == ""


def test_a_wrong_declaration_would_be_seen():
    text = DECLARATIONS.read_text().replace("kGpuIsLost = 15", "kGpuIsLost = 14")
    text = text.replace("<std::size_t*, Device>", "<unsigned*, Device>")
    text = text.replace("unsigned clique", "unsigned short clique")
    said = complaints("\n".join(checks_of_declarations(text)))
    assert said.count("static assertion failed") >= 4


@pytest.mark.parametrize("library", ["cuda", "nvml"])
def test_what_the_fake_driver_defines(library):
    text = (ROOT / f"tests/fakes/{library}.c").read_text()
    functions = re.findall(r"^(?:int|const char\*) ((?:cu|nvml)\w+)\(", text, re.MULTILINE)
    assert len(functions) > 15
    lines = ["namespace fake {", f'#include "fakes/{library}.c"', "}"]
    lines += checks_of_data(text, "fake", library)
    lines += [f"static_assert(same_call(&fake::{name}, &::{name}));" for name in functions]
    assert complaints("\n".join(lines)) == ""
