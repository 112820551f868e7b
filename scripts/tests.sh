# shellcheck shell=bash
# shellcheck disable=SC2154
# Builds everything and runs the tests. Sourced by ./dev.

# run_tests [--quick] [tests/PATH...] [CTEST_OPTION...]
run_tests() {
  local options=(--parallel 2) paths=() tools
  while [[ ${1:-} == --quick || ${1:-} == tests/* ]]; do
    if [[ $1 == --quick ]]; then
      # These spend much of their time waiting for processes to start and end.
      options=(--label-exclude slow --parallel 3)
    else
      [[ -e $root/$1 ]] || give_up "there is no $1"
      paths+=("$root/$1")
    fi
    shift
  done
  build_development
  enter_report_test_environment
  enter_cluster_test_environment
  tools=$(environment inspect "$root/environment.yml" inspect) || exit
  if [[ ${#paths[@]} -gt 0 ]]; then
    "$HOTSOAK_CLUSTER_TOOLS/python3" "$root/scripts/tests_in.py" "$folder" "${paths[@]}" >"$folder/chosen-tests"
    options+=(--tests-from-file "$folder/chosen-tests")
  fi
  # Tests share the cores, where a thread that spins holds up the one that it waits for.
  export OMP_WAIT_POLICY=passive
  # The last folder has a python3, for a machine that has only a conda client.
  PATH=$tools/bin:$PATH:$HOTSOAK_CLUSTER_TOOLS ctest --test-dir "$folder" --output-on-failure --no-tests=error \
    "${options[@]}" "$@"
}
