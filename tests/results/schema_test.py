"""Hold every writer, and the files that we ship, against the installed schemas."""

# mypy: disable-error-code="import-untyped,import-not-found"
from __future__ import annotations

import argparse
import copy
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SKIPPED = 77
try:
    import yaml
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
except ImportError:
    if "HOTSOAK_BROWSER_PYTHON" in os.environ:
        raise
    print("skipped: this Python lacks jsonschema or PyYAML; ./dev test installs them")
    sys.exit(SKIPPED)

ROOT = Path(__file__).resolve().parents[2]
VERSION1 = ROOT / "tests/formats/version1"
ABSENT = object()

# Where in a good document, and what to put there.
Fault = tuple[str, object]
RUN_FAULTS: list[Fault] = [
    ("schema_version", 2),
    ("verdict", "passed"),
    ("verdict", "pass"),
    ("finished", ABSENT),
    ("results", ABSENT),
    ("started", "yesterday"),
    ("devices/0/memory_bytes", 0),
    ("system/gpus", {}),
    ("actions/0/outcome", "broken"),
    ("results/0/outcome", "ok"),
    ("results/0/samples", -1),
    ("results/0/check/samples_checked", ABSENT),
    ("results/0/metrics/rate", ABSENT),
    ("results/0/metrics/rate/median", None),
    ("results/0/metrics/rate/mean", "1.5"),
    ("results/0/metrics/rate/ci95", [1]),
    ("results/0/params/dtype", ["fp32"]),
    ("results/0/telemetry/power_w/max", ABSENT),
]
JOURNAL_FAULTS: dict[str, list[Fault]] = {
    "plan": [("cases/0/stop/min_samples", 0.5), ("schema_version", ABSENT), ("type", 1)],
    "system": [("libraries", ABSENT)],
    "record": [("outcome", ABSENT), ("type", ABSENT)],
    "partial": [("case", "0")],
    "telemetry": [("device", ABSENT)],
    "end": [("interrupted_by", 2)],
}
REPORT_FAULTS: list[Fault] = [("hosts", ABSENT), ("verdict", "pass"), ("tests/0/median", None)]
SUITE_FAULTS: list[Fault] = [
    ("version", 2),
    ("cases", []),
    ("cases/0", "gem"),
    ("cases/0/workload", ABSENT),
    ("cases/0/dtype", ["fp32", "int4"]),
    ("cases/0/m", 0),
    ("cases/0/k", [8, "8,192"]),
    ("cases/0/only", "tpu"),
    ("cases/1/size", "1 megabyte"),
    ("settings/max_time", "soon"),
    ("settings/repeats", [1, 2]),
]
BASELINE_FAULTS: list[Fault] = [
    ("version", 2),
    ("models", []),
    ("models/0/model", ABSENT),
    ("models/0/rates/0/workload", "gem"),
    ("models/0/rates/0/unit", ABSENT),
    ("models/0/rates/0/rate", 0),
    ("models/0/rates/0/floor_percent", 101),
]
POLICY_FAULTS: list[Fault] = [
    ("version", 2),
    ("strict", "sometimes"),
    ("rules/heat.critical/limit_c", 500),
    ("rules/heat.critical/severity", "fatal"),
    ("rules/answer.wrong", {"severity": "warning"}),
]
FINDING_FAULTS: list[Fault] = [
    ("findings/0/code", "Wrong answer"),
    ("findings/0/severity", "fatal"),
    ("findings/0/action", ABSENT),
    ("findings/0/subject/kind", "fan"),
    ("coverage/0/memory_tested", 2),
]


def documents_in(path: Path) -> list[Any]:
    text = path.read_text()
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in text.splitlines()]
    return [json.loads(text) if path.suffix == ".json" else yaml.safe_load(text)]


def objects_in(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, (dict, list)):
        for inner in list(value.values() if isinstance(value, dict) else value):
            yield from objects_in(inner)


def planted(document: object, fault: Fault) -> object:
    place, value = fault
    changed = copy.deepcopy(document)
    holder: Any = changed
    *steps, last = (int(step) if step.isdigit() else step for step in place.split("/"))
    for step in steps:
        holder = holder[step]
    if value is ABSENT:
        del holder[last]
    else:
        holder[last] = value
    return changed


class Schema:
    def __init__(self, path: Path) -> None:
        self.schema = json.loads(path.read_text())
        Draft202012Validator.check_schema(self.schema)
        self.validator = Draft202012Validator(self.schema)
        for part in objects_in(self.schema):
            assert part.get("additionalProperties") is not False, "fields are added later"
        closed = copy.deepcopy(self.schema)
        for part in objects_in(closed):
            if "type" in part and "properties" in part:
                part.setdefault("additionalProperties", False)
        self.closed = Draft202012Validator(closed)

    def accepts(self, *paths: Path, lists_every_field: bool = True) -> None:
        """So that the schema does not lag behind a writer, a field that it lacks is an error."""
        assert paths
        validator = self.closed if lists_every_field else self.validator
        for path in paths:
            for document in documents_in(path):
                error = best_match(validator.iter_errors(document))
                assert error is None, f"{path}: {error.json_path}: {error.message:.300}"

    def rejects(self, good: dict[str, Any], faults: list[Fault]) -> None:
        self.validator.validate({**good, "added_later": {"by": ["a newer release"]}})
        for fault in faults:
            assert not self.validator.is_valid(planted(good, fault)), fault


class Trial:
    def __init__(self, programs: Path, folder: Path) -> None:
        self.programs = programs
        self.folder = folder
        schemas = programs.parent / "share/hotsoak/schemas"
        self.results = Schema(schemas / "results.schema.json")
        self.suite = Schema(schemas / "suite.schema.json")
        self.baseline = Schema(schemas / "baseline.schema.json")
        self.policy = Schema(schemas / "policy.schema.json")
        # A machine with no GPU, and so little memory that the default sizes are the smallest.
        for root in ("root", "simulated"):
            meminfo = folder / root / "proc/meminfo"
            meminfo.parent.mkdir(parents=True)
            meminfo.write_text("MemTotal: 500000 kB\nMemAvailable: 400000 kB\n")

    def run(self, words: str, *exit_codes: int, simulator: str = "") -> str:
        prefix = [str(self.programs / "gpusim"), *simulator.split()] if simulator else []
        root = self.folder / ("simulated" if simulator else "root")
        done = subprocess.run(
            [*prefix, str(self.programs / "hotsoak"), *words.split()],
            cwd=self.folder,
            # A whole machine brings its own system files.
            env={
                **os.environ,
                "HOTSOAK_SYSTEM_ROOT": "" if "--machine" in simulator else str(root),
            },
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode in exit_codes, words + done.stdout + done.stderr
        return done.stdout

    def write_results(self) -> None:
        self.run("run gemm hash --dtype fp32,fp8 --iterations 6 --json cpu.json", 3)
        self.run("run fill --inject nan --json wrong.json", 1)
        self.run("run fill --device gpu --json none.json", 3)
        self.run("run fill --inject crash --json crashed.json", 1)
        (self.folder / "info.json").write_text(self.run("info --json -", 0))
        (self.folder / "plan.json").write_text(self.run("check --dry-run --json -", 0))
        if not (self.programs / "gpusim").exists():
            return
        self.run(
            "run fill pulse peer-copy --iterations 6 --price-per-hour 2 --json gpus.json "
            f"--policy {ROOT}/examples/policy.yaml",
            1,
            simulator="--gpus 3 --fault known,slow@0,xid@1,throttle@1,nvlink-down@1,lost@2",
        )
        self.run(
            "run remote-copy --pairs all --direction write --iterations 6 --json rank{rank}.json",
            0,
            simulator="--ranks 2",
        )
        self.run(
            "check --profile network --skip alltoall --port mlx5_1:1 --size 16KiB --iterations 1 "
            "--device cuda:1,cpu --json network.json",
            1,
            simulator="--machine gh200x4 --ranks 3 --fault port-corrupts:1",
        )

    def write_repair(self) -> None:
        """A GPU is lost between two health checks, and is then put back."""
        if not (self.programs / "gpusim").exists():
            return
        health = "health --state state --json"
        self.run(f"{health} healthy.json", 0, simulator="--gpus 4")
        self.run(f"{health} lacking.json", 1, simulator="--gpus 3")
        host = documents_in(self.folder / "lacking.json")[0]["host"]
        self.run(f"repaired {host} --note reseated", 0)
        self.run(f"{health} mended.json", 0, simulator="--gpus 4")
        self.run(f"history hotsoak-results --device {host} --json history.json", 0)

    def test_writers(self) -> None:
        self.write_results()
        self.write_repair()
        journals = "hotsoak-results"
        self.run(f"report {journals} --json report.json --expect-hosts absent", 1)
        self.run("report cpu.json --compare cpu.json --price-per-hour 2 --json both.json", 3)
        self.results.accepts(*self.folder.glob("*.json"), *self.folder.glob(f"{journals}/*.jsonl"))
        self.results.rejects(documents_in(self.folder / "report.json")[0], REPORT_FAULTS)
        self.results.rejects(documents_in(self.folder / "wrong.json")[0], FINDING_FAULTS)
        for name in ("made.yaml", "made.json"):
            self.run(f"baseline cpu.json -o {name}", 0)
            self.baseline.accepts(self.folder / name)

    def test_stored_files(self) -> None:
        self.results.accepts(VERSION1 / "result.json", VERSION1 / "journal.jsonl")
        self.baseline.accepts(
            VERSION1 / "baseline.yaml",
            ROOT / "examples/baseline.yaml",
            ROOT / "references/gpus.yaml",
            ROOT / "references/apple.yaml",
        )
        self.policy.accepts(ROOT / "examples/policy.yaml")
        self.suite.accepts(
            VERSION1 / "suite.yaml",
            *ROOT.glob("profiles/*.yaml"),
            *ROOT.glob("examples/suite*.yaml"),
            *ROOT.glob("deploy/health-check.yaml"),
            lists_every_field=False,
        )

    def test_faults_in_results(self) -> None:
        run = documents_in(VERSION1 / "result.json")[0]
        run["results"] = [
            next(one for one in run["results"] if one["outcome"] == outcome)
            for outcome in ("passed", "slow")
        ]
        self.results.rejects(run, RUN_FAULTS)
        lines = {line["type"]: line for line in documents_in(VERSION1 / "journal.jsonl")}
        del lines["plan"]["cases"][1:]
        for kind, faults in JOURNAL_FAULTS.items():
            self.results.rejects(lines[kind], faults)
        self.results.validator.validate({"type": "added later"})

    def test_faults_that_the_program_refuses_too(self) -> None:
        for schema, name, faults, words in (
            (self.suite, "suite", SUITE_FAULTS, "run --config"),
            (self.baseline, "baseline", BASELINE_FAULTS, "run fill --baseline"),
            (self.policy, "policy", POLICY_FAULTS, "run fill --policy"),
        ):
            good = documents_in(ROOT / f"examples/{name}.yaml")[0]
            if schema is self.suite:
                good["cases"][1]["size"] = "1MiB"
            schema.rejects(good, faults)
            for document, exit_code in [(good, 0), *((planted(good, one), 2) for one in faults)]:
                (self.folder / "given").write_text(json.dumps(document))
                self.run(f"{words} given --dry-run", exit_code)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, required=True)
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(parser.parse_args().programs.resolve(), Path(folder))
        trial.test_writers()
        trial.test_stored_files()
        trial.test_faults_in_results()
        trial.test_faults_that_the_program_refuses_too()


if __name__ == "__main__":
    main()
