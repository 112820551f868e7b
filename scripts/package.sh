# shellcheck shell=bash
# shellcheck disable=SC2154
# Packs the program for other machines. Sourced by ./dev.

# shellcheck source=scripts/bundle.sh
source "$root/scripts/bundle.sh"
# shellcheck source=scripts/image.sh
source "$root/scripts/image.sh"

archive=$root/build/hotsoak-slim.tar.xz
# What every package but the archive holds, and where those packages go.
portable=$root/build/hotsoak-portable
dist=$root/build/dist
# The plugins that are tied to one major version of CUDA.
toolkit_plugins=(cuda cudnn nccl)

# inspect_kernels MAJOR FOLDER. The tests see the kernels of one architecture alone.
inspect_kernels() {
  local tools
  tools=$(environment inspect "$root/environment.yml" inspect) || exit
  PATH=$tools/bin:$PATH "$(environment pip "$root/environment.yml" pip)/bin/python" -B \
    "$root/tests/gpusim/proofs/inspect_kernels.py" "$2/lib/hotsoak/cuda.so" --cache "$cache/machine-code/cuda$1" >&2 ||
    give_up "the kernels' machine code for CUDA $1 has the faults above"
}

# build_package MAJOR: every back end, with that CUDA. Sets $packaged to the build's folder.
# The program is compiled as for the tests, so ccache has it. Only the GPU code is built anew.
build_package() {
  packaged=$root/build/package-cuda$1
  HOTSOAK_CUDA=$1 build "$packaged" package
  inspect_kernels "$1" "$packaged"
}

# build_cuda12 TARGET...: only those, from a build with CUDA 12. Sets $cuda12 to its folder.
build_cuda12() {
  cuda12=$root/build/toolkit-cuda12
  HOTSOAK_CUDA=12 build "$cuda12" toolkit "$@"
}

project_fact() { sed -n "s/^CMAKE_PROJECT_$1:STATIC=//p" "$packaged/CMakeCache.txt"; }

# library_version FOLDER NAME: as a build or an installation lists it.
library_version() { sed -n "s/^$2 //p" "$1/share/hotsoak/libraries.txt"; }

require_old_glibc() { "$root/scripts/glibc.sh" "$1" || give_up "$1 would not run on every system that it is for"; }

# Makes $portable, with the plugins of both CUDA toolkits.
package_folder() {
  local plugins=$portable/lib/hotsoak name versions
  build_package 13
  build_cuda12 "${toolkit_plugins[@]/#/hotsoak_plugin_}"
  inspect_kernels 12 "$cuda12"
  for name in cpu nvml torch mpi ucx; do
    [[ -e $packaged/lib/hotsoak/$name.so ]] || give_up "the build has no $name plugin, which every package needs"
  done
  rm -rf "$portable"
  install_bundle "$packaged" "$portable" drop
  # It holds NVIDIA's device library, whose licence does not let us pass it on.
  rm -f "$plugins/nvshmem.so"
  sed -i '/^nvshmem /d' "$portable/share/hotsoak/libraries.txt"
  mkdir -p "$plugins"/cuda{12,13} "$dist"
  for name in "${toolkit_plugins[@]}"; do
    mv "$plugins/$name.so" "$plugins/cuda13"
    strip -o "$plugins/cuda12/$name.so" "$cuda12/lib/hotsoak/$name.so"
    # shellcheck disable=SC2016
    patch_elf --force-rpath --set-rpath '$ORIGIN/../bundled' "$plugins"/cuda{12,13}/"$name.so"
    versions=$(library_version "$cuda12" "$name")/$(library_version "$packaged" "$name")
    sed -i "s|^$name .*|$name $versions|" "$portable/share/hotsoak/libraries.txt"
  done
  chmod -R a+rX "$portable"
  require_old_glibc "$portable"
}

package_wheel() {
  local stage=$root/build/wheel name tools template torch
  tools=$(environment wheel "$root/packaging/tools.yml" wheel) || exit
  name=$stage/hotsoak-$(project_fact VERSION)
  torch=$(library_version "$portable" libtorch)
  rm -rf "$stage" "$dist"/*.whl
  mkdir -p "$name.dist-info/licenses" "$name.data/data/share"
  cp -a "$portable" "$stage/hotsoak"
  cp "$root"/packaging/wheel/hotsoak/*.py "$stage/hotsoak"
  # A wheel cannot hold links. Its entry points give the program these names.
  rm "$stage"/hotsoak/bin/{torch-hammer,torch-hammer.py,gpubench,gpu-benchmark}
  mv "$stage"/hotsoak/share/{man,bash-completion,zsh} "$name.data/data/share"
  for template in METADATA WHEEL entry_points.txt; do
    sed "s/@VERSION@/$(project_fact VERSION)/; s/@SUMMARY@/$(project_fact DESCRIPTION)/; s/@TORCH@/${torch%.*}/
      s/@MACHINE@/$HOSTTYPE/" "$root/packaging/wheel/$template.in" >"$name.dist-info/$template"
  done
  cat "$root/README.md" >>"$name.dist-info/METADATA"
  cp "$root/LICENSE" "$name.dist-info/licenses"
  "$tools/bin/wheel" pack --dest-dir "$dist" "$stage" >/dev/null || give_up "the wheel could not be packed"
  echo "$dist"/*.whl
}

# run_cpack DEB|RPM
run_cpack() {
  rm -f "$dist"/*."${1,,}"
  quietly cpack -G "$1" --config "$root/packaging/CPackConfig.cmake" -B "$dist" -R "$(project_fact VERSION)" \
    -D "CPACK_PACKAGE_DESCRIPTION_SUMMARY=$(project_fact DESCRIPTION)" -D "CPACK_INSTALLED_DIRECTORIES=$portable;/usr" \
    "${@:2}" || give_up "CPack failed; the cause is above"
  rm -r "$dist/_CPack_Packages"
}

package_deb() {
  local architecture=${HOSTTYPE/x86_64/amd64}
  run_cpack DEB -D "CPACK_DEBIAN_PACKAGE_ARCHITECTURE=${architecture/aarch64/arm64}"
  echo "$dist"/*.deb
}

package_rpm() {
  local tools
  tools=$(environment rpm "$root/packaging/tools.yml" rpm) || exit
  PATH=$tools/bin:$PATH run_cpack RPM
  echo "$dist"/*.rpm
}

package_image() {
  local file
  file=$dist/hotsoak-$(project_fact VERSION)-$HOSTTYPE.oci.tar
  rm -f "$dist"/*.oci.tar
  build_image "$portable" "$file"
  echo "$file"
}

# It has one CUDA, and NVSHMEM, so it is for the site that builds it.
package_archive() {
  local stage=$root/build/hotsoak-slim tools bytes
  tools=$(environment xz "$root/packaging/tools.yml" xz) || exit
  build_package "$(cuda_major '')"
  rm -rf "$stage"
  install_bundle "$packaged" "$stage" drop
  require_old_glibc "$stage"
  tar -C "$root/build" --owner=0 --group=0 --mode=a+rX -c hotsoak-slim | "$tools/bin/xz" -3 -T0 >"$archive"

  bytes=$(stat -c %s "$archive")
  [[ $bytes -lt 50000000 ]] || give_up "$archive has $bytes bytes, over its limit of 50 MB"
  echo "$archive"
}

# package [KIND...]: makes those packages, or all, and prints their files.
package() {
  local kinds=("$@") kind
  if [[ $# == 0 ]]; then
    kinds=(wheel deb rpm image)
    command -v buildah >/dev/null || { unset 'kinds[3]' && say "leaving out the image, which needs buildah"; }
    package_archive
  fi
  package_folder
  for kind in "${kinds[@]}"; do [[ $kind == folder ]] || "package_$kind"; done
  [[ ${kinds[*]} != folder ]] || { echo "$portable" && return; }
  (cd "$dist" && sha256sum hotsoak* >SHA256SUMS)
  echo "$dist/SHA256SUMS"
}
