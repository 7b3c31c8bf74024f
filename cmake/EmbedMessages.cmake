# Compiles the catalogue into a table. A PO file escapes its strings as C++ does.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS messages/zh.po)
file(READ messages/zh.po entries)
string(REGEX REPLACE "(^|\n)#[^\n]*" "" entries "${entries}")
string(REGEX REPLACE "msgid ([^\n]*)\nmsgstr ([^\n]*)" "{\\1, \\2}," entries "${entries}")

set(embedded_messages "${PROJECT_BINARY_DIR}/catalogue.cpp")
file(CONFIGURE OUTPUT "${embedded_messages}" @ONLY CONTENT [[
#include <unordered_map>

#include "base/messages.h"

std::string_view cuwhy::chinese_for(std::string_view english) {
  static const std::unordered_map<std::string_view, std::string_view> catalogue{@entries@};
  const auto found = catalogue.find(english);
  return found == catalogue.end() ? "" : found->second;
}
]])
