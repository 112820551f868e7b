"""Timing PyTorch on the CPUs that hotsoak uses."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import torch

from running import hotsoak_command, output_of


def seconds_of(operation: Callable[[], object]) -> float:
    started = time.perf_counter()
    operation()
    return time.perf_counter() - started


def torch_seconds(operation: Callable[[], object], least: float = 0.5) -> float:
    """The median of at least `least` seconds of calls, and of three calls unless they are slow."""
    times: list[float] = []
    while sum(times) < (least if len(times) >= 3 else 2 * least):
        times.append(seconds_of(operation))
    # Its threads spin for a while after their last work.
    time.sleep(0.25)
    return median(times)


def take_hotsoaks_cpus(programs: Path, journals: str, rounds: int) -> None:
    """And print the heading of a table."""
    plan = output_of(hotsoak_command(programs, "gemm --dry-run", journals))
    cpu = json.loads(plan)["devices"][0]
    os.sched_setaffinity(0, cpu["cpus"])
    torch.set_num_threads(cpu["cores"])
    print(f"{cpu['model']}, {cpu['cores']} threads, PyTorch {torch.__version__},", end=" ")
    print(f"medians of {rounds} rounds; +/- is half the range of the ratios.\n")
