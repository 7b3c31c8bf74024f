#include "releases/index/settings.h"

#include "base/regex.h"
#include "inspect/environment/installer_files.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline releases_layer {
namespace {

constexpr std::string_view kDefaultIndex = "https://pypi.org/simple";

Strings words_in(const std::string& text) {
  static const Regex word(R"([^\s"',\[\]]+)");
  Strings words;
  for_each_match(word, text, [&](const Regex::Groups& found) { words.emplace_back(found[0]); });
  return words;
}

// The first of the variables that is set, else the first file that has the key.
Strings option(const std::vector<const char*>& variables, const Strings& configs,
               const std::string& key) {
  for (const auto* name : variables) {
    if (auto words = words_in(shell_variable(name)); !words.empty()) return words;
  }
  // A value goes on over indented lines.
  const Regex line("(?m)^" + replace_all(key, "-", "[-_]") +
                   R"([ \t]*[=:](.*(?:\n[ \t]+[^#;\s].*)*))");
  for (const auto& text : configs) {
    if (const auto found = line.search(text)) return words_in(std::string((*found)[1]));
  }
  return {};
}

void read_pip_settings(IndexSettings& settings, const Strings& configs) {
  const auto off = option({"PIP_NO_INDEX"}, configs, "no-index");
  settings.link_pages = option({"PIP_FIND_LINKS"}, configs, "find-links");
  if (!off.empty() && has(Strings{"1", "true", "yes", "on"}, lower(off.front()))) return;
  settings.indexes = option({"PIP_INDEX_URL"}, configs, "index-url");
  if (settings.indexes.empty()) settings.indexes = {std::string(kDefaultIndex)};
  append(settings.indexes, option({"PIP_EXTRA_INDEX_URL"}, configs, "extra-index-url"));
}

void read_uv_settings(IndexSettings& settings, const Strings& configs) {
  static const Regex table(R"(\[\[(?:tool\.uv\.)?index\]\]([^\[]*))");
  static const Regex is_default(R"((?m)^default\s*=\s*true)");
  auto main = option({"UV_DEFAULT_INDEX", "UV_INDEX_URL"}, configs, "index-url");
  settings.indexes = option({"UV_INDEX", "UV_EXTRA_INDEX_URL"}, configs, "extra-index-url");
  for (const auto& text : configs) {
    for_each_match(table, text, [&](const Regex::Groups& found) {
      append(is_default.found_in(found[1]) ? main : settings.indexes,
             option({}, {std::string(found[1])}, "url"));
    });
  }
  settings.indexes.emplace_back(main.empty() ? kDefaultIndex : main.front());
  // UV_INDEX takes NAME=URL too.
  for (auto& index : settings.indexes) {
    if (index.find('=') < index.find("://")) index.erase(0, index.find('=') + 1);
  }
  settings.link_pages = option({"UV_FIND_LINKS"}, configs, "find-links");
}

Strings texts_of(const std::vector<fs::path>& paths) {
  return mapped(paths, [](auto& file) { return files::head(file); });
}

IndexSettings settings_from(bool uv, const Strings& configs, const std::string& wheel_folder) {
  IndexSettings settings;
  settings.processor = host_identity().processor;
  settings.glibc = Version::parse(c_library_version()).value_or(Version{});
  if (wheel_folder.empty()) {
    (uv ? read_uv_settings : read_pip_settings)(settings, configs);
  } else {
    settings.link_pages = {files::tidy(wheel_folder)};
  }
  settings.certificates =
      join(option({"PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"}, configs, "cert"), " ");
  return settings;
}

// A project's own uv.toml has no say in where packages come from.
IndexSettings uvs_own_settings(const std::string& wheel_folder) {
  return settings_from(true, texts_of(uv_config_files("/nonexistent")), wheel_folder);
}

bool uv_has_an_index() {
  return !(shell_variable("UV_DEFAULT_INDEX") + shell_variable("UV_INDEX_URL")).empty() ||
         uvs_own_settings("").indexes != Strings{std::string(kDefaultIndex)};
}

Strings users_pip_configs() { return texts_of(pip_config_files("/nonexistent")); }

}  // namespace

IndexSettings index_settings(const Environment& environment, const fs::path& project,
                             const std::string& wheel_folder) {
  const bool uv = is_served_by_uv(environment);
  auto settings = settings_from(
      uv, texts_of(uv ? uv_config_files(project) : pip_config_files(environment.prefix)),
      wheel_folder);
  settings.python = environment.executable;
  settings.series = environment.python.series();
  return settings;
}

IndexSettings users_index_settings(const fs::path& python, const std::string& wheel_folder) {
  auto settings = uvs_own_settings(wheel_folder);
  if (!uv_has_an_index()) {
    const auto pages = settings.link_pages;
    settings = settings_from(false, users_pip_configs(), wheel_folder);
    if (wheel_folder.empty()) append(settings.link_pages, pages);
  }
  // pip passes over a folder that is not there, and uv stops.
  std::erase_if(settings.link_pages,
                [](auto& page) { return !contains(page, "://") && !files::present(page); });
  for (auto& page : settings.link_pages)
    page = contains(page, "://") ? page : files::tidy(page).string();
  settings.python = python;
  return settings;
}

std::map<std::string, std::string> variables_for_uv(const IndexSettings& settings) {
  const auto configs = users_pip_configs();
  std::map<std::string, std::string> variables;
  const auto unless_set = [&](const char* name, const Strings& words) {
    if (!words.empty() && shell_variable(name).empty() &&
        shell_variable(lower(name).c_str()).empty())
      variables[name] = join(words, " ");
  };
  if (!settings.link_pages.empty()) variables["UV_FIND_LINKS"] = join(settings.link_pages, ",");
  if (!settings.indexes.empty() && !uv_has_an_index()) {
    variables["UV_DEFAULT_INDEX"] = settings.indexes.front();
    unless_set("UV_INDEX", {settings.indexes.begin() + 1, settings.indexes.end()});
    // As pip does, it then takes the best release from any of them.
    if (settings.indexes.size() > 1) unless_set("UV_INDEX_STRATEGY", {"unsafe-best-match"});
  }
  if (!settings.indexes.empty() && uv_has_an_index())
    variables["PIP_INDEX_URL"] = settings.indexes.back();
  if (!settings.certificates.empty()) unless_set("SSL_CERT_FILE", {settings.certificates});
  unless_set("UV_INSECURE_HOST", option({"PIP_TRUSTED_HOST"}, configs, "trusted-host"));
  for (const auto* name : {"HTTP_PROXY", "HTTPS_PROXY"})
    unless_set(name, option({"PIP_PROXY"}, configs, "proxy"));
  return variables;
}

}  // namespace cuwhy::inline releases_layer
