#!/usr/bin/env bash
# image.sh INSTALLATION PROGRAMS BASE: builds the image from an installation, on the system in the
# folder BASE, since no registry is needed for that. Then runs the image alone, and as the chart's pod.
# PROGRAMS is the folder with gpusim. It needs root.
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$here/../..
# shellcheck source=scripts/environment.sh
source "$root/scripts/environment.sh"
# shellcheck source=scripts/image.sh
source "$root/scripts/image.sh"

# The mounts and processes of buildah end with these namespaces.
if [[ $$ != 1 ]]; then
  work=$(mktemp -d -p /var/tmp hotsoak-image.XXXXXX)
  trap 'rm -rf --one-file-system "$work"' EXIT
  unshare --pid --mount-proc --fork --kill-child bash "$0" "$@" "$work"
  exit
fi
installation=$1 programs=$2 base=$3 work=$4
tools=$(environment image "$here/tools.yml" image)
PATH=$tools/bin:$PATH:/usr/sbin:/sbin

# No option moves buildah's locks and its cache, so they go where only this namespace sees them.
for folder in /etc/containers /run/containers /run/lock /var/lib/containers; do mount --mkdir -t tmpfs none "$folder"; done
mkdir "$work/run"
echo '{"default": [{"type": "insecureAcceptAnything"}]}' >/etc/containers/policy.json
# buildah's own limits are higher than some machines allow.
cat >/etc/containers/containers.conf <<END
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
helper_binaries_dir = ["$(dirname "$(find "$tools" -type f -name netavark | head -n 1)")"]
END
export TMPDIR=$work BUILDAH_ISOLATION=chroot
buildah() { command buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }

empty=$(buildah from scratch)
buildah add --quiet "$empty" "$base" /
buildah config --env PATH=/usr/sbin:/usr/bin:/sbin:/bin "$empty"
buildah commit --quiet --rm "$empty" localhost/base >/dev/null
HOTSOAK_IMAGE_BASE=localhost/base build_image "$installation" "$work/image.tar"
buildah rmi localhost/hotsoak >/dev/null

say "running the main job from the image's file, as its own user and with its own entry point"
container=$(buildah from --quiet "oci-archive:$work/image.tar")
mapfile -t command < <(buildah inspect --format '{{join .OCIv1.Config.Entrypoint "\n"}}
{{join .OCIv1.Config.Cmd "\n"}}' "$container")
[[ $(buildah run "$container" id -u) == 10000 ]] || give_up "the image does not run as user 10000"
buildah run "$container" -- "${command[@]}"
files=$(buildah mount "$container")
compgen -G "$files/results/hotsoak-results/*.jsonl" >/dev/null || give_up "the run left no journal in /results"

say "running the chart's pod in the image, on simulated GPUs"
path=$(buildah run "$container" printenv PATH)
HOTSOAK_IMAGE_FILES=$files HOTSOAK_IMAGE_PATH=$path "$here/run.sh" --cluster image_test.py "$programs"
