# What lets hotsoak be started under other tools' names.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
foreach(tool torch-hammer gpubench gpu-benchmark)
  file(CREATE_LINK hotsoak ${PROJECT_BINARY_DIR}/bin/${tool} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/bin/${tool} DESTINATION bin)
endforeach()

# For ReFrame checks, which start `python3 SCRIPT`.
configure_file(${PROJECT_SOURCE_DIR}/src/compat/torch_hammer/torch-hammer.py ${PROJECT_BINARY_DIR}/bin/torch-hammer.py COPYONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/torch-hammer.py DESTINATION bin)
