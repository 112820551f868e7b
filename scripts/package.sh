# shellcheck shell=bash
# shellcheck disable=SC2154
# Packs the program for another machine. Sourced by ./dev.

# With the libraries from our environment, and without CUDA's and MPI's, which are the node's own.
package_slim() {
  local tools stage=$root/build/hotsoak-slim archive=$root/build/hotsoak-slim.tar.xz
  local library name file
  build dev "$folder" all
  tools=$(environment package "$root/environment.yml" package) || exit
  rm -rf "$stage"
  cmake --install "$folder" --prefix "$stage" --strip >/dev/null

  # Each library under the name that it is asked for by.
  for file in "$folder/bin/hotsoak" "$folder"/lib/hotsoak/*.so; do
    # MPI must be the one that the launcher belongs to.
    [[ $file != */mpi.so ]] || continue
    while read -r name _ library _; do
      if [[ $library == "$prefix"/* ]]; then cp -L "$library" "$stage/lib/$name"; fi
    done < <(ldd "$file")
  done
  strip --strip-debug "$stage"/lib/lib{stdc++,gfortran,gcc_s}.so.*
  # One OpenMP runtime goes by two names, and must be loaded once.
  ln -sf libgomp.so.1 "$stage/lib/libomp.so"

  # shellcheck disable=SC2016
  {
    "$tools/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/../lib' "$stage/bin/hotsoak"
    "$tools/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/..' "$stage"/lib/hotsoak/*.so
  }
  tar -C "$root/build" --owner=0 --group=0 --use-compress-program 'xz -3 -T0' -cf "$archive" hotsoak-slim

  local bytes
  bytes=$(stat -c %s "$archive")
  [[ $bytes -lt 50000000 ]] || give_up "$archive has $bytes bytes, over its limit of 50 MB"
  echo "$archive"
}
