"""A record's work as a careful user writes it in eager PyTorch, and its rate on the same GPU.

Outputs are made beforehand where PyTorch allows it, and images have their channels last.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import torch

Params = dict[str, Any]
# An operation, and what it adds to the numerator of hotsoak's rate: GFLOP, GB, steps.
Work = tuple[Callable[[], object], float]

TYPES = {
    "fp64": torch.float64,
    "fp32": torch.float32,
    "tf32": torch.float32,
    "fp16": torch.float16,
    "bf16": torch.bfloat16,
    "fp8": torch.float8_e4m3fn,
}
LAUNCHES_IN_A_SAMPLE = 10


def random(p: Params, *shape: int) -> torch.Tensor:
    return (torch.rand(shape, device="cuda") * 2 - 1).to(TYPES[p["dtype"]])


def gemm(p: Params) -> Work:
    m, n, k = p["m"], p["n"], p["k"]
    work = 2 * m * n * k / 1e9
    a = random(p, m, k)
    if p["dtype"] == "fp8":
        b, one = random(p, n, k).t(), torch.ones((), device="cuda")
        return lambda: torch._scaled_mm(a, b, one, one, out_dtype=torch.bfloat16), work
    b, c = random(p, k, n), random(p, m, n)
    return lambda: torch.matmul(a, b, out=c), work


def conv(p: Params) -> Work:
    side, last = p["kernel_size"], torch.channels_last
    images = random(p, p["batch"], p["in_channels"], p["height"], p["width"]).to(memory_format=last)
    weights = random(p, p["out_channels"], p["in_channels"], side, side).to(memory_format=last)
    bias = random(p, p["out_channels"])
    places = p["batch"] * (p["height"] - side + 1) * (p["width"] - side + 1)
    return lambda: torch.conv2d(images, weights, bias), 2 * places * weights.numel() / 1e9


def fft(p: Params) -> Work:
    signal, points = random(p, p["batch"], p["nx"], p["ny"], p["nz"]), p["nx"] * p["ny"] * p["nz"]
    work = 2.5 * signal.numel() * math.log2(points) / 1e9
    return lambda: torch.fft.rfftn(signal, dim=(1, 2, 3)), work


def attention(p: Params) -> Work:
    heads, length = p["batch"] * p["heads"], p["seq_len"]
    queries, keys = (random(p, heads, length, p["head_dim"]) for _ in range(2))
    scores = random(p, heads, length, length)
    return lambda: torch.bmm(queries, keys.mT, out=scores), 2 * scores.numel() * p["head_dim"] / 1e9


def spmm(p: Params) -> Work:
    is_kept = torch.rand(p["m"], p["k"], device="cuda") < p["density"]
    sparse, dense = (random(p, p["m"], p["k"]) * is_kept).to_sparse_csr(), random(p, p["k"], p["n"])
    return lambda: sparse @ dense, 2 * len(sparse.values()) * p["n"] / 1e9


def heat(p: Params) -> Work:
    grid = random(p, p["grid_size"], p["grid_size"])
    inner = grid[1:-1, 1:-1]
    around = (grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:])
    return lambda: inner + 0.2 * (sum(around[1:], around[0]) - 4 * inner), inner.numel() / 1e6


def schrodinger(p: Params) -> Work:
    """An Euler step, always from the same wave, since repeating it diverges."""
    wave = torch.complex(random(p, p["grid_size"]), random(p, p["grid_size"]))
    potential = random(p, p["grid_size"])

    def step() -> object:
        laplacian = (torch.roll(wave, 1) - 2 * wave + torch.roll(wave, -1)) / 0.1**2
        return wave + 0.01 * (0.5j * laplacian - 1j * potential * wave)

    return step, 1


def atomics(p: Params) -> Work:
    indices = torch.randint(p["contention_range"], (p["updates"],), device="cuda")
    bins, ones = random(p, p["target_size"]), torch.ones_like(random(p, p["updates"]))
    return lambda: bins.zero_().scatter_add_(0, indices, ones), p["updates"] / 1e6


def array(p: Params) -> torch.Tensor:
    return random(p, p["size"] // TYPES[p["dtype"]].itemsize)


def memory(p: Params) -> Work:
    a, b, c = (array(p) for _ in range(3))
    gigabytes = p["size"] / 1e9
    if p["pattern"] == "random":
        order = torch.randperm(len(a), device="cuda")
        return lambda: a.index_add_(0, order, b, alpha=2), 2 * gigabytes
    patterns: dict[str, Work] = {
        "copy": (lambda: a.copy_(b), 2 * gigabytes),
        "streaming": (lambda: a.add_(1), 2 * gigabytes),
        "triad": (lambda: torch.add(b, c, alpha=2, out=a), 3 * gigabytes),
    }
    return patterns[p["pattern"]]


def fill(p: Params) -> Work:
    return array(p).uniform_, p["size"] / 1e9


WORKLOADS = {
    make.__name__: make
    for make in (gemm, conv, fft, attention, spmm, heat, schrodinger, atomics, memory, fill)
}


def median_rate(work: Work, seconds: float) -> float:
    operation, amount = work
    operation()
    rates: list[float] = []
    deadline = time.monotonic() + seconds
    while len(rates) < 3 or time.monotonic() < deadline:
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(LAUNCHES_IN_A_SAMPLE):
            operation()
        stop.record()
        stop.synchronize()
        rates.append(LAUNCHES_IN_A_SAMPLE * amount / (start.elapsed_time(stop) / 1000))
    return median(rates)


def rate_beside(record: dict[str, Any], seconds: float) -> float | None:
    if not torch.cuda.is_available():
        return None
    params = record["params"]
    # It has no random numbers in fp8.
    if (record["workload"], params["dtype"]) == ("fill", "fp8"):
        return None
    torch.cuda.set_device(record["device"])
    torch.backends.cudnn.benchmark = True
    is_tf32 = params["dtype"] == "tf32"
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = is_tf32
    rate = median_rate(WORKLOADS[record["workload"]](params), seconds)
    torch.cuda.empty_cache()
    return rate
