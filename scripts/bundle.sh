# shellcheck shell=bash
# shellcheck disable=SC2154
# Installs a build with the libraries that it needs, so that it can be moved. Sourced by ./dev.

# copy_licence LIBRARY FOLDER: that of the conda package which holds it.
copy_licence() {
  local record package
  record=$(grep -lF "\"lib/${1##*/}\"" "$prefix"/conda-meta/*.json | head -n1)
  package=$(sed -n 's/.*"extracted_package_dir": "\([^"]*\)".*/\1/p' "$record")
  if [[ -d $package/info/licenses ]]; then
    mkdir -p "$2" && cp -rT "$package/info/licenses" "$2/${package##*/}"
  fi
}

patch_elf() {
  local tools
  tools=$(environment package "$root/environment.yml" package) || exit
  "$tools/bin/patchelf" "$@"
}

# install_bundle TREE PREFIX keep|drop: installs a build with the libraries from our environment. Those
# of CUDA, ROCm, LibTorch, MPI and UCX are not copied, and the paths to them are kept or dropped.
install_bundle() {
  local tree=$1 target=$2 bundled=$2/lib/hotsoak/bundled
  local file installed name library paths
  cmake --install "$tree" --prefix "$target" --strip >/dev/null
  rm -rf "$bundled"
  mkdir "$bundled"

  for file in "$tree/bin/hotsoak" "$tree"/lib/hotsoak/*.so; do
    installed=$target/${file#"$tree"/}
    # shellcheck disable=SC2016
    if [[ $file == *.so ]]; then paths='$ORIGIN/bundled'; else paths='$ORIGIN/../lib/hotsoak/bundled'; fi
    [[ $3 == drop || $file != *.so || $file == */cpu.so ]] || paths+=:$(patch_elf --print-rpath "$file")
    if [[ $3 == drop && $file =~ /(hip|miopen|rccl).so$ ]]; then
      # ROCm is seldom on the loader's path. This kind of entry lets LD_LIBRARY_PATH name another.
      patch_elf --set-rpath "$paths:/opt/rocm/lib" "$installed"
    else
      patch_elf --force-rpath --set-rpath "$paths" "$installed"
    fi

    # MPI must be the one that the launcher belongs to, and UCX the one that suits the node's drivers.
    [[ $file != */mpi.so && $file != */ucx.so ]] || continue
    # Each library under the name that it is asked for by.
    while read -r name _ library; do
      library=${library% (*}
      [[ $library == "$prefix"/* && ! -e $bundled/$name ]] || continue
      cp -L "$library" "$bundled/$name"
      copy_licence "$(readlink -f "$library")" "$target/share/doc/hotsoak/bundled"
    done < <(ldd "$file")
  done
  strip --strip-debug "$bundled"/lib{stdc++,gfortran,gcc_s}.so.*
  cp -rT "$prefix/share/licenses" "$target/share/doc/hotsoak/bundled"
  # One OpenMP runtime goes by two names, and must be loaded once.
  rm -f "$bundled/libomp.so"
  for file in "$bundled"/*; do
    [[ $(patch_elf --print-needed "$file") != *libomp.so* ]] || patch_elf --replace-needed libomp.so libgomp.so.1 "$file"
  done
  chmod -R a+rX "$target/lib/hotsoak"
}

# install_release PREFIX: the build of ./hotsoak, which is for this machine's GPUs.
install_release() {
  mkdir -p "$1" && [[ -w $1 ]] || give_up "cannot write to $1"
  update_release everything
  enter_build_environment
  install_bundle "$release" "$(readlink -f "$1")" keep
  echo "$1/bin/hotsoak"
}
