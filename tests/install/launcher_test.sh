#!/usr/bin/env bash
# launcher_test.sh TEST: tries ./hotsoak and ./dev with stand-ins for the conda client and for CMake.
set -euo pipefail
project=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p 'a clone/src'
cp -r "$project"/{hotsoak,dev,scripts,cmake,CMakeLists.txt,environment.yml} 'a clone'

cat >client <<'END'
#!/bin/bash
echo "install ${4##*/}" >>"$SCRATCH/calls"
mkdir -p "$4"/{bin,lib}
touch "$4/lib/libtorch.so"
cp "$SCRATCH/cmake" "$4/bin"
END
cat >cmake <<'END'
#!/bin/bash
if [[ $1 != --build ]]; then
  mkdir -p "$4/bin"
  printf '%s\n' "$@" | sed -n 's/^-D\([A-Z_]*\)=/\1:STRING=/p' >"$4/CMakeCache.txt"
  [[ $* != *HOTSOAK_TESTS=ON* ]] || ln -sf /usr/bin/env "$4/bin/gpusim"
  exit
fi
echo "build ${*:4}" >>"$SCRATCH/calls"
# It lasts until every other rank has had to wait.
while ((SECONDS < 100 && $(cat "$SCRATCH"/*.err | grep -c waiting) < ${OTHERS:-0})); do sleep 0.05; done
[[ -z ${BROKEN:-} ]] || exit 1
printf '#!/bin/sh\necho ran "$@"\n' >"$2/bin/hotsoak"
chmod +x "$2/bin/hotsoak"
END
chmod +x client cmake
touch none.err
unset HOTSOAK_TORCH HOTSOAK_PLOTLY HOTSOAK_CUDA
export NVSHMEM_HOME=$scratch
export SCRATCH=$scratch MAMBA_EXE=$scratch/client HOTSOAK_CACHE=$scratch/cache HOTSOAK_SYSTEM_ROOT=$scratch

# expect WHAT FOUND WANTED
expect() {
  [[ $2 == "$3" ]] && return
  echo "$1: found '$2' and wanted '$3'"
  tail ./*.err
  exit 1
}

calls() { grep -c "^$1" calls || true; }
launch() { 'a clone/hotsoak' "$@" 2>>alone.err; }

# Prints each rank's output and exit code.
start_eight_ranks() {
  for rank in {1..8}; do
    { OTHERS=7 'a clone/hotsoak' "$@" 2>"$rank.err" && echo 0 || echo $?; } | paste -sd ' ' &
  done
  wait
}

ranks_build_once() {
  expect ranks "$(start_eight_ranks run gemm | grep -cx 'ran run gemm 0')" 8
  expect builds "$(calls build)" 1
  expect environments "$(calls install)" 3
  touch --date '1 minute ago' 'a clone'/build/*/built
  rm ./[1-8].err
  expect 'ranks after an edit' "$(start_eight_ranks | grep -cx 'ran 0')" 8
  expect 'builds after an edit' "$(calls build)" 2
}

ranks_share_a_failure() {
  expect 'inconclusive ranks' "$(BROKEN=1 start_eight_ranks | grep -cx 3)" 8
  expect builds "$(calls build)" 1
  expect 'a later start' "$(launch)" ran
}

libtorch_comes_on_need() {
  has_torch() { sed -n 's/^HOTSOAK_TORCH:STRING=//p' 'a clone'/build/*/CMakeCache.txt; }
  expect 'the main job' "$(launch) $(launch check) $(has_torch) $(calls install) $(calls build)" 'ran ran check OFF 1 1'
  expect 'another profile' "$(launch check --profile models) $(has_torch)" 'ran check --profile models ON'
  expect 'later starts' "$(launch) $(launch list) $(calls build)" 'ran ran list 2'
  touch --date '1 minute ago' 'a clone'/build/*/built
  expect 'the main job after an edit' "$(launch) $(has_torch) $(calls build)" 'ran ON 3'

  rm -r 'a clone/build'
  mkdir -p sys/bus/pci/devices/mi300
  echo 0x1002 >sys/bus/pci/devices/mi300/vendor
  echo 0x120000 >sys/bus/pci/devices/mi300/class
  echo 0x74a1 >sys/bus/pci/devices/mi300/device
  expect 'the main job on AMD GPUs' "$(launch) $(has_torch)" 'ran ON'
}

dev_adds_to_the_build_that_users_run() {
  local tree
  option() { sed -n "s/^HOTSOAK_$1:STRING=//p" "$tree/CMakeCache.txt"; }
  # ./dev takes no notice of HOTSOAK_SYSTEM_ROOT.
  echo "system_root='$scratch'" >>'a clone/scripts/machine.sh'
  expect 'a first start' "$(launch)" ran
  tree=$(dirname "$PWD"/'a clone'/build/*/built)
  # As an earlier release left it.
  mkdir -p 'a clone/build/dev/bin'
  expect './dev' "$('a clone/dev' sim -- list 2>>alone.err) $(option TESTS)" 'ran list ON'
  expect 'build/dev' "$(readlink -f 'a clone/build/dev')" "$(readlink -f "$tree")"
  expect 'a start after ./dev' "$(launch list) $(calls build)" 'ran list 2'
  touch --date '1 minute ago' "$tree/built"
  expect 'a start after an edit' "$(launch) $(option TESTS)" 'ran ON'
  expect targets "$(grep ^build calls | paste -sd ,)" 'build hotsoak_manual,build all,build hotsoak_manual'
}

only_a_package_is_for_every_gpu() {
  # shellcheck disable=SC2016
  architectures() {
    PATH=$scratch:$PATH root='a clone' bash -c 'source "$root/scripts/build.sh"
      for parts in everything development package; do echo "[$(architectures_for $parts)]"; done' | paste -sd ' '
  }
  expect 'no GPU' "$(architectures)" '[] [75] []'
  mkdir dev && touch dev/nvidiactl
  printf '#!/bin/sh\nprintf "9.0\\n7.0\\n9.0\\n"\n' >nvidia-smi && chmod +x nvidia-smi
  expect 'two kinds of GPU' "$(architectures)" '[70;90] [70;75;90] []'
  printf '#!/bin/sh\nexit 9\n' >nvidia-smi
  expect 'GPUs whose driver does not answer' "$(architectures)" '[] [] []'
}

# the_main_job_needs_no_libtorch PROGRAM
the_main_job_needs_no_libtorch() {
  local models='train-|infer|torch'
  unset HOTSOAK_SYSTEM_ROOT
  expect 'models in the default profile' "$(grep -cE "$models" "$project/profiles/quick.yaml")" 0
  expect 'the default plan' "$("$1" --dry-run 2>&1 | grep -cE "\b($models)")" 0
  expect 'a plan with a model' "$("$1" run train-mlp --device cpu --dry-run 2>&1 | grep -m1 -cE "$models")" 1
}

"$@"
