find_package(OpenMP QUIET GLOBAL COMPONENTS CXX)
find_package(hwy 1.3 QUIET GLOBAL)
if(NOT OpenMP_CXX_FOUND OR NOT hwy_FOUND)
  message(STATUS "hotsoak: no CPU back end, which needs OpenMP and Highway 1.3 or later")
  return()
endif()

# One variant for each width of vector; the others would triple the build and run no faster.
add_library(hotsoak_highway INTERFACE)
target_link_libraries(hotsoak_highway INTERFACE hwy::hwy OpenMP::OpenMP_CXX)
# Kernels store elements as words of bits. x86's vector stores may alias anything, and SVE's may not.
target_compile_options(hotsoak_highway INTERFACE -fno-strict-aliasing)
target_compile_definitions(hotsoak_highway INTERFACE
  HWY_DISABLED_TARGETS=HOTSOAK_UNUSED_TARGETS
  "HOTSOAK_UNUSED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_NEON_BF16)")

# No unity build: Highway includes each kernel's file again for each instruction set.
hotsoak_tier(cpu_kernels OPTIONS -O3 LINKS hotsoak_highway HEADERS [["backends/cpu/precompiled.hpp"]])
hotsoak_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/(openblas|onednn)\\.cpp$")
hotsoak_plugin(cpu TIER cpu_kernels ${sources})
target_link_libraries(hotsoak_plugin_cpu PRIVATE hotsoak_highway)

# Each operation must round as written, and a square root must be one instruction.
set_source_files_properties(screen_blocks.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno" SKIP_PRECOMPILE_HEADERS ON)

function(optional_library name source without)
  hotsoak_optional(hotsoak_plugin_cpu ${name} "on the CPU ${without}")
  if(TARGET found::${name})
    target_sources(hotsoak_plugin_cpu PRIVATE ${source})
  endif()
endfunction()

hotsoak_find(openblas cblas.h openblas)
hotsoak_find(onednn oneapi/dnnl/dnnl.hpp dnnl)
optional_library(openblas openblas.cpp "gemm and attention have one library fewer to choose from")
optional_library(onednn onednn.cpp "bf16 is computed in fp32")
