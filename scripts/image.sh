# shellcheck shell=bash
# shellcheck disable=SC2154
# Builds the container image. Sourced, with $root set to the checkout.

# build_image INSTALLATION FILE: writes an OCI archive. HOTSOAK_IMAGE_BASE names another base image.
build_image() {
  local runtime=()
  command -v buildah >/dev/null || give_up "the image needs buildah; install it"
  [[ -z ${HOTSOAK_IMAGE_BASE:-} ]] || runtime=(--build-arg "RUNTIME=$HOTSOAK_IMAGE_BASE")
  say "building the image"
  quietly buildah build --file "$root/deploy/Containerfile" --tag localhost/hotsoak "${runtime[@]}" \
    --build-context "installation=$1" "$root/deploy" || give_up "the image was not built; the cause is above"
  quietly buildah push localhost/hotsoak "oci-archive:$2:localhost/hotsoak:latest" ||
    give_up "the image was not saved; the cause is above"
}
