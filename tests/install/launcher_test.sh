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
echo "the solver's output"
[[ -z ${OFFLINE:-} ]] || exit 1
mkdir -p "$4"/{bin,lib}
touch "$4"/lib/libtorch.{so,dylib}
echo "${@:8}" >"$4/packages"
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
for ((step = 1; step <= 100; ++step)); do echo "[$step/100] Building"; done
[[ -z ${BROKEN:-} ]] || { echo 'a.cpp:1: error' && exit 1; }
printf '#!/bin/sh\necho ran "$@"\n' >"$2/bin/hotsoak"
chmod +x "$2/bin/hotsoak"
END
chmod +x client cmake
touch none.err
unset HOTSOAK_TORCH HOTSOAK_PLOTLY HOTSOAK_CUDA HOTSOAK_VERBOSE ROCM_PATH CI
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

set_up_says_little_unless_it_fails() {
  expect 'no network' "$(OFFLINE=1 'a clone/hotsoak' 2>&1 | grep -c solver)" 1
  expect 'a broken source' "$(BROKEN=1 'a clone/hotsoak' 2>&1 | grep -c 'a.cpp:1: error')" 1
  rm -r cache 'a clone/build'
  expect 'a first start' "$(launch) $(grep -vc '^hotsoak: ' alone.err) $(grep -c '% after' alone.err)" 'ran 0 4'
  rm -r cache 'a clone/build'
  expect 'all on request' "$(HOTSOAK_VERBOSE=1 'a clone/hotsoak' 2>&1 | grep -c 'solver\|Building')" 101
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

  rm -r 'a clone/build'
  mkdir -p opt/rocm/include/hip sys/class/kfd/kfd/topology/nodes/2
  touch opt/rocm/include/hip/hip_version.h
  echo 'gfx_target_version 90402' >sys/class/kfd/kfd/topology/nodes/2/properties
  expect 'the main job with ROCm' "$(launch) $(has_torch)" 'ran OFF'
  expect 'its options' "$(sed -En 's/^HOTSOAK_(HIP|ROCM)\w*:STRING=//p' 'a clone'/build/*/CMakeCache.txt | paste -sd ' ')" \
    "ON $(pwd -P)/opt/rocm gfx942"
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

# Sets $on_a_mac to a command's start that gives it a Mac's programs and no others, as far as Linux can.
pretend_to_be_a_mac() {
  local name
  mkdir mac
  for name in bash cat chmod cp cut dirname find grep ln mkdir perl readlink rm sed shasum sleep touch; do
    # BSD's tools have no long options.
    # shellcheck disable=SC2016
    printf '#!/bin/sh\ncase " $* " in *" --"[a-z]*) [ %s = bash ] || [ %s = perl ] || exit 64 ;; esac\nexec %s "$@"\n' \
      "$name" "$name" "$(command -v "$name")" >"mac/$name"
  done
  # shellcheck disable=SC2016
  {
    printf '#!/bin/sh\n[ "$1" = -s ] && echo Darwin || echo "${MACHINE:-arm64}"\n' >mac/uname
    printf '#!/bin/sh\necho "${RELEASE:-15.5}"\n' >mac/sw_vers
    printf '#!/bin/sh\n[ -z "$NO_TOOLS" ] && echo /an/sdk\n' >mac/xcrun
  }
  chmod +x mac/*
  echo 'enable -n mapfile readarray' >old-bash
  on_a_mac=(env "PATH=$scratch/mac" BASH_COMPAT=32 "BASH_ENV=$scratch/old-bash")
}

a_mac_sets_up_with_its_own_tools() {
  local rank
  option() { sed -n "s/^$1:STRING=//p" 'a clone'/build/*/CMakeCache.txt; }
  pretend_to_be_a_mac
  mkdir links && ln -s '../a clone/hotsoak' links/hotsoak
  expect 'three starts at once' "$(for rank in 1 2 3; do
    OTHERS=2 "${on_a_mac[@]}" links/hotsoak 2>"$rank.err" &
  done | paste -sd ' ')" 'ran ran ran'
  expect 'those that waited for the lock' "$(cat ./[1-3].err | grep -c waiting) $(calls build)" '2 1'
  expect 'other complaints' "$(cat ./[1-3].err | grep -vc '^hotsoak: [bwi]')" 0
  expect 'LibTorch in the main job' "$(option HOTSOAK_TORCH)" ON
  expect toolchain "$(basename "$(option CMAKE_CXX_COMPILER)") $(option CMAKE_OSX_SYSROOT)" 'clang++ /an/sdk'
  expect compilers "$(grep -oE '\b(clangxx|gxx|sysroot|llvm-openmp)' cache/build-*/packages | paste -sd ' ')" 'llvm-openmp clangxx'
  rm cache/torch-*/lib/libtorch.so
  touch --date '1 hour ago' 'a clone'/build/*/everything
  touch --date '2 hours ago' cache/torch-*/lib/libtorch.dylib
  expect 'a later start' "$("${on_a_mac[@]}" links/hotsoak run gemm) $(calls build)" 'ran run gemm 1'
  touch --date '1 minute ago' 'a clone'/build/*/built
  expect 'a start after an edit' "$("${on_a_mac[@]}" links/hotsoak 2>>alone.err) $(calls build)" 'ran 2'
}

an_unfit_mac_is_told_why() {
  local unfit status
  pretend_to_be_a_mac
  for unfit in MACHINE=x86_64:Rosetta 'RELEASE=13.6:macOS 14' NO_TOOLS=1:xcode-select; do
    "${on_a_mac[@]}" "${unfit%:*}" 'a clone/hotsoak' 2>alone.err && status=0 || status=$?
    expect "$unfit" "$status $(grep -c "${unfit#*:}" alone.err)" '3 1'
  done
  expect 'what was installed' "$(find . -name packages)" ''
}

# No bash 3.2 can be installed here, so this looks for what it and BSD's tools lack.
the_scripts_suit_bash_3() {
  local syntax='\|&|&>>|;;?&|\bcoproc\b|\[\[ -v |\{[a-z_]+\}[<>]'
  # shellcheck disable=SC2016
  local newer='\b(mapfile|readarray|realpath|timeout|nproc|BASHPID|EPOCH[A-Z]+|wait -n)\b|(declare|local) -[a-z]*[Aglnu]'
  newer+='|\$\{[a-z_]+(\[[^]]*\])?(,|\^|@[A-Za-z])|\[-[0-9]+\]|\$\{@\}|readlink -f|sed -[a-zA-Z]*[ir]|date .*%N|stat -c|grep -[a-zA-Z]*P'
  newer+='|\b(touch|date|mkdir|rm|ln|cp|mv|cut|sort) --[a-z]'
  found() { grep -hvE '^ *#' "${@:2}" | grep -E "$1" || true; }
  local sourced
  cd 'a clone'
  # shellcheck disable=SC2016
  mapfile -t sourced < <(sed -n 's|^source "$root/\(.*\)"|\1|p' scripts/build.sh)
  # The scripts for other makers' GPUs are read on a Mac, but do nothing there.
  expect syntax "$(found "$syntax" hotsoak scripts/{release,compile,build}.sh "${sourced[@]}")" ''
  expect commands "$(found "$newer" hotsoak scripts/{release,machine,build,environment,macos,torch,report,compile}.sh)" ''
  # shellcheck disable=SC2016
  printf '%s\n' 'mapfile -t a' 'echo "${a,,}"' 'touch --date 1 a' 'local -A a' 'a |& b' 'echo "${a[-1]}"' >planted
  expect 'planted ones' "$(found "$syntax|$newer" planted | grep -c .)" 6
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
