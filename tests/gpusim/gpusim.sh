#!/usr/bin/env bash
# Runs a command on a simulated node. CMake fills in the @...@ places and puts this in bin/gpusim.
# Libraries with the driver's names go under the plugins through LD_PRELOAD. A kernel runs from a twin
# library: the same .cu file, built by the host compiler. Blocks run in turn, and threads are fibers.
# Work waits until the host synchronises. Device memory starts as NaN, and lies between guard pages.
# The vendors' libraries are plain loops. LibTorch cannot run here, so train-llm uses tests/pretend_torch.
# GPUSIM_NODE goes into each serial and UUID: GPU 1 of node 7 is SIM0701.
set -euo pipefail
libraries=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../lib/gpusim

# shellcheck source=tests/gpusim/faults.sh
source "$libraries/faults.sh"

refuse() {
  cat >&2 <<END
gpusim: $1
usage: gpusim [--vendor nvidia|amd] [--gpus N | --machine NAME] [--fault NAME[@GPU][:RANK],...]
              [--sanitize address|thread] [--ranks N] [--fabric] COMMAND...
Faults of a GPU (of all, without @): $gpu_faults
Kinds of GPU, given in the same way: $variants
Faults of the node: $node_faults
Machines: $machines $amd_machines
Faults of a machine's other parts: $host_faults
A machine whose ports move data (verbs), and faults that imply it: $port_faults
With :RANK, only that rank's node has the fault.
END
  exit 2
}

gpus=1 faults='' sanitizer='' ranks='' machine='' vendor=nvidia
while [[ ${1:-} == --* ]]; do
  if [[ $1 == --fabric ]]; then
    faults=${faults:+$faults,}fabric
    shift
    continue
  fi
  [[ $# -ge 2 ]] || refuse "$1 needs a value"
  case $1 in
    --vendor) vendor=$2 ;;
    --gpus) gpus=$2 ;;
    --machine) machine=$2 ;;
    --fault) faults=${faults:+$faults,}$2 ;;
    --sanitize) sanitizer=$2 ;;
    --ranks) ranks=$2 ;;
    *) refuse "unknown option $1" ;;
  esac
  shift 2
done
[[ $# -gt 0 ]] || refuse "no command"
[[ $vendor == nvidia || $vendor == amd ]] || refuse "--vendor takes nvidia or amd"
if [[ -n $machine ]]; then
  [[ " $machines $amd_machines " == *" $machine "* ]] || refuse "unknown machine $machine"
  [[ " $amd_machines " != *" $machine "* ]] || vendor=amd
  [[ " $machines " != *" $machine "* || $vendor == nvidia ]] || refuse "$machine has no AMD GPUs"
  gpus=$([[ $machine == g* || $machine == mi300a4 ]] && echo 4 || echo 8)
else
  host_faults='' port_faults=''
fi
[[ $gpus =~ ^[1-9][0-9]?$ ]] || refuse "--gpus takes 1 to 99"
own_faults=''
for fault in ${faults//,/ }; do
  rank=${GPUSIM_NODE:-0}
  [[ $fault != *:* ]] || rank=${fault#*:} fault=${fault%:*}
  [[ $rank != "${GPUSIM_NODE:-0}" ]] || own_faults+=,$fault
  [[ " $port_faults " != *[[:space:]]"$fault"[[:space:]]* ]] || own_faults+=,verbs
  [[ " $gpu_faults $variants $node_faults $host_faults $port_faults " == *[[:space:]]"${fault%@*}"[[:space:]]* ]] || refuse "unknown fault $fault"
  [[ $fault != *@* || (${fault#*@} =~ ^(0|[1-9][0-9]*)$ && ${fault#*@} -lt $gpus) ]] || refuse "$fault names no GPU"
done


if [[ -n $ranks ]]; then
  [[ $ranks =~ ^[1-9]$ ]] || refuse "--ranks takes 1 to 9"
  # Saves the second that MPI spends looking for a network.
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_osc=^ucx
  # Each rank is a node of its own.
  # shellcheck disable=SC2016
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 exec "@MPIEXEC_EXECUTABLE@" --oversubscribe -n "$ranks" \
    sh -c 'GPUSIM_NODE=$OMPI_COMM_WORLD_RANK HOTSOAK_NODE=sim$OMPI_COMM_WORLD_RANK OMPI_COMM_WORLD_LOCAL_SIZE=1 exec "$@"' sh \
    "${BASH_SOURCE[0]}" --vendor "$vendor" --gpus "$gpus" --machine "$machine" --fault "$faults" --sanitize "$sanitizer" "$@"
fi

faults=${own_faults#,}
# These faults are of the third SM.
[[ ! $faults =~ bad-sm|sms- ]] || faults+=,four-sms
node=$(mktemp -d)
trap 'rm -rf "$node"' EXIT
head -c 4096 /dev/zero >"$node/state"
# The dynamic loader splits LD_PRELOAD at spaces, which a checkout's path may hold.
ln -s "$libraries" "$node/lib"

# The real machine's /proc and limits, with the simulated GPUs on its PCI bus.
if [[ -z ${HOTSOAK_SYSTEM_ROOT:-} ]]; then
  export HOTSOAK_SYSTEM_ROOT=$node/root
  mkdir -p "$node/root/sys" "$node/root/proc"
  ln -s /etc "$node/root"
  ln -s /proc/{self,cpuinfo,loadavg,meminfo,stat,uptime,vmstat} "$node/root/proc"
  ln -s /sys/fs "$node/root/sys"
elif [[ -n $machine ]]; then
  refuse "--machine makes its own HOTSOAK_SYSTEM_ROOT"
fi
# shellcheck source=tests/gpusim/host.sh
source "$libraries/host.sh"
export HOTSOAK_REFERENCES=${HOTSOAK_REFERENCES:-"@CMAKE_CURRENT_SOURCE_DIR@/references.yaml"}

if [[ $vendor == amd ]]; then
  [[ -e $libraries/librocm.so.1 ]] || refuse "this build has no HIP back end"
  [[ $sanitizer != thread ]] || refuse "--sanitize thread is for NVIDIA's GPUs, which have the same kernels"
  preload=$node/lib/librocm.so.1 twin=twin-amd
  export LD_LIBRARY_PATH="@HOTSOAK_ROCM_HOME@/lib/stubs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
else
  preload="$node/lib/libcuda.so.1 $node/lib/libnvidia-ml.so.1 $node/lib/libcublasLt.so" twin=twin
fi
[[ ! ,$faults, =~ ,(dead|denied|revoked)[@,] ]] || preload+=" $node/lib/libdevice_files.so"
[[ ,$faults, != *,verbs,* ]] || preload+=" $node/lib/libucp-$vendor.so"
# The real UCX would call parts of the driver that are not simulated.
export UCX_MODULES=^cuda,ib,rdmacm
launcher=()
case $sanitizer in
  '') ;;
  address)
    preload="@ASAN_RUNTIME@ $preload"
    export ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1
    export UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1
    ;;
  thread)
    preload="@TSAN_RUNTIME@ $preload"
    # Only the kernels are instrumented, so the program's own locks are partly invisible.
    export TSAN_OPTIONS=halt_on_error=1:ignore_interceptors_accesses=1
    launcher=(setarch "$(uname -m)" --addr-no-randomize)
    ;;
  *) refuse "--sanitize takes address or thread" ;;
esac
# A sanitizer's dlopen loses the run path of the plugin that calls it.
[[ -z $sanitizer ]] || launcher+=(env "LD_LIBRARY_PATH=$(dirname "@cudnn_LIBRARY@")${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}")

"${launcher[@]}" env LD_PRELOAD="$preload" GPUSIM_GPUS="$gpus" GPUSIM_FAULTS="$faults" GPUSIM_MACHINE="$machine" \
  GPUSIM_VENDOR="$vendor" GPUSIM_STATE="$node/state" GPUSIM_TWIN="${GPUSIM_TWIN:-$libraries/$twin${sanitizer:+-$sanitizer}.so}" "$@"
