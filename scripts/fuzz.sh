# shellcheck shell=bash
# shellcheck disable=SC2154
# Fuzzes the readers with libFuzzer, under ASan and UBSan. Sourced by dev.

# build_fuzzer TREE. Clang takes the build environment's C++ library, so that their objects link.
build_fuzzer() {
  local tools gcc=("$prefix"/lib/gcc/*/*) sysroot=("$prefix"/*/sysroot)
  tools=$(environment lint "$root/environment.yml" lint) || exit
  export PATH=$PATH:$tools/bin
  cmake -S "$root/tests/fuzz" -B "$1" -G Ninja "-DHOTSOAK_BUILD=$folder" \
    "-DCMAKE_CXX_COMPILER=$tools/bin/clang++" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    "-DCMAKE_CXX_FLAGS=--no-default-config '--gcc-install-dir=${gcc[0]}' '--sysroot=${sysroot[0]}' '-isystem$prefix/include'" \
    "-DCMAKE_EXE_LINKER_FLAGS='-L$prefix/lib'" "-DCMAKE_BUILD_RPATH=$prefix/lib" >&2 ||
    give_up "the fuzzer could not be configured; the cause is above"
  cmake --build "$1" >&2 || give_up "the fuzzer's build failed; the cause is above"
}

# run_fuzzer TREE SECONDS NAME: goes on from the corpus of earlier runs.
run_fuzzer() {
  local place=$1/$3
  mkdir -p "$place/corpus"
  if HOTSOAK_HARNESS=$3 TMPDIR=$place UBSAN_OPTIONS=print_stacktrace=1 \
    "$1/hotsoak-fuzz" "-max_total_time=$2" -timeout=60 -rss_limit_mb=3072 "-artifact_prefix=$place/" \
    "$place/corpus" "$root/tests/fuzz/inputs/$3" >"$place/log" 2>&1; then
    echo "$3: $(tail -1 "$place/log")"
  else
    tail -60 "$place/log"
    echo "$3: a finding; once it is fixed, keep it in tests/fuzz/inputs/$3"
    return 1
  fi
}

# fuzz [SECONDS [NAME...]]: each harness for that long.
fuzz() {
  local seconds=${1:-60} names=("${@:2}") tree=$root/build/fuzz all name status=0
  mapfile -t all < <(ls "$root/tests/fuzz/inputs")
  [[ $seconds =~ ^[1-9][0-9]*$ ]] || refuse
  [[ ${#names[@]} -gt 0 ]] || names=("${all[@]}")
  for name in "${names[@]}"; do
    [[ " ${all[*]} " != *" $name "* ]] || continue
    say "there is no harness '$name'; choose from: ${all[*]}"
    exit 2
  done
  build_development
  build_fuzzer "$tree"
  for name in "${names[@]}"; do run_fuzzer "$tree" "$seconds" "$name" || status=1; done
  return "$status"
}
