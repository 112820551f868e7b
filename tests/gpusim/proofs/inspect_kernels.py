#!/usr/bin/env python3
"""Check the machine code of a CUDA plugin's kernels, or print its facts for one architecture."""

from __future__ import annotations

import argparse
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from machine_code import Instruction, Kernel, read_kernels

LOADS_WIDE = "update triad copy warp_copy bias stencil wave digest march contended private_bins"
STORES_WIDE = "update triad copy warp_copy bias stencil wave fill march"
FILLS_THE_MEMORY = "update triad copy bias stencil wave digest march"

# The A100's and the H100's multiprocessors have the same limits.
HBM_ARCHITECTURES = ("sm_80", "sm_90")
MOST_WARPS, REGISTERS, REGISTER_UNIT, BLOCK_WARPS, WARP_LANES = 64, 65536, 256, 8, 32
SHARED_BYTES = 164 * 1024  # the A100's, which is the less
# By Little's law, an SM must have its share of the bandwidth times the latency in flight. At
# 3,350 GB/s and 800 ns, that is 20 KiB on each of an H100's 132 SMs. We ask for twice that, since
# threads also compute.
LEAST_IN_FLIGHT = 40 * 1024
SKIPPED = 77


def is_one_of(names: str, name: str) -> bool:
    """The variants of one lane are for rows that are not aligned, and move single elements."""
    return name.partition("<")[0] in names.split() and not name.endswith(", 1>")


def widest(operation: str, kernel: Kernel) -> int:
    return max((i.access_bytes for i in kernel.code if i.operation == operation), default=0)


def resident_warps(kernel: Kernel) -> int:
    per_warp = -(-kernel.registers * WARP_LANES // REGISTER_UNIT) * REGISTER_UNIT
    blocks = min(MOST_WARPS, REGISTERS // per_warp) // BLOCK_WARPS
    return BLOCK_WARPS * min(blocks, SHARED_BYTES // max(kernel.shared_bytes, 1))


def bytes_in_flight(kernel: Kernel) -> int:
    """The most that a thread's widest loads ask for, in straight code, before it uses any."""
    width = widest("LDG", kernel)
    pending: list[set[int]] = []
    most = 0
    for instruction in kernel.code:
        named = [int(number) for number in re.findall(r"\bR(\d+)", instruction.operands)]
        used = [i for i, filled in enumerate(pending) if not filled.isdisjoint(named)]
        if ends_straight_code(instruction):
            pending.clear()
        elif used:
            del pending[: used[-1] + 1]
        if instruction.operation == "LDG" and instruction.access_bytes == width:
            pending.append(set(range(named[0], named[0] + max(width // 4, 1))))
            most = max(most, len(pending) * width)
    return most


def ends_straight_code(instruction: Instruction) -> bool:
    return instruction.operation in ("BRA", "EXIT", "RET", "CALL", "BAR")


def multiprocessor_in_flight(kernel: Kernel) -> int:
    return bytes_in_flight(kernel) * WARP_LANES * resident_warps(kernel)


def faults_of(kernel: Kernel) -> Iterator[str]:
    if any(i.operation in ("LDL", "STL") for i in kernel.code):
        yield "uses local memory"
    if is_one_of(LOADS_WIDE, kernel.name) and widest("LDG", kernel) < 16:
        yield "has no 128-bit load"
    if is_one_of(STORES_WIDE, kernel.name) and widest("STG", kernel) < 16:
        yield "has no 128-bit store"
    if kernel.architecture not in HBM_ARCHITECTURES:
        return
    if (
        is_one_of(FILLS_THE_MEMORY, kernel.name)
        and multiprocessor_in_flight(kernel) < LEAST_IN_FLIGHT
    ):
        yield f"has only {multiprocessor_in_flight(kernel)} bytes in flight on a multiprocessor"
    # Before sm_90 nothing adds bfloat16 in memory.
    emulated = kernel.name == "contended<bfloat16>" and kernel.architecture == "sm_80"
    adds = any(re.match(r"(RED|ATOM)G?\.E\.ADD", i.name) for i in kernel.code)
    if is_one_of("contended", kernel.name) and not adds and not emulated:
        yield "has no atomic addition"


def print_facts(kernels: list[Kernel]) -> None:
    print("kernel                  registers warps  load store  in flight: thread, multiprocessor")
    for kernel in sorted(kernels, key=lambda kernel: kernel.name):
        print(
            f"{kernel.name:<28}{kernel.registers:>5}{resident_warps(kernel):>6}"
            f"{widest('LDG', kernel):>4} B{widest('STG', kernel):>4} B"
            f"{bytes_in_flight(kernel):>17} B{multiprocessor_in_flight(kernel) // 1024:>12} KiB"
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", type=Path)
    parser.add_argument("--facts", choices=HBM_ARCHITECTURES)
    parser.add_argument("--cache", type=Path, default=Path("build/machine-code"))
    options = parser.parse_args()
    if not all(map(shutil.which, ("cuobjdump", "nvdisasm", "c++filt"))):
        print("skipped: needs c++filt, and cuobjdump and nvdisasm, which ./dev test installs")
        return SKIPPED
    kernels = read_kernels(options.plugin, options.cache, options.facts)
    if options.facts:
        print_facts(kernels)
        return 0 if kernels else 1
    faults = [f"{k.architecture}: {k.name} {fault}" for k in kernels for fault in faults_of(k)]
    print(*faults, f"{len(kernels)} kernels read", sep="\n")
    return 1 if faults or not kernels else 0


if __name__ == "__main__":
    sys.exit(main())
