// What the files of this folder share.
#pragma once

#include <io.h>
#include <windows.h>

#include <memory>
#include <string>

#include "platform/descriptor.h"

namespace cuwhy::inline platform_layer {

std::wstring widened(std::string_view utf8);
std::string narrowed(std::wstring_view utf16);

// With backslashes, and in the form that lifts the limit of 260 characters where it is longer.
std::wstring system_name(const fs::path& path);

// In the system's language.
std::string error_in_words(DWORD error = ::GetLastError());
int errno_for(DWORD error = ::GetLastError());

struct HandleCloser {
  void operator()(HANDLE handle) const { ::CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

inline Handle owned(HANDLE handle) {
  return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

// Null for one that is not open.
HANDLE handle_of(int descriptor);
// Takes it over. For one that is not valid, errno says why.
Descriptor descriptor_of(HANDLE handle);

// The text of a call that gives the length that it needs when its buffer is too small.
std::wstring fetched(const auto& call) {
  std::wstring text(MAX_PATH, L'\0');
  while (true) {
    const DWORD length = call(text.data(), static_cast<DWORD>(text.size()));
    const bool fits = length < text.size();
    text.resize(fits ? length : 2 * length);
    if (fits) return text;
  }
}

}  // namespace cuwhy::inline platform_layer
