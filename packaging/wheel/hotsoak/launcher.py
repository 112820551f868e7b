"""The wheel's commands. Each becomes the program, so signals and exit codes are the program's."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from hotsoak.libraries import find_libraries

PACKAGE = Path(__file__).resolve().parent
INCONCLUSIVE = 3


def built_torch_release() -> str:
    """Such as 2.10: the release of LibTorch that the torch plugin was built against."""
    lines = (PACKAGE / "share/hotsoak/libraries.txt").read_text().splitlines()
    return dict(line.split() for line in lines)["libtorch"].rpartition(".")[0]


def start() -> None:
    found = find_libraries(built_torch_release())
    folders = [*found.folders, os.environ.get("LD_LIBRARY_PATH"), *found.spare_folders]
    if any(folders):
        os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(map(str, filter(None, folders)))
    if found.torch_problem:
        os.environ["HOTSOAK_TORCH_PROBLEM"] = found.torch_problem
    else:
        os.environ.pop("HOTSOAK_TORCH_PROBLEM", None)

    # The program acts as another tool when it is started under that tool's name.
    name = Path(sys.argv[0]).stem
    program = name if name == "hotsoak-gpu-check" else "hotsoak"
    os.execv(PACKAGE / "bin" / program, [name, *sys.argv[1:]])


def main() -> int:
    try:
        start()
    except Exception as error:
        print(f"hotsoak: could not start: {error}", file=sys.stderr)
    # Python's own exit code for an error is 1, which would read as a failed node.
    return INCONCLUSIVE
