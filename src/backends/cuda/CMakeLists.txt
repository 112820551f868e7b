set(architectures ${HOTSOAK_CUDA_ARCHITECTURES})
if(CUDAToolkit_VERSION VERSION_LESS 12.8)
  list(FILTER architectures EXCLUDE REGEX "^1..$")
elseif(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
  list(REMOVE_ITEM architectures 70)
endif()
list(SORT architectures COMPARE NATURAL)
list(GET architectures -1 newest)
list(JOIN architectures "," architecture_numbers)
list(TRANSFORM architectures APPEND -real)

include(../gpu/Sources.cmake)
add_library(hotsoak_cuda_vendor INTERFACE)
target_include_directories(hotsoak_cuda_vendor INTERFACE .)

add_library(hotsoak_cuda_kernels STATIC ${gpu_kernels})
target_link_libraries(hotsoak_cuda_kernels PUBLIC hotsoak_cuda_vendor PRIVATE hotsoak_options)
set_target_properties(hotsoak_cuda_kernels PROPERTIES
  CUDA_STANDARD 20 CUDA_ARCHITECTURES "${architectures};${newest}-virtual")
# A kernel that spills registers runs below the hardware's limit.
target_compile_options(hotsoak_cuda_kernels PRIVATE -Xptxas=-warn-spills,-warn-lmem-usage -Wno-deprecated-gpu-targets
  "$<$<BOOL:${HOTSOAK_WERROR}>:-Xptxas=-Werror;-Werror=all-warnings>")

add_library(hotsoak_cuda_support STATIC ${gpu_support})
target_link_libraries(hotsoak_cuda_support PUBLIC hotsoak_device hotsoak_cuda_vendor CUDA::cudart)
hotsoak_compile_in(measured hotsoak_cuda_support)

hotsoak_plugin(cuda ${gpu_sources})
hotsoak_unity_build(hotsoak_plugin_cuda hotsoak_cuda_support)
target_compile_definitions(hotsoak_plugin_cuda PRIVATE HOTSOAK_CUDA_ARCHITECTURES=${architecture_numbers})
target_link_libraries(hotsoak_plugin_cuda PRIVATE
  hotsoak_cuda_kernels hotsoak_cuda_support CUDA::cublasLt CUDA::cufft CUDA::cusparse ${CMAKE_DL_LIBS})

list(APPEND CMAKE_PREFIX_PATH ${CUDAToolkit_LIBRARY_ROOT} $ENV{CUDNN_ROOT})
list(APPEND CMAKE_INCLUDE_PATH ${CUDAToolkit_INCLUDE_DIRS})
list(APPEND CMAKE_LIBRARY_PATH ${CUDAToolkit_LIBRARY_DIR})

hotsoak_find(cudnn cudnn.h cudnn)
if(TARGET found::cudnn)
  hotsoak_plugin(cudnn cudnn/cudnn.cpp)
  target_link_libraries(hotsoak_plugin_cudnn PRIVATE hotsoak_cuda_support found::cudnn ${CMAKE_DL_LIBS})
else()
  message(STATUS "hotsoak: cuDNN 9 not found, so conv cannot run on GPUs")
endif()

hotsoak_find(nccl nccl.h nccl)
if(TARGET found::nccl)
  hotsoak_plugin(nccl ${gpu_collectives})
  target_link_libraries(hotsoak_plugin_nccl PRIVATE hotsoak_cuda_support found::nccl)
else()
  message(STATUS "hotsoak: NCCL not found, so collectives cannot run on GPUs")
endif()

list(PREPEND CMAKE_PREFIX_PATH ${NVSHMEM_HOME} $ENV{NVSHMEM_HOME})
# NVIDIA's wheel has the host library only under its versioned name.
find_library(nvshmem_host_LIBRARY NAMES nvshmem_host libnvshmem_host.so.3)
hotsoak_find(nvshmem nvshmem_host.h nvshmem_device nvshmem_host)
if(TARGET found::nvshmem)
  hotsoak_plugin(nvshmem nvshmem/module.cpp nvshmem/shmem_kernels.cu)
  set_target_properties(hotsoak_plugin_nvshmem PROPERTIES
    CUDA_STANDARD 20 CUDA_ARCHITECTURES "${architectures}" CUDA_SEPARABLE_COMPILATION ON)
  target_compile_options(hotsoak_plugin_nvshmem PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets;-maxrregcount=64>")
  target_link_libraries(hotsoak_plugin_nvshmem PRIVATE hotsoak_cuda_vendor found::nvshmem CUDA::cudart)
else()
  message(STATUS "hotsoak: NVSHMEM 3 not found (set NVSHMEM_HOME), so only --transport p2p reaches another GPU")
endif()

# The header alone: the library is the driver's, and is loaded at run time.
hotsoak_find(nvml nvml.h)
if(TARGET found::nvml)
  hotsoak_sources(sources ${PROJECT_SOURCE_DIR}/src/sensors/nvml)
  hotsoak_plugin(nvml TIER control ${sources})
  hotsoak_unity_build(hotsoak_plugin_nvml)
  target_link_libraries(hotsoak_plugin_nvml PRIVATE found::nvml ${CMAKE_DL_LIBS})
else()
  message(STATUS "hotsoak: nvml.h not found, so GPUs have no telemetry")
endif()
