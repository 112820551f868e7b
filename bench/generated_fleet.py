"""Make up a fleet's results, with known faults. No figure here was measured on any hardware.

python bench/generated_fleet.py FOLDER [--hosts N] [--journals]
"""

from __future__ import annotations

import argparse
import json
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

MODEL = "Generated GPU"
GPUS = 8
HOSTS_IN_A_RACK = 16
CSV_HEADER = (
    "run_id,host,device,model,backend,workload,dtype,params,repeat,outcome,unit,median,mean,min,"
    "max,ci95_low,ci95_high,samples,samples_checked,seconds,speed_judged,implementation,injected,"
    "reason,warnings,serial,power_mean_w,temperature_max_c,clock_mean_mhz,work_per_joule,"
    "reference,share_of_peak,advice,label,computed_in,threads,share_of_reference,driver,vbios,"
    "measured_from,near_host,near_device,far_host,far_device\n"
)
WRONG = "sample 7 differs from the first result in 1 block"


@dataclass
class Case:
    workload: str
    params: Json
    label: str
    rate: float
    unit: str = "GFLOP/s"
    details: Json = field(default_factory=dict)


def product(workload: str, dtype: str, side: int, rate: float) -> Case:
    params = {"dtype": dtype, "batch": 1, "m": side, "n": side, "k": side}
    return Case(workload, params, f"1x{side}x{side}x{side}", rate)


def memory_case(pattern: str, mebibytes: int, rate: float) -> Case:
    params = {"dtype": "fp32", "pattern": pattern, "size": mebibytes << 20, "passes": 10}
    return Case("memory", params, f"{pattern} {mebibytes}MiB", rate, "GB/s")


CASES = [
    *(product("gemm", "bf16", 1024 << at, rate) for at, rate in enumerate([2e4, 5e4, 7e4, 8e4])),
    *(product("gemm", dtype, 8192, rate) for dtype, rate in [("fp64", 5e3), ("fp32", 1e4)]),
    *(product("gemm", dtype, 8192, rate) for dtype, rate in [("tf32", 4e4), ("fp8", 1.5e5)]),
    product("spmm", "fp32", 8192, 2000),
    Case("conv", {"dtype": "bf16", "batch": 128}, "128x256x64x64", 6e4),
    Case("fft", {"dtype": "fp32", "batch": 16, "nx": 256}, "16x256x256x256", 3000),
    Case("attention", {"dtype": "bf16", "seq_len": 1024}, "32x16x1024x128", 3e4),
    Case("heat", {"dtype": "fp32", "grid_size": 16384}, "16384x16384", 1e5, "MLUPS"),
    Case("atomics", {"dtype": "fp32", "updates": 10**7}, "1e7 on 1024", 9000, "Mops/s"),
    *(memory_case("triad", 8 << 2 * at, rate) for at, rate in enumerate([2500, 1200, 1000])),
    memory_case("copy", 128, 950),
    memory_case("random", 128, 90),
    product("burn", "bf16", 8192, 7.5e4),
]


@dataclass
class Result:
    gpu: int
    case: Case
    rate: float
    watts: float
    celsius: int
    is_wrong: bool = False


class Fleet:
    """The same for the same number of hosts."""

    def __init__(self, hosts: int) -> None:
        self.hosts = [f"node{number:05}" for number in range(1, hosts + 1)]
        odd = random.Random(hosts).sample(self.hosts, 5 * max(1, hosts // 500))
        self.slow, self.short_of_bandwidth, self.wrong, self.hot, self.old = (
            set(odd[kind::5]) for kind in range(5)
        )

    def bad_hosts(self) -> set[str]:
        return self.slow | self.short_of_bandwidth | self.wrong

    def driver_of(self, host: str) -> str:
        return "1.0.7" if host in self.old else "1.2.0"

    def results_of(self, host: str) -> Iterator[Result]:
        noise = random.Random(host)
        for gpu in range(GPUS):
            silicon = noise.gauss(1, 0.012)
            warmth = 62 + gpu + noise.gauss(0, 2) + (22 if host in self.hot and gpu == 2 else 0)
            for case in CASES:
                share = silicon * noise.gauss(1, 0.005)
                if host in self.slow and gpu == 3 and case.unit == "GFLOP/s":
                    share *= 0.62
                if host in self.short_of_bandwidth and gpu == 6 and case.workload == "memory":
                    share *= 0.78
                is_wrong = host in self.wrong and gpu == 5 and case.workload == "burn"
                yield Result(gpu, case, case.rate * share, 400 * share, round(warmth), is_wrong)

    def write_node_map(self, path: Path) -> None:
        rows = (f"{host},rack{at // HOSTS_IN_A_RACK + 1}\n" for at, host in enumerate(self.hosts))
        path.write_text("hostname,location\n" + "".join(rows))

    def write_csv(self, folder: Path) -> None:
        """A file for each host, as `--csv` writes it."""
        folder.mkdir(parents=True)
        described = {
            id(case): f"{case.workload},{case.params['dtype']},"
            + " ".join(f"{key}={value}" for key, value in case.params.items())
            for case in CASES
        }
        for at, host in enumerate(self.hosts):
            rows = [CSV_HEADER]
            for result in self.results_of(host):
                case, rate = result.case, result.rate
                low, middle, high = f"{rate * 0.995:.9g}", f"{rate:.9g}", f"{rate * 1.005:.9g}"
                figures = f"passed,{case.unit},{middle},{middle},{low},{high},{low},{high}"
                rows.append(
                    f"{at:08x},{host},cuda:{result.gpu},{MODEL},cuda,{described[id(case)]},1,"
                    f"{'wrong,,,,,,,' if result.is_wrong else figures},40,40,1.02345678,false,"
                    f"a generated figure,,{WRONG if result.is_wrong else ''},,"
                    f"G{at:011}{result.gpu},{result.watts:.9g},{result.celsius},1500,"
                    f"{rate / result.watts:.9g},,,,{case.label},,,,{self.driver_of(host)},"
                    "01.00.00.00.01,,,,,\n"
                )
            (folder / f"{host}.csv").write_text("".join(rows))

    def write_journals(self, folder: Path, with_links: bool = False) -> None:
        folder.mkdir(parents=True)
        for at, host in enumerate(self.hosts):
            results = list(self.results_of(host))
            if with_links:
                results += self.links_in(host) + (self.links_between() if at == 0 else [])
            lines = (json.dumps(line, separators=(",", ":")) for line in self.journal(at, results))
            (folder / f"{host}-20260101T000000Z-{at:08x}.jsonl").write_text("\n".join(lines) + "\n")

    def links_in(self, host: str) -> list[Result]:
        noise = random.Random(host)
        return [
            Result(
                near,
                copy_to(far),
                (190 if near // 2 == far // 2 else 48) * noise.gauss(1, 0.01),
                90,
                45,
            )
            for near in range(4)
            for far in range(4)
            if near != far
        ]

    def links_between(self) -> list[Result]:
        """Among the first eight hosts. One link is slow, and neither of its ends is at fault."""
        noise = random.Random(0)
        return [
            Result(
                0,
                copy_between(self.hosts[near], self.hosts[far]),
                (9 if (near, far) == (2, 5) else 24) * noise.gauss(1, 0.01),
                90,
                45,
            )
            for far in range(8)
            for near in range(far)
        ]

    def journal(self, at: int, results: list[Result]) -> Iterator[Json]:
        host = self.hosts[at]
        yield {
            "type": "plan",
            "schema_version": 1,
            "run_id": f"{at:08x}",
            "host": host,
            "started": "2026-01-01T00:00:00Z",
            "command": "generated",
            "settings": {"temp_warn": 90, "temp_critical": 95, "slow_percent": 15},
            "devices": [
                device(gpu, f"G{at:011}{gpu}", self.driver_of(host)) for gpu in range(GPUS)
            ],
            "cases": [planned(number, result) for number, result in enumerate(results)],
            **{key: [] for key in ["left_out", "notes", "findings", "score_terms"]},
            "serves_rank_zero": False,
        }
        yield {"type": "system", "cpu_model": "Generated CPU", "bios_version": "1.4"}
        for number, result in enumerate(results):
            yield record(number, result)
            if result.case.workload == "burn":
                for point in timeline(result):
                    del point["rate"]
                    yield {"type": "telemetry", "device": f"cuda:{result.gpu}", **point}
        yield {"type": "end", "interrupted_by": None}


def copy_to(far: int) -> Case:
    params = {"to": "peer", "dst_gpu": far, "direction": "write", "size": 1 << 28}
    return Case("transfer", params, f"write cuda:{far} 256MiB", 0, "GB/s")


def copy_between(near: str, far: str) -> Case:
    ends = {"near_host": near, "far_host": far, "near_device": "cuda:0", "far_device": "cuda:0"}
    params = {"direction": "write", "size": 1 << 28, "pairs": "all"}
    return Case("remote-copy", params, f"{near} to {far}", 0, "GB/s", ends)


def device(gpu: int, serial: str, driver: str) -> Json:
    return {
        "name": f"cuda:{gpu}",
        "backend": "cuda",
        "model": MODEL,
        "memory_bytes": 64 << 30,
        **{key: [] for key in ["cpus", "numa_nodes", "peers", "missing_types"]},
        "identity": {"serial": serial, "driver": driver},
        "fault": None,
    }


def names_of(number: int, result: Result) -> Json:
    return {
        "case": number,
        "workload": result.case.workload,
        "device": f"cuda:{result.gpu}",
        "params": result.case.params,
        "label": result.case.label,
        "seed": 1,
        "repeat": 1,
        "references": [],
    }


def planned(number: int, result: Result) -> Json:
    stop = {"warmup_samples": 1, "min_samples": 10, "stable_within": 0.01, "settle": None}
    data_path = {"partners": [], "spans_ranks": bool(result.case.details), "like": "", "nvlinks": 0}
    data_path |= {"needs_own_process": False, "alone": True}
    return names_of(number, result) | {
        "step": number,
        "stop": stop,
        "cpus": [],
        "rhythm": None,
        "crossing": data_path if "direction" in result.case.params else None,
    }


def timeline(result: Result) -> list[Json]:
    """A minute of warming up."""
    colds = [(seconds, math.exp(-seconds / 12)) for seconds in range(0, 64, 4)]
    return [
        {
            "seconds": seconds,
            "rate": round(result.rate * (1 + 0.04 * cold)),
            "power_w": round(result.watts * (1 - 0.1 * cold)),
            "temperature_c": round(result.celsius - (result.celsius - 35) * cold, 1),
        }
        for seconds, cold in colds
    ]


def record(number: int, result: Result) -> Json:
    def gauge(value: float) -> Json:
        return {"min": value, "mean": value, "max": value}

    low, high = result.rate * 0.995, result.rate * 1.005
    rate = {"unit": result.case.unit, "median": result.rate, "mean": result.rate}
    rate |= {"min": low, "max": high, "ci95": [low, high]}
    is_long = result.case.workload == "burn"
    return {
        "type": "record",
        **names_of(number, result),
        "model": MODEL,
        "backend": "cuda",
        "implementation": "a generated figure",
        "outcome": "wrong" if result.is_wrong else "passed",
        "reason": WRONG if result.is_wrong else "",
        "warnings": [],
        "samples": 40,
        "seconds": 64 if is_long else 1,
        "metrics": {} if result.is_wrong else {"rate": rate},
        "check": {"method": "", "samples_checked": 40, "launches_run": 40, "launches_checked": 40},
        "details": result.case.details,
        "telemetry": {"power_w": gauge(result.watts), "temperature_c": gauge(result.celsius)},
        "timeline": timeline(result) if is_long else [],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hosts", type=int, default=64, help="at least 8")
    parser.add_argument("--journals", action="store_true", help="in place of CSV, and with links")
    options = parser.parse_args()
    fleet = Fleet(options.hosts)
    if options.journals:
        fleet.write_journals(options.folder / "results", with_links=True)
    else:
        fleet.write_csv(options.folder / "results")
    fleet.write_node_map(options.folder / "racks.csv")


if __name__ == "__main__":
    main()
