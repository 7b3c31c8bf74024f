#include "evidence/watched_facts.h"

#include <cmath>

#include "inspect/machine/findings.h"

namespace cuwhy::inline evidence_layer {
namespace {

constexpr double kRecentSeconds = 120;
constexpr double kLongSilence = 120;
constexpr std::size_t kFewestForTrend = 10;
constexpr std::size_t kLastSamples = 3;

struct Point {
  double seconds;
  std::uint64_t bytes;
};
using Series = std::vector<Point>;

template <class Read>
Series series_of(const RunRecord& record, Read read) {
  Series series;
  for (const auto& sample : record.samples) {
    if (const Bytes bytes = read(sample)) series.push_back({sample.seconds, *bytes});
  }
  return series;
}

Series::const_iterator peak_of(const Series& series) {
  return std::ranges::max_element(series, {}, &Point::bytes);
}

double share(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

// A leak raises the floor in every stretch of a run, while a job that is too large takes its memory
// at the start. The first fifth is left out as loading, and the last samples as the job's fall.
struct Trend {
  std::string shape;  // "growing", "level", or empty
  std::array<std::uint64_t, 4> floors{~0ULL, ~0ULL, ~0ULL, ~0ULL};
};
Trend trend_of(Series series) {
  Trend trend;
  if (series.empty()) return trend;
  const auto peak = peak_of(series)->bytes;
  while (share(series.back().bytes, peak) < 0.5 && peak > 0) series.pop_back();
  std::erase_if(series, [&](const Point& point) { return share(point.bytes, peak) < 0.02; });
  if (series.size() < kFewestForTrend) return trend;
  const double start = series.front().seconds;
  const double span = series.back().seconds - start;
  auto& floors = trend.floors;
  for (const auto& [seconds, bytes] : series) {
    const double fifth = std::min(4.0, std::floor((seconds - start) / span * 5));
    if (!(fifth >= 1)) continue;
    auto& floor = floors.at(static_cast<std::size_t>(fifth) - 1);
    floor = std::min(floor, bytes);
  }
  if (has(floors, ~0ULL)) return trend;
  const auto [least, most] = std::minmax_element(floors.begin(), floors.end());
  const auto stalls = [&](auto a, auto b) { return share(b, peak) - share(a, peak) < 0.05; };
  if (std::ranges::adjacent_find(floors, stalls) == floors.end()) {
    trend.shape = "growing";
  } else if (share(*most - *least, peak) < 0.03) {
    trend.shape = "level";
  }
  return trend;
}

std::string holder_in_words(const Holder& holder) {
  return (holder.name.empty() ? "" : holder.name + ", ") + "pid " + std::to_string(holder.pid) +
         ", " + size_in_words(holder.bytes);
}

class FactWriter {
 public:
  FactWriter(Facts& facts, const RunRecord& record) : facts_(&facts), record_(&record) {}

  void add_ending() {
    const auto& ending = record_->ending;
    if (ending && ending->signal != 0) add("run.signal"_fact, signal_name(ending->signal));
    if (ending && ending->interrupted_by != 0) {
      const auto name = signal_name(ending->interrupted_by);
      add("run.interrupted"_fact, name, tr("{0} came from outside the job", name));
    }
    const double silence = record_->final_silence;
    if (silence >= std::max(kLongSilence, 3 * record_->longest_earlier_silence)) {
      add("run.silence"_fact, duration_in_words(silence),
          tr("no output in the last {0}", duration_in_words(silence)));
    }
  }

  void add_ram() {
    const auto& samples = record_->samples;
    const auto kills = record_->oom_kills;
    const double end = record_->ending ? record_->ending->seconds : record_->last_oom_kill;
    if (kills > 0U) {
      add("run.oom_kill"_fact, end - record_->last_oom_kill < kRecentSeconds ? "recent" : "earlier",
          tr("the kernel's OOM killer ended a process of the job's cgroup after {0}",
             duration_in_words(record_->last_oom_kill)));
    }
    if (samples.empty() || record_->ran_elsewhere) return;
    if (kills == 0U)
      add("run.oom_kill"_fact, "none", tr("the kernel's OOM killer ended no process"));
    add_ram_room();
    add_trend("run.ram", tr("the job's RAM"), series_of(*record_, [](auto& s) { return s.job; }));
    add_other_holder("run.ram.other"_fact, record_->ram_holders,
                     samples.back().host_total.value_or(0));
    const auto shm = last_samples([](auto& s) { return s.shm_used; });
    const auto size = samples.back().shm_total.value_or(0);
    if (!shm.empty() && share(peak_of(shm)->bytes, size) >= 0.9) {
      add("run.shm.full"_fact, size_in_words(size),
          tr("/dev/shm held {0}", of(peak_of(shm)->bytes, size)));
    }
  }

  void add_gpus() {
    if (record_->ran_elsewhere) return;
    std::vector<GpuUse> visible;
    for (const auto& gpu : record_->gpus) {
      if (auto use = use_of(gpu); gpu.visible && use.total > 0) visible.push_back(std::move(use));
    }
    if (visible.empty()) return;
    add("run.gpu.count"_fact, std::to_string(visible.size()));
    add("run.gpu.first"_fact, visible.front().gpu->uuid);
    const auto by = [&](auto key) { return &*std::ranges::max_element(visible, {}, key); };
    const auto* emptiest = by([](const GpuUse& use) { return -share(use.others, use.total); });
    const auto* worked =
        by([](const GpuUse& use) { return std::pair(use.used_by_job(), use.fullness()); });
    // A job that could not get even a context leaves no trace of which GPU it tried.
    if (!worked->used_by_job() && share(emptiest->others, emptiest->total) < 0.1) {
      worked = visible.size() == 1 ? worked : nullptr;
    } else if (!worked->used_by_job()) {
      worked = emptiest;
    }
    if (worked != nullptr) add_gpu(*worked);
    const auto* busiest = by([](const GpuUse& use) { return share(use.others, use.total); });
    if (emptiest != worked && share(emptiest->others, emptiest->total) < 0.1 &&
        share(busiest->others, busiest->total) >= 0.1) {
      add("run.gpu.free"_fact, emptiest->gpu->uuid);
      add("run.gpu.free.index"_fact, std::to_string(emptiest->gpu->index));
    }
  }

 private:
  struct GpuUse {
    const WatchedGpu* gpu = nullptr;
    std::uint64_t total = 0;
    std::uint64_t others = 0;
    Series job = {};

    [[nodiscard]] std::uint64_t peak() const { return job.empty() ? 0 : peak_of(job)->bytes; }
    [[nodiscard]] bool used_by_job() const { return peak() >= (64U << 20); }
    [[nodiscard]] double fullness() const { return share(peak() + others, total); }
  };

  // In a container the driver gives the host's process ids, so the job's own cannot be told by id.
  // What was in use both before and after the job was then somebody else's.
  [[nodiscard]] GpuUse use_of(const WatchedGpu& gpu) const {
    std::vector<std::pair<double, GpuSample>> seen;
    for (const auto& sample : record_->samples) {
      for (const auto& one : sample.gpus) {
        if (one.index == gpu.index) seen.emplace_back(sample.seconds, one);
      }
    }
    GpuUse use{&gpu};
    if (seen.empty()) return use;
    use.total = seen.front().second.total;
    const bool listed = std::ranges::any_of(seen, [](auto& s) { return s.second.job.has_value(); });
    use.others = std::min(seen.front().second.used, gpu.used_after.value_or(~0ULL));
    for (const auto& [seconds, one] : seen) {
      if (one.job) use.others = one.used - std::min(one.used, *one.job);
      if (one.job) use.job.push_back({seconds, *one.job});
      if (!listed) use.job.push_back({seconds, one.used - std::min(one.used, use.others)});
    }
    // The total and the list are two readings, and a process may have left between them.
    if (listed) use.others = std::min(use.others, gpu.used_after.value_or(~0ULL));
    return use;
  }

  void add_gpu(const GpuUse& use) {
    const auto name = "GPU " + std::to_string(use.gpu->index);
    const double others = share(use.others, use.total);
    add("run.gpu.index"_fact, std::to_string(use.gpu->index));
    add("run.gpu.total"_fact, size_in_words(use.total));
    add("run.gpu.others"_fact, size_in_words(use.others));
    add("run.gpu.others.percent"_fact, std::to_string(std::lround(others * 100)),
        tr("other processes held {0} on {1}", of(use.others, use.total), name));
    add_other_holder("run.gpu.other"_fact, others < 0.1 ? std::vector<Holder>() : use.gpu->holders,
                     use.total);
    add_trend("run.gpu", tr("the job's memory on {0}", name), use.job);
  }

  void add_ram_room() {
    const auto& last = record_->samples.back();
    const auto in_use = last_samples([](const MemorySample& s) {
      return s.host_total && s.host_available ? Bytes(*s.host_total - *s.host_available) : Bytes();
    });
    if (in_use.empty()) return;
    auto used = peak_of(in_use)->bytes;
    auto size = last.host_total.value_or(0);
    const auto group = last_samples([](auto& s) { return s.cgroup_used; });
    const bool limited =
        last.cgroup_limit && !group.empty() &&
        *last.cgroup_limit - std::min(*last.cgroup_limit, peak_of(group)->bytes) <= size - used;
    if (limited) {
      used = peak_of(group)->bytes;
      size = *last.cgroup_limit;
      add("run.ram.limit"_fact, size_in_words(size));
    }
    const double full = share(used, size);
    add("run.ram.room"_fact, full >= 0.9 ? "short" : (full <= 0.7 ? "ample" : "some"),
        limited ? tr("RAM in use at the end: {0}, the cgroup's limit", of(used, size))
                : tr("RAM in use at the end: {0}", of(used, size)));
  }

  void add_trend(const std::string& name, const Text& subject, const Series& series) {
    if (series.empty()) return;
    const auto peak = peak_of(series);
    add(name + ".peak", size_in_words(peak->bytes));
    const auto [shape, floors] = trend_of(series);
    const auto steps = mapped(floors, size_in_words);
    if (shape == "growing") {
      add(name + ".trend", shape,
          tr("{0} kept growing for {1}: {2}, then {3}", subject, duration_in_words(peak->seconds),
             join(steps, ", "), size_in_words(peak->bytes)));
    } else if (!shape.empty()) {
      add(name + ".trend", shape, tr("{0} stayed level at {1}", subject, steps.back()));
    }
  }

  void add_other_holder(const std::string& name, const std::vector<Holder>& holders,
                        std::uint64_t size) {
    const auto other = std::ranges::find_if(holders, [](auto& h) { return !h.own; });
    if (other != holders.end() && share(other->bytes, size) >= 0.1)
      add(name, holder_in_words(*other));
  }

  template <class Read>
  [[nodiscard]] Series last_samples(Read read) const {
    auto series = series_of(*record_, read);
    series.erase(series.begin(),
                 series.end() - static_cast<long>(std::min(series.size(), kLastSamples)));
    return series;
  }

  static Text of(std::uint64_t part, std::uint64_t whole) {
    return tr("{0} of {1}", size_in_words(part), size_in_words(whole));
  }

  void add(const std::string& name, std::string value, const Text& proof = {}) {
    facts_->add(name, {std::move(value), observed(proof.empty() ? "" : "watched", proof)});
  }

  Facts* facts_;
  const RunRecord* record_;
};

}  // namespace

void add_watched_facts(Facts& facts, const RunRecord& record) {
  FactWriter writer(facts, record);
  writer.add_ending();
  writer.add_ram();
  writer.add_gpus();
}

}  // namespace cuwhy::inline evidence_layer
