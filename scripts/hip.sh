# shellcheck shell=bash
# shellcheck disable=SC2154
# Chooses the ROCm. Sourced by build.sh.

# rocm_headers SUITE TAG: prints a folder that is laid out as ROCm is, making it first if need be. It has
# the compiler of that tag, the headers from that suite of Debian, and empty libraries to link with.
rocm_headers() {
  local suite=$1 tools home
  command -v apt-get >/dev/null && [[ -e $debian_keyring ]] || return
  tools=$(environment "$2" "$root/environment.yml" "$2") || return
  home=$cache/rocm-$suite-${tools##*-}
  (
    take_turn 9 "another hotsoak is installing $home"
    [[ -e $home/.complete ]] && exit
    say "unpacking ROCm's headers in $home (once)"
    rm -rf "$home"
    unpack_rocm "$suite" "$home" >&2 && make_rocm_stubs "$home" || exit
    ln -s "$tools" "$home/llvm" && ln -s "$tools/lib/amdgcn" "$home/amdgcn" && touch "$home/.complete"
  ) 9>"$home.lock" || return
  echo "$home"
}

debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# unpack_rocm SUITE FOLDER. apt gets a list and a state of its own, so the system's stay as they are.
# What `experimental` lacks has moved on to `sid`.
unpack_rocm() (
  local apt=$2/apt mirror name
  # shellcheck disable=SC2016 # apt fills it in.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$')
  [[ -n $mirror ]] || exit
  mkdir -p "$apt/lists/partial" && touch "$apt/status" && cd "$apt" || exit
  printf "deb [signed-by=$debian_keyring] $mirror %s main\n" sid experimental >sources.list
  local options=(
    --quiet=2 -o "Dir::Etc::sourcelist=$apt/sources.list" -o Dir::Etc::sourceparts=- -o "Dir::State::lists=$apt/lists"
    -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt" -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)"
  )
  apt-get "${options[@]}" update || exit
  for name in amdhip64 hipblaslt hipblas-common rocblas hipfft hipsparse miopen rccl; do
    apt-get "${options[@]}" download "lib$name-dev/$1" || apt-get "${options[@]}" download "lib$name-dev/sid" || exit
    dpkg --extract "lib$name-dev"_*.deb "$2" || exit
  done
  mv "$2/usr/include" "$2" && cd "$2" && rm -r apt && mkdir -p share/hip || exit
  # Without this file the compiler leaves out HIP's mathematics.
  sed -En 's/^#define (HIP_VERSION_(MAJOR|MINOR|PATCH)) +/\1=/p' include/hip/hip_version.h >share/hip/version
)

# make_rocm_stubs FOLDER. Each library has its real name, and a function that aborts for every word
# of its headers that could name one.
make_rocm_stubs() {
  local home=$1 library headers pattern name
  mkdir -p "$home/lib/stubs"
  while read -r library headers pattern; do
    name=$(readlink "$home"/usr/lib/*/"lib$library.so") || return
    {
      grep -rhoE "\\b($pattern)\\w+" "$home/include/$headers"
      # The compiler calls these, and no header declares them all.
      [[ $library != amdhip64 ]] || printf '__hip%s\n' {Register,Unregister}FatBinary Register{Function,Var}
    } | sort -u | sed 's/.*/void &(void) { __builtin_trap(); }/' |
      "$prefix/bin/gcc" -x c - -shared -fPIC "-Wl,-soname,$name" -o "$home/lib/stubs/$name" || return
    ln -s "$name" "$home/lib/stubs/lib$library.so"
  done <<'END'
amdhip64 hip hip[A-Z]|__hipP
hipblaslt hipblaslt hipblasLt
rocblas rocblas rocblas_
hipfft hipfft hipfft
hipsparse hipsparse hipsparse
MIOpen miopen miopen
rccl rccl nccl
END
  rm -r "${home:?}/usr"
}

# hip_options PARTS: sets $hip to the CMake options that build the HIP back end, if that build has one.
hip_options() {
  local home='' targets=''
  if [[ -n $(amd_gpus) ]]; then
    home=$(installed_rocm)
    [[ -n $home ]] || say "there is no ROCm here; install 6.4 or later, or name its folder in ROCM_PATH"
    [[ $1 == development || $1 == package ]] || targets=$(amd_targets)
  fi
  if [[ -z $home && ($1 == development || $1 == package) && $HOSTTYPE == x86_64 ]]; then
    home=$(rocm_headers experimental hip) || {
      [[ -z ${CI:-} ]] || give_up "could not fetch ROCm's headers, which the HIP back end needs"
      say "going on without the HIP back end, which needs ROCm, or Debian for its headers"
    }
  fi
  [[ -n $home ]] || return 0
  hip=(-DHOTSOAK_HIP=ON "-DHOTSOAK_ROCM_HOME=$home")
  [[ -z $targets ]] || hip+=("-DHOTSOAK_HIP_TARGETS=$targets")
}
