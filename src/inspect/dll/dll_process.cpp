#include "inspect/dll/dll_process.h"

#include "base/regex.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {

namespace {

// Such a name is no file. The loader maps it to a part of Windows.
bool is_api_set(const std::string& name) {
  return name.starts_with("api-ms-") || name.starts_with("ext-ms-");
}

}  // namespace

bool is_visual_cpp_runtime(const std::string& name) {
  static const Regex runtime(
      R"(^(?:msvcp|msvcr|vcruntime|vcomp|concrt|vccorlib|vcamp)1\d0(?:_\w+)?\.dll$)");
  return runtime.found_in(lower(name));
}

fs::path DllProcess::find(const std::string& name, const fs::path& folder) const {
  const auto [listing, is_new] = listings_->try_emplace(folder.string());
  for (const auto& each : is_new ? files::names_in(folder) : Strings{})
    listing->second.emplace(lower(each), each);
  const auto found = listing->second.find(lower(name));
  return found == listing->second.end() ? fs::path() : folder / found->second;
}

// A file for another processor is passed over, but a damaged one ends the search.
DllProcess::Mapped DllProcess::map(const std::string& name, const Paths& candidates,
                                   const fs::path& user, Problems& problems) {
  Problem problem{Problem::Kind::Missing, name, user};
  for (const auto& file : candidates) {
    if (file.empty()) continue;
    problem = {Problem::Kind::Damaged, name, user, file, tr("it is not built for 64-bit x86").en};
    try {
      auto dll = std::make_shared<const Dll>(file);
      if (!dll->pe.is_x64()) continue;
      if (file.parent_path() != system_) unbound_.push_back(dll);
      return loaded_[lower(name)] = std::move(dll);
    } catch (const CorruptFile& damage) {
      problem.remark = damage.what();
      break;
    } catch (const Error&) {
      return nullptr;  // what may not be read may still be loaded
    }
  }
  problems.push_back(problem);
  return nullptr;
}

void DllProcess::bind(const Dll& user, const Paths& folders, const Fallback& fallback,
                      Problems& problems) {
  for (const auto& [name, symbols] : user.pe.imports()) {
    if (is_api_set(lower(name)) || has(assumed_, lower(name))) continue;
    auto provider = loaded_.contains(lower(name)) ? loaded_.at(lower(name)) : nullptr;
    if (!provider) {
      auto candidates =
          mapped(folders, [&, &name = name](auto& folder) { return find(name, folder); });
      if (fallback) candidates.push_back(fallback(name));
      const auto before = problems.size();
      provider = map(name, candidates, user.path, problems);
      if (problems.size() > before) problems.back().searched = strings_of(folders);
    }
    if (!provider || (provider->path.parent_path() == system_ && !is_visual_cpp_runtime(name)))
      continue;
    try {
      const auto lacking =
          std::ranges::find_if(symbols, [&](auto& one) { return !provider->pe.exports(one); });
      if (lacking != symbols.end())
        problems.push_back({Problem::Kind::Symbol, *lacking, user.path, provider->path});
    } catch (const CorruptFile& damage) {
      problems.push_back({Problem::Kind::Damaged, name, user.path, provider->path, damage.what()});
    }
  }
}

Problems DllProcess::load(const fs::path& file, const Paths& folders, const Fallback& fallback) {
  Problems problems;
  const std::string name = file.filename();
  if (const auto same = loaded_.find(lower(name));
      same == loaded_.end() || same->second->path != file)
    map(name, {file}, file, problems);
  while (!unbound_.empty()) {
    const auto user = unbound_.front();
    unbound_.erase(unbound_.begin());
    try {
      bind(*user, folders, fallback, problems);
    } catch (const CorruptFile& damage) {
      problems.push_back(
          {Problem::Kind::Damaged, user->path.filename(), {}, user->path, damage.what()});
    }
  }
  return problems;
}

}  // namespace cuwhy::inline inspect_layer
