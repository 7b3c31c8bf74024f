#include "inspect/loader/process.h"

#include <numeric>

#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

Strings folders_of(const std::vector<Place>& places) {
  Strings folders;
  for (const auto& place : places) {
    if (place.route == Route::Default && !has(folders, "ld.so.cache")) {
      folders.emplace_back("ld.so.cache");
    }
    const std::string folder = files::tidy(place.file).parent_path();
    if (place.route != Route::Cache && !has(folders, folder)) folders.push_back(folder);
  }
  return folders;
}

}  // namespace

Process::Process(const fs::path& executable) {
  // Only the executable's $ORIGIN is found by following links.
  const auto program = std::make_shared<const Library>(files::real(executable));
  search_ = std::make_shared<const LibrarySearch>(*program);
  libraries_.push_back({program, {program->path}, {}});

  Problems ignored;  // the loader goes on without a preload that it cannot open
  for (const auto& name : search_->preloads()) {
    if (const auto index = map(name, 0, ignored)) libraries_[*index].place.route = Route::Preload;
  }
  map_needs(0, ignored);
  global_.resize(libraries_.size());
  std::iota(global_.begin(), global_.end(), 0);
}

Problems Process::open(const Place& place, Visibility visibility) {
  Problems problems;
  const Index first_new = libraries_.size();
  if (const auto root = map_first({place}, place.file, 0, problems)) {
    link(*root, first_new, visibility, problems);
  }
  return problems;
}

Problems Process::open_from(const std::string& caller, const std::string& name) {
  Problems problems;
  const Index first_new = libraries_.size();
  const LoadedLibrary* asker = find(caller);
  if (const auto root = map(name, asker == nullptr ? 0 : asker - libraries_.data(), problems)) {
    // The caller's paths serve this one search, and are not handed down.
    if (*root >= first_new) libraries_[*root].loader = 0;
    link(*root, first_new, Visibility::Local, problems);
  }
  return problems;
}

const LoadedLibrary* Process::find(std::string_view name) const {
  for (const auto& library : libraries_) {
    if (has(library.names, name)) return &library;
  }
  return nullptr;
}

std::optional<Process::Index> Process::map(const std::string& name, Index asker,
                                           Problems& problems) {
  if (const LoadedLibrary* loaded = find(name)) return loaded - libraries_.data();
  auto places = search_->places(name, askers_from(asker));
  if (auto file = fallback_ ? fallback_(name) : ""; !file.empty()) {
    places.push_back({std::move(file), Route::Package});
  }
  return map_first(places, name, asker, problems);
}

std::optional<Process::Index> Process::map_first(const std::vector<Place>& places,
                                                 const std::string& name, Index asker,
                                                 Problems& problems) {
  const auto user = libraries_[asker].file->path;
  for (const auto& place : places) {
    try {
      if (const auto index = map_file(place, name, asker)) return index;
    } catch (const CorruptFile& damage) {
      problems.push_back({Problem::Kind::Damaged, name, user, place.file, damage.what()});
      return std::nullopt;
    } catch (const Error&) {
      continue;  // the loader passes over a 32-bit or unreadable file
    }
  }
  problems.push_back({Problem::Kind::Missing, name, user, {}, {}, folders_of(places)});
  return std::nullopt;
}

std::optional<Process::Index> Process::map_file(const Place& place, const std::string& name,
                                                Index asker) {
  if (!files::present(place.file)) return std::nullopt;
  const auto real = files::real(place.file);
  for (auto& loaded : libraries_) {
    if (loaded.file->real.native() != real.native()) continue;
    loaded.names.push_back(name);
    return &loaded - libraries_.data();
  }
  const auto file = std::make_shared<const Library>(place.file);
  if (file->elf.machine() != libraries_.front().file->elf.machine()) return std::nullopt;
  libraries_.push_back({file, place, {name, file->soname}, asker});
  return libraries_.size() - 1;
}

// Breadth first, which decides whose search path finds a library that several need.
void Process::map_needs(Index first_new, Problems& problems) {
  for (Index next = first_new; next < libraries_.size(); ++next) {
    const auto file = libraries_[next].file;
    for (const auto& name : file->needed) {
      if (const auto index = map(name, next, problems)) {
        libraries_[next].needs.push_back(*index);
      } else {
        libraries_[next].lacks.push_back(name);
      }
    }
  }
}

void Process::link(Index root, Index first_new, Visibility visibility, Problems& problems) {
  map_needs(first_new, problems);
  const auto indices = scope_of(root);
  Scope scope;
  for (const Index index : indices) scope.push_back(&libraries_[index]);
  for (Index index = first_new; index < libraries_.size(); ++index) {
    check_bindings(*libraries_[index].file, scope, problems);
  }
  if (visibility == Visibility::Global) global_ = indices;
}

std::vector<const Library*> Process::askers_from(Index asker) const {
  std::vector<const Library*> askers;
  for (; asker != 0; asker = libraries_[asker].loader) {
    askers.push_back(libraries_[asker].file.get());
  }
  askers.push_back(libraries_.front().file.get());
  return askers;
}

std::vector<Process::Index> Process::scope_of(Index root) const {
  auto scope = global_;
  if (!has(scope, root)) scope.push_back(root);
  for (std::size_t next = global_.size(); next < scope.size(); ++next) {
    for (const Index need : libraries_[scope[next]].needs) {
      if (!has(scope, need)) scope.push_back(need);
    }
  }
  return scope;
}

}  // namespace cuwhy::inline inspect_layer
