#!/usr/bin/env bash
# Reads the machine code in a CUDA plugin, for every architecture in it. No kernel may use local
# memory, and those that stream through memory must load and store 16 bytes at a time.
set -euo pipefail
command -v cuobjdump >/dev/null || { echo "skipped: needs cuobjdump, which ./dev test installs"; exit 77; }

cuobjdump -sass "$1" | awk '
  function finish() {
    if (name == "") return
    ++kernels
    # "Lj1E" marks the variants for rows that are not aligned, which move one element at a time.
    wide = name !~ /Lj1E/
    if (local) problem("uses local memory")
    if (wide && !loads && name ~ /(update|triad|copy|bias|stencil|wave|digest|march|contended|private_bins)_kernel/) problem("has no 128-bit load")
    if (wide && !stores && name ~ /(update|triad|copy|bias|stencil|wave|fill|march)_kernel/) problem("has no 128-bit store")
    name = ""
  }
  function problem(what) { print architecture ": " name " " what; failed = 1 }
  /code for sm_/ { finish(); architecture = $NF }
  /Function :/ { finish(); name = $NF; local = loads = stores = 0 }
  / (LDL|STL)[. ]/ { local = 1 }
  / LDG\.E[.A-Z0-9]*\.128/ { loads = 1 }
  / STG\.E[.A-Z0-9]*\.128/ { stores = 1 }
  END { finish(); print kernels + 0 " kernels read"; exit failed || kernels == 0 }'
