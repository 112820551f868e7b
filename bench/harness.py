"""Measure what hotsoak itself costs: checking, memory and set-up; and whether two runs agree."""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from running import hotsoak_command, output_of

Result = dict[str, Any]

CHECKED = {
    "burn": 0.03,
    "heat": 0.15,
    "schrodinger": 0.15,
    "fill": 0.15,
    "memory --pattern triad": 0.15,
    "memory --pattern copy": 0.15,
    "memory --pattern streaming": 0.15,
    "memory --pattern unit": 0.15,
    "memory --pattern random": 0.15,
}
"""The most of its sampling time that each may spend outside the timer."""

TENFOLD = {
    "gemm": "--batch 10",
    "gemm --dtype bf16": "--batch 10",
    "conv": "--batch 320",
    "fft": "--batch 80",
    "fft --dtype bf16": "--batch 80",
    "attention": "--batch 1280",
    "spmm": "--m 20480 --k 2048 --n 2048",
    "heat --time-steps 1": "--grid-size 25905",
    "schrodinger --time-steps 1": "--grid-size 160Mi",
    "atomics --method bins": "--updates 1e8",
    "memory --passes 1": "--size 2560MiB",
    "fill --max-time 0.1s": "--size 2560MiB",
}
"""Ten times the default sizes of the third rung, which is that of a small CPU."""

UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "kB": 1e3, "MB": 1e6, "GB": 1e9}


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def checking(programs: Path, journals: str) -> None:
    print_row("case", "outside the timer", "goal")
    for arguments, goal in CHECKED.items():
        command = hotsoak_command(programs, f"{arguments} --duration 3s", journals)
        result = json.loads(output_of(command))["results"][0]
        outside = 1 - result["details"]["timed_seconds"] / result["seconds"]
        print_row(arguments, f"{outside:.1%}", f"{goal:.0%}")


def cost_of(programs: Path, arguments: str, journals: str) -> tuple[float, float, float]:
    """The problem's bytes, the largest process's, and the seconds that were not sampling."""
    plan = output_of(
        [str(programs / "hotsoak"), *f"run {arguments} --device cpu --dry-run".split()]
    )
    number, unit = re.findall(r"([\d.]+)([kKMG]i?B)  +\d", plan)[-1]
    command = hotsoak_command(programs, f"{arguments} --iterations 1 --warmup 0", journals)
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        result = json.load(process.stdout)["results"][0]
        usage = os.wait4(process.pid, 0)[2]
    if result["outcome"] != "passed":
        raise SystemExit(f"{arguments}: {result['reason']}")
    seconds = time.perf_counter() - started - result["seconds"]
    return float(number) * UNITS[unit], usage.ru_maxrss * 1024, seconds


def growth(programs: Path, journals: str) -> None:
    print_row(
        "case", "problem MB", "used MB", "allowed MB", "set-up s", "growth", "problem's growth"
    )
    for arguments, larger in TENFOLD.items():
        small, large = (cost_of(programs, f"{arguments} {more}", journals) for more in ("", larger))
        print_row(
            arguments,
            f"{small[0] / 1e6:.0f}, {large[0] / 1e6:.0f}",
            f"{small[1] / 1e6:.0f}, {large[1] / 1e6:.0f}",
            f"{1.3 * small[0] / 1e6 + 100:.0f}, {1.3 * large[0] / 1e6 + 100:.0f}",
            f"{small[2]:.1f}, {large[2]:.1f}",
            f"{large[2] / small[2]:.1f}",
            f"{large[0] / small[0]:.1f}",
        )


def agreement(programs: Path, journals: str) -> None:
    command = [
        str(programs / "hotsoak"),
        "--device",
        "cpu",
        "--json",
        "-",
        "--results-dir",
        journals,
    ]
    runs: list[list[Result]] = [json.loads(output_of(command))["results"] for _ in range(2)]
    agreeing, noisy, silent = 0, 0, []
    for pair in zip(*runs, strict=True):
        intervals = [result["metrics"]["rate"].get("ci95") for result in pair]
        if not all(intervals):
            continue
        if max(low for low, _ in intervals) <= min(high for _, high in intervals):
            agreeing += 1
        elif any(result["details"].get("noisy") for result in pair):
            noisy += 1
        else:
            medians = [result["metrics"]["rate"]["median"] for result in pair]
            silent.append(f"{pair[0]['workload']} by {max(medians) / min(medians) - 1:.0%}")
    print(
        f"Two runs of quick: {agreeing} cases agree within their intervals, {noisy} differ and say"
        f" that they were noisy, and {len(silent)} differ and do not: {', '.join(silent) or 'none'}"
    )


def main() -> None:
    parts = {part.__name__: part for part in (checking, growth, agreement)}
    parser = argparse.ArgumentParser(prog="./dev bench harness", description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("parts", nargs="*", choices=list(parts), help="only these")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as journals:
        for name in options.parts or parts:
            parts[name](options.programs, journals)
            print()


if __name__ == "__main__":
    main()
