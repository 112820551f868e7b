# shellcheck shell=bash
# shellcheck disable=SC2154
# What the tests of schedulers and monitoring need. Sourced by ./dev.

can_use_apt() { [[ $EUID == 0 ]] && command -v apt-get >/dev/null; }

install_debian_packages() {
  say "installing $* (once)"
  apt-get update --quiet &&
    DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends \
      -o DPkg::Lock::Timeout=600 "$@"
}

# Slurm's daemons and network namespaces need root, so for any other user their tests are skipped.
install_system_tools() {
  local packages=() PATH=$PATH:/usr/sbin
  can_use_apt || return 0
  # A site's own Slurm is left as it is.
  command -v slurmd >/dev/null || packages+=(slurmctld slurmd slurm-client libpmix-dev)
  command -v tc >/dev/null || packages+=(iproute2)
  command -v pgrep >/dev/null || packages+=(procps)
  [[ ${#packages[@]} == 0 ]] || install_debian_packages "${packages[@]}"
}

# fetch_promtool FOLDER. conda-forge's Prometheus lacks it, and installing Debian's would start a server.
fetch_promtool() (
  can_use_apt && ! PATH=$PATH:$1 command -v promtool >/dev/null || return 0
  say "unpacking promtool in $1 (once)"
  cd "$1" && apt-get update --quiet || return
  # A package of its own since Debian 13.
  apt-get download promtool 2>/dev/null || apt-get download prometheus || return
  dpkg-deb --fsys-tarfile prom*.deb | tar --extract --strip-components=3 ./usr/bin/promtool && rm prom*.deb
)

# install_python_tools FOLDER PYTHON PACKAGE...
install_python_tools() {
  [[ ! -e $1/.complete ]] || return 0
  say "installing ${*:3} in $1 (once)"
  "$2" -m venv --clear "$1" && "$1/bin/python" -m pip install --quiet "${@:3}" && touch "$1/.complete"
}

# Installs it, and exports where it is.
enter_cluster_test_environment() {
  local packages=(reframe-hpc==4.10.4) python tools
  python=$(environment pip "$root/environment.yml" pip) || exit
  tools=$cache/cluster-$(sha256sum <<<"$python ${packages[*]}" | cut -c1-10)
  (
    flock 9
    install_python_tools "$tools" "$python/bin/python" "${packages[@]}" &&
      fetch_promtool "$tools/bin" && install_system_tools
  ) 9>"$tools.lock" >&2 || give_up "could not install what the tests of clusters need; the cause is above"
  export HOTSOAK_CLUSTER_TOOLS=$tools/bin
}
