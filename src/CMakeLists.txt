file(GLOB contract CONFIGURE_DEPENDS core/*.hpp device/*.hpp system/sensors.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${contract})
set(build_id "${PROJECT_VERSION} ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
foreach(header IN LISTS contract)
  file(SHA256 ${header} header_digest)
  string(SHA256 build_id "${build_id}${header_digest}")
endforeach()
configure_file(device/build_id.hpp.in ${PROJECT_BINARY_DIR}/generated/device/build_id.hpp)

# Whatever is timed, or checks an answer. Complex products need no care for infinities there: NaN
# fails a check either way.
hotsoak_tier(measured OPTIONS -O3 $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>)
# What handles each sample or each stored result.
hotsoak_tier(results OPTIONS -O1)
# What runs a few times for each case.
hotsoak_tier(control OPTIONS -Og)

set(json nlohmann_json::nlohmann_json)
hotsoak_library(core TIER results LINKS ${json})
hotsoak_library(system TIER control USES core LINKS found::hwloc Threads::Threads)
hotsoak_library(device TIER measured USES system LINKS ${CMAKE_DL_LIBS})
hotsoak_library(workloads TIER measured USES device system LINKS ${json})
hotsoak_library(worker TIER results USES workloads)
hotsoak_library(supervisor TIER control USES system)
hotsoak_library(judge TIER results USES core)
hotsoak_library(report TIER results USES judge LINKS ${json})
hotsoak_library(runner TIER control USES supervisor workloads report LINKS yaml-cpp::yaml-cpp)
hotsoak_library(cli TIER control USES runner worker LINKS CLI11::CLI11 spdlog::spdlog ftxui::dom ftxui::screen)
target_compile_definitions(hotsoak_core PUBLIC HOTSOAK_VERSION="${PROJECT_VERSION}")

foreach(library gmp:bigint openssl:hash zlib:compress)
  string(REPLACE ":" ";" library ${library})
  list(POP_FRONT library name workload)
  hotsoak_optional(hotsoak_workloads ${name} "${workload} is unsupported")
endforeach()
find_program(HOTSOAK_FIO fio DOC "fio, for the disk workload; without it, the one on PATH at run time")
set_source_files_properties(workloads/host/fio.cpp PROPERTIES COMPILE_DEFINITIONS HOTSOAK_FIO="${HOTSOAK_FIO}")
# Objects of their own, so that examples/extending can replace them.
set_source_files_properties(workloads/catalogue.cpp runner/settings.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(hotsoak cli/main.cpp)
target_link_libraries(hotsoak PRIVATE hotsoak_cli)
hotsoak_compile_in(control hotsoak)
# The linker keeps the first copy of a template that it meets, so the most optimised ones go first.
foreach(folder device workloads core worker judge report)
  target_sources(hotsoak PRIVATE $<TARGET_OBJECTS:hotsoak_${folder}>)
endforeach()
install(TARGETS hotsoak RUNTIME DESTINATION bin)

add_subdirectory(backends/cpu)
if(HOTSOAK_CUDA)
  add_subdirectory(backends/cuda)
endif()
if(HOTSOAK_TORCH)
  add_subdirectory(backends/torch)
endif()
if(HOTSOAK_MPI)
  add_subdirectory(backends/mpi)
endif()
