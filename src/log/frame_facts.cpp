#include "log/frame_facts.h"

namespace cuwhy::inline log_layer {
namespace {

constexpr std::size_t kMostFramesKept = 100;

// The top-level package of an installed file; empty for any other file.
std::string package_of(const std::string& path) {
  constexpr std::string_view kFolder = "-packages/";
  const auto at = path.rfind(kFolder);
  if (at == std::string::npos) return "";
  const auto begin = at + kFolder.size();
  return path.substr(begin, path.find_first_of("/.-", begin) - begin);
}

Origin origin_of(const std::string& source, const Frame& frame) {
  const auto place = frame.path + (frame.line.empty() ? "" : ":" + frame.line);
  return {source, frame.log_line, frame.code.empty() ? place : frame.code};
}

}  // namespace

void add_frame_facts(Facts& facts, const std::string& source, std::vector<Frame> frames,
                     Matcher& matcher) {
  std::reverse(frames.begin(), frames.end());
  for (const auto& frame : frames) {
    const auto add = [&](const std::string& name, const std::string& value) {
      if (!value.empty()) facts.add(name, {value, origin_of(source, frame)});
    };
    if (&frame == &frames.front()) {
      add("failure.innermost"_fact, frame.path + " in " + frame.function + ": " + frame.code);
    }
    if (facts.all("failure.frame").size() < kMostFramesKept)
      add("failure.frame"_fact,
          frame.path + ":" + frame.line + " in " + frame.function + ": " + frame.code);
    if (!facts.known("failure.file") && is_users_file(frame.path)) {
      add("failure.file"_fact, frame.path);
      add("failure.line"_fact, frame.line);
      add("failure.function"_fact, frame.function);
      add("failure.code"_fact, frame.code);
    }
    if (const auto package = package_of(frame.path); package != "torch") {
      add("failure.package"_fact, package);
    }
    if (!package_of(frame.path).empty()) add("failure.installed_file", frame.path);
    for (const auto& match : matcher.match(frame)) {
      add(match.signature->fact, "true");
      for (const auto& [name, value] : match.captures)
        add(match.signature->fact + "." + name, value);
    }
  }
}

bool is_users_file(std::string_view path) {
  static const Regex library(
      R"((?i)-packages/|/lib(?:64)?/python[\d.]*/|/lib/(?:multiprocessing|importlib|concurrent|)"
      R"(asyncio)/|/lib/(?:runpy|threading|subprocess|pickle|queue)\.py|/bin/[\w-]+$|\.exe/|)"
      R"((?:^|/)torch/|^<frozen|^<string>|^<eval_with|\.pyx$|torchinductor_|)"
      R"(\.egg/|/huggingface/modules/|^\.\.\./)");
  return !library.found_in(path);
}

}  // namespace cuwhy::inline log_layer
