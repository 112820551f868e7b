# Shortens a build from nothing, which is what a user waits for. Whatever computes or checks an
# answer is optimised as in any other build.
include(cmake/Batches.cmake)
set(optimised core device workloads)
set(bookkeeping worker judge report)
set(seldom_run system supervisor runner cli)

# The tests' build has already given its warnings and checked the format strings.
target_compile_options(hotsoak_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-w>)
target_compile_definitions(hotsoak_options INTERFACE FMT_USE_CONSTEVAL=0)
# Keeps <chrono> from bringing in <format>, which nothing here uses and every source would pay for.
target_compile_definitions(hotsoak_options INTERFACE _GLIBCXX_CHRONO_IO_H)

# So that they can share the workloads' parsed headers. They have no complex arithmetic.
foreach(folder core device)
  target_compile_options(hotsoak_${folder} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>)
endforeach()
foreach(folder IN LISTS bookkeeping)
  target_compile_options(hotsoak_${folder} PRIVATE -O1)
endforeach()
target_compile_options(hotsoak PRIVATE -O1)
foreach(folder IN LISTS seldom_run)
  target_compile_options(hotsoak_${folder} PRIVATE -Og)
endforeach()
# The linker keeps the first copy of a template that it meets, so the optimised ones go first.
foreach(folder IN LISTS optimised bookkeeping)
  target_sources(hotsoak PRIVATE $<TARGET_OBJECTS:hotsoak_${folder}>)
endforeach()

# share_headers(name target...) parses the usual headers once, for targets with the same flags.
function(share_headers name first)
  set(empty ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_library(hotsoak_headers_${name} OBJECT ${empty})
  target_link_libraries(hotsoak_headers_${name} PRIVATE hotsoak_options fmt::fmt)
  target_compile_options(hotsoak_headers_${name} PRIVATE $<TARGET_PROPERTY:${first},COMPILE_OPTIONS>)
  target_precompile_headers(hotsoak_headers_${name} PRIVATE
    <algorithm> <array> <charconv> <chrono> <cmath> <filesystem> <functional> <iomanip> <map> <memory> <numeric>
    <optional> <set> <span> <thread> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)
  foreach(target ${first} ${ARGN})
    target_precompile_headers(${target} REUSE_FROM hotsoak_headers_${name})
  endforeach()
endfunction()

share_headers(optimised hotsoak_workloads hotsoak_core hotsoak_device)
share_headers(bookkeeping hotsoak_worker hotsoak_judge hotsoak_report hotsoak)
share_headers(seldom_run hotsoak_system hotsoak_supervisor hotsoak_runner hotsoak_cli)
if(TARGET hotsoak_plugin_cpu)
  share_headers(cpu hotsoak_plugin_cpu)
endif()

file(GLOB_RECURSE headers ${PROJECT_SOURCE_DIR}/src/*.hpp)
hotsoak_public_types(types ${headers})
foreach(name IN LISTS optimised bookkeeping seldom_run ITEMS plugin_torch)
  if(NOT TARGET hotsoak_${name})
    continue()
  endif()
  get_target_property(sources hotsoak_${name} SOURCES)
  set(generated ${sources})
  list(FILTER sources INCLUDE REGEX "^/.*\\.cpp$")
  list(REMOVE_ITEM generated ${sources})
  # An edit can bring in a name that its batch already has.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  hotsoak_batches(placed SOURCES ${sources} PUBLIC_TYPES ${types})
  set(sources)
  foreach(entry IN LISTS placed)
    string(REGEX MATCH "^([0-9]+):(.*)" entry "${entry}")
    set_source_files_properties(${CMAKE_MATCH_2} TARGET_DIRECTORY hotsoak_${name} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
    list(APPEND sources ${CMAKE_MATCH_2})
  endforeach()
  set_property(TARGET hotsoak_${name} PROPERTY SOURCES ${sources} ${generated})
  set_target_properties(hotsoak_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
endforeach()
