# Empty libraries in the place of those that ./dev cross does not fetch for macOS. Their headers are
# those of the environment NATIVE. build_test.py checks that nothing but their symbols stays undefined.
set(folder ${CMAKE_BINARY_DIR}/stand_ins)
file(MAKE_DIRECTORY ${folder})
foreach(part include share)
  file(CREATE_LINK ${NATIVE}/${part} ${folder}/${part} SYMBOLIC)
endforeach()
list(APPEND CMAKE_PREFIX_PATH ${folder})
list(APPEND CMAKE_MODULE_PATH ${folder})

foreach(library hwloc gmp openblas dnnl)
  file(CONFIGURE OUTPUT ${folder}/lib/lib${library}.tbd CONTENT
       "--- !tapi-tbd\ntbd-version: 4\ntargets: [arm64-macos]\ninstall-name: /stand-in/lib${library}.dylib\n...\n")
endforeach()
foreach(package hwy MPI)
  file(CONFIGURE OUTPUT ${folder}/Find${package}.cmake CONTENT "set(${package}_FOUND ON)\nset(${package}_CXX_FOUND ON)\n")
endforeach()
foreach(target hwy::hwy MPI::MPI_CXX)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
endforeach()
add_link_options(LINKER:-undefined,dynamic_lookup)

include_directories(SYSTEM ${CMAKE_CURRENT_LIST_DIR}/include ${folder}/include)
# A new thread on macOS has a stack of only 512 KiB.
add_compile_options(-Wframe-larger-than=131072)
# OpenBLAS's header was configured for Linux, and names this type of it.
set_property(TARGET hwy::hwy PROPERTY INTERFACE_COMPILE_DEFINITIONS cpu_set_t=void)
set_property(TARGET MPI::MPI_CXX PROPERTY INTERFACE_COMPILE_DEFINITIONS OMPI_SKIP_MPICXX)
