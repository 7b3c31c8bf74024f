#pragma once

#include <map>

#include "base/shell.h"
#include "facts/facts.h"
#include "inspect/requirements/requirements_file.h"
#include "knowledge/compatibility.h"

namespace cuwhy::inline plan_layer {

// How packages get into the environment. With no paths, commands are for the active one.
struct Installer {
  bool uv = false;     // wheels are installed by uv, and not by pip
  bool conda = false;  // torch is conda's
  bool conda_numpy = false;
  std::string python = {};
  std::string prefix = {};
  std::string conda_program = "conda";
  std::string torch_channel = "pytorch";  // or the address of its mirror
  std::string torch_mirror = {};          // stands for https://download.pytorch.org/whl
  bool pypi_mirror = false;               // one is configured, and must stay in use
  bool pypi_only = false;
  std::string wheel_folder = {};  // takes the place of every index
  Shell shell = Shell::Posix;
};

// Where a new environment would go, and what can make one.
struct NewHome {
  std::string folder;  // its path, less a suffix for the torch release; empty if unknown
  bool named = false;  // the user chose `folder` as it is
  Text needed_because;
  bool with_conda = false;
  bool with_uv = false;
  std::map<Version, std::string> pythons;  // interpreters at hand, by series
  Strings carried;                         // the old environment's other packages, as pins
};

// What another package, or a line of the project's, asks of a package.
struct Limit {
  std::string package;
  VersionRange range;
  std::string owner;  // an installed package; empty for a line that a repair may rewrite
  std::string words;
};

// A package to install for a module or command, with the project's lines about it.
struct MissingPackage {
  std::string module;
  std::string name;    // normalised; empty if neither the tables nor the project vouch for one
  std::string wanted;  // for the installer, with its limits
  std::vector<Pin> pins = {};
};

// All that a plan depends on. Whatever is unknown rules nothing out.
struct PlanInput {
  std::optional<Version> torch;
  std::optional<Version> cuda;
  bool cuda_certain = false;
  bool cpu_only = false;
  bool custom_build = false;
  bool installed = true;         // false for a requirements file
  bool libraries_older = false;  // the present build's CUDA predates the GPU
  std::optional<Version> known_good;
  std::optional<Version> python;
  std::optional<Version> better_python;         // for the other packages
  std::map<std::string, std::string> packages;  // versions, by name; empty where none is pinned
  bool all_packages_known = false;
  std::vector<Limit> limits;
  std::vector<MissingPackage> missing;
  Strings spent;      // changes that were tried, and did not help
  Strings alongside;  // what the installer must be told too, so that no other package breaks

  std::vector<const TorchBuild*> unavailable;
  std::vector<Version> gpus;
  Driver driver;
  bool windows = false;
  bool arm = false;
  std::string other_platform;  // one that the tables do not describe
  std::optional<Version> glibc;

  Installer installer;
  NewHome home;

  [[nodiscard]] bool knows_machine() const {
    return !gpus.empty() || driver.release || driver.max_cuda;
  }
  [[nodiscard]] bool uses(const std::string& package) const { return packages.contains(package); }
  [[nodiscard]] std::optional<Version> release_of(const std::string& package) const;
};

PlanInput plan_input_of(const Facts& facts, const Tables& tables);

}  // namespace cuwhy::inline plan_layer
