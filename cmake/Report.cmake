# The parts of the HTML report, in share/hotsoak/report. Without them `report` writes all but a page.
option(HOTSOAK_REPORT "Install the HTML report if plotly.js is found" ON)
set(page_folder ${PROJECT_BINARY_DIR}/share/hotsoak/report)
file(REMOVE_RECURSE ${page_folder})
if(NOT HOTSOAK_REPORT)
  return()
endif()

set(plotly_places)
foreach(prefix IN LISTS HOTSOAK_PLOTLY_PREFIX CMAKE_PREFIX_PATH CMAKE_SYSTEM_PREFIX_PATH)
  file(GLOB found ${prefix}/lib/python3*/*-packages/plotly/package_data)
  list(APPEND plotly_places ${found})
endforeach()
find_file(HOTSOAK_PLOTLY plotly.min.js HINTS ${plotly_places} DOC "plotly.min.js, for the HTML report")
if(NOT HOTSOAK_PLOTLY)
  message(STATUS "hotsoak: plotly.js not found, so report writes no page; set HOTSOAK_PLOTLY to plotly.min.js")
  return()
endif()

file(GLOB page_parts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/results/page/*.js ${PROJECT_SOURCE_DIR}/src/results/page/*.css
     ${PROJECT_SOURCE_DIR}/src/results/page/*.html)
file(MAKE_DIRECTORY ${page_folder})
foreach(part IN LISTS page_parts)
  get_filename_component(name ${part} NAME)
  file(CREATE_LINK ${part} ${page_folder}/${name} SYMBOLIC)
endforeach()
file(COPY_FILE ${HOTSOAK_PLOTLY} ${page_folder}/plotly.min.js)
install(FILES ${page_parts} ${page_folder}/plotly.min.js DESTINATION share/hotsoak/report)

if(HOTSOAK_TESTS)
  # ./dev test names a Python that has Playwright.
  add_test(NAME Page.WorksOfflineInChromium
           COMMAND sh -c [[exec "${HOTSOAK_BROWSER_PYTHON:-python3}" "$@"]] sh
                   ${PROJECT_SOURCE_DIR}/tests/results/page_test.py --programs ${PROJECT_BINARY_DIR}/bin)
  set_tests_properties(Page.WorksOfflineInChromium PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS slow)
endif()
