find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
# An independent measure of how wide a line is.
find_package(ftxui REQUIRED)

# The tests' own code is not worth optimising.
hotsoak_tier(tests OPTIONS -O0 LINKS GTest::gmock nlohmann_json::nlohmann_json
             HEADERS <gmock/gmock.h> <nlohmann/json.hpp>)

hotsoak_sources(support support)
add_library(hotsoak_test_support STATIC ${support})
target_include_directories(hotsoak_test_support PUBLIC .)
target_link_libraries(hotsoak_test_support PUBLIC hotsoak_commands GTest::gmock nlohmann_json::nlohmann_json)
target_compile_definitions(hotsoak_test_support PUBLIC HOTSOAK_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           HOTSOAK_MPIEXEC="${MPIEXEC_EXECUTABLE}")

set(suites base platform sensors device workloads run judge results plan cli compat formats fuzz network)
if(TARGET hotsoak_plugin_cudnn AND TARGET hotsoak_plugin_nvml AND TARGET hotsoak_plugin_nccl AND TARGET hotsoak_plugin_nvshmem)
  add_subdirectory(gpusim)
  list(APPEND suites gpus)
else()
  if(HOTSOAK_WERROR AND HOTSOAK_CUDA)
    message(FATAL_ERROR "the tests of GPU code need cuDNN, NVML, NCCL and NVSHMEM; the messages above say which is missing")
  endif()
  message(STATUS "hotsoak: no tests of GPU code, which need the whole CUDA back end")
endif()
if(TARGET hotsoak_plugin_torch)
  list(APPEND suites models)
elseif(HOTSOAK_WERROR AND HOTSOAK_TORCH)
  message(FATAL_ERROR "the tests of models need LibTorch")
endif()
set(sources)
foreach(suite IN LISTS suites)
  hotsoak_sources(found ${suite})
  list(APPEND sources ${found})
endforeach()

# Compiled so that it is linted. Only ./dev fuzz has the library that it links with.
list(FILTER sources EXCLUDE REGEX "/libfuzzer_entry\\.cpp$")
add_library(libfuzzer_entry OBJECT fuzz/libfuzzer_entry.cpp)
target_link_libraries(libfuzzer_entry PRIVATE hotsoak_test_support)

# In bin/, beside the program, so that it finds the plugins and the profiles in the same way.
add_executable(hotsoak-tests main.cpp ${sources})
target_link_libraries(hotsoak-tests PRIVATE hotsoak_test_support rapidcheck ftxui::screen)
hotsoak_compile_in(tests hotsoak_test_support libfuzzer_entry hotsoak-tests)
hotsoak_unity_build(hotsoak_test_support hotsoak-tests)

add_library(stale_plugin MODULE stale_plugin.cpp)
target_link_libraries(stale_plugin PRIVATE hotsoak_options)
target_compile_definitions(hotsoak-tests PRIVATE HOTSOAK_STALE_PLUGIN="$<TARGET_FILE:stale_plugin>")
add_library(fake_hip MODULE fake_hip.cpp)
target_compile_definitions(hotsoak-tests PRIVATE HOTSOAK_FAKE_HIP="$<TARGET_FILE:fake_hip>")
set_target_properties(fake_hip PROPERTIES CXX_VISIBILITY_PRESET default)
add_dependencies(hotsoak-tests hotsoak stale_plugin fake_hip)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_library(bad_core MODULE bad_core.cpp)
  target_link_libraries(bad_core PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(bad_core PROPERTIES CXX_VISIBILITY_PRESET default)
  target_compile_definitions(hotsoak-tests PRIVATE HOTSOAK_BAD_CORE="$<TARGET_FILE:bad_core>")
  add_dependencies(hotsoak-tests bad_core)
endif()

include(GoogleTest)
include(slow_tests.cmake)
set(discovery DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
gtest_discover_tests(hotsoak-tests TEST_FILTER ${slow_tests}-${lone_tests} ${discovery} LABELS slow)
gtest_discover_tests(hotsoak-tests TEST_FILTER ${lone_tests} ${discovery} LABELS slow RUN_SERIAL ON)
gtest_discover_tests(hotsoak-tests TEST_FILTER -${slow_tests} ${discovery})
add_subdirectory(backends)
add_subdirectory(kubernetes)
add_subdirectory(macos)
if(gpus IN_LIST suites AND models IN_LIST suites)
  add_subdirectory(pretend_torch)
endif()

# ./dev test names a Python that has jsonschema, and then this cannot be skipped.
add_test(NAME Schemas.HoldForEveryWriterAndRejectPlantedFaults
         COMMAND sh -c [[exec "${HOTSOAK_BROWSER_PYTHON:-python3}" "$@"]] sh
                 ${CMAKE_CURRENT_SOURCE_DIR}/results/schema_test.py --programs ${PROJECT_BINARY_DIR}/bin)
set_tests_properties(Schemas.HoldForEveryWriterAndRejectPlantedFaults PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 LABELS slow)

if(CMAKE_BUILD_WITH_INSTALL_RPATH)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/stray_library/libc.so.6 "not a library\n")
  add_test(NAME Libraries.AreNotLoadedFromTheCurrentFolder COMMAND hotsoak --version
           WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stray_library)
endif()

# The linter borrows the C++ library of set-up's compiler.
if(EXISTS "${CMAKE_PREFIX_PATH}/conda-meta")
  add_test(NAME Lint.ChecksWhatChangedAndCatchesLeaksInAUnit
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lint/run.sh ${CMAKE_PREFIX_PATH})
  set_tests_properties(Lint.ChecksWhatChangedAndCatchesLeaksInAUnit PROPERTIES TIMEOUT 600 LABELS slow)
endif()

add_test(NAME Layering.HoldsInTheSources
         COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/src -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/bad_layers/judge/peek.cpp "#include \"workloads/workload.hpp\"\n")
add_test(NAME Layering.CatchesAnUpwardInclude
         COMMAND ${CMAKE_COMMAND} -DSOURCES=${CMAKE_CURRENT_BINARY_DIR}/bad_layers
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)
set_tests_properties(Layering.CatchesAnUpwardInclude PROPERTIES
                     PASS_REGULAR_EXPRESSION "judge/peek.cpp may not include workloads")

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/linux_only/run/worker/peek.cpp "#include <sys/prctl.h>\n")
add_test(NAME Layering.CatchesLinuxOutsideThePlatform
         COMMAND ${CMAKE_COMMAND} -DSOURCES=${CMAKE_CURRENT_BINARY_DIR}/linux_only
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)
set_tests_properties(Layering.CatchesLinuxOutsideThePlatform PROPERTIES
                     PASS_REGULAR_EXPRESSION "worker/peek.cpp uses what only Linux has")

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/macos_only/sensors/peek.cpp "#ifdef __APPLE__\n#endif\n")
add_test(NAME Layering.CatchesMacosOutsideThePlatform
         COMMAND ${CMAKE_COMMAND} -DSOURCES=${CMAKE_CURRENT_BINARY_DIR}/macos_only
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)
set_tests_properties(Layering.CatchesMacosOutsideThePlatform PROPERTIES
                     PASS_REGULAR_EXPRESSION "sensors/peek.cpp uses what only macOS has")

add_test(NAME Vendors.AreTestedForOnlyInTheirOwnLayers
         COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/src -P ${CMAKE_CURRENT_SOURCE_DIR}/vendors.cmake)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/vendor_tests/judge/kind.cpp "if (kind != DeviceKind::rocm) {}\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/vendor_tests/plan/backend.cpp "if (backend == \"hip\") {}\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/vendor_tests/run/bus.cpp "count(PciGpu::Kind::nvidia)\n")
add_test(NAME Vendors.CatchesATestForAMaker
         COMMAND ${CMAKE_COMMAND} -DSOURCES=${CMAKE_CURRENT_BINARY_DIR}/vendor_tests
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/vendors.cmake)
set_tests_properties(Vendors.CatchesATestForAMaker PROPERTIES
                     PASS_REGULAR_EXPRESSION "kind.cpp tests for.*backend.cpp tests for.*bus.cpp tests for")

add_test(NAME Embedding.AnotherProjectTakesItInAsASubdirectory
         COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/embedding ${CMAKE_CURRENT_BINARY_DIR}/embedding
                 --build-generator ${CMAKE_GENERATOR} --build-noclean --build-target outer
                 --build-options --fresh -DHOTSOAK=${PROJECT_SOURCE_DIR} -DHOTSOAK_CUDA=OFF -DHOTSOAK_TORCH=OFF -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                                 -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER} "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}")
