"""Measure one GPU against the speeds that hotsoak aims for on an H100 SXM, beside PyTorch."""

from __future__ import annotations

import argparse
import importlib.util
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

Record = dict[str, Any]


class Runner:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.exit_code = 0

    def has_peers(self) -> bool:
        command = [self.options.hotsoak, "info", "--json"]
        return len(json.loads(subprocess.check_output(command))["gpus"]) > 1

    def best(self, name: str, arguments: str, seconds: float, device: str = "") -> Record | None:
        """The fastest case that passed."""
        saved = self.options.results / f"{name}.json"
        duration = 0.1 if self.options.tiny else seconds
        command = [self.options.hotsoak, "run", *arguments.split(), "--duration", str(duration)]
        command += ["--device", device or self.options.device, "--json", saved]
        command += ["--results-dir", self.options.results]
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        if finished.returncode != 0:
            print(finished.stdout or finished.stderr)
            self.exit_code = 1 if self.exit_code == 1 else finished.returncode
        if not finished.stdout:
            return None
        passed = [r for r in json.loads(saved.read_text())["results"] if r["outcome"] == "passed"]
        return max(passed, key=rate_of, default=None)


def rate_of(record: Record) -> float:
    return float(record["metrics"]["rate"]["median"])


def torch_rate(record: Record) -> float | None:
    """Measured for as long as the record was, so that both are as warm."""
    if not importlib.util.find_spec("torch"):
        return None
    import gpu_torch

    return gpu_torch.rate_beside(record, record["seconds"])


def compare_links(runner: Runner) -> None:
    """Pinned memory against the copy engine and PCIe 5 x16, and a pair of GPUs against NVLink 4."""
    grids = "--blocks 1,2" if runner.options.tiny else "--blocks 16,64,132 --threads 256,1024"
    for direction in ("read", "write"):
        way = f"--direction {direction} --numa-node near"
        engine = runner.best(f"engine-{direction}", f"transfer --to host {way}", 1)
        kernel = runner.best(f"pinned-{direction}", f"pinned-copy {way} {grids}", 0.5)
        if engine and kernel:
            rate = rate_of(kernel)
            print(
                f"pinned-copy on {kernel['model']}, {kernel['label']}: {rate:.4g} GB/s,"
                f" {rate / 53:.0%} of 53 for PCIe 5 x16; {rate / rate_of(engine):.1%} of the copy"
                " engine, and the goal is 97%",
                flush=True,
            )
    source = runner.options.device.removeprefix("cuda:")
    pair = f"peer-copy --src-gpu {source} --dst-gpu next --transport p2p --direction write"
    if not runner.has_peers():
        print("peer-copy: not measured, since there is one GPU")
    elif record := runner.best("peer", f"{pair} {grids}", 0.5, device="gpu"):
        rate = rate_of(record)
        print(
            f"peer-copy by {record['details']['path']}, {record['label']}: {rate:.4g} GB/s,"
            f" {rate / 385:.0%} of 385 for all 18 links of NVLink 4",
            flush=True,
        )


def runner_from_arguments(description: str) -> Runner:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("hotsoak", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--tiny", action="store_true")
    return Runner(parser.parse_args())


def main() -> None:
    runner = runner_from_arguments(__doc__)
    options = runner.options

    def sizes(*values: int) -> str:
        return ",".join(str(value // 256 if options.tiny else value) for value in values)

    gemm = "gemm --dtype bf16"
    square = f"--m {sizes(8192)} --n {sizes(8192)}"
    shapes = f"--m {sizes(2048, 4224)} --n {sizes(2048, 4096, 8448)} --k {sizes(8192, 13312)}"
    goals = [
        ("gemm-best-shape", f"{gemm} {shapes} --warmup 0", 0.2, 790_000),
        ("gemm-sustained", f"{gemm} {square} --k {sizes(8192)}", 30, 730_000),
        (
            "copy",
            f"memory --pattern copy --size {sizes(2**18 if options.tiny else 2**21)}KiB",
            3,
            2900,
        ),
        ("heat-fp64", f"heat --dtype fp64 --grid-size {sizes(16384)}", 3, 170_000),
    ]
    for name, arguments, seconds, goal in goals:
        if record := runner.best(name, arguments, seconds):
            rate, theirs = rate_of(record), torch_rate(record)
            print(
                f"{name} on {record['model']}, {record['label']}:"
                f" {rate:.6g} {record['metrics']['rate']['unit']}, {rate / goal:.0%} of {goal};",
                f"PyTorch {theirs:.6g}" if theirs else "no PyTorch for this GPU",
                flush=True,
            )
    compare_links(runner)
    if record := runner.best("busy", "burn", 10):
        busy = record["details"]["timed_seconds"] / record["seconds"]
        print(f"burn on {record['model']}, every launch checked: {busy:.1%} busy; the goal is 97%")
    sys.exit(runner.exit_code)


if __name__ == "__main__":
    main()
