"""Running programs and printing their figures."""

import subprocess
import sys
from pathlib import Path
from statistics import median


def hotsoak_command(programs: Path, arguments: str, journals: str) -> list[str]:
    options = ["--device", "cpu", "--json", "-", "--results-dir", journals]
    return [str(programs / "hotsoak"), "run", *arguments.split(), *options]


def output_of(command: list[str]) -> str:
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{finished.stderr}")
    return finished.stdout


def spread(values: list[float]) -> str:
    return f"{(max(values) - min(values)) / 2 / median(values):.0%}"


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
