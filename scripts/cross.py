"""Write the Ninja file of `./dev cross`, with the flags that the native build gives each source.

Its targets are `sources`, which compiles everything under src/ for aarch64, and `kernels`, which
links tests/cross for both architectures. The kernels are compiled as on an Arm host, by GCC with
the release's flags. The rest goes through Clang unoptimised, against the same C and C++ libraries:
its precompiled headers hold their templates' instances, which makes it several times as fast.
"""

from __future__ import annotations

import argparse
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from build_units import ROOT, Unit, read_units, without

TEST = ROOT / "tests/cross/kernels_test.cpp"
SUPPORT = (ROOT / "tests/support/cases.cpp", ROOT / "tests/support/faulty_device.cpp")
CPU_BACK_END = ROOT / "src/backends/cpu"
# An optimiser for Arm fuses multiplies and adds, in the checks as well as in the kernels.
OPTIMISED = (CPU_BACK_END, ROOT / "src/device", ROOT / "src/workloads")
NOT_IN_A_LIBRARY = (
    ROOT / "src/cli",
    ROOT / "src/compat",
    ROOT / "src/sensors/nvml",
    ROOT / "src/backends",
)
ASKS_FOR_LIBRARIES = re.compile(r"HOTSOAK_HAS_|libraries\.hpp")
LIBRARIES = ["-lhwy", "-lfmt", "-lyaml-cpp", "-lgmp", "-lcrypto", "-lz", "-ldl", "-pthread"]
PLUGIN = ["-shared", "-fopenmp", "-Wl,--no-undefined"]
DEBIAN_LIBRARIES = ["libopenblas.so.0", "libdnnl.so"]
SIGNED_CHAR_WARNINGS = (
    "constant-conversion",
    "tautological-constant-out-of-range-compare",
    "tautological-unsigned-char-zero-compare",
)
PRECOMPILED = ROOT / "src/precompiled.hpp"


def folder_of(unit: Unit) -> Path:
    """The CPU back end counts as one folder."""
    folder = unit.sources[0].parent
    return CPU_BACK_END if folder.is_relative_to(CPU_BACK_END) else folder


def name_of(unit: Unit) -> str:
    """A folder may have several units, but each has a first source of its own."""
    return str(unit.sources[0].relative_to(ROOT))


def is_in_a_library(unit: Unit) -> bool:
    return not any(map(unit.sources[0].is_relative_to, NOT_IN_A_LIBRARY))


def program_units(units: list[Unit], build: Path) -> list[Unit]:
    """The rest are the tests, or compile our sources again for the simulator and the benchmarks."""
    ours = [unit for unit in units if build / "src" in unit.output.parents]
    sources = {path for ending in ("cpp", "cu") for path in ROOT.glob(f"src/**/*.{ending}")}
    sources.difference_update(ROOT.glob("src/platform/macos/*"))
    # ROCm runs on no Arm host.
    ours = [unit for unit in ours if build / "src/backends/hip" not in unit.output.parents]
    sources.difference_update(ROOT.glob("src/backends/hip/**/*"))
    if missing := sources.difference(*(unit.sources for unit in ours)):
        raise SystemExit(f"the native build leaves out {', '.join(map(str, sorted(missing)))}")
    return ours


class Build:
    def __init__(self, places: argparse.Namespace) -> None:
        self.places = places
        units = read_units(places.native)
        self.program = program_units(units, places.native)
        self.back_end = [unit for unit in self.program if folder_of(unit) == CPU_BACK_END]
        self.libraries = [unit for unit in self.program if is_in_a_library(unit)]
        support = next(unit for unit in units if SUPPORT[0] in unit.sources)
        self.tests = [replace(support, file=file, sources=(file,)) for file in (TEST, *SUPPORT)]
        self.compiler = str(places.compiler / "bin/aarch64-conda-linux-gnu-g++")
        self.debian = places.debian / "usr/lib/aarch64-linux-gnu"
        # Headers are the native environment's, but for oneDNN's, which Debian has in its version.
        self.headers = [f"-isystem{places.debian}/usr/include", f"-isystem{places.prefix}/include"]
        self.lines = [
            "rule compile\n  command = $line\n  depfile = $out.d\n  deps = gcc",
            "  description = $out",
            "rule run\n  command = $line\n  description = $out",
        ]

    def add(self, rule: str, output: str, inputs: Iterable[str], line: str) -> str:
        paths = " ".join(re.sub(r"([$ :])", r"$\1", path) for path in inputs)
        self.lines.append(f"build {output}: {rule} {paths}\n  line = {line.replace('$', '$$')}")
        return output

    def compile(self, folder: str, unit: Unit, command: list[str], *needs: str) -> str:
        output = f"{folder}/{name_of(unit)}.o"
        words = ["ccache", *command, "-MD", "-MF", f"{output}.d", "-c", str(unit.file)]
        line = shlex.join([*words, "-o", output])
        if "-fsyntax-only" in command:
            line += f" && touch {output}"
        return self.add("compile", output, [str(unit.file), *needs], line)

    def clang(self, unit: Unit) -> list[str]:
        """Warnings are the native build's business, but for those of an unsigned char."""
        return [
            str(self.places.clang / "bin/clang++"),
            "--no-default-config",
            "--target=aarch64-conda-linux-gnu",
            f"--gcc-install-dir={next(self.places.compiler.glob('lib/gcc/aarch64*/*'))}",
            f"--sysroot={next(self.places.compiler.glob('aarch64*/sysroot'))}",
            # A precompiled header is of use only with the flags that it was made with.
            *without(unit.flags, "-O", "-W", "-fcx-", "-fPI", "--param"),
            "-fPIC",
            *(f"-Werror={warning}" for warning in SIGNED_CHAR_WARNINGS),
            *self.headers,
        ]

    def precompile(self) -> str:
        command = without(self.clang(self.tests[0]), "-DHOTSOAK", "-DGTEST")
        command += ["-xc++-header", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]
        # Not from ccache, since it holds this checkout's paths.
        line = shlex.join([*command, str(PRECOMPILED), "-o", "precompiled.pch"])
        # What ccache reads in its place.
        text = shlex.join([*command, str(PRECOMPILED), "-E", "-P"])
        line += f" && {text} | sha256sum >precompiled.pch.sum"
        return self.add("run", "precompiled.pch", [str(PRECOMPILED)], line)

    def cross_compile(self, unit: Unit, precompiled: str) -> str:
        if unit.file.suffix == ".cu":
            flags = without(unit.flags, "-ccbin", "--generate-code", "-O")
            # The toolkit's headers are the same for every host. Hopper is the GPU of a GH200.
            flags += [f"-ccbin={self.compiler}", "-target-dir=x86_64-linux", "-arch=compute_90"]
            return self.compile("aarch64", unit, [unit.compiler, *flags])
        if folder_of(unit) in OPTIMISED:
            return self.compile("aarch64", unit, [self.compiler, *unit.flags, *self.headers])
        command = [*self.clang(unit), "-include-pch", precompiled]
        command += [] if is_in_a_library(unit) else ["-fsyntax-only", "-Qunused-arguments"]
        return self.compile("aarch64", unit, command, precompiled)

    def link(self, output: str, compiler: str, inputs: list[str], options: list[str]) -> str:
        line = shlex.join([compiler, *inputs, *options, "-o", output])
        return self.add("run", output, inputs, line)

    def cross_link(self, output: str, inputs: list[str], options: list[str]) -> str:
        folders = [self.places.libraries / "lib", self.debian, self.debian / "openblas-openmp"]
        # Debian's libraries need its C library, which is newer than the compiler's.
        options = [*options, *LIBRARIES, "-l:libhwloc.so.15", "-Wl,--allow-shlib-undefined"]
        options += [f"-L{folder}" for folder in folders]
        options += [f"-Wl,--disable-new-dtags,-rpath,{folder}" for folder in folders]
        return self.link(output, self.compiler, inputs, options)

    def archive(self, output: str, archiver: str, members: list[str]) -> str:
        line = f"rm -f {output} && {shlex.join([archiver, 'rcsT', output, *members])}"
        return self.add("run", output, members, line)

    def bare(self, folder: str, objects: dict[Unit, str], compiler: list[str]) -> list[str]:
        """The objects of a CPU back end that found neither OpenBLAS nor oneDNN."""
        rules = (CPU_BACK_END / "CMakeLists.txt").read_text()
        optional = re.findall(r"[\w/]+\.cpp", " ".join(re.findall(r"\noptional_library.*", rules)))
        kept = []
        for unit in self.back_end:
            if unit.file.name in optional:
                continue
            if ASKS_FOR_LIBRARIES.search(unit.file.read_text()):
                command = [*compiler, *without(unit.flags, "-DHOTSOAK_HAS_")]
                kept.append(self.compile(f"{folder}/bare", unit, command))
            else:
                kept.append(objects[unit])
        return kept

    def for_aarch64(self, objects: dict[Unit, str]) -> list[str]:
        # Optimised objects first: the linker keeps the first copy of an inline function.
        ordered = sorted(self.libraries, key=lambda unit: folder_of(unit) not in OPTIMISED)
        archiver = self.compiler.removesuffix("g++") + "ar"
        archive = self.archive("aarch64/all.a", archiver, [objects[unit] for unit in ordered])
        tests = [objects[unit] for unit in self.tests]
        full = [objects[unit] for unit in self.back_end]
        bare = self.bare("aarch64", objects, [self.compiler, *self.headers])
        libraries = [f"-l:{library}" for library in DEBIAN_LIBRARIES]
        return [
            self.cross_link("aarch64/test", [*tests, archive], []),
            self.cross_link("aarch64/cpu.so", [*full, archive], [*PLUGIN, *libraries]),
            self.cross_link("aarch64/bare.so", [*bare, archive], PLUGIN),
        ]

    def for_this_host(self) -> list[str]:
        test = self.tests[0]
        objects = {unit: str(unit.output) for unit in self.program}
        # The tests' own output is the object of all that supports them.
        members = [*(objects[unit] for unit in self.libraries), str(test.output)]
        archive = self.archive("native/all.a", "ar", members)
        own = self.compile("native", test, [test.compiler, *test.flags])
        bare = self.bare("native", objects, [test.compiler])
        options = [*LIBRARIES, "-lhwloc", f"-Wl,-rpath,{self.places.prefix}/lib"]
        return [
            self.link("native/test", test.compiler, [own, archive], options),
            self.link("native/bare.so", test.compiler, [*bare, archive], [*PLUGIN, *options]),
        ]

    def text(self) -> str:
        precompiled = self.precompile()
        units = [*self.program, *self.tests]
        objects = {unit: self.cross_compile(unit, precompiled) for unit in units}
        kernels = [*self.for_aarch64(objects), *self.for_this_host()]
        self.lines.append(f"build kernels: phony {' '.join(kernels)}")
        self.lines.append(f"build sources: phony {' '.join(objects.values())}")
        return "\n".join(self.lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, meaning in {
        "native": "the folder of the native build",
        "prefix": "the native environment",
        "compiler": "the environment of the cross compiler",
        "clang": "the environment that has Clang",
        "libraries": "the environment of libraries for aarch64",
        "debian": "the tree of Debian's libraries for arm64",
    }.items():
        parser.add_argument(f"--{name}", type=Path, required=True, help=meaning)
    print(Build(parser.parse_args()).text(), end="")


if __name__ == "__main__":
    main()
