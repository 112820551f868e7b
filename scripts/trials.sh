# shellcheck shell=bash
# shellcheck disable=SC2154
# Installs hotsoak as a stranger would, and runs its main job. Sourced by ./dev.

# Sets $trial to a folder that goes when the script ends, and $target to an awkward prefix in it.
begin_trial() {
  trial=$(mktemp -d -p /var/tmp hotsoak-trial.XXXXXX)
  trap 'chmod -R u+w "$trial"; rm -rf --one-file-system "$trial"' EXIT
  chmod 755 "$trial"
  mkdir -m 1777 "$trial/work"
  target="$trial/my tools/hotsoak"
  mkdir -p "$target"
}

# Runs the one in $target, read-only, as nobody, with no checkout and no cache.
try_installation() {
  local run=(env -i "PATH=$target/bin:/usr/bin:/bin" "HOME=$trial/work" hotsoak)
  local outside
  outside=$(find "$target" -type l -lname '/*' -not -lname "$target/*")
  [[ -z $outside ]] || give_up "these links lead out of the installation: $outside"
  if [[ $EUID == 0 ]] && unshare --mount true; then
    # shellcheck disable=SC2016
    run=(unshare --mount sh -ec 'mount -o bind,ro "$1" "$1"; mount -t tmpfs none "$2"; mount -t tmpfs none "$3"
      shift 3; exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"' sh "$target" "$cache" "$root" "${run[@]}")
  else
    say "only root can change user and hide the checkout and the cache, so they stay in sight"
    find "$target" -type d -exec chmod a-w {} +
  fi
  (
    cd "$trial/work" || exit
    "${run[@]}" || give_up "the installed hotsoak did not pass this machine"
    "${run[@]}" report hotsoak-results -o report.html >/dev/null && [[ -s report.html ]] ||
      give_up "the installed hotsoak wrote no page"
    "${run[@]}" --version
  )
}

prove_archive() {
  build_package
  package_archive
  begin_trial
  "$(environment xz "$root/packaging/tools.yml" xz)/bin/xz" -dc "$archive" | tar -C "$target" --strip-components=1 -x
  try_installation
}

prove_conda() {
  build_package
  package_conda
  begin_trial
  rmdir "$target"
  create_environment "$target" "file://$channel::hotsoak" >&2 || give_up "the package did not install"
  "$root/scripts/glibc.sh" "$target" || give_up "a package that it brings would not run everywhere"
  try_installation
}

# Of the last commit.
prove_git() {
  begin_trial
  git clone --quiet "file://$root" "$trial/my clone"
  "$trial/my clone/dev" install "$target"
  rm -rf "$trial/my clone"
  try_installation
}
