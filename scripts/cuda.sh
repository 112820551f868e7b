# shellcheck shell=bash
# shellcheck disable=SC2154
# Chooses the CUDA toolkit. Sourced by build.sh.

# The compute capabilities of this machine's GPUs, as `80;90`; nothing if the driver does not say.
gpu_architectures() {
  timeout 30 nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    grep -E '^([7-9]|[1-9][0-9])\.[0-9]$' | tr -d . | sort -nu | paste -sd ';' || true
}

# architectures_for PARTS: those that a build needs; nothing for all of them.
architectures_for() {
  local present='' simulated=75
  [[ $1 != package && $1 != toolkit ]] || return 0
  if [[ -n $(nvidia_gpus) ]]; then
    present=$(gpu_architectures)
    [[ -n $present ]] || return 0
  fi
  [[ $1 != development ]] || present+=${present:+;}$simulated
  tr ';' '\n' <<<"$present" | sort -nu | paste -sd ';'
}

# The newest CUDA that runs here: 13 needs driver 580 and sm_75. HOTSOAK_CUDA overrides it.
# A build must run with or without cuda-compat, so it asks the kernel module, and not the library.
cuda_major() {
  local architectures=$1 driver
  driver=$(driver_release)
  if [[ -n ${HOTSOAK_CUDA:-} ]]; then
    echo "$HOTSOAK_CUDA"
  elif [[ ${driver:-580} -lt 580 || $architectures == 7[02]* ]]; then
    echo 12
  else
    echo 13
  fi
}

# The system's toolkit, if it is complete, takes our compiler (12.8 or later) and is not too new.
system_toolkit() {
  local major=$1 nvcc home release header
  for nvcc in "${CUDA_HOME:-}/bin/nvcc" "$(command -v nvcc)" /usr/local/cuda/bin/nvcc; do
    [[ -x $nvcc ]] || continue
    home=$(dirname "$(dirname "$(readlink -f "$nvcc")")")
    release=$("$nvcc" --version | sed -n 's/.*release \([0-9]*\.[0-9]*\).*/\1/p')
    [[ $release == "$major".* || ($release == 12.* && -z ${HOTSOAK_CUDA:-}) ]] || continue
    [[ $release != 12.[0-7] ]] || continue
    for header in cublasLt.h cufft.h cusparse.h cudnn.h; do
      [[ -e $home/include/$header ]] || continue 2
    done
    echo "$home"
    return
  done
  return 1
}

# nvshmem_home NVCC: prints the folder of NVSHMEM_HOME, or of NVIDIA's wheel for that compiler's CUDA,
# fetching it first if need be. conda-forge's package lacks the device library.
nvshmem_home() {
  local major wheel tools
  if [[ -n ${NVSHMEM_HOME:-} ]]; then
    echo "$NVSHMEM_HOME"
    return
  fi
  major=$("$1" --version | sed -n 's/.*release \([0-9]*\)\..*/\1/p')
  wheel=$cache/nvshmem-cu$major-3.4.5
  if [[ ! -e $wheel/.complete ]]; then
    tools=$(environment pip "$root/environment.yml" pip) || return
    (
      flock 9
      [[ -e $wheel/.complete ]] && exit
      say "installing NVSHMEM in $wheel (once)"
      PIP_ROOT_USER_ACTION=ignore "$tools/bin/python" -m pip install --quiet --no-deps --upgrade --target "$wheel" \
        "nvidia-nvshmem-cu$major==3.4.5" >&2 && touch "$wheel/.complete"
    ) 9>"$wheel.lock" || return
  fi
  echo "$wheel/nvidia/nvshmem"
}

# cuda_options PARTS: sets $cuda to the CMake options that build the CUDA back end, if that build has
# one. Needs $prefix, the build environment.
cuda_options() {
  local architectures major home nvml nvshmem
  [[ -n $(nvidia_gpus) || $1 == development || $1 == package || $1 == toolkit ]] || return 0
  architectures=$(architectures_for "$1")
  major=$(cuda_major "$architectures")
  [[ $major == 1[23] ]] || give_up "HOTSOAK_CUDA is '$major'; set it to 12 or 13"
  home=$(system_toolkit "$major") || home=$(environment "cuda$major" "$root/scripts/cuda.yml" "cuda$major") || exit
  nvml=$(environment nvml "$root/environment.yml" nvml) || exit
  nvshmem=$(nvshmem_home "$home/bin/nvcc") || say "going on without NVSHMEM"
  # shellcheck disable=SC2034
  cuda=(
    -DHOTSOAK_CUDA=ON "-DCMAKE_CUDA_COMPILER=$home/bin/nvcc" "-DCUDAToolkit_ROOT=$home"
    "-DCMAKE_CUDA_HOST_COMPILER=$prefix/bin/g++" -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache
    "-Dcudnn_INCLUDE_DIR=$home/include" "-DCMAKE_LIBRARY_PATH=$home/lib" "-DCMAKE_INCLUDE_PATH=$home/include"
    "-Dnvml_INCLUDE_DIR=$(echo "$nvml"/targets/*/include)" "-DNVSHMEM_HOME=$nvshmem"
  )
  [[ -z $architectures ]] || cuda+=("-DHOTSOAK_CUDA_ARCHITECTURES=$architectures")
}
