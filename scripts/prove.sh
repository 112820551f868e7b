# shellcheck shell=bash
# shellcheck disable=SC2154
# The tests that run only on request, since they download gigabytes. Sourced by ./dev.

prove_models() {
  local python extras=$cache/transformers-5
  build_development
  python=$(environment models "$root/bench/models.yml")/bin/python || exit
  [[ -d $extras/transformers ]] ||
    PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --quiet --target "$extras" 'transformers==5.*'
  PYTHONPATH=$extras "$python" "$root/bench/against_transformers.py" "$folder/bin"
}

# The plugin that was built against the CPU build, with the CUDA build's libraries in their place.
prove_cuda_torch() {
  local home results said symbol
  build_development
  home=$(environment torch13 "$root/environment.yml" torch13) || exit
  results=$(mktemp -d)
  said=$(LD_PRELOAD=$home/lib/libtorch.so "$folder/bin/hotsoak" run gemm train-cnn infer --backend torch \
    --device cpu --batch 2 --iterations 1 --results-dir "$results" --json -) || give_up "the run failed"
  rm -r "$results"
  grep -m1 '"implementation": "LibTorch .*(CUDA build)' <<<"$said" || give_up "another LibTorch was loaded"
  # The back end finds these by name, so no compiler or linker checks them.
  said=$(nm --dynamic "$home/lib/libtorch_cuda.so")
  for symbol in _ZN2at4cuda9CUDAGraph{C1Eb,D1Ev,6replayEv,11capture_endEv,13capture_beginESt4pairIyyE21cudaStreamCaptureMode}; do
    grep -q " T $symbol$" <<<"$said" || give_up "LibTorch lacks $symbol"
  done
  grep -q " U ncclAllReduce$" <<<"$said" || give_up "LibTorch does not load NCCL as a library"
}

prove_rdma() {
  build_development
  "$root/tests/network/rdma.sh" "$folder/bin/hotsoak" "$cache/rdma" ||
    give_up "nic was not shown to work over verbs; the cause is above"
}

# Builds the HIP back end as a node with ROCm 6.4 would, with its headers and its release of clang. Then
# the real runtime must load it and find no GPU. Only ROCm's other libraries are empty.
prove_rocm() {
  local tree=$root/build/rocm6 home runtime node target said
  [[ ! -e /dev/kfd ]] || give_up "this machine has AMD GPUs; run './hotsoak check --profile conformance'"
  enter_build_environment
  home=$(rocm_headers sid hip6) || give_up "could not fetch ROCm's headers; the cause is above"
  grep -q HIP_VERSION_MAJOR=6 "$home/share/hip/version" || give_up "Debian no longer has the headers of ROCm 6"
  runtime=$(environment hip-runtime "$root/environment.yml" hip-runtime) || exit
  node=$tree/node
  mkdir -p "$node/sys/bus/pci/devices/0000:10:00.0" "$node/dev"
  touch "$node/dev/kfd"
  # The public clang 19 has no gfx950.
  for target in 90010 90402; do
    mkdir -p "$node/sys/class/kfd/kfd/topology/nodes/$target"
    echo "gfx_target_version $target" >"$node/sys/class/kfd/kfd/topology/nodes/$target/properties"
  done
  (cd "$node"/sys/bus/pci/devices/* && echo 0x1002 >vendor && echo 0x74a1 >device && echo 0x120000 >class && echo DRIVER=amdgpu >uevent)
  ROCM_PATH=$home HOTSOAK_SYSTEM_ROOT=$node system_root=$node build "$tree" main-job
  "$(environment pip "$root/environment.yml" pip)/bin/python" -B "$root/tests/gpusim/proofs/inspect_hip_kernels.py" \
    "$tree/lib/hotsoak/hip.so" "$(environment hip "$root/environment.yml" hip)/bin" || give_up "the kernels' machine code has the faults above"
  said=$(HOTSOAK_SYSTEM_ROOT=$node LD_PRELOAD=$runtime/lib/libamdhip64.so.6 LD_LIBRARY_PATH=$home/lib/stubs \
    "$tree/bin/hotsoak" doctor 2>&1) || true
  echo "$said"
  grep -q 'ROCm offers this process no GPU' <<<"$said" || give_up "the real runtime did not say that it has no GPU"
}
