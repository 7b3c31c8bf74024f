// A fake libcuda.so.1; fake.h says how to steer it. It is enough for real torch to print its
// start-up errors, but not to use a GPU.
#define _GNU_SOURCE
#ifndef _WIN32
#include <dlfcn.h>
#endif
#include <stdint.h>

#include "fake.h"

enum { kMostGpus = 16, kUnavailable = 46, kNoDevice = 100, kNoContext = 201, kNotFound = 500 };

static int visible[kMostGpus];
static int visible_count;
static int current = kAnyGpu;
static uint32_t device_memory;

// The fastest comes first, which here is the newest.
static int gpu_numbered(int wanted) {
  const int by_bus = !strcmp(setting("CUDA_DEVICE_ORDER", ""), "PCI_BUS_ID");
  for (int gpu = 0; gpu < gpu_count(); ++gpu) {
    int place = 0;
    for (int other = 0; other < gpu_count(); ++other) {
      const long long lead = by_bus ? 0 : number(other, "cc", 86) - number(gpu, "cc", 86);
      place += lead > 0 || (lead == 0 && other < gpu);
    }
    if (place == wanted) return gpu;
  }
  return -1;
}

static int gpu_named(const char* word) {
  if (*word >= '0' && *word <= '9') return gpu_numbered(atoi(word));
  for (int gpu = 0; gpu < gpu_count(); ++gpu) {
    if (!strncmp(word, "MIG-", 4) && number(gpu, "instances", 0)) return gpu;
    char uuid[64];
    write_uuid(gpu, uuid, sizeof uuid);
    if (strlen(word) > 4 && !strncmp(uuid, word, strlen(word))) return gpu;
  }
  return -1;
}

static void show(int gpu) {
  const int has_no_instance = number(gpu, "mig", 0) && !number(gpu, "instances", 0);
  if (!has_no_instance && visible_count < kMostGpus) visible[visible_count++] = gpu;
}

int cuInit(unsigned flags) {
  ENTER(kAnyGpu);
  visible_count = 0;
  char* list = strdup(setting("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"));
  for (char* word = strtok(list, ","); word && gpu_named(word) >= 0; word = strtok(NULL, ","))
    show(gpu_named(word));
  free(list);
  return visible_count == 0 ? kNoDevice : (int)flags;
}

int cuDriverGetVersion(int* version) {
  ENTER(kAnyGpu);
  *version = atoi(setting("FAKE_CUDA", "12040"));
  return 0;
}

int cuGetErrorName(int status, const char** name) {
  *name = status == kNoDevice ? "CUDA_ERROR_NO_DEVICE" : NULL;
  return *name == NULL;
}

int cuDeviceGetCount(int* count) {
  ENTER(kAnyGpu);
  *count = visible_count;
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  ENTER(visible[ordinal]);
  *device = visible[ordinal];
  return 0;
}

int cuDeviceGetName(char* name, int size, int device) {
  write_name(device, name, (size_t)size);
  return 0;
}

int cuDeviceGetPCIBusId(char* address, int size, int device) {
  ENTER(device);
  snprintf(address, (size_t)size, "0000:%02X:00.0", bus_of(device));
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int capability = (int)number(device, "cc", 86);
  *value = attribute == 75 ? capability / 10 : attribute == 76 ? capability % 10 : 0;
  return 0;
}

int cuDeviceTotalMem_v2(size_t* bytes, int device) {
  *bytes = (size_t)number(device, "total", 24576) * kMiB;
  return 0;
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  ENTER(device);
  const long long mode = number(device, "mode", 0);
  if (mode == 2 || (mode == 3 && number(device, "pid", 0))) return kUnavailable;
  *context = (void*)(intptr_t)(device + 1);
  return 0;
}

int cuDevicePrimaryCtxRelease(int device) {
  ENTER(device);
  current = kAnyGpu;
  return 0;
}

int cuCtxSetCurrent(void* context) {
  current = (int)(intptr_t)context - 1;
  return 0;
}

int cuModuleLoadData(void** module, const void* image) {
  ENTER(current);
  *module = (void*)image;
  return current == kAnyGpu ? kNoContext : 0;
}

int cuModuleGetFunction(void** function, void* module, const char* name) {
  *function = strstr((char*)module, name);
  return *function ? 0 : kNotFound;
}

int cuMemAlloc_v2(unsigned long long* address, size_t bytes) {
  ENTER(current);
  device_memory = 0;
  *address = (uintptr_t)&device_memory;
  return bytes != sizeof device_memory;
}

// Does what cuwhy's kernel does: it stores its second argument, plus one, through its first.
int cuLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void* stream, void** arguments, void** extra) {
  ENTER(current);
  if (!function || !(grid_x && grid_y && grid_z && block_x && block_y && block_z)) return 1;
  if (shared_bytes || stream || extra) return 1;
  **(uint32_t**)arguments[0] = *(uint32_t*)arguments[1] + (number(current, "wrong", 0) ? 0 : 1);
  return 0;
}

int cuCtxSynchronize(void) {
  ENTER(current);
  return 0;
}

int cuMemcpyDtoH_v2(void* target, unsigned long long source, size_t bytes) {
  memcpy(target, (void*)(uintptr_t)source, bytes);
  return 0;
}

#ifndef _WIN32
// CUDA's runtime asks for every function this way since 11.3.
int cuGetProcAddress(const char* name, void** function, int version, uint64_t flags) {
  (void)flags;
  if (!strcmp(name, "cuGetProcAddress") && version >= 12000) name = "cuGetProcAddress_v2";
  void* self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  *function = self ? dlsym(self, name) : NULL;
  return *function ? 0 : kNotFound;
}

int cuGetProcAddress_v2(const char* name, void** function, int version, uint64_t flags,
                        int* found) {
  const int status = cuGetProcAddress(name, function, version, flags);
  if (found) *found = status != 0;
  return 0;
}
#endif
