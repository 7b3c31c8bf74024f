#include "platform/windows/system.h"

#include <fcntl.h>

#include <cerrno>

#include "base/error.h"
#include "base/strings.h"

namespace cuwhy::inline platform_layer {

std::wstring widened(std::string_view utf8) {
  std::wstring text(utf8.size(), L'\0');
  const int size = static_cast<int>(utf8.size());
  text.resize(::MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, text.data(), size));
  return text;
}

std::string narrowed(std::wstring_view utf16) {
  std::string text(3 * utf16.size(), '\0');
  const int size = static_cast<int>(utf16.size());
  text.resize(::WideCharToMultiByte(CP_UTF8, 0, utf16.data(), size, text.data(), 3 * size, nullptr,
                                    nullptr));
  return text;
}

std::wstring system_name(const fs::path& path) {
  auto full = fetched([&](auto* text, DWORD size) {
    return ::GetFullPathNameW(path.c_str(), size, text, nullptr);
  });
  if (full.size() < MAX_PATH - 12 || full.starts_with(LR"(\\?\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

std::string error_in_words(DWORD error) {
  std::wstring text(1024, L'\0');
  text.resize(::FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                               error, 0, text.data(), 1024, nullptr));
  return "[WinError " + std::to_string(error) + "] " + std::string(trim(narrowed(text)));
}

int errno_for(DWORD error) {
  if (error == ERROR_SHARING_VIOLATION) return EBUSY;
  if (error == ERROR_NO_DATA || error == ERROR_BROKEN_PIPE) return EPIPE;
  const auto meaning = std::system_category().default_error_condition(static_cast<int>(error));
  return meaning.category() == std::generic_category() ? meaning.value() : EIO;
}

HANDLE handle_of(int descriptor) {
  const auto number = descriptor < 0 ? -1 : ::_get_osfhandle(descriptor);
  return number < 0 ? nullptr : reinterpret_cast<HANDLE>(number);
}

Descriptor descriptor_of(HANDLE handle) {
  if (handle != INVALID_HANDLE_VALUE)
    return Descriptor(::_open_osfhandle(reinterpret_cast<intptr_t>(handle), _O_NOINHERIT));
  errno = errno_for();
  return Descriptor();
}

void Descriptor::close() {
  if (is_open()) ::_close(std::exchange(number_, -1));
}

Pipe make_pipe() {
  HANDLE reader = nullptr;
  HANDLE writer = nullptr;
  if (!::CreatePipe(&reader, &writer, nullptr, 1 << 20))
    throw Error(tr("cannot open a pipe: {0}", error_in_words()));
  return {descriptor_of(reader), descriptor_of(writer)};
}

Descriptor open_to_read(const fs::path& path) {
  return descriptor_of(::CreateFileW(system_name(path).c_str(), GENERIC_READ,
                                     FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                     nullptr, OPEN_EXISTING, 0, nullptr));
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    DWORD written = 0;
    const auto length = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 1 << 24));
    if (!::WriteFile(handle_of(descriptor), bytes.data(), length, &written, nullptr))
      return errno_for();
    bytes.remove_prefix(written);
  }
  return 0;
}

}  // namespace cuwhy::inline platform_layer
