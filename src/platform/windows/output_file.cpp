#include "platform/output_file.h"

#include <sddl.h>

#include <array>
#include <cstring>
#include <random>
#include <thread>

#include "base/error.h"
#include "platform/file_state.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/windows/system.h"

namespace cuwhy::inline platform_layer {

namespace {

using namespace std::chrono_literals;

// A virus scanner or an indexer may have a new file open for a moment.
constexpr int kTriesToReplace = 20;

// For this user and the system alone, whatever the folder would hand down. A server may know
// the user under another name, which is then the owner's.
SECURITY_ATTRIBUTES* private_rights() {
  static SECURITY_ATTRIBUTES rights = [] {
    alignas(TOKEN_USER) std::array<char, sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE> user{};
    HANDLE token = nullptr;
    DWORD size = 0;
    wchar_t* name = nullptr;
    SECURITY_ATTRIBUTES made{sizeof made, nullptr, FALSE};
    if (!::OpenProcessToken(::GetCurrentProcess(), TOKEN_QUERY, &token) ||
        !::GetTokenInformation(Handle(token).get(), TokenUser, user.data(), user.size(), &size) ||
        !::ConvertSidToStringSidW(reinterpret_cast<TOKEN_USER*>(user.data())->User.Sid, &name) ||
        !::ConvertStringSecurityDescriptorToSecurityDescriptorW(
            (L"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;OW)(A;OICI;FA;;;" + std::wstring(name) + L")")
                .c_str(),
            SDDL_REVISION_1, &made.lpSecurityDescriptor, nullptr)) {
      throw Error(error_in_words());
    }
    return made;
  }();
  return &rights;
}

std::string random_name() {
  static std::random_device source;
  return std::to_string(source());
}

[[noreturn]] void fail_to_write(const fs::path& path, const std::string& why) {
  throw Error(tr("cannot write {0}: {1}", path.string(), why));
}

// ReplaceFile hands the old file's rights on to the new one.
DWORD move_into_place(const std::wstring& draft, const std::wstring& target) {
  for (int tries = 1;; ++tries) {
    const bool present = ::GetFileAttributesW(target.c_str()) != INVALID_FILE_ATTRIBUTES;
    if (present ? ::ReplaceFileW(target.c_str(), draft.c_str(), nullptr,
                                 REPLACEFILE_IGNORE_MERGE_ERRORS, nullptr, nullptr)
                : ::MoveFileExW(draft.c_str(), target.c_str(), MOVEFILE_WRITE_THROUGH)) {
      return 0;
    }
    const DWORD error = ::GetLastError();
    if (tries == kTriesToReplace) return error;
    std::this_thread::sleep_for(50ms);
  }
}

}  // namespace

Descriptor create_file(const fs::path& path, IfPresent if_present) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const auto name = system_name(path);
  // An empty one is made anew, for its rights, unless it is that of a run that has printed nothing.
  if (if_present == IfPresent::UseIfEmpty && fs::file_size(path, ignored) == 0 && !is_locked(path))
    ::DeleteFileW(name.c_str());
  return descriptor_of(::CreateFileW(
      name.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, private_rights(),
      names_a_stream(path) ? OPEN_EXISTING : CREATE_NEW, 0, nullptr));
}

bool names_a_stream(const fs::path& path) {
  return has(Strings{"nul", "con", "conout$"}, lower(path.string()));
}

void replace_file(const fs::path& path, std::string_view bytes, unsigned mode_if_new) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const auto draft = system_name(path.parent_path() / ("." + random_name()));
  const bool is_private = (mode_if_new & 077U) == 0;
  auto file =
      descriptor_of(::CreateFileW(draft.c_str(), GENERIC_WRITE, 0,
                                  is_private ? private_rights() : nullptr, CREATE_NEW, 0, nullptr));
  int error = file.is_open() ? write_all(file.number(), bytes) : errno;
  if (error == 0 && !::FlushFileBuffers(handle_of(file.number()))) error = errno_for();
  file.close();
  const DWORD unmoved = error == 0 ? move_into_place(draft, system_name(path)) : 0;
  if (error == 0 && unmoved == 0) return;
  // Half-way, ReplaceFile has removed the old file.
  if (unmoved == ERROR_UNABLE_TO_MOVE_REPLACEMENT || (unmoved != 0 && !files::present(path))) {
    throw Error(tr("cannot write {0}: {1}; its new content is in {2}", path.string(),
                   error_in_words(unmoved), narrowed(draft)));
  }
  ::DeleteFileW(draft.c_str());
  fail_to_write(path, error != 0 ? std::strerror(error) : error_in_words(unmoved));
}

void require_replaceable(const fs::path& path) {
  std::error_code ignored;
  if (fs::exists(path, ignored)) {
    if (!fs::is_regular_file(path, ignored)) fail_to_write(path, "it is not a plain file");
    if (!may_read_and_write(path)) fail_to_write(path, error_in_words());
  }
  const auto trial = system_name(path.parent_path() / ("." + random_name()));
  if (!owned(::CreateFileW(trial.c_str(), GENERIC_WRITE, 0, nullptr, CREATE_NEW,
                           FILE_FLAG_DELETE_ON_CLOSE, nullptr)))
    fail_to_write(path, error_in_words());
}

fs::path make_private_folder(const fs::path& parent, const std::string& prefix) {
  const auto folder = files::tidy(parent / (prefix + random_name()));
  if (!::CreateDirectoryW(system_name(folder).c_str(), private_rights()))
    throw Error(tr("cannot make a temporary folder: {0}", error_in_words()));
  // TEMP often has a short name such as ADMINI~1, which Python's realpath writes out.
  return narrowed(fetched(
      [&](auto* text, DWORD size) { return ::GetLongPathNameW(folder.c_str(), text, size); }));
}

Descriptor lock_file(const fs::path& path, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (true) {
    auto file =
        descriptor_of(::CreateFileW(system_name(path).c_str(), GENERIC_WRITE, FILE_SHARE_DELETE,
                                    private_rights(), OPEN_ALWAYS, 0, nullptr));
    if (!file.is_open() && errno != EBUSY) fail_to_write(path, std::strerror(errno));
    if (file.is_open() || std::chrono::steady_clock::now() >= deadline) return file;
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace cuwhy::inline platform_layer
