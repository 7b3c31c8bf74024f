#include "inspect/requirements/reading.h"

#include "base/error.h"
#include "base/regex.h"
#include "platform/encoding.h"

namespace cuwhy::inline inspect_layer {
namespace {

using Format = RequirementsFile::Format;

constexpr std::size_t kMostBytes = 4 << 20;
constexpr std::size_t kMostFiles = 200;
constexpr std::size_t kMostEntries = 20'000;
constexpr std::size_t kMostAboutTorch = 200;
constexpr std::size_t kLongestQuote = 200;

std::string with_plain_lines(std::string text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text = replace_all(std::move(text), "\r\n", "\n");
  std::replace(text.begin(), text.end(), '\r', '\n');
  return text;
}

fs::path identity_of(const std::string& path) {
  std::error_code unresolved;
  auto resolved = fs::weakly_canonical(path, unresolved);
  return unresolved ? fs::path(path) : resolved;
}

// These lines are each weighed against every release in the tables.
void limit_lines_about_torch(const RequirementsFile& file, const std::string& path) {
  const Strings names{"torch",       "torchvision",  "torchaudio",  "pytorch", "pytorch-cpu",
                      "pytorch-gpu", "pytorch-cuda", "cudatoolkit", "python",  "numpy"};
  const auto pins =
      std::ranges::count_if(file.pins, [&](const Pin& pin) { return has(names, pin.name); });
  if (static_cast<std::size_t>(pins) + file.indexes.size() > kMostAboutTorch) {
    throw Error(tr("{0}: more than 200 lines name an index, or pin torch, NumPy or Python", path));
  }
}

// By the name where that tells, and otherwise by the text, which may come from a pipe.
Format format_of(const fs::path& path, const std::string& text) {
  static const Regex yaml(R"((?m)^(?:dependencies|channels) *:)");
  static const Regex toml(R"((?m)^\[+(?:project|tool|build-system)[\].])");
  const auto extension = lower(path.extension().string());
  if (extension == ".py" || extension == ".cfg" || path.stem() == "Pipfile" ||
      contains(text, "\n[[package]]")) {
    throw Error(
        tr("{0}: give a requirements.txt, environment.yml or pyproject.toml", path.string()));
  }
  if (extension == ".toml" || toml.found_in(text)) return Format::Pyproject;
  if (extension == ".yml" || extension == ".yaml" || yaml.found_in(text)) {
    return Format::CondaEnvironment;
  }
  return is_conda_list(text) ? Format::CondaList : Format::Pip;
}

}  // namespace

std::string without_credentials(std::string_view text) {
  static const Regex credentials(R"(://[^/\s]*@)");
  static const Regex conda_token(R"(/t/[\w-]+/)");
  return conda_token.replace_all(credentials.replace_all(std::string(text), "://"), "/");
}

std::string Reading::load(const std::string& path) {
  const auto identity = identity_of(path);
  if (has(open_files_, identity)) throw Error(tr("{0} includes itself", path));
  open_files_.push_back(identity);
  if (!loaded_.insert(identity).second) return "";
  std::string text;
  try {
    if (loaded_.size() > kMostFiles) throw Error(tr("more than 200 files are included"));
    const auto stream = as_utf8(open_(path));
    for (auto piece = stream->next(); !piece.empty(); piece = stream->next()) {
      bytes_ += piece.size();
      if (bytes_ > kMostBytes) throw Error(tr("the requirements are larger than 4 MiB"));
      text += piece;
    }
    if (text.find('\0') != std::string::npos) throw Error(tr("it is not text"));
  } catch (const Error& error) {
    throw Error(tr("cannot read {0}: {1}", path, reason_of(error)));
  }
  return with_plain_lines(std::move(text));
}

void Reading::include(const std::string& name, const Origin& from, bool constraints) {
  if (contains(name, "://")) return file.unread.push_back(from);
  const auto relative = replace_all(name.substr(name.starts_with("file:") ? 5 : 0), "\\", "/");
  const auto path = (fs::path(from.source).parent_path() / relative).lexically_normal().string();
  std::string text;
  try {
    // A pipe or a terminal would wait for ever.
    std::error_code missing;
    if (path == "-" || fs::is_other(path, missing)) throw Error(tr("{0} is not a file", path));
    text = load(path);
  } catch (const Error& error) {
    throw Error(tr("{0}: {1}", from.place(), reason_of(error)));
  }
  read_pip_file(*this, path, text, constraints);
  open_files_.pop_back();
}

Origin Reading::origin(const std::string& path, std::size_t line, std::string_view text) {
  // YAML's aliases can repeat an entry without making the file larger.
  entry_bytes_ += text.size();
  if (++entries_ > kMostEntries || entry_bytes_ > 2 * kMostBytes) {
    throw Error(tr("{0}: too many requirements; the limit is 20,000", path));
  }
  return {path, line, clip(without_credentials(trim(text)), kLongestQuote)};
}

void Reading::skip(const Origin& origin) {
  static const Regex about_torch(R"((?i)^\W*(?:py)?torch(?:vision|audio)?(?:[^\w-]|$))");
  if (about_torch.found_in(origin.text)) {
    throw Error(tr("{0}: `{1}` is not a valid requirement; a pin looks like torch==2.4.1",
                   origin.place(), printable(origin.text)));
  }
  file.unread.push_back(origin);
}

RequirementsFile read_requirements(const std::string& path, const OpenFile& open) {
  Reading reading(open);
  const auto text = reading.load(path);
  const auto format = reading.file.format = format_of(path, text);
  if (format == Format::Pip) read_pip_file(reading, path, text, false);
  if (format == Format::CondaList) read_conda_list(reading, path, text);
  if (format == Format::CondaEnvironment) read_environment_yml(reading, path, text);
  if (format == Format::Pyproject) read_pyproject(reading, path, text);
  if (reading.file.unread.size() > reading.file.pins.size()) {
    throw Error(tr("{0}: this line, like most of the file, cannot be read as a requirement",
                   reading.file.unread.front().place()));
  }
  limit_lines_about_torch(reading.file, path);
  return std::move(reading.file);
}

}  // namespace cuwhy::inline inspect_layer
