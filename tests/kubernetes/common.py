"""What these tests share: the files in deploy/, and the programs that run.sh names."""

import os
from pathlib import Path

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
CHART = DEPLOY / "helm/hotsoak"
PROGRAMS = Path(os.environ["HOTSOAK_PROGRAMS"])


def simulated(faults: str = "", gpus: int = 2) -> list[str]:
    """The words to put before a command, to run it on simulated GPUs."""
    return [str(PROGRAMS / "gpusim"), "--gpus", str(gpus), "--fault", faults]


def children_of(parent: int) -> list[int]:
    def parent_of(process: Path) -> int:
        try:
            return int((process / "stat").read_text().rpartition(")")[2].split()[1])
        except OSError:
            return 0

    return [int(p.name) for p in Path("/proc").glob("[0-9]*") if parent_of(p) == parent]
