#include "live/watching/identity.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <set>

#include "live/watching/activity.h"

namespace cuwhy::inline live_layer {
namespace {

using Names = std::initializer_list<const char*>;

std::string first_value(const Variables& values, Names names) {
  for (const char* name : names) {
    // A local of another type than str or int has its type in brackets.
    if (const auto found = values.find(name);
        found != values.end() && !found->second.starts_with('<'))
      return found->second;
  }
  return "";
}

std::optional<int> count_in(const Variables& values, Names names) {
  const auto text = first_value(values, names);
  int number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number >= 0 ? std::optional(number) : std::nullopt;
}

std::string address_in(const Variables& values, Names host, Names port) {
  const auto name = first_value(values, host);
  return name.empty() ? "" : clip(name + ":" + first_value(values, port), 300);
}

// A script may give these in code, and what it gives to torch is what counts.
void read_rendezvous(SeenProcess& process, std::span<const PythonFrame> frames) {
  for (const auto& frame : std::views::reverse(frames)) {
    if (!frame.file.ends_with("/distributed/rendezvous.py") &&
        frame.function != "init_process_group") {
      continue;
    }
    if (const auto rank = count_in(frame.locals, {"rank"})) process.rank = rank;
    process.world = count_in(frame.locals, {"world_size"}).value_or(process.world);
    if (auto address =
            address_in(frame.locals, {"hostname", "master_addr"}, {"port", "master_port"});
        !address.empty()) {
      process.meeting = std::move(address);
    }
  }
}

// The children of torch.multiprocessing get their rank as an argument.
void read_arguments(SeenProcess& process, std::span<const PythonFrame> frames) {
  for (const auto& frame : std::views::reverse(frames)) {
    if (!is_users_frame(frame)) continue;
    if (!process.rank) process.rank = count_in(frame.locals, {"global_rank", "rank", "local_rank"});
    if (process.world == 0) process.world = count_in(frame.locals, {"world_size"}).value_or(0);
  }
  if (const auto* wrap = find_frame(frames, "/multiprocessing/spawn.py", "_wrap");
      wrap && !process.rank)
    process.rank = count_in(wrap->locals, {"i"});
}

bool is_slurm_task(const Variables& variables) {
  return variables.contains("SLURM_STEP_ID") && count_in(variables, {"SLURM_NTASKS"}) > 1;
}

}  // namespace

std::optional<int> rank_in(const Variables& variables) {
  const auto rank = count_in(variables, {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "LOCAL_RANK"});
  return rank || !is_slurm_task(variables) ? rank : count_in(variables, {"SLURM_PROCID"});
}

void identify(SeenProcess& process, const Variables& variables, const PythonStack& stack) {
  const auto frames = own_frames(stack);
  const auto devices = variables.find("CUDA_VISIBLE_DEVICES");
  process.gpus_hidden = devices != variables.end() && has(Strings{"", "-1"}, devices->second);
  process.meeting = address_in(variables, {"MASTER_ADDR"}, {"MASTER_PORT"});
  if (process.role == ProcessRole::Outsider || process.access == StackAccess::NoPython) return;
  if (find_frame(frames, "/utils/data/_utils/worker.py") != nullptr ||
      process.name == "pt_data_worker") {
    process.role = ProcessRole::Worker;
  } else if (find_frame(frames, "/elastic/agent/") != nullptr || process.name == "pt_elastic") {
    process.role = ProcessRole::Launcher;
  }
  if (process.role != ProcessRole::Plain) return;
  process.rank = rank_in(variables);
  process.world =
      count_in(variables, {"WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE"})
          .value_or(is_slurm_task(variables) ? *count_in(variables, {"SLURM_NTASKS"}) : 0);
  process.local_world = count_in(variables, {"LOCAL_WORLD_SIZE"}).value_or(0);
  if (frames.size() < stack.size() && !process.torch.empty()) read_arguments(process, frames);
  read_rendezvous(process, frames);
}

void settle_ranks(std::vector<SeenProcess>& processes) {
  std::map<int, SeenProcess*> by_pid;
  std::map<int, std::optional<int>> inherited;
  for (auto& process : processes) {
    by_pid[process.pid] = &process;
    const auto above = inherited[process.parent];
    inherited[process.pid] = process.rank ? process.rank : above;
    if (process.rank == above) process.rank.reset();
  }
  if (has(mapped(processes, &SeenProcess::rank), 0)) return;
  for (const auto& second : processes) {
    const auto parent = by_pid.find(second.parent);
    if (second.rank != 1 || parent == by_pid.end()) continue;
    auto& first = *parent->second;
    if (first.role != ProcessRole::Plain || first.torch.empty() || first.spots.empty() ||
        first.spots.front().activity == Activity::Children) {
      continue;
    }
    first.rank = 0;
    first.world = second.world;
  }
}

std::optional<AwaitedLock> lock_in(const PythonStack& stack) {
  const bool baton = find_frame(stack, "/file_baton.py", "wait") != nullptr;
  if (!baton && find_frame(stack, "/filelock", "acquire") == nullptr) return std::nullopt;
  AwaitedLock lock{"", baton};
  for (const auto& frame : stack) {
    if (contains(frame.file, "/filelock")) {
      if (lock.path.empty()) lock.path = first_value(frame.locals, {"lock_filename"});
      const auto self = frame.locals.find("self");
      lock.by_existing |= self != frame.locals.end() && contains(self->second, "Soft");
    } else if (const auto folder = first_value(frame.locals, {"build_directory"});
               baton && lock.path.empty() && !folder.empty()) {
      lock.path = folder + "/lock";
    }
  }
  return lock;
}

}  // namespace cuwhy::inline live_layer
