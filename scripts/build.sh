# shellcheck shell=bash
# shellcheck disable=SC2154
# Configures and builds hotsoak with the project's own environment.
# Sourced, with $root set to the checkout.

# shellcheck source=scripts/environment.sh
source "$root/scripts/environment.sh"
# shellcheck source=scripts/machine.sh
source "$root/scripts/machine.sh"
# shellcheck source=scripts/cuda.sh
source "$root/scripts/cuda.sh"
# shellcheck source=scripts/hip.sh
source "$root/scripts/hip.sh"
# shellcheck source=scripts/torch.sh
source "$root/scripts/torch.sh"
# shellcheck source=scripts/report.sh
source "$root/scripts/report.sh"
# shellcheck source=scripts/macos.sh
source "$root/scripts/macos.sh"

# Puts the build environment's tools first, and sets $prefix to it.
enter_build_environment() {
  [[ $system != Darwin ]] || require_usable_mac
  prefix=$(environment build "$root/environment.yml") || exit
  # The second folder has ar, strip and readelf, which a system with no compiler lacks.
  export PATH=$prefix/bin:$prefix/$HOSTTYPE-conda-linux-gnu/bin:$PATH
  export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  # With these, ccache keeps what uses a precompiled header, and does not preprocess a source twice.
  export CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1
  # ./dev adds this flag, which changes no object.
  export CCACHE_IGNOREOPTIONS=-Werror
  # Flags and search paths meant for another compiler would mix two sets of libraries.
  unset CXXFLAGS CPPFLAGS LDFLAGS CPATH CPLUS_INCLUDE_PATH LIBRARY_PATH CMAKE_PREFIX_PATH
}

make_build_folder() {
  mkdir -p "$root/build" && [[ -w $root/build ]] ||
    give_up "cannot write to $root/build; clone into a folder of your own"
}

# Of the build's output, passes on a line for each quarter of its steps, and all that is not a step.
show_progress() {
  local line step='^\[([0-9]+)/([0-9]+)\] ' shown=0 quarters
  while IFS= read -r line; do
    if [[ -n ${HOTSOAK_VERBOSE:-} || ! ($line =~ $step || $line == 'ninja: no work'* || $line == '-- '*) ]]; then
      printf '%s\n' "$line"
    elif [[ $line =~ $step ]] && ((BASH_REMATCH[2] >= 20)); then
      quarters=$((4 * BASH_REMATCH[1] / BASH_REMATCH[2]))
      ((quarters <= shown)) || say "built $((25 * quarters))% after $SECONDS s"
      shown=$((quarters > shown ? quarters : shown))
    fi
  done
}

# build FOLDER PARTS [TARGET...]. Several builds at once take turns. Every build compiles the program
# in the same way, and PARTS says what it has beside that:
#   main-job      the back ends for this machine's CPU and NVIDIA GPUs
#   everything    also the torch back end and the HTML report
#   development   also the tests, the simulator and the CUDA back end that runs on it
#   package       every back end, for every GPU
#   toolkit       the CUDA back end for every GPU, and the simulator for that CUDA
build() {
  local tree=$1 parts=$2 cuda=(-DHOTSOAK_CUDA=OFF) report=(-DHOTSOAK_REPORT=OFF) torch=(-DHOTSOAK_TORCH=OFF)
  enter_build_environment
  cuda_options "$parts"
  local hip=(-DHOTSOAK_HIP=OFF)
  [[ $parts == toolkit ]] || hip_options "$parts"
  if [[ $parts != main-job && $parts != toolkit ]]; then
    torch_options "$parts"
    report_options
  fi
  local toolchain=("-DCMAKE_CXX_COMPILER=$prefix/bin/g++")
  if [[ $system == Darwin ]]; then
    macos_options "$(xcrun --show-sdk-path)" "$prefix"
    toolchain+=("-DCMAKE_CXX_COMPILER=$prefix/bin/clang++")
  fi
  local options=(
    -DCMAKE_BUILD_TYPE=Release "-DCMAKE_PREFIX_PATH=$prefix" "${toolchain[@]}"
    "-DCMAKE_CXX_COMPILER_LAUNCHER=$root/scripts/compile.sh" "-DCMAKE_BUILD_RPATH=$prefix/lib" "${cuda[@]}"
    "-DMPI_HOME=${HOTSOAK_MPI_HOME:-$prefix}" "${hip[@]}" "${report[@]}" "${torch[@]}"
  )
  case $parts in
    development) options+=(-DHOTSOAK_WERROR=ON -DHOTSOAK_TESTS=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON) ;;
    package) options+=(-DHOTSOAK_WERROR=ON) ;;
    toolkit) options+=(-DHOTSOAK_WERROR=ON -DHOTSOAK_TESTS=ON) ;;
  esac
  # CMake ends a build's run path with an empty entry, by which libraries load from the current
  # folder. An installation's has none, but it leaves out every folder inside the checkout.
  [[ $(real_folder "$cache") == "$(real_folder "$root")"/* ]] ||
    options+=(-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON "-DCMAKE_INSTALL_RPATH=$prefix/lib")
  make_build_folder
  (
    set -o pipefail
    take_turn 9 "another build is using $tree"
    if [[ $(cat "$tree/options" 2>/dev/null) != "$root ${options[*]}" ]]; then
      say "building in $tree; from nothing, that takes some minutes"
      quietly cmake -S "$root" -B "$tree" -G Ninja --fresh "${options[@]}" || exit
      echo "$root ${options[*]}" >"$tree/options"
    fi
    NINJA_STATUS='[%f/%t] ' cmake --build "$tree" -- "${@:3}" | show_progress
  ) 9>"$tree.lock" >&2 || give_up "the build failed; the cause is above"
}
