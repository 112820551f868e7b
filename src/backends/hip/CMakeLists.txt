set(rocm ${HOTSOAK_ROCM_HOME})
include(../gpu/Sources.cmake)
add_library(hotsoak_hip_vendor INTERFACE)
target_include_directories(hotsoak_hip_vendor INTERFACE .)
target_include_directories(hotsoak_hip_vendor SYSTEM INTERFACE ${rocm}/include)
target_compile_definitions(hotsoak_hip_vendor INTERFACE __HIP_PLATFORM_AMD__)

# link_rocm(target library...). A folder that has only headers has empty libraries in lib/stubs. They
# are linked by name, which keeps that folder out of the run path.
function(link_rocm target)
  list(TRANSFORM ARGN PREPEND -l)
  target_link_libraries(${target} PRIVATE hotsoak_hip_support ${ARGN} -lamdhip64)
  target_link_options(${target} PRIVATE "-L${rocm}/lib" "-L${rocm}/lib/stubs")
  set_property(TARGET ${target} APPEND PROPERTY BUILD_RPATH ${rocm}/lib)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${rocm}/lib)
endfunction()

# CMake's own HIP language needs more of ROCm than its compiler and headers. The kernels' host side
# must use the C++ library of the rest.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-libgcc-file-name OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-sysroot OUTPUT_VARIABLE sysroot OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
cmake_path(GET libgcc PARENT_PATH gcc_folder)
list(JOIN HOTSOAK_HIP_TARGETS , targets)
set(options -x hip -std=c++20 -O3 -DNDEBUG -fPIC -fvisibility=hidden --no-default-config
  --gcc-install-dir=${gcc_folder} --sysroot=${sysroot} --rocm-path=${rocm} --offload-arch=${targets}
  -isystem ${rocm}/include -I${PROJECT_SOURCE_DIR}/src -I${CMAKE_CURRENT_SOURCE_DIR}
  -Wall -Wextra $<$<BOOL:${HOTSOAK_WERROR}>:-Werror>
  # For std::memcpy, the GPU's memcpy must be declared before <cstring> is read.
  -include hip/hip_runtime.h
  # The hardware's atomic sums are right in the GPU's own memory, which is where all bins are.
  -munsafe-fp-atomics
  # As hipcc does. A call would put a kernel's arguments in scratch memory.
  -mllvm -amdgpu-early-inline-all=true -mllvm -amdgpu-function-calls=false
  # ROCm 6's headers ask for this, and clang 22 does not define it.
  -Wno-macro-redefined -Wno-deprecated-pragma -D__AMDGCN_WAVEFRONT_SIZE=64)
file(GLOB own_kernels CONFIGURE_DEPENDS kernels/*.cu)
foreach(kernel IN LISTS gpu_kernels own_kernels)
  cmake_path(GET kernel STEM name)
  add_custom_command(OUTPUT ${name}.o DEPENDS ${kernel} DEPFILE ${name}.d COMMENT "Building HIP object ${name}.o"
    # HIP's __fadd_rn and __fmul_rn are plain operators, which the screen must not have fused.
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${HOTSOAK_HIP_COMPILER} ${options} $<$<STREQUAL:${name},screen>:-ffp-contract=off>
            -MD -MF ${name}.d -c ${kernel} -o ${name}.o
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND kernel_objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
endforeach()

add_library(hotsoak_hip_support STATIC ${gpu_support})
target_link_libraries(hotsoak_hip_support PUBLIC hotsoak_device hotsoak_hip_vendor)
hotsoak_compile_in(measured hotsoak_hip_support)

hotsoak_plugin(hip ${gpu_sources})
hotsoak_unity_build(hotsoak_plugin_hip hotsoak_hip_support)
target_sources(hotsoak_plugin_hip PRIVATE ${kernel_objects})
# ROCm 6 marks rocblas_set_atomics_mode as deprecated, only to announce a new default.
target_compile_definitions(hotsoak_plugin_hip PRIVATE HOTSOAK_HIP_TARGETS="${targets}" ROCBLAS_NO_DEPRECATED_WARNINGS)
link_rocm(hotsoak_plugin_hip hipblaslt rocblas hipfft hipsparse)

if(EXISTS ${rocm}/include/miopen/miopen.h)
  hotsoak_plugin(miopen miopen/miopen.cpp)
  link_rocm(hotsoak_plugin_miopen MIOpen)
else()
  message(STATUS "hotsoak: MIOpen not found, so conv cannot run on AMD GPUs")
endif()

if(EXISTS ${rocm}/include/rccl/rccl.h)
  hotsoak_plugin(rccl ${gpu_collectives})
  link_rocm(hotsoak_plugin_rccl rccl)
else()
  message(STATUS "hotsoak: RCCL not found, so collectives cannot run on AMD GPUs")
endif()
