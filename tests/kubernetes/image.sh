#!/usr/bin/env bash
# image.sh INSTALLATION PROGRAMS: builds deploy/Containerfile from an installation, on a Debian made
# here, since no registry is needed for that. Then runs the image alone, and as the chart's pod.
# PROGRAMS is the folder with gpusim. Exits 77, with the reason, where it cannot run.
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$here/../..
# shellcheck source=scripts/environment.sh
source "$root/scripts/environment.sh"
# shellcheck source=scripts/cluster.sh
source "$root/scripts/cluster.sh"

skip() {
  echo "$1" >&2
  exit 77
}

# The mounts and processes of debootstrap and buildah end with these namespaces.
if [[ $$ != 1 ]]; then
  can_use_apt || skip "this needs root, on a system with apt"
  apart=(unshare --pid --mount-proc --fork --kill-child)
  "${apart[@]}" true || skip "this machine does not allow new namespaces"
  work=$(mktemp -d -p /var/tmp hotsoak-image.XXXXXX)
  trap 'rm -rf --one-file-system "$work"' EXIT
  "${apart[@]}" bash "$0" "$@" "$work"
  exit
fi
installation=$1 programs=$2 work=$3
tools=$(environment image "$here/tools.yml" image)
PATH=$tools/bin:$PATH:/usr/sbin:/sbin

base=$cache/debian-12-minimal
if [[ ! -e $base.complete ]]; then
  command -v debootstrap >/dev/null || install_debian_packages debootstrap
  say "installing a minimal Debian in $base (once)"
  rm -rf --one-file-system "$base"
  debootstrap --variant=minbase bookworm "$base" >/dev/null
  rm -f "$base"/var/cache/apt/archives/*.deb
  touch "$base.complete"
fi

# No option moves buildah's locks and its cache, so they go where only this namespace sees them.
for folder in /run/containers /run/lock /var/lib/containers; do mount --mkdir -t tmpfs none "$folder"; done
mkdir "$work/run"
echo '{"default": [{"type": "insecureAcceptAnything"}]}' >"$work/policy.json"
printf '[engine]\nhelper_binaries_dir = ["%s"]\n[network]\nnetwork_config_dir = "%s"\n' \
  "$(dirname "$(find "$tools" -type f -name netavark | head -n 1)")" "$work" >"$work/containers.conf"
export CONTAINERS_CONF=$work/containers.conf TMPDIR=$work BUILDAH_ISOLATION=chroot
buildah() { command buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }
policy=(--signature-policy "$work/policy.json")
# buildah's own limits are higher than some machines allow.
limits=(--ulimit nofile=1024:1024 --ulimit nproc=1024:1024)

empty=$(buildah from "${policy[@]}" scratch)
buildah add --quiet "$empty" "$base" /
buildah config --env PATH=/usr/sbin:/usr/bin:/sbin:/bin "$empty"
buildah commit "${policy[@]}" --quiet --rm "$empty" localhost/base >/dev/null
buildah build "${policy[@]}" "${limits[@]}" --pull=never --file "$root/deploy/Containerfile" --tag localhost/hotsoak \
  --build-arg BUILDER=localhost/base --build-arg RUNTIME=localhost/base \
  --build-context "installation=$installation" "$root/deploy" >"$work/build.log" 2>&1 ||
  { tail -n 30 "$work/build.log" >&2 && exit 1; }

say "running the image on the CPU, as its own user and with its own entry point"
container=$(buildah from "${policy[@]}" "${limits[@]}" --pull=never localhost/hotsoak)
mapfile -t entry_point < <(buildah inspect --type image --format '{{join .OCIv1.Config.Entrypoint "\n"}}' localhost/hotsoak)
[[ $(buildah run "$container" id -u) == 10000 ]] || give_up "the image does not run as user 10000"
buildah run "$container" -- "${entry_point[@]}" run gemm --device cpu --dtype fp32 --m 256 --n 256 --k 256 --iterations 2
files=$(buildah mount "$container")
compgen -G "$files/results/hotsoak-results/*.jsonl" >/dev/null || give_up "the run left no journal in /results"

say "running the chart's pod in the image, on simulated GPUs"
path=$(buildah run "$container" printenv PATH)
HOTSOAK_IMAGE_FILES=$files HOTSOAK_IMAGE_PATH=$path "$here/run.sh" --cluster image_test.py "$programs"
