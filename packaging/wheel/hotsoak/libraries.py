"""Finds NVIDIA's libraries and LibTorch among Python's packages, without importing PyTorch."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

LIST_SITES = "import sys; sys.stdout.write('\\0'.join(sys.path))"
PATIENCE_SECONDS = 10


class Libraries(NamedTuple):
    # These go before the user's LD_LIBRARY_PATH, since an image's own often leads to an older CUDA.
    folders: list[Path]
    # These go after it.
    spare_folders: list[Path]
    # Why no LibTorch is among them; empty if one is.
    torch_problem: str


def existing_sites(paths: Iterable[str]) -> list[Path]:
    """A relative entry would load libraries from the current folder, which may be anyone's."""
    return [Path(path) for path in paths if Path(path).is_absolute() and os.access(path, os.X_OK)]


def sites_of(python: str | Path | None) -> list[Path]:
    """The folders of that Python's packages. One that does not work has none."""
    if python is None:
        return []
    try:
        listed = subprocess.check_output(
            [python, "-c", LIST_SITES],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=PATIENCE_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return existing_sites(os.fsdecode(listed).split("\0"))


def users_python() -> str | None:
    """The first on PATH but ours. Under pipx and uvx, ours lacks the user's packages."""
    own = Path(sys.executable).parent
    others = [path for path in os.get_exec_path() if Path(path).is_absolute() and Path(path) != own]
    return shutil.which("python3", path=os.pathsep.join(others))


def is_readable(file: Path) -> bool:
    return os.access(file, os.R_OK)


def torch_among(sites: Iterable[Path]) -> Path | None:
    return next((site / "torch" for site in sites if is_readable(site / "torch/version.py")), None)


def find_torch(own_sites: list[Path], named: str) -> Path | None:
    """`named` is HOTSOAK_TORCH: a LibTorch, a Python, an environment, `none`, or empty."""
    if not named:
        return torch_among(own_sites) or torch_among(sites_of(users_python()))
    if named == "none":
        return None
    place = Path(named)
    if is_readable(place / "bin/python"):
        return torch_among(sites_of(place / "bin/python"))
    if is_readable(place / "lib/libtorch.so"):
        return place.absolute()
    return torch_among(sites_of(named))


def release_of(torch: Path) -> str:
    """Such as 2.10. PyTorch says it in the first file, and LibTorch in the second."""
    files = [file for file in (torch / "version.py", torch / "build-version") if is_readable(file)]
    text = files[0].read_text(errors="replace") if files else ""
    found = re.search(r"^(?:__version__ = .)?(\d+\.\d+)", text, re.MULTILINE)
    return found[1] if found else "of an unknown release"


def wheels_folders(sites: Iterable[Path]) -> list[Path]:
    return [folder for site in sites for folder in sorted(site.glob("nvidia/*/lib"))]


def conda_folders(site: Path) -> list[Path]:
    """conda keeps cuDNN and NCCL among all its other libraries, and the rest of CUDA apart."""
    toolkit = sorted(site.glob("../../../targets/*/lib"))
    return [folder.resolve() for folder in (*toolkit, site / "../..")] if toolkit else []


def find_libraries(torch_release: str) -> Libraries:
    own_sites = existing_sites(sys.path)
    own = wheels_folders(own_sites)
    named = os.environ.get("HOTSOAK_TORCH", "")
    torch = find_torch(own_sites, named)
    need = f"the models need PyTorch {torch_release}, which the extra hotsoak[torch] installs"
    if torch is None:
        cause = (
            f"HOTSOAK_TORCH is '{named}', which has no PyTorch" if named else "PyTorch is missing"
        )
        return Libraries(own, [], f"{cause}; {need}")

    borrowed = [] if torch.parent in own_sites else wheels_folders([torch.parent])
    of_conda = conda_folders(torch.parent)
    if release_of(torch) == torch_release:
        return Libraries([*own, *borrowed, torch / "lib"], of_conda, "")
    # Its CUDA may be much older than a toolkit that the user has chosen.
    problem = f"{torch} is PyTorch {release_of(torch)}, but {need}"
    return Libraries(own, [*borrowed, *of_conda], problem)
