"""What the benchmark compares, and the targets."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch_operations as ops


@dataclass(frozen=True)
class Case:
    name: str
    arguments: str
    """For `hotsoak run`."""
    operation: Callable[[], ops.Operation]
    work: float
    """What one operation adds to hotsoak's rate, times seconds: GFLOP, GB, steps."""
    target_ratio: float
    limit: str = ""
    """An argument of hotsoak-limits."""
    limit_per_rate: float = 1
    """Turns hotsoak's rate into the limit's unit."""
    target_share: float | None = None


def gemm(dtype: str, batch: int, side: int, *, ratio: float, share: float) -> Case:
    return Case(
        f"gemm {dtype} {batch}x{side}^3",
        f"gemm --dtype {dtype} --batch {batch} --m {side} --n {side} --k {side}",
        lambda: ops.gemm(dtype, batch, side),
        (8 if dtype == "c64" else 2) * batch * side**3 / 1e9,
        ratio,
        dtype if dtype in {"fp64", "bf16"} else "fp32",
        target_share=share,
    )


def conv(inputs: int, outputs: int, side: int, *, ratio: float, share: float) -> Case:
    return Case(
        f"conv 32x{side}^2 {inputs}>{outputs}",
        f"conv --batch 32 --in-channels {inputs} --out-channels {outputs}"
        f" --height {side} --width {side}",
        lambda: ops.conv(32, inputs, outputs, side),
        2 * 32 * (side - 2) ** 2 * 9 * inputs * outputs / 1e9,
        ratio,
        "fp32",
        target_share=share,
    )


def memory(
    pattern: str, mib: int, operation: Callable[[int], ops.Operation], *, ratio: float, share: float
) -> Case:
    is_random = pattern == "random"
    return Case(
        f"memory {pattern} {mib}MiB",
        f"memory --pattern {pattern} --size {mib}MiB --passes 2",
        lambda: operation(mib * 2**20 // 4),
        2 * mib * 2**20 / 1e9,
        ratio,
        "random" if is_random else "update",
        1000 / 8 if is_random else 1,
        share,
    )


CASES = [
    gemm("fp32", 1, 2048, ratio=2, share=0.85),
    gemm("fp32", 32, 512, ratio=2.5, share=0.80),
    gemm("fp64", 1, 2048, ratio=1.9, share=0.85),
    gemm("bf16", 1, 2048, ratio=1, share=0.85),
    gemm("fp16", 1, 512, ratio=100, share=0.75),
    gemm("c64", 1, 1024, ratio=2.3, share=0.85),
    conv(3, 64, 128, ratio=12, share=0.55),
    conv(64, 128, 64, ratio=2.8, share=0.85),
    Case(
        "fft fp32 1x256^3",
        "fft --batch 1 --nx 256 --ny 256 --nz 256",
        lambda: ops.fft(256),
        2.5 * 256**3 * math.log2(256**3) / 1e9,
        4,
    ),
    Case(
        "attention 128x8x128x64",
        "attention --batch 128 --heads 8 --seq-len 128 --head-dim 64",
        lambda: ops.attention(128, 8, 128, 64),
        2 * 128 * 8 * 128**2 * 64 / 1e9,
        5,
        "fp32",
        target_share=0.60,
    ),
    Case(
        "spmm 2048^3 10%",
        "spmm --m 2048 --n 2048 --k 2048 --density 0.1",
        lambda: ops.spmm(2048, 0.1),
        2 * round(0.1 * 2048**2) * 2048 / 1e9,
        10,
        "fp32",
        target_share=0.40,
    ),
    Case(
        "heat fp32 8192^2",
        "heat --grid-size 8192 --time-steps 4",
        lambda: ops.heat(8192),
        8190**2 / 1e6,
        65,
        "copy",
        8 / 1000,
        0.85,
    ),
    Case(
        "schrodinger 16Mi",
        "schrodinger --grid-size 16Mi --time-steps 4",
        lambda: ops.schrodinger(2**24),
        1,
        70,
        "copy",
        16 * 2**24 / 1e9,
        0.85,
    ),
    memory("streaming", 1024, ops.streaming, ratio=1, share=0.95),
    memory("unit", 512, ops.unit_stride, ratio=25, share=0.90),
    memory("random", 128, ops.random_access, ratio=10, share=0.90),
    Case(
        "atomics bins 1e7",
        "atomics --method bins --updates 1e7",
        lambda: ops.bins(10**7),
        10,
        1.4,
        "read",
        4 / 1000,
        0.80,
    ),
]
