# shellcheck shell=bash
# shellcheck disable=SC2154
# Builds for arm64 macOS with the project's own CMake files, as a check: the result cannot run, and
# must not be passed on. Sourced by ./dev.
# This uses no SDK of Apple's, and has empty stand-ins for hwloc, Highway, GMP, MPI and the CPU's libraries.
# Set-up has not met a real bash 3.2, or conda-forge's packages for macOS.

# Prints the folder of PyTorch's wheel for macOS, fetching it first if need be.
macos_torch() {
  local release tools wheel
  release=$(package_specs "$root/environment.yml" torch | cut -d= -f2)
  wheel=$cache/macos-torch-$release
  if [[ ! -e $wheel/.complete ]]; then
    tools=$(environment pip "$root/environment.yml" pip) || return
    (
      flock 9
      [[ -e $wheel/.complete ]] && exit
      say "installing PyTorch for macOS in $wheel (once)"
      PIP_ROOT_USER_ACTION=ignore "$tools/bin/python" -m pip install --quiet --no-deps --no-compile --upgrade \
        --platform "macosx_${oldest_macos}_0_arm64" --only-binary :all: --target "$wheel" "torch==$release" >&2 &&
        touch "$wheel/.complete"
    ) 9>"$wheel.lock" || give_up "could not fetch PyTorch for macOS; the cause is above"
  fi
  echo "$wheel"
}

# make_macos_sdk FOLDER COMPILER. Apple's own may be used only on a Mac, so this is of the C library's
# headers and symbols that Zig carries, and of LLVM's C++ headers.
make_macos_sdk() {
  mkdir -p "$1"/usr/{include/c++,lib}
  ln -sf "$2"/lib/zig/libc/include/any-macos-any/* "$1/usr/include"
  ln -sf "$2/include/c++/v1" "$1/usr/include/c++"
  ln -sf "$2/lib/zig/libc/darwin/libSystem.tbd" "$1/usr/lib"
  for name in m dl pthread; do ln -sf libSystem.tbd "$1/usr/lib/lib$name.tbd"; done
}

cross_macos() {
  local tree=$root/build/cross-macos checks=$root/tests/cross/macos compiler libraries wheel toolchain
  enter_build_environment
  compiler=$(environment macos-compiler "$root/scripts/cross.yml" macos-compiler) || exit
  libraries=$(CONDA_OVERRIDE_OSX=$oldest_macos.0 CONDA_SUBDIR=osx-arm64 \
    environment macos "$root/scripts/cross.yml" macos-libraries) || exit
  wheel=$(macos_torch) || exit
  macos_options "$tree/sdk" "$libraries"
  # Unoptimised, since nothing runs.
  local options=(
    "${toolchain[@]}" -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_SYSTEM_PROCESSOR=arm64 -DCMAKE_BUILD_TYPE=Debug
    -DCMAKE_CXX_FLAGS_DEBUG=-O0 "-DCMAKE_CXX_COMPILER=$compiler/bin/clang++;--no-default-config"
    "-DCMAKE_CXX_COMPILER_TARGET=arm64-apple-macos$oldest_macos" -DCMAKE_LINKER_TYPE=LLD
    "-DCMAKE_INSTALL_NAME_TOOL=$compiler/bin/llvm-install-name-tool"
    "-DCMAKE_CXX_COMPILER_LAUNCHER=$root/scripts/compile.sh" "-DCMAKE_PREFIX_PATH=$libraries"
    "-DCMAKE_PROJECT_INCLUDE=$checks/stand_ins.cmake" "-DNATIVE=$prefix" "-DHOTSOAK_TORCH_HOME=$wheel/torch"
    -DHOTSOAK_CUDA=OFF -DHOTSOAK_HIP=OFF -DHOTSOAK_MPI=ON -DHOTSOAK_REPORT=OFF -DHOTSOAK_WERROR=ON
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
  )
  if [[ $(cat "$tree/options" 2>/dev/null) != "${options[*]}" ]]; then
    make_macos_sdk "$tree/sdk" "$compiler"
    cmake -S "$root" -B "$tree" -G Ninja --fresh "${options[@]}"
    echo "${options[*]}" >"$tree/options"
  fi
  cmake --build "$tree" -- -k 0
  PYTHONPATH=$root/scripts python3 -B "$checks/build_test.py" "$tree" "$compiler/bin/llvm-nm"
  python3 -B "$checks/mps_kernels_test.py" "$tree" "$compiler/bin/llvm-nm" "$wheel"
}
