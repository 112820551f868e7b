#!/usr/bin/env bash
# Every data path, inside a Slurm allocation of two nodes that Slingshot joins. UNTRIED on such nodes.
set -uo pipefail
results=paths-$SLURM_JOB_ID
mkdir -p "$results" || exit 2

export NVSHMEM_REMOTE_TRANSPORT=libfabric NVSHMEM_LIBFABRIC_PROVIDER=cxi NVSHMEM_DISABLE_CUDA_VMM=1

# measure NAME NODES ARGUMENT...: one rank on each node, with all of that node's CPUs and GPUs.
measure() {
  srun --nodes="$2" --ntasks="$2" --cpus-per-task="$SLURM_CPUS_ON_NODE" \
    "$HOTSOAK" run "${@:3}" --results-dir "$results" --json "$results/$1.json"
}

worst=0
keep_worst() { [[ $1 == 0 || $worst == 1 ]] || worst=$1; }

measure host 1 transfer pinned-copy || keep_worst $?
measure peers 1 peer-copy contended-copy --src-gpu 0 --transport nvshmem,p2p || keep_worst $?
measure node 1 allreduce || keep_worst $?
measure remote 2 remote-copy remote-pinned-copy allreduce || keep_worst $?
# It needs NVLink between the nodes, so `unsupported` with the missing prerequisite is an answer too.
measure fabric 2 remote-pinned-copy --transport fabric || [[ $? == 3 ]] || keep_worst 1
exit "$worst"
