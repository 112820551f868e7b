#!/usr/bin/env bash
# run.sh TOOLCHAIN_PREFIX: runs the test here, with the linter's tools.
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$here/../..
# shellcheck source=scripts/environment.sh
source "$root/scripts/environment.sh"

tools=$(environment lint "$root/environment.yml" lint)
PATH=$tools/bin:$PATH exec python3 -B "$here/tidy_test.py" "$1"
