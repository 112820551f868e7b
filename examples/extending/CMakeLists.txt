# A second hotsoak, in build/*/extended, that differs by the examples' three files and one line in each
# of three lists. In hotsoak itself, a workload and a rule need no CMake, and a back end one hotsoak_plugin().
set(tree ${PROJECT_BINARY_DIR}/extended)
set(sources ${PROJECT_SOURCE_DIR}/src)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${tree}/bin)

function(add_line list line)
  file(CONFIGURE OUTPUT ${tree}/lists/${list} CONTENT "#include \"${sources}/${list}\"\n${line}\n")
endfunction()
add_line(workloads/catalogue.inc "WORKLOAD(axpy)")
add_line(plan/backends.inc "BACKEND(plain)")
# In hotsoak itself, the build writes this line.
file(CONFIGURE OUTPUT ${tree}/lists/judge/rule_families.inc
     CONTENT "#include \"${PROJECT_BINARY_DIR}/generated/judge/rule_families.inc\"\nRULE_FAMILY(fan)\n")

# The files that read the lists are compiled again, and the linker prefers these to the libraries'.
add_library(hotsoak_extension OBJECT axpy.cpp fan.cpp ${sources}/workloads/catalogue.cpp ${sources}/plan/settings.cpp
            ${sources}/judge/rule.cpp)
target_include_directories(hotsoak_extension BEFORE PRIVATE ${tree}/lists)
target_link_libraries(hotsoak_extension PUBLIC hotsoak_commands)

add_executable(hotsoak_extended ${sources}/cli/main.cpp)
target_link_libraries(hotsoak_extended PRIVATE hotsoak_extension)
set_target_properties(hotsoak_extended PROPERTIES OUTPUT_NAME hotsoak)

add_library(hotsoak_plugin_plain MODULE plain_backend.cpp)
target_link_libraries(hotsoak_plugin_plain PRIVATE hotsoak_device)
set_target_properties(hotsoak_plugin_plain PROPERTIES
  PREFIX "" OUTPUT_NAME plain LIBRARY_OUTPUT_DIRECTORY ${tree}/lib/hotsoak)

file(MAKE_DIRECTORY ${tree}/lib/hotsoak)
foreach(part share lib/hotsoak/cpu.so)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/${part} ${tree}/${part} SYMBOLIC)
endforeach()

find_package(GTest REQUIRED)
add_executable(hotsoak-example-tests axpy_test.cpp fan_test.cpp plain_backend_test.cpp)
target_link_libraries(hotsoak-example-tests PRIVATE hotsoak_extension hotsoak_test_support GTest::gmock_main)
hotsoak_compile_in(tests hotsoak-example-tests)
hotsoak_unity_build(hotsoak-example-tests)
add_dependencies(hotsoak-example-tests hotsoak hotsoak_extended hotsoak_plugin_plain)
add_test(NAME Manual.ExamplesOfAWorkloadARuleAndABackEndWork COMMAND hotsoak-example-tests)
