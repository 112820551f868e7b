"""The benchmark's operations as one would write them in eager PyTorch.

Each function sets up its inputs and returns a callable that does the operation once. Outputs and
temporaries are allocated inside that call, as they are in ordinary PyTorch code.
"""

from collections.abc import Callable

import torch

Operation = Callable[[], object]

TYPES = {
    "fp64": torch.float64,
    "fp32": torch.float32,
    "fp16": torch.float16,
    "bf16": torch.bfloat16,
    "c64": torch.complex64,
}


def gemm(dtype: str, batch: int, side: int) -> Operation:
    a, b = (torch.rand(batch, side, side, dtype=TYPES[dtype]) for _ in range(2))
    return lambda: torch.matmul(a, b)


def conv(batch: int, in_channels: int, out_channels: int, side: int) -> Operation:
    images = torch.rand(batch, in_channels, side, side)
    weights, bias = torch.rand(out_channels, in_channels, 3, 3), torch.rand(out_channels)
    return lambda: torch.nn.functional.conv2d(images, weights, bias)


def fft(dtype: str, batch: int, side: int) -> Operation:
    signal = torch.rand(batch, side, side, side, dtype=TYPES[dtype])
    return lambda: torch.fft.fftn(signal, dim=(1, 2, 3))


def attention(batch: int, heads: int, length: int, depth: int) -> Operation:
    queries, keys = (torch.rand(batch, heads, length, depth) for _ in range(2))
    return lambda: torch.einsum("bhqd,bhkd->bhqk", queries, keys)


def spmm(side: int, density: float) -> Operation:
    positions = torch.randperm(side * side)[: round(side * side * density)]
    entries = torch.zeros(side * side)
    entries[positions] = 1 + torch.rand(len(positions))
    sparse, dense = entries.reshape(side, side).to_sparse_coo(), torch.rand(side, side)
    return lambda: torch.sparse.mm(sparse, dense)


def heat(side: int) -> Operation:
    grid = torch.rand(side, side)

    def step() -> None:
        nonlocal grid
        inner = grid[1:-1, 1:-1]
        around = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
        following = grid.clone()
        following[1:-1, 1:-1] = inner + 0.2 * (around - 4 * inner)
        grid = following

    return step


def schrodinger(points: int) -> Operation:
    """An Euler step, always from the same wave, since repeating it diverges."""
    potential = torch.linspace(-10, 10, points) ** 2 / 2
    wave = torch.rand(points, dtype=torch.complex64)

    def step() -> object:
        laplacian = (torch.roll(wave, 1) - 2 * wave + torch.roll(wave, -1)) / 0.1**2
        return wave + 0.01 * (0.5j * laplacian - 1j * potential * wave)

    return step


def fill(elements: int) -> Operation:
    array = torch.empty(elements)
    return lambda: array.uniform_()


def streaming(elements: int) -> Operation:
    slices = torch.rand(elements).split(elements // 100)
    return lambda: [piece.add_(1) for piece in slices]


def unit_stride(elements: int) -> Operation:
    array = torch.rand(elements)
    return lambda: array * 1.01 + 0.01


def random_access(elements: int) -> Operation:
    array = torch.rand(elements)

    def update() -> None:
        indices = torch.randint(elements, (elements,))
        array[indices] = array[indices] + array

    return update


def bins(updates: int) -> Operation:
    target = torch.zeros(1_000_000)
    indices, ones = torch.randint(1024, (updates,)), torch.ones(updates)
    return lambda: target.scatter_add_(0, indices, ones)
