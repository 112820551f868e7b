# shellcheck shell=bash
# shellcheck disable=SC2154
# A bare Debian 12 to try hotsoak in, and the README's commands there. Sourced by ./dev.

can_make_debian() { can_use_apt && unshare --mount --net true; }

# pristine_debian [PACKAGE]: prints the folder of a minimal system with that package, making it first if need be.
pristine_debian() {
  local pristine=$cache/debian-12-${1:-minimal} PATH=$PATH:/usr/sbin
  can_make_debian || give_up "this needs root, apt and new namespaces"
  if [[ ! -e $pristine.complete ]]; then
    command -v debootstrap >/dev/null || quietly install_debian_packages debootstrap || exit
    say "installing a minimal Debian in $pristine (once)"
    rm -rf --one-file-system "$pristine"
    quietly unshare --mount debootstrap --variant=minbase ${1:+"--include=$1"} bookworm "$pristine" || exit
    rm -f "$pristine"/var/cache/apt/archives/*.deb
    touch "$pristine.complete"
  fi
  echo "$pristine"
}

# make_debian [PACKAGE]: sets $debian to a copy of that system, with an ordinary user.
make_debian() {
  local pristine file
  pristine=$(pristine_debian "$@") || exit
  begin_trial
  debian=$trial/debian
  cp -a "$pristine" "$debian"
  # So that it reaches the network as this machine does.
  for file in /etc/{hosts,resolv.conf,ssl/certs/ca-certificates.crt}; do
    [[ ! -e $file ]] || install -D -m 644 "$file" "$debian$file"
  done
  chroot "$debian" useradd --create-home --uid 1000 user
  chmod 755 "$debian/root"
}

# A system with only what the README asks for, in which the user owns a copy of the checkout.
# The copy has the checkout's path, which ccache needs for the tests' sources.
make_debian_with_checkout() {
  make_debian python3-pip
  mkdir -p "$debian$root"
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -C "$root" --null --files-from - --ignore-failed-read -c | tar -C "$debian$root" -x
  chown -R 1000:1000 "$debian$root"
}

# in_debian [NAME=VALUE...] COMMAND...: in the folder $place, with the folders of $lent there too, read-only.
# $apart holds more options for unshare.
in_debian() {
  local kept=() name
  for name in LANG LC_ALL {http,https,no}_proxy; do
    [[ -z ${!name:-} ]] || kept+=("$name=${!name}")
  done
  # shellcheck disable=SC2016
  unshare --mount "${apart[@]}" bash -ec '
    for shared in /dev /proc /sys; do mount --rbind "$shared" "$0$shared"; done
    while [[ $1 != -- ]]; do mkdir -p "$0$1"; mount -o bind,ro "$1" "$0$1"; shift; done
    shift
    exec chroot --userspec=1000:1000 "$0" "$@"' "$debian" "${lent[@]}" -- \
    env -i --chdir "$place" HOME=/home/user PATH=/usr/bin:/bin "TERM=${TERM:-dumb}" "${kept[@]}" "$@"
}

# Everything is downloaded and built anew.
prove_debian_run() {
  local lent=() apart=() place=$root started
  make_debian_with_checkout
  started=$SECONDS
  in_debian ./hotsoak || give_up "the first ./hotsoak failed"
  say "the first ./hotsoak took $((SECONDS - started)) s"
  started=$SECONDS
  in_debian ./hotsoak run train-mlp --device cpu --iterations 2 || give_up "the first model failed"
  say "adding LibTorch and plotly.js, and running a model, took $((SECONDS - started)) s"
}

# prove_debian_test [CTEST_OPTION...]. It borrows this machine's environments and compiled files.
prove_debian_test() {
  local lent=("$cache/ccache") apart=() place=$root complete
  environment cuda13 "$root/scripts/cuda.yml" cuda13 >/dev/null
  for complete in "$cache"/*/.complete; do lent+=("${complete%/*}"); done
  make_debian_with_checkout
  install -d -o 1000 "$debian$cache"
  in_debian "HOTSOAK_CACHE=$cache" CCACHE_READONLY=1 CCACHE_NOSTATS=1 CCACHE_TEMPDIR=/tmp ./dev test "$@"
}
