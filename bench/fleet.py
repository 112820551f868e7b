"""Time `hotsoak report` on generated fleets, and check that it finds their faults and no others."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from generated_fleet import CASES, GPUS, Fleet

MOST_SECONDS = 10
MOST_MEMORY_MB = 1000
MOST_PAGE_MB = 20
MOST_JOURNAL_MS = 1
MOST_MEMORY_MB_FOR_10000_JOURNALS = 400
# Of the time for each byte, between the smallest fleet of journals and the largest.
MOST_GROWTH = 1.3


@dataclass
class Cost:
    wall_seconds: float
    cpu_seconds: float
    memory_mb: float


def cost_of(command: list[str]) -> Cost:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) != 1:
        sys.exit(f"{' '.join(command)} did not fail a fleet that has faults")
    seconds = time.perf_counter() - started
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.iterdir()) / 1e6


def measure(
    options: argparse.Namespace, name: str, fleet: Fleet, results: Path, *flags: str
) -> Cost:
    """The run of median wall time, with the files in the page cache."""
    answer = results.with_suffix(".json")
    command = [str(options.programs / "hotsoak"), "report", str(results), *flags]
    costs = [cost_of(command) for _ in range(options.runs)]
    cost = sorted(costs, key=lambda one: one.wall_seconds)[len(costs) // 2]
    cost_of([*command, "--json", str(answer)])
    report = json.loads(answer.read_text())
    named = {host["host"] for host in report["hosts"] if host["verdict"] != "pass"}
    if named != fleet.bad_hosts() or report["result_count"] != len(fleet.hosts) * GPUS * len(CASES):
        sys.exit(f"{name}: results are lost, or these are misjudged: {named ^ fleet.bad_hosts()}")
    print(
        f"| {name} | {len(fleet.hosts):,} | {megabytes_in(results):.0f} | {cost.wall_seconds:.1f} "
        f"| {cost.cpu_seconds:.1f} | {cost.memory_mb:.0f} |",
        flush=True,
    )
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help="the folder that has hotsoak")
    parser.add_argument("--hosts", type=int, default=10_000, help="for CSV")
    parser.add_argument("--journal-hosts", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    print(f"Generated data, {GPUS} GPUs by {len(CASES)} cases on each host.\n")
    print("| Input | Hosts | Input, MB | Wall, s | CPU, s | Peak memory, MB |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        results, page, racks = (Path(name) / part for part in ["results", "page.html", "racks.csv"])
        fleet = Fleet(options.hosts)
        fleet.write_csv(results)
        fleet.write_node_map(racks)
        flags = ["-o", str(page), "--node-map", str(racks)]
        costs = [
            measure(options, "CSV", fleet, results),
            measure(options, "CSV, with the page", fleet, results, *flags),
        ]
        page_mb = page.stat().st_size / 1e6
        seconds_per_mb = []
        by_hosts = {}
        for hosts in sorted(options.journal_hosts):
            shutil.rmtree(results)
            fleet = Fleet(hosts)
            fleet.write_journals(results)
            cost = by_hosts[hosts] = measure(
                options, "Journals, with the page", fleet, results, "-o", str(page)
            )
            seconds_per_mb.append(cost.cpu_seconds / megabytes_in(results))

    goals = [
        ("seconds from CSV", max(cost.wall_seconds for cost in costs), MOST_SECONDS),
        ("MB of memory from CSV", max(cost.memory_mb for cost in costs), MOST_MEMORY_MB),
        ("MB of page", page_mb, MOST_PAGE_MB),
        (
            "growth of the CPU time for a byte of journal",
            seconds_per_mb[-1] / seconds_per_mb[0],
            MOST_GROWTH,
        ),
        ("ms of CPU for a journal", 1000 * cost.cpu_seconds / hosts, MOST_JOURNAL_MS),
    ]
    if 10_000 in by_hosts:
        memory_mb = by_hosts[10_000].memory_mb
        goals.append(("MB for 10,000 journals", memory_mb, MOST_MEMORY_MB_FOR_10000_JOURNALS))
    print()
    for what, found, most in goals:
        print(f"{what}: {found:.3g}, {'under' if found < most else 'NOT UNDER'} the goal of {most}")
    sys.exit(0 if all(found < most for _, found, most in goals) else 1)


if __name__ == "__main__":
    main()
