"""Measure one GPU against the speeds that hotsoak aims for on an H100 SXM, beside PyTorch."""

from __future__ import annotations

import argparse
import importlib.util
import json
import subprocess
import sys
import time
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

    def output_of(self, command: list[Any]) -> str:
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        if finished.returncode != 0:
            print(finished.stdout or finished.stderr)
            self.exit_code = 1 if self.exit_code == 1 else finished.returncode
        return finished.stdout

    def best(self, name: str, arguments: str, seconds: float, device: str = "") -> Record | None:
        """The fastest case that passed."""
        saved = self.options.results / f"{name}.json"
        duration = 0.1 if self.options.tiny else seconds
        command = [self.options.hotsoak, "run", *arguments.split(), "--duration", str(duration)]
        command += ["--device", device or self.options.device, "--json", saved]
        command += ["--results-dir", self.options.results]
        if not self.output_of(command):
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


def time_checks(runner: Runner) -> None:
    """From start to verdict, on the whole node."""
    for arguments, goal in (("health", 0.5), ("check --profile prolog", 5), ("check", 30)):
        command = [runner.options.hotsoak, *arguments.split()]
        command += ["--results-dir", runner.options.results]
        started = time.monotonic()
        verdict = runner.output_of(command).splitlines()[-1:]
        seconds = time.monotonic() - started
        print(f"{arguments}: {seconds:.2g} s, and the goal is {goal}:", *verdict, flush=True)


def main() -> None:
    runner = runner_from_arguments(__doc__)
    options = runner.options
    # First, since PyTorch's hold on the GPU would keep them from judging its speed.
    if not options.tiny:
        time_checks(runner)
    side = 32 if options.tiny else 8192
    square = f"--m {side} --n {side} --k {side}"
    size = "--size 64KiB" if options.tiny else "--size 2GiB"
    fill_goal = 0.9 * 3350
    goals = [
        ("gemm-bf16", f"gemm --dtype bf16 {square}", 15, 730_000),
        ("gemm-fp8", f"gemm --dtype fp8 {square}", 5, 1_350_000),
        ("triad", f"memory --pattern triad {size}", 1, 3080),
        ("heat-fp64", f"heat --dtype fp64 --grid-size {2 * side}", 1, 192_000),
        ("fill-bf16", f"fill --dtype bf16 {size}", 1, fill_goal),
        ("fill-fp8", f"fill --dtype fp8 {size}", 1, fill_goal),
    ]
    for name, arguments, seconds, goal in goals:
        if record := runner.best(name, arguments, seconds):
            rate, theirs = rate_of(record), torch_rate(record)
            print(
                f"{name} on {record['model']}, {record['label']}:"
                f" {rate:.7g} {record['metrics']['rate']['unit']},",
                f"{rate / goal:.1%} of {goal:.7g};",
                f"PyTorch {theirs:.7g}" if theirs else "no figure from PyTorch",
                flush=True,
            )
    compare_links(runner)
    if record := runner.best("burn", f"burn {square} {size}" if options.tiny else "burn", 10):
        busy = record["details"]["timed_seconds"] / record["seconds"]
        print(f"burn on {record['model']}, every launch checked: {busy:.1%} busy; the goal is 97%")
        power, limit = (record["telemetry"].get(name) for name in ("power_w", "power_limit_w"))
        if power and limit:
            print(f"burn: {power['mean'] / limit['mean']:.1%} of the power limit; the goal is 98%")
    sys.exit(runner.exit_code)


if __name__ == "__main__":
    main()
