"""Run hotsoak, PyTorch and the machine's limits in turn, and print the ratios.

On a shared machine only figures taken moments apart can be compared. So each round measures all
three for one case, ratios are formed within a round, and their medians are reported.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import mkl_fft
from cases import CASES, MORE_CASES, Case
from peers import compare_with_peers
from running import figure, hotsoak_command, output_of, spread
from timing import seconds_of, take_hotsoaks_cpus, torch_seconds

Record = dict[str, Any]

TRIVIAL_RUN = "gemm --m 8 --n 8 --k 8 --iterations 1 --warmup 0"
TRIVIAL_TORCH = "import torch; torch.rand(8, 8) @ torch.rand(8, 8)"
STARTUP_TARGET_RATIO = 25
MEAN_RATIO_GOAL = 10
# PyTorch takes a minute over a large bf16 product on a CPU with no instructions for it.
LONGEST_REPEATED_SECONDS = 5


def print_row(*cells: str) -> None:
    widths = (24, 15, 8, 6, 4, 13, 4, 4, 3)
    padded = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
    padded[0] = cells[0].ljust(widths[0])
    print(f"| {' | '.join(padded)} |", flush=True)


def limit_meter(case: Case, programs: Path) -> Callable[[Record], tuple[str, float]] | None:
    """Gives the name of what a record is compared with, and its rate now in the record's unit."""
    if case.rival and mkl_fft.LIBRARY.exists():
        rival = case.rival()
        return lambda _: ("oneMKL", case.work / torch_seconds(rival))
    if (limit := case.limit) is None:
        return None

    def measure(record: Record) -> tuple[str, float]:
        in_fp32 = limit.name == "bf16" and record["details"].get("computed_in") == "fp32"
        name = "fp32" if in_fp32 else limit.name
        return name, float(output_of([str(programs / "hotsoak-limits"), name])) / limit.per_rate

    return measure


def compare(case: Case, programs: Path, rounds: int, journals: str) -> float:
    """Print a case's row and return its ratio."""
    operation = case.operation()
    first = seconds_of(operation)
    meter = limit_meter(case, programs)
    command = hotsoak_command(programs, f"{case.arguments} --duration 0.7s", journals)
    ours: list[float] = []
    theirs: list[float] = []
    shares: list[float] = []
    for _ in range(rounds):
        seconds = first if first > LONGEST_REPEATED_SECONDS else torch_seconds(operation)
        theirs.append(case.work / seconds)
        record = json.loads(output_of(command))["results"][0]
        ours.append(record["metrics"]["rate"]["median"])
        if meter:
            limit_name, limit = meter(record)
            shares.append(ours[-1] / limit)
    ratios = [our / their for our, their in zip(ours, theirs, strict=True)]
    goal = case.limit.goal if case.limit else 1
    against_limit = ["", "", "", ""]
    if shares:
        is_met = round(median(shares), 2) >= goal and median(ratios) >= case.least_ratio
        share = f"{median(shares):.0%} {limit_name}"
        against_limit = [share, spread(shares), f"{goal:.0%}", "yes" if is_met else "no"]
    print_row(
        case.name,
        f"{figure(median(ours))} {record['metrics']['rate']['unit']}",
        figure(median(theirs)),
        figure(median(ratios)),
        spread(ratios),
        *against_limit,
    )
    return median(ratios)


def peak_mebibytes(command: list[str]) -> float:
    """Of the command or its largest child. A small Python starts it, since a child's peak begins
    at its parent's size and this process holds PyTorch."""
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], capture_output=True, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(output_of([sys.executable, "-S", "-c", script, *command])) / 1024


def compare_startup(programs: Path, rounds: int, journals: str) -> None:
    commands = (
        hotsoak_command(programs, TRIVIAL_RUN, journals),
        [sys.executable, "-c", TRIVIAL_TORCH],
    )
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(seconds_of(lambda: output_of(commands[0])))
        theirs.append(seconds_of(lambda: output_of(commands[1])))
    ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
    print(
        f"\nA trivial run: {median(ours):.3f} s and {peak_mebibytes(commands[0]):.0f} MiB;"
        f" PyTorch {median(theirs):.2f} s and {peak_mebibytes(commands[1]):.0f} MiB;"
        f" ratio {median(ratios):.1f} +/- {spread(ratios)}, target {STARTUP_TARGET_RATIO}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("words", nargs="*", help="only the cases whose names hold one of these")
    options = parser.parse_args()

    def is_wanted(name: str) -> bool:
        return not options.words or any(word in name for word in options.words)

    with tempfile.TemporaryDirectory() as journals:
        take_hotsoaks_cpus(options.programs, journals, options.rounds)
        print_row("case", "hotsoak", "PyTorch", "ratio", "+/-", "of limit", "+/-", "goal", "met")
        ratios, _ = (
            [
                compare(case, options.programs, options.rounds, journals)
                for case in cases
                if is_wanted(case.name)
            ]
            for cases in (CASES, MORE_CASES)
        )
        if len(ratios) == len(CASES):
            print(
                f"\nRatios of the first {len(ratios)} cases: median {median(ratios):.2f};"
                f" geometric mean {geometric_mean(ratios):.2f}, goal {MEAN_RATIO_GOAL}."
            )
        if is_wanted("start-up"):
            compare_startup(options.programs, options.rounds, journals)
        compare_with_peers(options.programs, options.rounds, journals, is_wanted)


if __name__ == "__main__":
    main()
