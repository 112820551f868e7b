# shellcheck shell=bash
# shellcheck disable=SC2154
# Creates the conda-forge environments that environment.yml describes, in the user's cache.
# Sourced, with $root set to the checkout.

cache=${HOTSOAK_CACHE:-${XDG_CACHE_HOME:-${HOME:-$root/build}/.cache}/hotsoak}

say() { printf 'hotsoak: %s\n' "$*" >&2; }

# An exit code of 1 would read as a failed node; 3 says that nothing is known about it.
give_up() {
  say "$*"
  exit 3
}

# quietly COMMAND...: shows what it printed only if it fails, or if HOTSOAK_VERBOSE is set.
# What our CMake files say that they leave out is always shown.
quietly() {
  local said
  if [[ -n ${HOTSOAK_VERBOSE:-} ]]; then
    "$@" >&2
  elif ! said=$("$@" 2>&1); then
    printf '%s\n' "$said" >&2
    return 1
  else
    sed -n 's/^-- hotsoak: /hotsoak: /p' <<<"$said" >&2
  fi
}

# real_folder FOLDER: its path without links.
real_folder() { (CDPATH='' cd -P "$1" && pwd); }

# Ten digits that stand for standard input.
short_digest() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-10
}

# lock_file DESCRIPTOR [--nonblock]: as flock(1), which macOS lacks. The lock belongs to the open file, so it outlives perl.
lock_file() {
  if command -v flock >/dev/null; then
    flock ${2:+"$2"} "$1"
  else
    perl -MFcntl=:flock -e 'open(my $file, ">&=", $ARGV[0]) or exit 2;
      exit(flock($file, LOCK_EX | ($ARGV[1] ? LOCK_NB : 0)) ? 0 : $!{EWOULDBLOCK} ? 1 : 2)' "$1" "${2:-}"
  fi
}

# take_turn DESCRIPTOR WHY: locks the open file, and says so if it has to wait.
take_turn() {
  local status=0
  lock_file "$1" --nonblock || status=$?
  if [[ $status == 1 ]]; then
    say "waiting, since $2"
    lock_file "$1"
  elif [[ $status != 0 ]]; then
    say "files cannot be locked here, so start no other hotsoak until this one is built"
  fi
}

# package_specs FILE [TAG]: the packages of one tag, or the untagged ones and this machine's.
package_specs() {
  local specs
  specs=$(sed -n '/^dependencies:/,$ s/^  - //p' "$1")
  if [[ -n ${2:-} ]]; then
    grep -F "[$2]" <<<"$specs"
  else
    grep -E "^[^#]*$|\[($(uname -s)|$(uname -m))\]" <<<"$specs"
  fi | sed 's/ *#.*//'
}

# Without a conda client, fetch the library that those clients are built on.
create_with_rattler() {
  local tools=$cache/rattler
  python3 -m pip --version >/dev/null 2>&1 ||
    give_up "set-up needs micromamba, mamba, conda or python3 with pip; install one of them"
  if [[ ! -d $tools/rattler ]]; then
    say "there is no conda client, so fetching py-rattler with pip"
    quietly python3 -m pip install --target "$tools" 'py-rattler==0.30.*' || return
  fi
  PYTHONPATH=$tools quietly python3 "$root/scripts/create_environment.py" "$@"
}

create_environment() {
  local prefix=$1 client
  shift
  for client in "${MAMBA_EXE:-}" micromamba mamba "${CONDA_EXE:-}" conda; do
    if command -v "$client" >/dev/null; then
      quietly "$client" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
      return
    fi
  done
  create_with_rattler "$prefix" "$@"
}

# environment NAME FILE [TAG]: prints the environment's path, creating it first if need be.
# The path holds a digest of the packages, so checkouts of different versions do not collide.
environment() {
  local name=$1 spec specs=() prefix
  while read -r spec; do specs+=("$spec"); done <<<"$(package_specs "$2" "${3:-}")"
  prefix=$cache/$name-$(printf '%s\n' "$(uname -m)" "${specs[@]}" | short_digest)
  if [[ ! -e $prefix/.complete ]]; then
    mkdir -p "$cache" && [[ -w $cache ]] || give_up "cannot write to $cache; set HOTSOAK_CACHE to a writable folder"
    (
      take_turn 9 "another hotsoak is installing $prefix"
      [[ -e $prefix/.complete ]] && exit
      say "installing the $name environment in $prefix (once)"
      rm -rf "$prefix"
      create_environment "$prefix" "${specs[@]}" >&2 && touch "$prefix/.complete"
    ) 9>"$prefix.lock" || give_up "could not install the $name environment; the cause is above"
  fi
  printf '%s\n' "$prefix"
}
