#!/usr/bin/env bash
# run.sh TEST BUILD CMAKE [ARGUMENT...]: runs one of the tests here, with the tools that they need.
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$here/../..
# shellcheck source=scripts/environment.sh
source "$root/scripts/environment.sh"

tools=$(environment manual "$here/tools.yml")
PATH=$tools/bin:$PATH HOTSOAK_BUILD=$2 CMAKE=$3 exec "$tools/bin/python" -B "$here/$1" "${@:4}"
