"""Run clang-tidy on each source, and check each unity build for private names that leak.

Whatever passed is not checked again until it, a header of ours that it includes, its flags, the
checks or the tools change.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from build_units import ROOT, Unit, read_units, without
from unity_leaks import leaks_in

# What the compiler's other options change is of no interest to a linter.
KEPT_OPTIONS = ("-D", "-I", "-std=")
KEPT_PAIRS = ("-isystem", "-idirafter", "-iquote", "-include")
TESTS_MACRO = "-DHOTSOAK_SOURCE_DIR"
SOURCE_HEADERS = ("src/precompiled.hpp",)
TEST_HEADERS = (*SOURCE_HEADERS, "gmock/gmock.h", "nlohmann/json.hpp")


@dataclass(frozen=True)
class Task:
    file: Path
    flags: tuple[str, ...]
    # Given the flags with the toolchain's, it returns its complaints.
    check: Callable[[Path, list[str]], str]


def parsing_flags(unit: Unit) -> tuple[str, ...]:
    flags: list[str] = []
    for previous, flag in zip(("", *unit.flags), unit.flags):
        if flag.startswith(KEPT_OPTIONS) or flag in KEPT_PAIRS or previous in KEPT_PAIRS:
            flags.append(flag)
    return (*without(flags, "-DGTEST_LINKED"), "-xc++")


def clang_tidy(file: Path, flags: list[str]) -> str:
    command = ["clang-tidy", "--quiet", str(file), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else result.stdout + result.stderr or f"{file}: no answer"


def tasks_of(units: Iterable[Unit]) -> list[Task]:
    tasks: dict[object, Task] = {}
    for unit in units:
        if unit.file.suffix == ".cu":
            continue
        flags = parsing_flags(unit)
        for source in unit.sources:
            if source.suffix == ".cpp":
                tasks.setdefault(source, Task(source, flags, clang_tidy))
        if len(unit.sources) > 1:
            tasks.setdefault(unit.sources, Task(unit.file, flags, leaks_in))
    return list(tasks.values())


@cache
def digest_of(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes() if file.exists() else b"").digest()


class Linter:
    def __init__(self, places: argparse.Namespace, scratch: Path) -> None:
        self.root: Path = places.root
        self.marks: Path = places.cache
        self.scratch = scratch
        self.toolchain = [
            "--no-default-config",
            f"--gcc-install-dir={next(places.toolchain.glob('lib/gcc/*/*'))}",
            f"--sysroot={next(places.toolchain.glob('*/sysroot'))}",
            f"-isystem{places.toolchain}/include",
            "-fopenmp",
            # Warnings are the build's business.
            "-w",
        ]

    def our_inputs(self, tasks: list[Task]) -> dict[Path, list[Path]]:
        """The files of the checkout that each task reads. One that does not preprocess has none."""
        compiler = shutil.which("clang++")
        database = self.scratch / "compile_commands.json"
        entries = [
            {
                "directory": str(self.scratch),
                "file": str(task.file),
                "arguments": [compiler, *self.toolchain, *task.flags, "-c", str(task.file)],
            }
            for task in tasks
        ]
        database.write_text(json.dumps(entries))
        command = ["clang-scan-deps", "-format=experimental-full", "-compilation-database"]
        scan = subprocess.run([*command, database], capture_output=True, check=False)
        return {
            Path(command["input-file"]): sorted(
                Path(path) for path in command["file-deps"] if path.startswith(f"{self.root}/")
            )
            for unit in json.loads(scan.stdout)["translation-units"]
            for command in unit["commands"]
        }

    def mark_of(self, task: Task, inputs: list[Path]) -> Path:
        """The file whose presence says that the task has passed, wherever the checkout was."""
        settings = [folder / ".clang-tidy" for folder in task.file.parents]
        scripts = [Path(__file__), Path(__file__).with_name("unity_leaks.py")]
        words = [shutil.which("clang-tidy"), task.file, self.toolchain, task.flags]
        digest = hashlib.sha256(str(words).replace(str(self.root), "").encode())
        for file in [*scripts, *filter(Path.exists, settings), *inputs]:
            digest.update(digest_of(file))
        return self.marks / digest.hexdigest()

    def precompile(self, headers: tuple[str, ...]) -> Path:
        source = self.scratch / f"{len(headers)}.hpp"
        source.write_text("".join(f'#include "{header}"\n' for header in headers))
        output = source.with_suffix(".pch")
        options = [
            "-std=c++20",
            "-DNDEBUG",
            "-DFMT_SHARED",
            "-fpch-instantiate-templates",
            f"-I{self.root}",
        ]
        subprocess.run(["clang++", *self.toolchain, *options, source, "-o", output], check=True)
        return output

    def run(self, tasks: list[Task]) -> bool:
        inputs = self.our_inputs(tasks)
        marks = {task: self.mark_of(task, inputs.get(task.file, [task.file])) for task in tasks}
        due = [task for task in tasks if task.file not in inputs or not marks[task].exists()]

        def headers_of(task: Task) -> tuple[str, ...]:
            is_test = any(flag.startswith(TESTS_MACRO) for flag in task.flags)
            return TEST_HEADERS if is_test else SOURCE_HEADERS

        def passes(task: Task) -> bool:
            header = ["-include-pch", str(precompiled[headers_of(task)])]
            if complaints := task.check(task.file, [*self.toolchain, *header, *task.flags]):
                print(complaints, flush=True)
                return False
            marks[task].touch()
            return True

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            kinds = list(set(map(headers_of, due)))
            precompiled = dict(zip(kinds, pool.map(self.precompile, kinds)))
            failed = list(pool.map(passes, due)).count(False)
        print(f"lint: {len(due)} checked, {failed} failed, {len(tasks) - len(due)} unchanged")
        return failed == 0


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=path, help="the folder of compile_commands.json")
    parser.add_argument("toolchain", type=path, help="the environment that it was built with")
    parser.add_argument("cache", type=path, help="the folder that remembers what passed")
    parser.add_argument("files", type=path, nargs="*", help="only these")
    parser.add_argument("--root", type=path, default=ROOT, help="the folder of the sources")
    places = parser.parse_args()
    places.cache.mkdir(parents=True, exist_ok=True)
    tasks = tasks_of(read_units(places.build, places.root))
    chosen = [task for task in tasks if not places.files or task.file in places.files]
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not Linter(places, Path(scratch)).run(chosen))


if __name__ == "__main__":
    main()
