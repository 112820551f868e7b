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
  package_archive
  begin_trial
  "$(environment xz "$root/packaging/tools.yml" xz)/bin/xz" -dc "$archive" | tar -C "$target" --strip-components=1 -x
  try_installation
}

# try_in_debian COMMAND: the main job and a report, as the ordinary user of $debian, with no network.
try_in_debian() {
  local lent=() apart=(--net) place=/home/user
  in_debian "$1" || give_up "the installed hotsoak did not pass this machine"
  in_debian "$1" report hotsoak-results -o report.html >/dev/null && [[ -s $debian$place/report.html ]] ||
    give_up "the installed hotsoak wrote no page"
  in_debian "$1" --version
}

# Builds the simulator for each CUDA: $folder/bin/gpusim and $cuda12/bin/gpusim.
build_simulators() {
  build_development
  build_cuda12 gpusim_cuda gpusim_nvidia-ml gpusim_cublasLt twin
}

# test_wheel [TEST...]: those of tests/install/wheel_test.py.
test_wheel() {
  build_simulators
  "$(environment pip "$root/environment.yml" pip)/bin/python" -B "$root/tests/install/wheel_test.py" \
    "$dist"/*.whl "$folder" "$cuda12" "$@" || give_up "the wheel fails the tests above"
}

prove_wheel() {
  # shellcheck disable=SC2034 # in_debian reads them.
  local lent=("$dist") apart=(--net) place=/home/user
  package wheel
  test_wheel WithNoExtra
  can_make_debian || { say "only root with apt can try the wheel in a bare Debian" && return; }
  make_debian python3-venv
  # shellcheck disable=SC2016
  in_debian bash -c 'TIMEFORMAT="hotsoak: making an environment and installing the wheel took %1R s"
    time (python3 -m venv hotsoak && hotsoak/bin/pip install --quiet --no-index "$0")' "$dist"/*.whl ||
    give_up "the wheel did not install"
  try_in_debian hotsoak/bin/hotsoak
}

prove_extras() {
  package wheel
  test_wheel WithExtras
}

# try_system_package KIND INSTALLER...: in $debian.
try_system_package() {
  cp "$dist"/*."$1" "$debian/hotsoak.$1"
  quietly chroot "$debian" "${@:2}" "/hotsoak.$1" || give_up "the $1 did not install"
  try_in_debian hotsoak
}

prove_deb() {
  package deb
  make_debian
  try_system_package deb dpkg --install
}

# Debian's files are in no rpm database, so the need for glibc cannot be checked there.
prove_rpm() {
  package rpm
  make_debian rpm
  try_system_package rpm rpm --install --nodeps
}

prove_image() {
  build_development
  package_folder
  "$root/tests/kubernetes/image.sh" "$portable" "$folder/bin" "$(pristine_debian)" ||
    give_up "the image was not shown to work; the cause is above"
}

# Of the last commit.
prove_git() {
  begin_trial
  git clone --quiet "file://$root" "$trial/my clone"
  "$trial/my clone/dev" install "$target"
  rm -rf "$trial/my clone"
  try_installation
}
