#include "platform/process.h"

#include <cstring>

#include "base/error.h"
#include "platform/files.h"
#include "platform/output_file.h"
#include "platform/windows/child.h"

namespace cuwhy::inline platform_layer {

namespace {

using namespace std::chrono_literals;

std::map<int, Child>& started_children() {
  static std::map<int, Child> children;
  return children;
}

// Unlike a pipe, a file never fills up, so neither side can block the other.
Descriptor open_spool(const fs::path& path, std::string_view text = {}) {
  auto file = descriptor_of(::CreateFileW(system_name(path).c_str(), GENERIC_READ | GENERIC_WRITE,
                                          FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                          nullptr, CREATE_NEW, FILE_ATTRIBUTE_TEMPORARY, nullptr));
  if (const int error = file.is_open() ? write_all(file.number(), text) : errno)
    throw Error(tr("cannot write a temporary file: {0}", std::strerror(error)));
  ::SetFilePointer(handle_of(file.number()), 0, nullptr, FILE_BEGIN);
  return file;
}

}  // namespace

int start_process(const Command& command, const Launch& launch) {
  Child child(command, launch);
  const int id = child.id();
  started_children().insert_or_assign(id, std::move(child));
  return id;
}

std::optional<int> end_process(int id) {
  const auto entry = started_children().extract(id);
  if (entry.empty()) return std::nullopt;
  const auto& child = entry.mapped();
  child.kill_all();
  return child.ends_within(3s) ? std::optional(child.status()) : std::nullopt;
}

void exec_program(const Command& command) {
  const Child child(command, {.streams = {0, 1, 2}, .own_session = false});
  while (!child.ends_within(1h)) continue;
  std::_Exit(child.status());
}

int shell_status(int wait_status) { return wait_status; }

Captured capture(const Command& command, std::chrono::seconds limit, std::string_view input) {
  const ScratchFolder folder;
  auto in_utf8 = command;
  in_utf8.variables["PYTHONIOENCODING"] = "utf-8";
  Captured captured;
  {
    const auto in = open_spool(folder.path() / "in", input);
    const auto out = open_spool(folder.path() / "out");
    const auto err = open_spool(folder.path() / "err");
    const Child child(in_utf8, {{in.number(), out.number(), err.number()}});
    captured.timed_out = !child.ends_within(limit);
    child.kill_all();
    captured.status = child.ends_within(3s) ? child.status() : 1;
  }
  captured.output = files::head(folder.path() / "out", SIZE_MAX);
  captured.errors = replace_all(files::head(folder.path() / "err", SIZE_MAX), "\r\n", "\n");
  return captured;
}

}  // namespace cuwhy::inline platform_layer
