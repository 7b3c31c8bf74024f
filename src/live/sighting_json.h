#pragma once

#include "base/json_keys.h"
#include "live/sighting.h"

// A node sends a sighting in this form, and a run's evidence holds one.

namespace cuwhy::inline log_layer {

void keys(auto& key, FirstNan& nan) {
  key("text", nan.text);
  key("line", nan.line);
  key("of_gradient", nan.of_gradient);
}

}  // namespace cuwhy::inline log_layer

namespace cuwhy::inline live_layer {

void keys(auto& key, PythonFrame& frame) {
  key("file", frame.file);
  key("line", frame.line);
  key("function", frame.function);
}

void keys(auto& key, Spot& spot) {
  key("activity", spot.activity, AsWord{kActivityNames});
  key("call", spot.call);
  key("file", spot.file);
  key("line", spot.line);
  key("code", spot.code);
  key("route", spot.route);
  key("loading", spot.loading);
  key("samples", spot.samples);
  key("asleep", spot.asleep);
}

void keys(auto& key, AwaitedLock& lock) {
  key("path", lock.path);
  key("by_existing", lock.by_existing);
  key("holder", lock.holder);
}

void keys(auto& key, AwaitedServer& server) {
  key("address", server.address);
  key("connecting", server.connecting);
  key("at_work", server.at_work);
}

void keys(auto& key, SeenProcess& process) {
  key("host", process.host);
  key("pid", process.pid);
  key("parent", process.parent);
  key("name", process.name);
  key("role", process.role, AsWord{kProcessRoleNames});
  key("forked", process.forked);
  key("age", process.age);
  key("rank", process.rank);
  key("world", process.world);
  key("local_world", process.local_world);
  key("meeting", process.meeting);
  key("access", process.access, AsWord{kStackAccessNames});
  key("spots", process.spots);
  key("stack", process.stack);
  key("samples", process.samples);
  key("running", process.running);
  key("stopped", process.stopped);
  key("traced", process.traced);
  key("moves", process.moves);
  key("stirred_parts", process.stirred_parts);
  key("wakes", process.wakes);
  key("all_wakes", process.all_wakes);
  key("waits_for_ever", process.waits_for_ever);
  key("all_wait_for_ever", process.all_wait_for_ever);
  key("at_terminal", process.at_terminal);
  key("cpu", process.cpu);
  key("bytes_per_second", process.bytes_per_second);
  key("cores", process.cores);
  key("first_core", process.first_core);
  key("busy_threads", process.busy_threads);
  key("runnable_threads", process.runnable_threads);
  key("torch", process.torch);
  key("cuda_build", process.cuda_build);
  key("uses_gpu", process.uses_gpu);
  key("gpus_hidden", process.gpus_hidden);
  key("ptx_compiler", process.ptx_compiler);
  key("idle_gpu", process.idle_gpu);
  key("gpu_kernel_percent", process.gpu_kernel_percent);
  key("gpu_memory_percent", process.gpu_memory_percent);
  key("lock", process.lock);
  key("server", process.server);
}

void keys(auto& key, Sighting& sighting) {
  key("seconds", sighting.seconds);
  key("processes", sighting.processes);
  key("silence", sighting.silence);
  key("nan", sighting.nan);
  key("output", sighting.output);
}

}  // namespace cuwhy::inline live_layer
