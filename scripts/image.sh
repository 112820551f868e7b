# shellcheck shell=bash
# shellcheck disable=SC2154
# Builds the container image. Sourced, with $root set to the checkout.

# build_image INSTALLATION FILE: writes an OCI archive. HOTSOAK_IMAGE_BASE names another base image.
build_image() {
  local base=()
  command -v buildah >/dev/null || give_up "the image needs buildah; install it"
  [[ -z ${HOTSOAK_IMAGE_BASE:-} ]] || base=(--build-arg "RUNTIME=$HOTSOAK_IMAGE_BASE")
  say "building the image"
  quietly buildah build --file "$root/deploy/Containerfile" --tag localhost/hotsoak "${base[@]}" \
    --build-context "installation=$1" "$root/deploy" &&
    quietly buildah push localhost/hotsoak "oci-archive:$2:localhost/hotsoak:latest" ||
    give_up "buildah failed; the cause is above"
}
