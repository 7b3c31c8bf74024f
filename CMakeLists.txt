cmake_minimum_required(VERSION 3.22)
project(cuwhy VERSION 0.1.0 LANGUAGES C CXX)

option(CUWHY_TESTS "Build the tests" OFF)
option(CUWHY_FUZZ "Build the fuzz targets, with clang and its sanitizers" OFF)
option(CUWHY_UNITY "Compile the files of each folder together" ON)
option(CUWHY_WERROR "Treat warnings as errors" OFF)
option(CUWHY_STATIC "Link the libraries into the program" ON)
option(CUWHY_VECTORSCAN "Search logs with Vectorscan, not the slower scanner in compat/" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# GCC 12 warns falsely about std::string's operator+ (GCC bug 105329).
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>" $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>
                    $<$<BOOL:${CUWHY_WERROR}>:-Werror>)
# An index out of range or an empty optional then stops the program before it gives a wrong answer.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(CUWHY_FUZZ)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
set(other_system windows)
if(WIN32)
  set(other_system posix)
  set(CUWHY_VECTORSCAN OFF)
  enable_language(RC)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN LIBARCHIVE_STATIC _WIN32_WINNT=0x0A00)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>)
  # Linux's 8 MiB of stack, on which the limits of the readers rest.
  add_link_options(-static -Wl,--stack,8388608)
endif()

include_directories(src)
include(cmake/Dependencies.cmake)
include(cmake/EmbedMessages.cmake)
include(cmake/EmbedScripts.cmake)
include(cmake/Unity.cmake)
include(cmake/Layers.cmake)

# Each layer is a library, and may include only those before it. docs/architecture.md has their jobs.
cuwhy_add_layers(base platform knowledge facts privacy log inspect releases project live cluster evidence diagnose
                 source plan trial render)
target_sources(cuwhy_base PRIVATE "${embedded_messages}" "${embedded_scripts}")
target_link_libraries(cuwhy_base PUBLIC dep_re2 dep_archive dep_uchardet dep_yaml dep_encodings
                      Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB authoring_sources CONFIGURE_DEPENDS src/authoring/*.cpp)
list(FILTER authoring_sources EXCLUDE REGEX "main\\.cpp$")
add_library(cuwhy_authoring STATIC ${authoring_sources})
target_link_libraries(cuwhy_authoring PUBLIC cuwhy_render dep_scan_compiler)
add_executable(cuwhy-knowledge src/authoring/main.cpp)
target_link_libraries(cuwhy-knowledge PRIVATE cuwhy_authoring)

# Parsing and indexing the knowledge takes seconds, so it is done once, here.
file(GLOB_RECURSE knowledge_files CONFIGURE_DEPENDS knowledge/*.toml knowledge/*.tsv)
set(packed_knowledge "${PROJECT_BINARY_DIR}/knowledge.bin")
add_custom_command(OUTPUT "${packed_knowledge}"
  COMMAND cuwhy-knowledge compile "${PROJECT_SOURCE_DIR}/knowledge" "${packed_knowledge}"
  DEPENDS cuwhy-knowledge ${knowledge_files} VERBATIM)
file(GLOB app_sources CONFIGURE_DEPENDS src/app/*.cpp)
add_library(cuwhy_app STATIC ${app_sources} "${packed_knowledge}")
set_source_files_properties(src/app/built_in.cpp PROPERTIES OBJECT_DEPENDS "${packed_knowledge}"
                            SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(cuwhy_app PRIVATE CUWHY_KNOWLEDGE_FILE="${packed_knowledge}")
target_link_libraries(cuwhy_app PUBLIC cuwhy_trial)

# An include against the layers, or a fact or cause that no knowledge file declares, stops the build.
file(GLOB_RECURSE code CONFIGURE_DEPENDS src/*.cpp src/*.h)
add_custom_command(OUTPUT structure.checked
  COMMAND "${CMAKE_COMMAND}" "-DSOURCES=${PROJECT_SOURCE_DIR}/src" "-DLAYERS=${cuwhy_layers};app;authoring;mcp;cli"
          -P "${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake"
  COMMAND cuwhy-knowledge names "${PROJECT_SOURCE_DIR}/knowledge" "${PROJECT_SOURCE_DIR}/src"
  COMMAND "${CMAKE_COMMAND}" -E touch structure.checked
  DEPENDS cuwhy-knowledge ${code} ${knowledge_files} VERBATIM)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp src/mcp/*.cpp)
add_executable(cuwhy ${cli_sources} structure.checked)
target_compile_definitions(cuwhy PRIVATE CUWHY_VERSION="${PROJECT_VERSION}")
target_link_libraries(cuwhy PRIVATE cuwhy_app cuwhy_render dep_scan_runtime)
if(CUWHY_LIB_re2 MATCHES "\\.a$")
  # The build runs cuwhy-knowledge, and a release's compiler is newer than the system's libstdc++.
  foreach(target cuwhy cuwhy-knowledge)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
  endforeach()
endif()
if(WIN32)
  target_sources(cuwhy PRIVATE src/platform/windows/cuwhy.rc)
endif()
foreach(target cuwhy cuwhy_app cuwhy_authoring)
  cuwhy_compile_by_folder(${target})
endforeach()
if(SKBUILD)
  # pip puts a wheel's scripts on PATH as they are, so no Python stands before the program.
  install(TARGETS cuwhy DESTINATION "${SKBUILD_SCRIPTS_DIR}")
  include(cmake/Licenses.cmake)
else()
  install(TARGETS cuwhy)
endif()

if(CUWHY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
