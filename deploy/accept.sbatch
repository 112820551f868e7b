#!/usr/bin/env bash
# Accepts a cluster: checks each node, then the network between the good nodes, and
# reports. Submit it from a shared file system. Its arguments go to `hotsoak check`:
#
#   sbatch --nodes=64 --gpus-per-node=8 accept.sbatch --expect-gpus 8
#
#   HOTSOAK               the program, if it is not on PATH
#   HOTSOAK_RESULTS       a new folder for journals and reports (default: hotsoak-JOBID)
#   HOTSOAK_PAIRS         ring (default), all, or none if hotsoak has no MPI or NVSHMEM
#   HOTSOAK_LINK_OPTIONS  more options for the pairs and the network, such as `--size 1GiB`
#   HOTSOAK_NODE_MAP      a CSV of hostname,location, if Slurm has no topology
#   HOTSOAK_MPI           for `srun --mpi` (default: pmix)
#
# It exits 0 for pass, 1 for fail, 2 for bad input and 3 for inconclusive.
#SBATCH --job-name=hotsoak-accept
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill
#SBATCH --time=02:00:00
set -uo pipefail
hotsoak=${HOTSOAK:-hotsoak}
results=${HOTSOAK_RESULTS:-hotsoak-$SLURM_JOB_ID${SLURM_RESTART_COUNT:+-$SLURM_RESTART_COUNT}}
read -ra link_options <<<"${HOTSOAK_LINK_OPTIONS:-}"
# Another run's journals would speak for a node that says nothing in this one.
mkdir "$results" "$results/journals" "$results/passed" "$results/logs" || exit 2

# step NAME NODES [SRUN_OPTION...] COMMAND...: one rank on each node, with all of its CPUs and GPUs.
complete=yes
step() {
  local count
  count=$(scontrol show hostnames "$2" | wc -l)
  echo "$1 on $2"
  # Slurm 22.05's PMIx looks up a step's nodes in the job's list, so MPI_Init can hang if the two differ.
  SLURM_JOB_NODELIST=$2 srun --nodelist="$2" --nodes="$count" --ntasks="$count" --ntasks-per-node=1 \
    --cpu-bind=none --kill-on-bad-exit=0 --wait=0 --output="$results/logs/$1-%N.log" "${@:3}" || complete=
}

# shellcheck disable=SC2016
step check "$SLURM_JOB_NODELIST" --no-kill bash -c '"$@" && touch "$0/$SLURMD_NODENAME"' "$results/passed" \
  "$hotsoak" check --profile standard "$@" --results-dir "$results/journals"

# A bad node would spoil its neighbours' links and every sum.
good=$(find "$results/passed" -type f -printf '%f\n' | sort -V | paste -sd ,)
if [[ $good == *,* ]]; then
  link_options+=(--results-dir "$results/journals")
  [[ ${HOTSOAK_PAIRS:-} == none ]] || step pairs "$good" --mpi="${HOTSOAK_MPI:-pmix}" \
    "$hotsoak" run remote-copy --pairs "${HOTSOAK_PAIRS:-ring}" "${link_options[@]}"
  step network "$good" --mpi="${HOTSOAK_MPI:-pmix}" \
    "$hotsoak" check --profile network "${link_options[@]}" ${HOTSOAK_NODE_MAP:+--node-map "$HOTSOAK_NODE_MAP"}
else
  echo "fewer than two good nodes, so no link is tested"
fi

"$hotsoak" report "$results/journals" --expect-hosts "$SLURM_JOB_NODELIST" \
  --json "$results/report.json" -o "$results/report.html"
verdict=$?
# A step that could not start has left no journal for the report to miss.
if [[ $verdict == 0 && -z $complete ]]; then
  echo "INCONCLUSIVE: a step did not succeed; see $results/logs"
  verdict=3
fi
exit "$verdict"
