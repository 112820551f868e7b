#!/usr/bin/env bash
# cluster.sh COMMAND...: runs it beside a real Slurm cluster whose nodes n1, n2 and n3 are all this
# machine. The cluster's files go in ./slurm, and ./extra.conf, if there is one, is added to slurm.conf.
# With a ./gres.conf, each node has two GPUs.
# Exits 77, with the reason, where it cannot run.
set -euo pipefail

skip() {
  echo "$1" >&2
  exit 77
}

# The daemons ask no one for credentials, so they get a network that nothing else can reach. When the
# first process of a PID namespace ends, the kernel ends the rest.
if [[ $$ != 1 ]]; then
  [[ $EUID == 0 ]] || skip "Slurm's daemons need root"
  PATH=$PATH:/usr/sbin:/sbin
  for program in slurmctld slurmd srun ip unshare; do
    command -v "$program" >/dev/null || skip "$program is not installed; './dev test' installs it as root on Debian"
  done
  apart=(unshare --net --pid --mount-proc --fork --kill-child)
  "${apart[@]}" true || skip "this machine does not allow new namespaces"
  exec "${apart[@]}" bash "$0" "$@"
fi

ip link set lo up
# Without an address besides 127.0.0.1, getaddrinfo takes the machine to have no IPv4.
ip address add 127.0.0.2/8 dev lo
unset "${!SLURM_@}" "${!SLURMD_@}" "${!SBATCH_@}"
# This folder, by a name that is short and has no spaces.
files=/proc/1/cwd/slurm
export SLURM_CONF=$files/slurm.conf OMPI_MCA_btl_tcp_if_include=lo
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
mkdir -p "$files"/{state,n{1,2,3}/{spool,tmp}}
cat - >"$SLURM_CONF" <<END
ClusterName=hotsoak
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
MessageTimeout=60
StateSaveLocation=$files/state
SlurmctldPidFile=$files/controller.pid
SlurmdPidFile=$files/%n/pid
SlurmdSpoolDir=$files/%n/spool
TmpFS=$files/%n/tmp
$([[ ! -e gres.conf ]] || printf '%s\n' GresTypes=gpu 'NodeName=DEFAULT Gres=gpu:2')
$(for i in 1 2 3; do echo "NodeName=n$i NodeHostname=localhost NodeAddr=127.0.0.1 Port=682$i CPUs=2"; done)
PartitionName=all Nodes=ALL Default=YES
$(cat extra.conf 2>/dev/null || true)
END
[[ ! -e gres.conf ]] || cp gres.conf "$files"

# await COMMAND...: until it succeeds, for two minutes at most. Commands can use it too.
await() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    ((SECONDS < deadline)) || { echo "gave up waiting for: $*" && tail -n 20 slurm/*.log && return 1; } >&2
    sleep 0.1
  done
}
export -f await
controller_listens_or_died() { [[ -n $(ss --no-header --listening --tcp 'sport = 6817') || ! -e /proc/$! ]]; }
nodes_are_idle() { [[ $(sinfo --noheader --responding --states=idle --format=%D) == 3 ]]; }

slurmctld -D >"$files/controller.log" 2>&1 &
await controller_listens_or_died
[[ -e /proc/$! ]] || { cat "$files/controller.log" >&2 && exit 1; }
for node in n1 n2 n3; do slurmd -D -N "$node" >"$files/$node.log" 2>&1 & done
await nodes_are_idle
"$@"
