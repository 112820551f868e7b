"""What the benchmark compares, and the goals."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch_operations as ops
from mkl_fft import mkl_fft


@dataclass(frozen=True)
class Limit:
    name: str
    """An argument of hotsoak-limits."""
    goal: float
    per_rate: float = 1
    """Turns hotsoak's rate into the limit's unit."""


@dataclass(frozen=True)
class Case:
    name: str
    arguments: str
    """For `hotsoak run`."""
    operation: Callable[[], ops.Operation]
    work: float
    """What one operation adds to hotsoak's rate, times seconds: GFLOP, GB, steps."""
    limit: Limit | None = None
    least_ratio: float = 0
    """The goal against PyTorch."""
    rival: Callable[[], ops.Operation] | None = None
    """The same work in oneMKL, whose rate is the goal in place of a limit."""


def gemm(dtype: str, batch: int, side: int) -> Case:
    return Case(
        f"gemm {dtype} {batch}x{side}^3",
        f"gemm --dtype {dtype} --batch {batch} --m {side} --n {side} --k {side}",
        lambda: ops.gemm(dtype, batch, side),
        (8 if dtype == "c64" else 2) * batch * side**3 / 1e9,
        Limit(dtype if dtype in {"fp64", "bf16"} else "fp32", 0.9),
        least_ratio=0.97,
    )


def conv(inputs: int, outputs: int, side: int, goal: float) -> Case:
    return Case(
        f"conv 32x{side}^2 {inputs}>{outputs}",
        f"conv --batch 32 --in-channels {inputs} --out-channels {outputs}"
        f" --height {side} --width {side}",
        lambda: ops.conv(32, inputs, outputs, side),
        2 * 32 * (side - 2) ** 2 * 9 * inputs * outputs / 1e9,
        Limit("fp32", goal),
    )


def fft(dtype: str, batch: int, side: int) -> Case:
    return Case(
        f"fft {dtype} {batch}x{side}^3",
        f"fft --dtype {dtype} --batch {batch} --nx {side} --ny {side} --nz {side}",
        lambda: ops.fft(dtype, batch, side),
        (5 if dtype == "c64" else 2.5) * batch * side**3 * math.log2(side**3) / 1e9,
        rival=lambda: mkl_fft(dtype == "c64", batch, side),
    )


def attention(length: int, depth: int) -> Case:
    return Case(
        f"attention 128x8x{length}x{depth}",
        f"attention --batch 128 --heads 8 --seq-len {length} --head-dim {depth}",
        lambda: ops.attention(128, 8, length, depth),
        2 * 128 * 8 * length**2 * depth / 1e9,
        Limit("fp32", 0.85),
    )


def spmm(side: int) -> Case:
    return Case(
        f"spmm {side}^3 10%",
        f"spmm --m {side} --n {side} --k {side} --density 0.1",
        lambda: ops.spmm(side, 0.1),
        2 * round(0.1 * side**2) * side / 1e9,
        Limit("fp32", 0.5),
    )


def heat(side: int) -> Case:
    return Case(
        f"heat fp32 {side}^2",
        f"heat --grid-size {side} --time-steps 4",
        lambda: ops.heat(side),
        (side - 2) ** 2 / 1e6,
        Limit("copy", 0.9, 8 / 1000),
    )


def schrodinger(points: int) -> Case:
    return Case(
        f"schrodinger {points}",
        f"schrodinger --grid-size {points} --time-steps 4",
        lambda: ops.schrodinger(points),
        1,
        Limit("copy", 0.9, 16 * points / 1e9),
    )


def fill(mib: int) -> Case:
    return Case(
        f"fill {mib}MiB",
        f"fill --size {mib}MiB",
        lambda: ops.fill(mib * 2**20 // 4),
        mib * 2**20 / 1e9,
        Limit("write", 0.9),
    )


def memory(pattern: str, mib: int, operation: Callable[[int], ops.Operation], limit: Limit) -> Case:
    return Case(
        f"memory {pattern} {mib}MiB",
        f"memory --pattern {pattern} --size {mib}MiB --passes 2",
        lambda: operation(mib * 2**20 // 4),
        2 * mib * 2**20 / 1e9,
        limit,
    )


# The mean and the median of the ratios are of these, so that releases can be compared.
CASES = [
    gemm("fp32", 1, 2048),
    gemm("fp32", 32, 512),
    gemm("fp64", 1, 2048),
    gemm("bf16", 1, 2048),
    gemm("fp16", 1, 512),
    gemm("c64", 1, 1024),
    conv(3, 64, 128, 0.7),
    conv(64, 128, 64, 0.85),
    fft("fp32", 1, 256),
    attention(128, 64),
    spmm(2048),
    heat(8192),
    schrodinger(2**24),
    memory("streaming", 1024, ops.streaming, Limit("update", 0.95)),
    memory("unit", 512, ops.unit_stride, Limit("update", 0.9)),
    memory("random", 128, ops.random_access, Limit("random", 0.9, 1000 / 8)),
    Case(
        "atomics bins 1e7",
        "atomics --method bins --updates 1e7",
        lambda: ops.bins(10**7),
        10,
        Limit("bins", 0.8),
    ),
]

# Most have sizes that are not powers of two.
MORE_CASES = [
    fill(512),
    fft("fp32", 8, 128),
    fft("c64", 8, 128),
    gemm("fp32", 1, 1999),
    gemm("fp64", 1, 1500),
    gemm("bf16", 1, 1300),
    gemm("c64", 1, 1100),
    conv(3, 64, 115, 0.7),
    fft("fp32", 1, 210),
    fft("c64", 4, 150),
    attention(120, 72),
    spmm(2100),
    heat(7001),
    schrodinger(15_000_001),
    fill(500),
]
