#!/usr/bin/env bash
# For slurm.conf's Prolog, Epilog and HealthCheckProgram. Only the verdict `fail` takes a node out of
# service, and nothing here ever resumes one.
#
#   Prolog=/opt/hotsoak/share/hotsoak/deploy/health-check.sh
#   Epilog=/opt/hotsoak/share/hotsoak/deploy/health-check.sh
#   HealthCheckProgram=/opt/hotsoak/share/hotsoak/deploy/health-check.sh
#   HealthCheckInterval=3600
set -uo pipefail
# Slurm starts it with next to no environment.
export PATH=${PATH:-/usr/local/bin:/usr/bin:/bin}
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")

# /etc/hotsoak/health-check.conf, which is bash, can change these and PATH.
hotsoak=$here/../../../bin/hotsoak
[[ -x $hotsoak ]] || hotsoak=hotsoak
# For the check of an idle node. The other checks take those that apply to them.
options=(--profile "$here/health-check.yaml")
prolog_profile=prolog
results=/var/log/hotsoak
keep_days=14
# slurmd kills a health check after 60 s.
seconds=50

node=${SLURMD_NODENAME:-$(hostname -s)}
settings=${HOTSOAK_HEALTH_CONF:-/etc/hotsoak/health-check.conf}
# shellcheck source=/dev/null
[[ ! -e $settings ]] || source "$settings"
log=$results/$node.log lock=$results/.$node.lock job_fault=$results/.$node.fault

say() {
  logger --tag hotsoak -- "$node: $1" 2>/dev/null
  echo "hotsoak: $node: $1"
}

# Sorts the options into those of `health` and those of the prolog's brief load.
shared_options=(--state "$results") health_options=() prolog_options=()
for ((at = 0; at < ${#options[@]}; ++at)); do
  flag=${options[at]%%=*} words=("${options[at]}")
  [[ ${options[at]} == *=* || ${options[at + 1]:---} == --* ]] || words+=("${options[++at]}")
  case $flag in
    --profile) shared_options+=(--standards-of "${words[-1]#--profile=}") ;;
    --device | --expect* | --waive | --policy | --strict | --temp-*) shared_options+=("${words[@]}") ;;
    --baseline | --slow-percent | --syslog* | --json | --csv | --junit | --inject) prolog_options+=("${words[@]}") ;;
    --prometheus)
      # Each has a file of its own, so that a lighter check that passes leaves the metrics of a failed check alone.
      metrics=${words[-1]#--prometheus=}
      health_options+=(--prometheus "${metrics%.prom}-health.prom") prolog_options+=(--prometheus "${metrics%.prom}-prolog.prom")
      ;;
  esac
done

# ask SECONDS ARGUMENT...: sets $verdict, $code and $line from hotsoak's one line. The exit code would
# not do, since a run that is cut short after a failure has still failed.
ask() {
  line=$(exec 9>&- && timeout --kill-after=2 "$1" "$hotsoak" "${@:2}" --results-dir "$results" --brief)
  line=${line:-no verdict, and exit code $?}
  read -r verdict code _ <<<"$line"
}
ask_health() { ask 10 health "${shared_options[@]}" "${health_options[@]}"; }

# Before and after a job. It calls no Slurm command: slurmd drains the node if this exits with 1.
check_for_job() {
  local gpus=${CUDA_VISIBLE_DEVICES:-${ROCR_VISIBLE_DEVICES:-${SLURM_JOB_GPUS:-}}} deadline=()
  # Jobs share the lock. A periodic check that holds it must make way, and has left its process id.
  if ! flock --shared --nonblock 9 2>/dev/null && [[ -e /dev/fd/9 ]]; then
    kill "$(<"$lock")" 2>/dev/null
    flock --shared --wait 3 9 || gpus=''
    deadline=(--deadline 7s)
  fi
  if [[ $gpus =~ ^([0-9]|GPU-|MIG-) ]]; then
    # Slurm numbers the GPUs by their PCI addresses.
    export CUDA_DEVICE_ORDER=PCI_BUS_ID
    [[ -n ${ROCR_VISIBLE_DEVICES:-} ]] || export CUDA_VISIBLE_DEVICES=$gpus
    # The profile has a deadline of its own.
    ask "$seconds" check --profile "$prolog_profile" --with-health "${shared_options[@]}" "${prolog_options[@]}" \
      "${deadline[@]}"
  else
    # The GPUs are other jobs', or there are none.
    ask_health
  fi
  say "job ${SLURM_JOB_ID:-}: $line"
  [[ $verdict == FAIL: ]] || exit 0
  echo "$line" >"$job_fault"
  exit 1
}

# Their load would read as a slow node, and ours would slow them.
has_jobs() {
  local jobs
  jobs=$(squeue --noheader --nodelist="$node" --states=running,suspended,completing --format=%A) || return 0
  [[ -n $jobs ]]
}

node_state() { sinfo --noheader --nodes="$node" --format='%T %E'; }
is_drained() { [[ $(node_state | cut -d ' ' -f 1) == *drain* ]]; }

# give_reason LINE
give_reason() {
  local reason=${1#FAIL: }
  reason=${reason//\"/}
  scontrol update NodeName="$node" State=DRAIN Reason="hotsoak: ${reason:0:300}"
}

# Whoever drained it first had a reason, which is theirs to keep.
drain() {
  say "draining: $line"
  is_drained || give_reason "$line"
  exit 1
}

leave_alone() {
  say "$1"
  exit 0
}

check_periodically() {
  # slurmd's own reason does not say what failed.
  if [[ -s $job_fault ]]; then
    [[ ! $(node_state) =~ \ (Prolog|Epilog)\ error ]] || give_reason "$(<"$job_fault")"
    rm "$job_fault"
  fi
  find "$results" -maxdepth 1 -name "$node-*.jsonl" -mtime "+$keep_days" -delete

  ask_health
  [[ $verdict != FAIL: ]] || drain
  flock --nonblock 9 || leave_alone "$line; no load, since another check is running"
  : >"$lock"
  ! has_jobs || leave_alone "$line; no load, since it has jobs"
  ! is_drained || leave_alone "$line; no load, since it is drained"

  # A driver that has just answered is not starting cold, so its silence now would be a hang.
  local patience=(--driver-timeout 40s)
  [[ $code != driver.silent ]] || patience=()
  : >"$log"
  # Both append to the log.
  # shellcheck disable=SC2016,SC2094
  line=$(exec 9>&- && timeout --kill-after=4 "$((seconds > SECONDS ? seconds - SECONDS : 1))" \
    sh -c 'echo $$ >"$0" && exec "$@"' "$lock" "$hotsoak" check --log-file "$log" "${patience[@]}" "${options[@]}" \
    --results-dir "$results" --brief 2>>"$log")
  line=${line:-no verdict, and exit code $?}
  : >"$lock"
  read -r verdict code _ <<<"$line"
  [[ $verdict == FAIL: ]] || leave_alone "$line; see $log"
  # Slowness is the worst finding only if there is no other.
  if [[ $code == speed.* || $code == cpu.slow-core || $code == cpu.uneven ]] && has_jobs; then
    leave_alone "it was slow, but a job started during the check"
  fi
  drain
}

{ mkdir -p "$results" && exec 9>>"$lock"; } || say "cannot write to $results"
if [[ -n ${SLURM_JOB_ID:-}${SLURM_SCRIPT_CONTEXT:-} && ${SLURM_SCRIPT_CONTEXT:-} != health* ]]; then
  check_for_job
else
  check_periodically
fi
