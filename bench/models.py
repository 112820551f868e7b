"""Time each model's step in hotsoak and in Python, in turn, and print the ratios."""

import argparse
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import python_llama
import python_models
from running import figure, hotsoak_command, output_of, spread
from timing import take_hotsoaks_cpus, torch_seconds


class Model(NamedTuple):
    make: Callable[[int], python_models.Step]
    batch: int
    # How many of the units of hotsoak's rate each sample of the batch is in one step.
    units: int = 1


def served(size: str, phase: str, batch: int) -> tuple[str, Model]:
    context, new_tokens = 128, 16 if phase == "decode" else 0
    name = f"serve --model {size} --phase {phase} --context {context}"
    make = partial(python_llama.serve, size, context, new_tokens)
    return name + (f" --new-tokens {new_tokens}" if new_tokens else ""), Model(
        make, batch, new_tokens or context
    )


def trained(size: str) -> tuple[str, Model]:
    length = 256
    return f"train-llm --model {size} --seq-len {length}", Model(
        partial(python_llama.train, size, length), 2, length
    )


MODELS = [
    ("train-cnn", Model(python_models.train_cnn, 32)),
    ("train-gpt", Model(python_models.train_gpt, 2)),
    ("train-mlp", Model(python_models.train_mlp, 256)),
    ("infer --model convnet", Model(python_models.convnet, 16)),
    ("infer --model resnet50", Model(python_models.resnet50, 4)),
    ("infer --model bert", Model(python_models.bert, 2)),
    ("infer --model gpt2", Model(python_models.gpt2, 2)),
    *(
        served(size, phase, batch)
        for size in ("135m", "1b")
        for phase, batch in (("prefill", 1), ("decode", 1), ("decode", 8))
    ),
    trained("22m"),
    trained("135m"),
]


def compare(name: str, model: Model, programs: Path, rounds: int, journals: str) -> None:
    batch = model.batch
    step = model.make(batch)
    step()
    step()
    command = hotsoak_command(programs, f"{name} --batch {batch} --duration 2s", journals)
    ours: list[float] = []
    theirs: list[float] = []
    for _ in range(rounds):
        theirs.append(1000 * torch_seconds(step, least=2))
        rate = json.loads(output_of(command))["results"][0]["metrics"]["rate"]["median"]
        ours.append(1000 * batch * model.units / rate)
    ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
    cells = [figure(median(ours)), figure(median(theirs)), f"{median(ratios):.2f}", spread(ratios)]
    print(f"| `{name}` | {batch} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench models", description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("words", nargs="*", help="only the models whose names hold one of these")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as journals:
        take_hotsoaks_cpus(options.programs, journals, options.rounds)
        print("| Model | Batch | hotsoak, ms | Python, ms | Ratio | +/- |")
        for name, model in MODELS:
            if not options.words or any(word in name for word in options.words):
                compare(name, model, options.programs, options.rounds, journals)


if __name__ == "__main__":
    main()
