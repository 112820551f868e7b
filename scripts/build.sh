# shellcheck shell=bash
# shellcheck disable=SC2154
# Configures and builds a CMake preset with the project's own environment.
# Sourced, with $root set to the checkout.

# shellcheck source=scripts/environment.sh
source "$root/scripts/environment.sh"
# shellcheck source=scripts/machine.sh
source "$root/scripts/machine.sh"
# shellcheck source=scripts/cuda.sh
source "$root/scripts/cuda.sh"
# shellcheck source=scripts/torch.sh
source "$root/scripts/torch.sh"
# shellcheck source=scripts/report.sh
source "$root/scripts/report.sh"

# Puts the build environment's tools first, and sets $prefix to it.
enter_build_environment() {
  prefix=$(environment build "$root/environment.yml") || exit
  # The second folder has ar, strip and readelf, which a system with no compiler lacks.
  export PATH=$prefix/bin:$prefix/$HOSTTYPE-conda-linux-gnu/bin:$PATH
  export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  # Flags and search paths meant for another compiler would mix two sets of libraries.
  unset CXXFLAGS CPPFLAGS LDFLAGS CPATH CPLUS_INCLUDE_PATH LIBRARY_PATH CMAKE_PREFIX_PATH
}

make_build_folder() {
  mkdir -p "$root/build" && [[ -w $root/build ]] ||
    give_up "cannot write to $root/build; clone into a folder of your own"
}

# build PRESET FOLDER GPUS [main-job]: GPUS is `none`, `present` or `all`, and `main-job` leaves out
# LibTorch and plotly.js. Several builds at once take turns.
build() {
  local preset=$1 tree=$2 cuda=(-DHOTSOAK_CUDA=OFF)
  enter_build_environment
  case $3 in
    present) cuda_options "$(gpu_architectures)" ;;
    all) cuda_options '' ;;
  esac
  local report=(-DHOTSOAK_REPORT=OFF) torch=(-DHOTSOAK_TORCH=OFF)
  if [[ ${4:-} != main-job ]]; then
    torch_options "$3"
    report_options
  fi
  local options=(
    "-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_CXX_COMPILER=$prefix/bin/g++"
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "-DCMAKE_BUILD_RPATH=$prefix/lib" "${cuda[@]}"
    "-DMPI_HOME=${HOTSOAK_MPI_HOME:-$prefix}" "${report[@]}" "${torch[@]}"
  )
  # CMake ends a build's run path with an empty entry, by which libraries load from the current
  # folder. An installation's has none, but it leaves out every folder inside the checkout.
  [[ $(realpath "$cache") == "$(realpath "$root")"/* ]] ||
    options+=(-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON "-DCMAKE_INSTALL_RPATH=$prefix/lib")
  make_build_folder
  (
    take_turn 9 "another build is using $tree"
    if [[ $preset == release ]]; then
      say "building in $tree; from nothing, that takes some minutes"
      # ccache otherwise leaves out whatever uses a precompiled header.
      export CCACHE_SLOPPINESS=pch_defines,time_macros NINJA_STATUS='[%f/%t, %w] '
    fi
    if [[ $(cat "$tree/options" 2>/dev/null) != "$root ${options[*]}" ]]; then
      cmake -S "$root" -B "$tree" --preset "$preset" --fresh "${options[@]}" || exit
      echo "$root ${options[*]}" >"$tree/options"
    fi
    cmake --build "$tree"
  ) 9>"$tree.lock" >&2 || give_up "the build failed; the cause is above"
}
