// A fake libnvidia-ml.so.1; fake.h says how to steer it. A device's handle is its index plus one.
#include <stdint.h>

#include "fake.h"

enum { kNotSupported = 3, kNotFound = 6, kTooSmall = 7, kMostInstances = 7 };

struct Pci {
  char short_address[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char address[32];
};
struct Memory {
  unsigned long long total, free, used;
};
struct Load {
  unsigned kernels, memory;
};
struct Process {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance, compute_instance;
};
struct Fabric {
  unsigned char cluster[16];
  int status;
  unsigned clique;
  unsigned char state;
};

#define GPU ((int)(intptr_t)device - 1)

static struct Process held_by_job(int gpu) {
  struct Process job = {0};
  FILE* file = gpu == 0 ? fopen(setting("FAKE_HELD", ""), "r") : NULL;
  if (!file) return job;
  const int alive = fscanf(file, "%u %llu", &job.pid, &job.memory) == 2 && !kill((int)job.pid, 0);
  fclose(file);
  job.memory *= kMiB;
  return alive ? job : (struct Process){0};
}

int nvmlInit_v2(void) {
  ENTER(kAnyGpu);
  return 0;
}

int nvmlInit(void) { return nvmlInit_v2(); }

const char* nvmlErrorString(int status) {
  if (status == 15) return "GPU is lost";
  return status == 18 ? "Driver/library version mismatch" : "Unknown Error";
}

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  snprintf(version, size, "%s", setting("FAKE_DRIVER", "550.54.14"));
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  ENTER(kAnyGpu);
  *count = (unsigned)gpu_count();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  ENTER((int)index);
  *device = (void*)(intptr_t)(index + 1);
  return 0;
}

int nvmlDeviceGetName(void* device, char* name, unsigned size) {
  write_name(GPU, name, size);
  return 0;
}

int nvmlDeviceGetUUID(void* device, char* uuid, unsigned size) {
  write_uuid(GPU, uuid, size);
  return 0;
}

int nvmlDeviceGetPciInfo_v3(void* device, struct Pci* pci) {
  ENTER(GPU);
  *pci = (struct Pci){.bus = bus_of(GPU)};
  snprintf(pci->address, sizeof pci->address, "00000000:%02X:00.0", pci->bus);
  return 0;
}

int nvmlDeviceGetCudaComputeCapability(void* device, int* major, int* minor) {
  *major = (int)number(GPU, "cc", 86) / 10;
  *minor = (int)number(GPU, "cc", 86) % 10;
  return 0;
}

int nvmlDeviceGetMemoryInfo(void* device, struct Memory* memory) {
  ENTER(GPU);
  memory->total = (unsigned long long)number(GPU, "total", 24576) * kMiB;
  memory->used = (unsigned long long)number(GPU, "used", 0) * kMiB + held_by_job(GPU).memory;
  memory->used += (unsigned long long)number(GPU, "cache", 0) * kMiB;
  memory->free = memory->total - memory->used;
  return 0;
}

int nvmlDeviceGetUtilizationRates(void* device, struct Load* load) {
  load->kernels = (unsigned)number(GPU, "busy", 0);
  load->memory = (unsigned)number(GPU, "traffic", 0);
  return 0;
}

int nvmlDeviceGetNumaNodeId(void* device, unsigned* node) {
  *node = 1;
  return number(GPU, "numa", 0) ? 0 : kNotSupported;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, struct Process* list) {
  const unsigned room = *count;
  const struct Process job = held_by_job(GPU);
  const struct Process other = {.pid = (unsigned)number(GPU, "pid", 0),
                                .memory = (unsigned long long)number(GPU, "used", 0) * kMiB};
  *count = (other.pid != 0) + (job.pid != 0);
  if (*count > room) return kTooSmall;
  if (other.pid != 0) *list++ = other;
  if (job.pid != 0) *list = job;
  return 0;
}

int nvmlDeviceGetComputeMode(void* device, int* mode) {
  *mode = (int)number(GPU, "mode", 0);
  return 0;
}

int nvmlDeviceGetMigMode(void* device, unsigned* now, unsigned* pending) {
  *now = *pending = (unsigned)number(GPU, "mig", 0);
  return *now ? 0 : kNotSupported;
}

int nvmlDeviceGetMaxMigDeviceCount(void* device, unsigned* count) {
  *count = number(GPU, "mig", 0) ? kMostInstances : 0;
  return 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(void* device, unsigned index, void** instance) {
  *instance = device;
  return index < number(GPU, "instances", 0) ? 0 : kNotFound;
}

int nvmlDeviceGetTotalEccErrors(void* device, int kind, int period, unsigned long long* count) {
  if (number(GPU, "ecc", -1) < 0) return kNotSupported;
  // Corrected errors, and those of a card's whole life, are there to be ignored.
  *count = kind == 1 && period == 0 ? (unsigned long long)number(GPU, "ecc", 0) : 1000;
  return 0;
}

int nvmlDeviceGetRemappedRows(void* device, unsigned* corrected, unsigned* uncorrected,
                              unsigned* pending, unsigned* failed) {
  *corrected = *uncorrected = 1;
  *pending = (unsigned)number(GPU, "remap_pending", 0);
  *failed = (unsigned)number(GPU, "remap_failed", 0);
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* device, unsigned long long* reasons) {
  *reasons = (unsigned long long)number(GPU, "throttle", 1);  // 1 is an idle GPU
  return 0;
}

int nvmlDeviceGetTemperature(void* device, int sensor, unsigned* celsius) {
  *celsius = number(GPU, "throttle", 1) == 1 ? 35 : 93;
  return sensor;
}

int nvmlDeviceGetGpuFabricInfo(void* device, struct Fabric* fabric) {
  *fabric = (struct Fabric){.state = (unsigned char)number(GPU, "fabric", 0)};
  return 0;
}
