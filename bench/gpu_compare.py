"""Run each kind of kernel on one GPU in hotsoak and then in PyTorch, and print the ratios."""

# Usage: python3 share/hotsoak/gpu_compare.py bin/hotsoak FOLDER
# The CUDA libraries must be on LD_LIBRARY_PATH.

import sys

from gpu_goals import rate_of, runner_from_arguments, torch_rate

SECONDS = 1.5
CASES = [
    *(f"gemm --dtype {dtype}" for dtype in ("fp64", "fp32", "tf32", "fp16", "bf16", "fp8")),
    *(f"conv --dtype {dtype}" for dtype in ("fp32", "tf32", "bf16")),
    "fft",
    "attention --dtype bf16",
    "spmm",
    "heat",
    "schrodinger",
    *(f"atomics --method {method}" for method in ("atomic", "bins")),
    *(f"memory --pattern {pattern}" for pattern in ("triad", "copy", "streaming", "random")),
    "fill",
]


def main() -> None:
    runner = runner_from_arguments(__doc__)
    print("| Case | Size | hotsoak | PyTorch | Ratio |")
    for case in CASES:
        if record := runner.best("-".join(case.split()[::2]), case, SECONDS):
            ours, theirs = rate_of(record), torch_rate(record)
            beside = f"{theirs:.5g} | {ours / theirs:.2f}" if theirs else " | "
            unit = record["metrics"]["rate"]["unit"]
            print(f"| `{case}` | {record['label']} | {ours:.5g} {unit} | {beside} |", flush=True)
    sys.exit(runner.exit_code)


if __name__ == "__main__":
    main()
