# The CPU plugin's own code, linked in, so that a test can name what a trial would choose.
add_executable(hotsoak-cpu-tests access_mode_test.cpp products_test.cpp shapes_test.cpp $<TARGET_OBJECTS:hotsoak_plugin_cpu>)
target_link_libraries(hotsoak-cpu-tests PRIVATE hotsoak_test_support GTest::gmock_main
                      $<TARGET_PROPERTY:hotsoak_plugin_cpu,LINK_LIBRARIES>)
hotsoak_unity_build(hotsoak-cpu-tests)
# Without the precompiled header, which OpenMP does not suit.
target_compile_options(hotsoak-cpu-tests PRIVATE -O0)
add_dependencies(hotsoak-cpu-tests hotsoak)
gtest_discover_tests(hotsoak-cpu-tests ${discovery})
