if(TARGET hotsoak_highway)
  add_executable(hotsoak-limits limits.cpp)
  target_include_directories(hotsoak-limits PRIVATE ${PROJECT_SOURCE_DIR})
  # Every Highway target, for the one that has bf16 dot products.
  target_link_libraries(hotsoak-limits PRIVATE hotsoak_system hwy::hwy OpenMP::OpenMP_CXX)
  target_compile_definitions(hotsoak-limits PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_SPR|HWY_AVX10_2)")
  target_sources(hotsoak-limits PRIVATE ${PROJECT_SOURCE_DIR}/src/backends/cpu/team.cpp)
endif()
