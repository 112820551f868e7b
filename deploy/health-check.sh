#!/usr/bin/env bash
# For slurm.conf's HealthCheckProgram, Prolog or Epilog: drains this node, with the reason, if hotsoak's
# verdict is `fail`. Any other end leaves the node alone, and it never resumes one.
#
#   HealthCheckProgram=/opt/hotsoak/share/hotsoak/deploy/health-check.sh
#   HealthCheckInterval=3600
#   HealthCheckNodeState=IDLE
set -uo pipefail
# Slurm starts it with next to no environment.
export PATH=${PATH:-/usr/local/bin:/usr/bin:/bin}
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")

# /etc/hotsoak/health-check.conf, which is bash, can change these and PATH.
hotsoak=$here/../../../bin/hotsoak
[[ -x $hotsoak ]] || hotsoak=hotsoak
options=(--profile "$here/health-check.yaml")
results=/var/log/hotsoak
keep_days=14
# slurmd kills a health check after 60 s.
seconds=50

node=${SLURMD_NODENAME:-$(hostname -s)}
settings=${HOTSOAK_HEALTH_CONF:-/etc/hotsoak/health-check.conf}
# shellcheck source=/dev/null
[[ ! -e $settings ]] || source "$settings"

leave_alone() {
  logger --tag hotsoak -- "$node: $1" 2>/dev/null
  echo "hotsoak: $node: $1"
  exit 0
}

# Their load would read as a slow node, and ours would slow them.
has_other_jobs() {
  local jobs
  jobs=$(squeue --noheader --nodelist="$node" --states=running,suspended --format=%A) || return 0
  grep -qvxF -e "${SLURM_JOB_ID:-}" -e '' <<<"$jobs"
}

# Whoever drained it had a reason, which is theirs to keep.
is_drained() { [[ $(sinfo --noheader --nodes="$node" --format=%T) == *drain* ]]; }

{ mkdir -p "$results" && exec 9>"$results/.$node.lock"; } || leave_alone "not checked: cannot write to $results"
# A prolog waits for a periodic check to end, so that the job does not share the node with it.
flock --wait "$([[ -n ${SLURM_JOB_ID:-} ]] && echo "$seconds" || echo 0)" 9 ||
  leave_alone "not checked: another check is running"
! has_other_jobs || leave_alone "not checked: it has jobs"
! is_drained || leave_alone "not checked: it is drained"
find "$results" -maxdepth 1 -name "$node-*.jsonl" -mtime "+$keep_days" -delete

# By the verdict and not the exit code: a run that is cut short after a failure has still failed.
log=$results/$node.log
timeout --kill-after=4 "$seconds" "$hotsoak" check "${options[@]}" --results-dir "$results" >"$log" 2>&1 9>&-
status=$?
verdict=$(grep -E '^(PASS|FAIL|INCONCLUSIVE): ' "$log" | tail -n 1)
[[ $verdict == FAIL:* ]] || leave_alone "${verdict:-no verdict, and exit code $status}; see $log"
if [[ ! $verdict =~ [0-9]\ (wrong|unhealthy|crashed|hung) ]] && has_other_jobs; then
  leave_alone "it was slow, but a job started during the check"
fi

# The first part at fault and its worst failure, on one line. The code stays if the rest is cut.
block=$(sed -n '/^FAIL: /,$ { /^FAIL: /d; p; /^ *code: /q }' "$log")
fault=$(sed '$d' <<<"$block" | tr -s '[:space:]' ' ' | tr -d '"')
fault=${fault# }
fault=${fault% }
reason="hotsoak: ${fault:0:300} [${block##*code: }]"
logger --tag hotsoak -- "$node: draining: $reason" 2>/dev/null
is_drained || scontrol update NodeName="$node" State=DRAIN Reason="$reason"
# From a prolog, this also sends the job back to the queue.
exit 1
