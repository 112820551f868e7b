#!/usr/bin/env bash
# run.sh [--cluster] TEST PROGRAMS [ARGUMENT...]: runs one of the tests here, with the tools that they
# need. PROGRAMS is the folder with hotsoak and gpusim. Exits 77, with the reason, where it cannot run.
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$here/../..
# shellcheck source=scripts/environment.sh
source "$root/scripts/environment.sh"

skip() {
  echo "$1" >&2
  exit 77
}

apart=()
if [[ $1 == --cluster ]]; then
  shift
  [[ $EUID == 0 ]] || skip "the cluster's namespaces and the pods' volumes need root"
  # etcd asks no one for credentials, so it gets a network that nothing else can reach. All files go in
  # a private /run. When the first process of the PID namespace ends, the kernel removes the rest.
  apart=(unshare --net --pid --mount-proc --fork --kill-child
    sh -c 'mount -t tmpfs none /run && mkdir /run/hotsoak-test && "$@"' sh)
  "${apart[@]}" true || skip "this machine does not allow new namespaces"
fi
programs=$(readlink -f "$2")
[[ -x $programs/gpusim ]] || skip "this build has no simulator of GPUs"

tools=$(environment kubernetes "$here/tools.yml")
PATH=$tools/bin:$PATH HOTSOAK_PROGRAMS=$programs exec "${apart[@]}" "$tools/bin/python" -B "$here/$1" "${@:3}"
