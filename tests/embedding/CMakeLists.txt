# A project that takes hotsoak in, and must not be changed by it.
cmake_minimum_required(VERSION 3.25)
project(outer LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

add_subdirectory(${HOTSOAK} context-transfer-engine/benchmarks/gpu_baseline)

if(NOT TARGET hotsoak OR TARGET hotsoak-tests)
  message(FATAL_ERROR "it should bring the program, and not its tests")
endif()
if(NOT CMAKE_CXX_STANDARD EQUAL 17 OR CMAKE_BUILD_TYPE OR CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  message(FATAL_ERROR "its settings have leaked")
endif()

# Building it all again would double the tests' time. This shows that its paths hold from here.
file(WRITE ${CMAKE_BINARY_DIR}/outer.cpp "#include \"device/plugin.hpp\"\n")
add_library(outer OBJECT ${CMAKE_BINARY_DIR}/outer.cpp)
target_link_libraries(outer PRIVATE hotsoak_options)
