# A copy of the program in which pretend_torch.cpp takes the place of the torch plugin.
set(tree ${CMAKE_CURRENT_BINARY_DIR}/tree)
set(torch_sources ${PROJECT_SOURCE_DIR}/src/backends/torch)
add_library(pretend_torch MODULE pretend_torch.cpp ${torch_sources}/nccl_all_reduce.cpp ${torch_sources}/runtime.cpp)
target_link_libraries(pretend_torch PRIVATE hotsoak_device CUDA::cudart -Wl,--no-as-needed found::nccl ${CMAKE_DL_LIBS})
target_include_directories(pretend_torch PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(pretend_torch PRIVATE HOTSOAK_REAL_TORCH="$<TARGET_FILE:hotsoak_plugin_torch>")
hotsoak_compile_in(measured pretend_torch)
set_target_properties(pretend_torch PROPERTIES PREFIX "" OUTPUT_NAME torch LIBRARY_OUTPUT_DIRECTORY ${tree}/lib/hotsoak)

add_custom_command(OUTPUT ${tree}/bin/hotsoak DEPENDS hotsoak
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:hotsoak> ${tree}/bin/hotsoak)
add_custom_target(hotsoak_with_pretend_torch DEPENDS ${tree}/bin/hotsoak pretend_torch)
file(MAKE_DIRECTORY ${tree}/bin ${tree}/lib/hotsoak)
foreach(part share lib/hotsoak/cpu.so lib/hotsoak/cuda.so lib/hotsoak/nvml.so lib/hotsoak/mpi.so)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/${part} ${tree}/${part} SYMBOLIC)
endforeach()
add_dependencies(hotsoak-tests hotsoak_with_pretend_torch)
target_compile_definitions(hotsoak-tests PRIVATE HOTSOAK_WITH_PRETEND_TORCH="${tree}/bin/hotsoak")
