# shellcheck shell=bash
# shellcheck disable=SC2154
# Compiles for aarch64 and macOS, and tests the CPU back end on other vector units. Sourced by ./dev.

# shellcheck source=scripts/cross_macos.sh
source "$root/scripts/cross_macos.sh"

# Neither has a conda-forge package that does the job.
install_emulator() {
  ! command -v qemu-aarch64 >/dev/null || ! command -v mmdebstrap >/dev/null || return 0
  can_use_apt || give_up "this needs Debian's qemu-user and mmdebstrap; install them"
  say "installing qemu-user and mmdebstrap (once)"
  apt-get update --quiet >&2
  DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends \
    -o DPkg::Lock::Timeout=600 qemu-user mmdebstrap >&2
}

# Prints the path of a tree of Debian's libraries for arm64, unpacking it first if need be.
debian_tree() {
  local packages=base-files,libhwloc15,libopenblas0-openmp,libdnnl-dev
  local release=trixie tree
  tree=$cache/arm64-$(sha256sum <<<"$release $packages" | cut -c1-10)
  (
    flock 9
    [[ -e $tree/.complete ]] && exit
    say "unpacking libraries for arm64 in $tree (once)"
    rm -rf "$tree"
    mmdebstrap --arch=arm64 --variant=extract "--include=$packages" "$release" "$tree" >&2 && touch "$tree/.complete"
  ) 9>"$tree.lock" || give_up "could not unpack Debian's libraries for arm64; the cause is above"
  echo "$tree"
}

test_pins() {
  local files pin
  mapfile -t files < <(cd "$root" && realpath environment.yml scripts/*.yml)
  "$root/tests/cross/pins.sh" "${files[@]}"
  for pin in 'libtorch=2.10.0=cpu_mkl*' sysroot_linux-64=2.28; do
    if "$root/tests/cross/pins.sh" <(printf 'dependencies:\n  - %s\n' "$pin") &>/dev/null; then
      give_up "tests/cross/pins.sh lets $pin through"
    fi
  done
}

# emulate HOST_CPUS QEMU_CPU PLUGIN ARGUMENT..., from the build's folder. It prints only when it has ended.
emulate() {
  local said status=0
  said=$(hwloc-bind "$1" -- qemu-aarch64 -L "$debian" -cpu "$2" aarch64/test "aarch64/$3" "${@:4}" 2>&1) || status=$?
  printf '== qemu -cpu %s, %s\n%s\n' "$2" "$3" "$said"
  return "$status"
}

test_kernels() (
  local failed=0 halves
  cd "$tree" || exit
  # There are more threads than cores. The other two would hold OpenBLAS to an x86 kernel.
  export OMP_WAIT_POLICY=passive
  unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
  echo "== this CPU, held to AVX2"
  OPENBLAS_CORETYPE=Haswell ONEDNN_MAX_CPU_ISA=AVX2 native/test "$folder/lib/hotsoak/cpu.so" AVX2 256 3 || failed=1
  echo "== the same without libraries"
  native/test native/bare.so AVX2 256 3 --no-libraries || failed=1

  # A test does most of its work on the first CPU that it is given, so two at once need different ones.
  mapfile -t halves < <(hwloc-distrib --restrict "$(hwloc-bind --get)" 2)
  (
    # Grace: SVE2 at 128 bits and 72 cores. With its 64 KiB pages, qemu 7.2 cannot start these libraries.
    emulate "${halves[0]}" max,sve-default-vector-length=16 cpu.so SVE2_128 128 72 || failed=1
    emulate "${halves[0]}" max,sve-default-vector-length=16 bare.so SVE2_128 128 3 --no-libraries || failed=1
    exit "$failed"
  ) &
  emulate "${halves[1]}" neoverse-n1 cpu.so NEON 128 3 || failed=1
  emulate "${halves[1]}" neoverse-n1 bare.so NEON 128 3 --no-libraries || failed=1
  emulate "${halves[1]}" a64fx,sve-default-vector-length=32 bare.so SVE_256 256 3 --no-libraries || failed=1
  emulate "${halves[1]}" a64fx,sve-default-vector-length=64 bare.so SVE 512 3 --no-libraries || failed=1
  wait $! || failed=1
  exit "$failed"
)

# cross [kernels|macos]
cross() {
  local tree=$root/build/cross targets=(kernels) compiler clang libraries debian
  [[ $* == '' || $* == kernels || $* == macos ]] || refuse
  [[ $(uname -m) == x86_64 ]] || give_up "./dev cross is for x86 hosts; here, ./dev test tests this CPU"
  if [[ $* == macos ]]; then
    cross_macos
    return
  fi
  if [[ $* == '' ]]; then
    targets+=(sources)
    test_pins
  fi
  build_development
  install_emulator
  compiler=$(environment cross "$root/scripts/cross.yml" compiler) || exit
  clang=$(environment lint "$root/environment.yml" lint) || exit
  libraries=$(CONDA_SUBDIR=linux-aarch64 environment aarch64 "$root/scripts/cross.yml" libraries) || exit
  debian=$(debian_tree) || exit
  mkdir -p "$tree"
  # The planner reads its references from beside the program's folder.
  ln -sfn "$folder/share" "$tree/share"
  python3 -B "$root/scripts/cross.py" --native "$folder" --prefix "$prefix" --compiler "$compiler" \
    --clang "$clang" --libraries "$libraries" --debian "$debian" >"$tree/build.ninja"
  CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime CCACHE_PCH_EXTSUM=1 \
    ninja -C "$tree" -j "$(nproc)" -k 0 "${targets[@]}"
  test_kernels
  [[ $* != '' ]] || cross_macos
}
