"""What a build compiles, from its compile_commands.json, for the tools that compile it again."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Unit:
    """One run of the compiler: on a source, or on CMake's file that includes a folder's sources."""

    file: Path
    sources: tuple[Path, ...]
    compiler: str
    # Without the precompiled header, which is of no use to another compiler.
    flags: tuple[str, ...]
    output: Path


def without(flags: Iterable[str], *prefixes: str) -> list[str]:
    return [flag for flag in flags if not flag.startswith(prefixes)]


def portable_flags(words: list[str]) -> tuple[str, ...]:
    flags: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word not in ("-o", "-c", "-include"):
            flags.append(word)
            continue
        path = next(remaining)
        if word == "-include" and Path(path).name != "cmake_pch.hxx":
            flags += [word, path]
    return tuple(without(flags, "-Winvalid-pch"))


def sources_of(file: Path, root: Path) -> tuple[Path, ...]:
    if file.parent.name != "Unity":
        return (file,)
    lines = file.read_text().splitlines()
    return tuple(root / line.split('"')[1] for line in lines if line.startswith("#include"))


def read_units(build: Path, root: Path = ROOT) -> list[Unit]:
    """Those of the checkout's own sources, in the build's order."""
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        compiler, *words = shlex.split(entry["command"])
        file = Path(entry["file"])
        sources = sources_of(file, root)
        if build not in sources[0].parents:
            flags = portable_flags(words)
            units.append(Unit(file, sources, compiler, flags, build / entry["output"]))
    return units
