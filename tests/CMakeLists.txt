find_package(GTest REQUIRED)
find_library(CUWHY_LIB_rapidcheck rapidcheck REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(cuwhy-unit-tests ${unit_sources})
target_compile_options(cuwhy-unit-tests PRIVATE -O0)
target_compile_definitions(cuwhy-unit-tests PRIVATE
                           CUWHY_KNOWLEDGE_FOLDER="${PROJECT_SOURCE_DIR}/knowledge")
target_link_libraries(cuwhy-unit-tests PRIVATE cuwhy_app cuwhy_authoring GTest::gtest
                      "${CUWHY_LIB_rapidcheck}")
cuwhy_compile_by_folder(cuwhy-unit-tests)
include(GoogleTest)
gtest_discover_tests(cuwhy-unit-tests DISCOVERY_MODE PRE_TEST)

add_executable(cuwhy-requirement-probe requirement_probe.cpp)
target_link_libraries(cuwhy-requirement-probe PRIVATE cuwhy_inspect)

# The scanner that stands in for Vectorscan must give every example the same answer. Its object
# comes first on the link line, so nothing is taken from Vectorscan's archive.
add_executable(cuwhy-knowledge-plain ../src/authoring/main.cpp ../compat/plain_scan.cpp)
target_link_libraries(cuwhy-knowledge-plain PRIVATE cuwhy_authoring)
add_test(NAME PlainScanner.ReplaysEveryExample
         COMMAND cuwhy-knowledge-plain lint "${PROJECT_SOURCE_DIR}/knowledge")

# Without CUWHY_FUZZ these are never built, but the linter learns from them how each is compiled.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM fuzzer)
  add_executable(${fuzzer} EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(${fuzzer} PRIVATE cuwhy_app cuwhy_render dep_scan_runtime)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
endforeach()

# Two types of one name would link without complaint, and be taken for each other.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ../src/*.h)
list(FILTER headers EXCLUDE REGEX "/platform/windows/")
list(TRANSFORM headers REPLACE ".*/src/(.+)" "#include \"\\1\"\n")
string(JOIN "" includes ${headers})
file(CONFIGURE OUTPUT all_headers.cpp CONTENT "${includes}")
add_library(cuwhy_all_headers OBJECT "${CMAKE_CURRENT_BINARY_DIR}/all_headers.cpp")
