#!/usr/bin/env bash
# Proves hotsoak on a real GPU, with no network: the doctor, the conformance suite, the language models,
# and the speed goals beside PyTorch if it is installed.
#   hotsoak-gpu-check [FOLDER [--device cuda:N] [--tiny]]
# Results go to FOLDER. --tiny only tries the script: its figures mean nothing.
set -uo pipefail
prefix=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
hotsoak=$prefix/bin/hotsoak
results=${1:-hotsoak-gpu-check}
if [[ $results == -* ]]; then
  echo "usage: hotsoak-gpu-check [FOLDER [--device cuda:N] [--tiny]]"
  [[ $results == --help || $results == -h ]] && exit 0 || exit 2
fi
shift || true
mkdir -p "$results" || exit 2

# Where there is no toolkit, PyTorch's own copies of the CUDA libraries will do.
libraries=$(python3 -c 'import glob, nvidia; print(":".join(f for p in nvidia.__path__ for f in glob.glob(p + "/*/lib")))' 2>/dev/null)
for folder in ${CUDA_HOME:+"$CUDA_HOME/lib64"} /usr/local/cuda/lib64 "$libraries"; do
  [[ -z $folder ]] || export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder
done

worst=0
keep_worst() { [[ $1 == 0 || $worst == 1 ]] || worst=$1; }

echo "== doctor"
"$hotsoak" doctor | tee "$results/doctor.txt"
keep_worst $?
"$hotsoak" run fill --device gpu --dry-run &>/dev/null || exit 3

echo "== conformance"
# The limits keep the whole within eight minutes; a run that is cut short still saves its results.
timeout --foreground 150 "$hotsoak" check --profile conformance --device gpu --results-dir "$results" \
  --json "$results/conformance.json" 2>"$results/conformance.log" | grep -v -e '^cuda.* passed$' -e '^   ' -e '^$'
keep_worst "${PIPESTATUS[0]}"

echo "== language models"
# A profile leaves them out where LibTorch is missing.
timeout --foreground 90 "$hotsoak" check --profile "$prefix/share/hotsoak/gpu_models.yaml" --device gpu --results-dir "$results" \
  --json "$results/models.json" 2>"$results/models.log"
keep_worst $?

echo "== goals"
timeout --foreground 225 python3 "$prefix/share/hotsoak/gpu_goals.py" "$hotsoak" "$results" "$@" | tee "$results/goals.txt"
keep_worst $?
exit "$worst"
