"""Prints the arguments of a hotsoak command, shortened for the test, each ended by a NUL.

This is the only place that changes a command of the manual. It only adds options at the end,
where they outrank the command's own. shown_commands_test.py checks the values that they replace.

- The simulated GPUs run the cases, unless the command names a device or a workload needs the CPU.
- A case takes six samples, which is enough to judge its speed. Where real time sets the rate
  (the CPU and `nic`) it takes one, so that a busy machine cannot change the verdict. So does
  `screen`, whose rate is never judged.
- A profile keeps only the workloads in KEPT, or those of the fence's `workloads` comment.
- Sizes that the command gives are cut to fit a simulated GPU, and language models are tiny.
- The commands in SHORT_RUNS get small problems in their own flags.
- Time-outs are long, unless the simulator has been told to hang.
"""

import os
import re
import sys
from pathlib import Path

KEPT = {
    "quick": "gemm,fill",
    "standard": "fill",
    "burn-in": "fill",
    "sdc": "screen-gemm",
    "network": "allreduce",
    "models": "train-mlp",
}
SMALL = {
    "--m": "96",
    "--n": "96",
    "--k": "96",
    "--size": "64KiB",
    "--expect-memory": "256MiB",
}
# LibTorch cannot drive a simulated GPU, and the others have no GPU cases.
ON_THE_CPU = re.compile("serve|train-.*|infer|models|torch|--fused|host|bigint|hash|compress|disk")
SHORT_RUNS = {
    "replay": "--iterations 1",
    "torch-hammer": "--warmup 1 --batch-count-gemm 1 --m 96 --n 96 --k 96",
    "gpubench": "--gpu-tensor-matrix-size 96 --gpu-tensor-iterations 6",
    "gpu-benchmark": "--device cpu --warmup-batches 1 --benchmark-batches 1 --batch-size 4",
}


def value_of(option: str, words: list[str], default: str = "") -> str:
    values = [value for word, value in zip(words, words[1:]) if word == option]
    return values[-1] if values else default


def skipped_workloads(words: list[str]) -> list[str]:
    profile = value_of("--profile", words, "quick")
    if profile not in KEPT:
        return []
    kept = (os.environ["MANUAL_WORKLOADS"] or KEPT[profile]).split(",")
    file = Path(os.environ["HOTSOAK_BUILD"], "share/hotsoak/profiles", f"{profile}.yaml")
    names = re.findall(r"^  - (?:\{workload: )?([\w-]+)", file.read_text(), re.MULTILINE)
    return sorted(set(names) - set(kept))


def options_of_a_run(words: list[str]) -> list[str]:
    options = []
    chosen = {word for before, word in zip(words, words[1:]) if before not in ("--to", "--skip")}
    has_one_sample = {"nic", "screen"} & {*chosen, *os.environ["MANUAL_WORKLOADS"].split(",")}
    device = value_of("--device", words)
    if not device and "--retest" not in words:
        device = "cpu" if any(ON_THE_CPU.fullmatch(word) for word in chosen) else "gpu"
        options += ["--device", device]
    if "--iterations" not in words:
        options += ["--iterations", "1" if "cpu" in device or has_one_sample else "6"]
    if {"serve", "train-llm"} & chosen:
        options += ["--model", "tiny"]
    if words[0] == "check" and (skipped := skipped_workloads(words)):
        options += ["--skip", ",".join(filter(None, [value_of("--skip", words), *skipped]))]
    return options


def long_timeouts(words: list[str]) -> list[str]:
    if "hang" in os.environ.get("GPUSIM_FAULTS", "") or value_of("--inject", words) == "hang":
        return []
    options = ["--driver-timeout", "5m"]
    if words[0] != "health":
        options += ["--timeout", "5m"]
    if "--deadline" in words or value_of("--profile", words) == "prolog":
        options += ["--deadline", "10m"]
    return options


def shortened(words: list[str]) -> list[str]:
    if not words or (words[0].startswith("--") and words[0] not in ("--help", "--version")):
        words = ["check", *words]
    if "--help" in words or "--dry-run" in words:
        return words
    options = SHORT_RUNS.get(words[0], "").split()
    if words[0] in ("check", "run"):
        options += options_of_a_run(words)
    if words[0] in ("check", "run", "health"):
        options += long_timeouts(words)
        options += [word for pair in SMALL.items() if pair[0] in words for word in pair]
    return [*words, *options]


if __name__ == "__main__":
    sys.stdout.write("".join(f"{word}\0" for word in shortened(sys.argv[1:])))
