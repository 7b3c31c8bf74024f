// What the fake libcuda.so.1 and libnvidia-ml.so.1 share. The environment says how they behave:
//
//   FAKE_GPUS    GPUs, parted by `;`, each a list such as `name=Tesla T4,cc=75,total=15360`. Other
//                keys: used (MiB, like total), pid, mode, mig, instances, ecc, remap_pending,
//                remap_failed, throttle, fabric, wrong, numa, cache (MiB in use by no process),
//                busy and traffic (the percentages of its kernels and of its memory).
//                Unset: one RTX 3090. Empty: none.
//   FAKE_DRIVER  The driver's version (550.54.14).
//   FAKE_CUDA    Its newest CUDA, as cuDriverGetVersion gives it (12040).
//   FAKE_FAIL    Calls that go wrong, as in `cuInit=100,nvmlInit_v2=hang,cuLaunchKernel@1=crash`,
//                where `@1` means on GPU 1 only.
//   FAKE_HELD    A file in which a job writes `PID MiB`: what it now holds on GPU 0.
//   FAKE_PID     A file in which a call that hangs writes its process id.
#pragma once

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef _WIN32
#define pause() sleep(1)
#define kill(pid, signal) 0
#endif

enum { kAnyGpu = -1, kMiB = 1 << 20 };

static inline const char* setting(const char* name, const char* fallback) {
  return getenv(name) ? getenv(name) : fallback;
}

// What follows `key=` in a list that is parted by commas and ends at a semicolon.
static inline const char* look_up(const char* list, const char* key) {
  while (list && *list && *list != ';') {
    if (!strncmp(list, key, strlen(key)) && list[strlen(key)] == '=') return list + strlen(key) + 1;
    list += strcspn(list, ",;");
    if (*list == ',') ++list;
  }
  return NULL;
}

static inline const char* description(int gpu) {
  const char* list = setting("FAKE_GPUS", "cc=86");
  for (; gpu > 0 && list; --gpu) list = strchr(list, ';') ? strchr(list, ';') + 1 : NULL;
  return list && *list ? list : NULL;
}

static inline int gpu_count(void) {
  int count = 0;
  while (description(count)) ++count;
  return count;
}

static inline long long number(int gpu, const char* key, long long fallback) {
  const char* value = look_up(description(gpu), key);
  return value ? strtoll(value, NULL, 0) : fallback;
}

static inline void write_name(int gpu, char* name, size_t size) {
  const char* value = look_up(description(gpu), "name");
  if (!value) value = "NVIDIA GeForce RTX 3090";
  snprintf(name, size, "%.*s", (int)strcspn(value, ",;"), value);
}

static inline void write_uuid(int gpu, char* uuid, size_t size) {
  snprintf(uuid, size, "GPU-%d0c0ffee-0000-0000-0000-000000000000", gpu);
}

static inline unsigned bus_of(int gpu) { return 0x1aU + (unsigned)gpu; }

static inline void hang(void) {
  FILE* file = fopen(setting("FAKE_PID", "/dev/null"), "w");
  fprintf(file, "%d\n", getpid());
  fclose(file);
  signal(SIGTERM, SIG_IGN);
  for (;;) pause();
}

static inline int planned_status(const char* call, int gpu) {
  char on_gpu[128];
  snprintf(on_gpu, sizeof on_gpu, "%s@%d", call, gpu);
  const char* plan = look_up(getenv("FAKE_FAIL"), call);
  if (!plan) plan = look_up(getenv("FAKE_FAIL"), on_gpu);
  if (!plan) return 0;
  if (!strncmp(plan, "hang", 4)) hang();
  if (!strncmp(plan, "crash", 5)) {
    fputs("the fake driver crashes\n", stderr);
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
  }
  return atoi(plan);
}

// Begins a function: it goes wrong here if FAKE_FAIL says so.
#define ENTER(gpu)                                    \
  do {                                                \
    const int status = planned_status(__func__, gpu); \
    if (status != 0) return status;                   \
  } while (0)
