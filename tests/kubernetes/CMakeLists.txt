function(kubernetes_test name)
  add_test(NAME Kubernetes.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${ARGN} ${PROJECT_BINARY_DIR}/bin)
  # The first to run installs the tools.
  set_tests_properties(Kubernetes.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 LABELS slow)
endfunction()

kubernetes_test(TheChartKeepsItsPromisesOnARealControlPlane --cluster chart_test.py)
kubernetes_test(TheChartRefusesBadValues values_test.py)
kubernetes_test(TheProblemDetectorsRuleKeepsItsContract problem_detector_test.py)
