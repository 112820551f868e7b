# A project of its own, since libFuzzer needs Clang: ./dev fuzz configures it. It compiles what reads
# and judges files under the sanitizers, and takes all else from the ordinary build's libraries.
cmake_minimum_required(VERSION 3.25)
project(hotsoak_fuzz LANGUAGES CXX)
set(HOTSOAK_BUILD "" CACHE PATH "The ordinary build")
set(HOTSOAK_OPTIMISE -O1 CACHE STRING "-O0 builds sooner, and fuzzes more slowly")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)

file(GLOB harnesses CONFIGURE_DEPENDS *.cpp)
list(FILTER harnesses EXCLUDE REGEX "_test\\.cpp$")
# Whole folders, since the ordinary build has one object for each. All that touches JSON is among
# them, since GCC and Clang lay out its objects differently.
set(folders base model model/stored results results/read results/write results/page judge judge/fleet
            judge/history judge/network judge/rules plan plan/files sensors/log workloads/language workloads/models)
set(readers)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${root}/src/${folder}/*.cpp)
  list(APPEND readers ${sources})
endforeach()

add_executable(hotsoak-fuzz ${harnesses} ${root}/tests/support/scratch.cpp ${readers})
target_include_directories(hotsoak-fuzz PRIVATE ${root}/src ${root}/tests ${HOTSOAK_BUILD}/generated)
target_compile_definitions(hotsoak-fuzz PRIVATE _GLIBCXX_ASSERTIONS HOTSOAK_HAS_ZLIB HOTSOAK_VERSION="fuzz")
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(hotsoak-fuzz PRIVATE ${sanitizers} ${HOTSOAK_OPTIMISE} -gline-tables-only
                       -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/unguided.txt
                       "SHELL:-Xclang -fno-pch-timestamp")
target_precompile_headers(hotsoak-fuzz PRIVATE <fmt/format.h> <fmt/ranges.h> <algorithm> <chrono> <filesystem>
                          <set> ${root}/src/model/stored/json_fields.hpp)
target_link_options(hotsoak-fuzz PRIVATE ${sanitizers})

foreach(folder workloads device sensors platform)
  target_link_libraries(hotsoak-fuzz PRIVATE ${HOTSOAK_BUILD}/src/libhotsoak_${folder}.a)
endforeach()
target_link_libraries(hotsoak-fuzz PRIVATE fmt simdjson yaml-cpp hwloc gmp crypto z ${CMAKE_DL_LIBS})
