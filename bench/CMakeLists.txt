if(TARGET hotsoak_highway)
  set(cpu ${PROJECT_SOURCE_DIR}/src/backends/cpu)
  add_executable(hotsoak-limits limits.cpp ${cpu}/limits.cpp ${cpu}/team.cpp)
  target_link_libraries(hotsoak-limits PRIVATE hotsoak_sensors hotsoak_highway)
endif()

add_executable(hotsoak-detection detection.cpp)
target_link_libraries(hotsoak-detection PRIVATE hotsoak_test_support)
hotsoak_compile_in(tests hotsoak-detection)
