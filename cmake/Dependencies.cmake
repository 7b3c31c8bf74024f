# The program links its libraries statically, so that it starts on a machine that has none of them.
# Only glibc stays dynamic. Where a package manager ships no archive, the shared library is used.
if(CUWHY_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)
endif()

file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/debian-packages.txt" debian_packages)

function(cuwhy_stop_for missing)
  list(JOIN debian_packages " " packages)
  # CMake does not wrap a line that starts with a space.
  message(FATAL_ERROR " cuwhy needs ${missing} to compile. Run `sudo apt install pkgconf "
                      "${packages}`, or without root, clone it and run `scripts/setup --conda`.")
endfunction()

function(cuwhy_header header)
  string(MAKE_C_IDENTIFIER "CUWHY_HEADER_${header}" variable)
  find_path(${variable} ${header})
  if(NOT ${variable})
    cuwhy_stop_for("the header ${header}")
  endif()
  include_directories(SYSTEM "${${variable}}")
endfunction()

function(cuwhy_library name)
  set(paths "")
  foreach(library IN LISTS ARGN)
    find_library(CUWHY_LIB_${library} ${library})
    if(NOT CUWHY_LIB_${library})
      cuwhy_stop_for("the library ${library}")
    endif()
    list(APPEND paths "${CUWHY_LIB_${library}}")
  endforeach()
  add_library(${name} INTERFACE)
  target_link_libraries(${name} INTERFACE ${paths})
endfunction()

find_package(Threads REQUIRED)
add_library(dep_encodings INTERFACE)
if(NOT WIN32)
  find_package(Iconv REQUIRED)
  target_link_libraries(dep_encodings INTERFACE Iconv::Iconv)
endif()

# Newer releases of RE2 need Abseil, and its pkg-config file says which parts.
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(RE2 re2)
endif()
if(NOT RE2_FOUND)
  cuwhy_stop_for("the library re2 and pkg-config")
endif()
list(FILTER RE2_STATIC_LIBRARIES INCLUDE REGEX "^(re2|absl_|icu)")
cuwhy_library(dep_re2 ${RE2_STATIC_LIBRARIES})
cuwhy_library(dep_archive archive zstd z lzma bz2)
cuwhy_library(dep_uchardet uchardet)
cuwhy_library(dep_yaml yaml-cpp)

# The rest are headers only.
foreach(header CLI/CLI.hpp cereal/cereal.hpp nlohmann/json.hpp toml++/toml.h)
  cuwhy_header(${header})
endforeach()

if(CUWHY_VECTORSCAN)
  cuwhy_header(hs/hs.h)
  cuwhy_library(dep_scan_runtime hs_runtime)
  cuwhy_library(dep_scan_compiler hs)
else()
  include_directories(compat)
  # An object, since an archive would stand before the layers that call it.
  add_library(dep_scan_runtime OBJECT compat/plain_scan.cpp)
  add_library(dep_scan_compiler ALIAS dep_scan_runtime)
endif()
