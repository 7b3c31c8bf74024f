# Builds the libraries of cuwhy.exe from Debian's sources, which lie in the folder SOURCES.
# The headers are those of Debian's packages, so only the archives are made.
cmake_minimum_required(VERSION 3.22)
project(cuwhy_libraries LANGUAGES C CXX)

set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${DESTINATION}")
set(CMAKE_C_FLAGS_RELEASE "-O2 -w -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -w -DNDEBUG -include cstdint")
set(CMAKE_C_STANDARD 11)
set(BUILD_SHARED_LIBS OFF)

foreach(package bzip2 libarchive libzstd re2 uchardet xz-utils yaml-cpp zlib)
  file(GLOB ${package} "${SOURCES}/${package}-*")
endforeach()

function(library_of name folder)
  list(TRANSFORM ARGN PREPEND "${folder}/")
  file(GLOB sources ${ARGN})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PRIVATE "${folder}" "${folder}/include")
endfunction()

library_of(bz2 "${bzip2}" blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
library_of(z "${zlib}" *.c)
library_of(zstd "${libzstd}/lib" common/*.c compress/*.c decompress/*.c)
library_of(re2 "${re2}" re2/*.cc util/rune.cc util/strutil.cc)
library_of(uchardet "${uchardet}/src" *.cpp LangModels/*.cpp)
library_of(yaml-cpp "${yaml-cpp}" src/*.cpp)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM)
target_compile_definitions(re2 PRIVATE NOMINMAX)
set_target_properties(yaml-cpp PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)

add_subdirectory("${xz-utils}" xz EXCLUDE_FROM_ALL)

foreach(option OPENSSL LIBB2 LZ4 LIBXML2 EXPAT PCREPOSIX CNG TAR CPIO CAT XATTR ACL ICONV TEST
        INSTALL WERROR ZLIB BZip2 LZMA ZSTD)
  set(ENABLE_${option} OFF CACHE BOOL "" FORCE)
endforeach()
add_subdirectory("${libarchive}" archive EXCLUDE_FROM_ALL)
# Its own search for these four would link them, and they are not built yet.
target_compile_definitions(archive_static PRIVATE HAVE_ZLIB_H HAVE_LIBZ HAVE_BZLIB_H HAVE_LIBBZ2
                           HAVE_LZMA_H HAVE_LIBLZMA LZMA_API_STATIC HAVE_ZSTD_H HAVE_LIBZSTD)
target_include_directories(archive_static PRIVATE "${zlib}" "${bzip2}" "${libzstd}/lib"
                           "${xz-utils}/src/liblzma/api")
set_target_properties(archive_static PROPERTIES OUTPUT_NAME archive
                      ARCHIVE_OUTPUT_DIRECTORY "${DESTINATION}")
add_custom_target(libraries ALL DEPENDS archive_static liblzma)
