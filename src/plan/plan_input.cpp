#include "plan/plan_input.h"

#include <set>

#include "facts/named_facts.h"

namespace cuwhy::inline plan_layer {
namespace {

std::vector<Version> gpus_in(const Facts& facts, const Tables& tables) {
  auto found = stated_capabilities(facts);
  if (found.empty()) found = mentioned_capabilities(facts, tables);
  const std::set<Version> distinct(found.begin(), found.end());
  return {distinct.begin(), distinct.end()};
}

}  // namespace

std::optional<Version> PlanInput::release_of(const std::string& package) const {
  const auto found = packages.find(package);
  return found == packages.end() ? std::nullopt : Version::parse(found->second);
}

PlanInput plan_input_of(const Facts& facts, const Tables& tables) {
  PlanInput input;
  input.torch = facts.version("torch.version");
  input.cuda = facts.version("build.cuda");
  input.cuda_certain = facts.known("torch.cuda");
  input.cpu_only = facts.known("torch.cpu_only");
  input.custom_build = facts.known("torch.custom_build");
  input.installed = !facts.known("requirements");
  input.libraries_older = facts.value("build.fit") == name_of(Fit::LibrariesOlder);
  input.known_good = facts.version("regression.good");
  if (facts.known("drift.torch")) input.known_good = facts.version("drift.torch");
  input.python = facts.version("python.version");
  for (const std::string name : {"torchvision", "torchaudio", "numpy"}) {
    if (const auto release = facts.version(name + ".version")) {
      input.packages[name] = release->str();
    }
  }
  input.all_packages_known = facts.known("package.names") || facts.known("requirements");
  input.gpus = gpus_in(facts, tables);
  input.driver = driver_of(facts);
  input.windows = input.driver.windows;
  const auto processor = processor_of(facts, tables);
  input.arm = processor == "aarch64";
  if (!input.arm && processor != "x86_64")
    input.other_platform = processor == "jetson" ? "Jetson" : processor;
  if (facts.value("os.name") == "macos") input.other_platform = "macOS";

  auto& installer = input.installer;
  installer.conda = facts.known("torch.conda");
  installer.uv = facts.known("python.uv");
  installer.python = facts.value("python.executable");
  if (installer.conda && !installer.python.empty()) {
    installer.prefix =
        installer.python.substr(0, installer.python.rfind(input.windows ? "/" : "/bin/"));
  }
  installer.shell = shell_of(facts);
  if (facts.known("colab")) installer.shell = Shell::Notebook;
  return input;
}

}  // namespace cuwhy::inline plan_layer
