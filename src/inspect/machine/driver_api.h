#pragma once

#include <array>
#include <cstddef>

#include "platform/path.h"

// The few declarations of NVIDIA's cuda.h and nvml.h that cuwhy needs, so that it builds with no
// toolkit. Every function returns a status, and 0 is success. tests/cli/test_driver_headers.py
// compares them with the real ones.
namespace cuwhy::inline inspect_layer {

template <class... Parameters>
struct DriverFunction {
  const char* name;
};

namespace cuda {

constexpr const char* kLibrary = kOnWindows ? "nvcuda.dll" : "libcuda.so.1";
enum Status {
  kOutOfMemory = 2,
  kStubLibrary = 34,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kEccUncorrectable = 214,
  kLinkUncorrectable = 220,
  kNoPtxCompiler = 221,
  kUnsupportedPtx = 222,
  kPtxDisabled = 223,
  kSystemNotReady = 802,
  kDriverMismatch = 803,
  kCompatNotSupported = 804,
  kFirstMpsError = 805,
  kLastMpsError = 810,
  kUnknownError = 999,
};
enum Attribute { kCapabilityMajor = 75, kCapabilityMinor = 76 };
using Device = int;
using Address = unsigned long long;

constexpr DriverFunction<unsigned> kInit{"cuInit"};
constexpr DriverFunction<int*> kDriverVersion{"cuDriverGetVersion"};
constexpr DriverFunction<int, const char**> kErrorName{"cuGetErrorName"};
constexpr DriverFunction<int*> kDeviceCount{"cuDeviceGetCount"};
constexpr DriverFunction<Device*, int> kDevice{"cuDeviceGet"};
constexpr DriverFunction<char*, int, Device> kName{"cuDeviceGetName"};
constexpr DriverFunction<char*, int, Device> kBusId{"cuDeviceGetPCIBusId"};
constexpr DriverFunction<int*, int, Device> kAttribute{"cuDeviceGetAttribute"};
constexpr DriverFunction<std::size_t*, Device> kTotalMemory{"cuDeviceTotalMem_v2"};
constexpr DriverFunction<void**, Device> kRetainContext{"cuDevicePrimaryCtxRetain"};
// Its _v2 form needs CUDA 11.
constexpr DriverFunction<Device> kReleaseContext{"cuDevicePrimaryCtxRelease"};
constexpr DriverFunction<void*> kSetContext{"cuCtxSetCurrent"};
constexpr DriverFunction<void**, const void*> kLoadModule{"cuModuleLoadData"};
constexpr DriverFunction<void**, void*, const char*> kGetFunction{"cuModuleGetFunction"};
constexpr DriverFunction<Address*, std::size_t> kAllocate{"cuMemAlloc_v2"};
// The function, the grid, the block, shared memory, the stream, the arguments, and extras.
constexpr DriverFunction<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                         unsigned, void*, void**, void**>
    kLaunch{"cuLaunchKernel"};
constexpr DriverFunction<> kSynchronize{"cuCtxSynchronize"};
constexpr DriverFunction<void*, Address, std::size_t> kCopyToHost{"cuMemcpyDtoH_v2"};

}  // namespace cuda

namespace nvml {

constexpr const char* kLibrary = kOnWindows ? "nvml.dll" : "libnvidia-ml.so.1";
enum Status {
  kNoPermission = 4,
  kInsufficientPower = 8,
  kGpuIsLost = 15,
  kResetRequired = 16,
  kBlockedBySystem = 17,
  kVersionMismatch = 18,
  kUnknownError = 999,
};
enum Selector { kUncorrected = 1, kSinceDriverLoad = 0, kDieSensor = 0 };
using Device = void*;
using Number = unsigned long long;

struct Pci {
  std::array<char, 16> short_address;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> address;
};
struct Memory {
  Number total, free, used;
};
struct Load {
  unsigned kernels, memory;
};

struct Process {
  unsigned pid;
  Number memory;  // all ones where it is not known
  unsigned gpu_instance, compute_instance;
};
struct OldProcess {
  unsigned pid;
  Number memory;
};
struct Fabric {
  std::array<unsigned char, 16> cluster;
  int status;
  unsigned clique;
  unsigned char state;
};

constexpr DriverFunction<> kInit{"nvmlInit_v2"};
constexpr DriverFunction<char*, unsigned> kDriverVersion{"nvmlSystemGetDriverVersion"};
constexpr DriverFunction<unsigned*> kDeviceCount{"nvmlDeviceGetCount_v2"};
constexpr DriverFunction<unsigned, Device*> kDevice{"nvmlDeviceGetHandleByIndex_v2"};
constexpr DriverFunction<Device, char*, unsigned> kName{"nvmlDeviceGetName"};
constexpr DriverFunction<Device, char*, unsigned> kUuid{"nvmlDeviceGetUUID"};
constexpr DriverFunction<Device, Pci*> kPci{"nvmlDeviceGetPciInfo_v3"};
constexpr DriverFunction<Device, int*, int*> kCapability{"nvmlDeviceGetCudaComputeCapability"};
constexpr DriverFunction<Device, Memory*> kMemory{"nvmlDeviceGetMemoryInfo"};
constexpr DriverFunction<Device, Load*> kLoad{"nvmlDeviceGetUtilizationRates"};
constexpr DriverFunction<Device, unsigned*> kNumaNode{"nvmlDeviceGetNumaNodeId"};
constexpr DriverFunction<Device, unsigned*, Process*> kProcesses{
    "nvmlDeviceGetComputeRunningProcesses_v3"};
constexpr DriverFunction<Device, unsigned*, OldProcess*> kOldProcesses{
    "nvmlDeviceGetComputeRunningProcesses"};
constexpr DriverFunction<Device, int*> kComputeMode{"nvmlDeviceGetComputeMode"};
constexpr DriverFunction<Device, unsigned*, unsigned*> kMigMode{"nvmlDeviceGetMigMode"};
constexpr DriverFunction<Device, unsigned*> kMigSlots{"nvmlDeviceGetMaxMigDeviceCount"};
constexpr DriverFunction<Device, unsigned, Device*> kMigInstance{
    "nvmlDeviceGetMigDeviceHandleByIndex"};
constexpr DriverFunction<Device, int, int, Number*> kEccErrors{"nvmlDeviceGetTotalEccErrors"};
constexpr DriverFunction<Device, unsigned*, unsigned*, unsigned*, unsigned*> kRemappedRows{
    "nvmlDeviceGetRemappedRows"};
constexpr DriverFunction<Device, int*> kRetirementPending{"nvmlDeviceGetRetiredPagesPendingStatus"};
constexpr DriverFunction<Device, Number*> kClockReasons{"nvmlDeviceGetCurrentClocksEventReasons"};
constexpr DriverFunction<Device, Number*> kOldClockReasons{
    "nvmlDeviceGetCurrentClocksThrottleReasons"};
constexpr DriverFunction<Device, int, unsigned*> kTemperature{"nvmlDeviceGetTemperature"};
constexpr DriverFunction<Device, Fabric*> kFabric{"nvmlDeviceGetGpuFabricInfo"};

// The one function that returns text.
constexpr const char* kErrorText = "nvmlErrorString";

}  // namespace nvml
}  // namespace cuwhy::inline inspect_layer
