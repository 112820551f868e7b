"""The build for macOS is whole: build_test.py BUILD NM."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

from build_units import ROOT, read_units
from symbols import undefined_in

BUILD, NM = Path(sys.argv[1]), sys.argv[2]
NOT_FOR_MACS = re.compile(r"/src/(backends/(cuda|gpu|hip|ucx)|sensors/nvml|platform/linux)/")
# The libraries that stand_ins.cmake leaves empty.
STOOD_IN_FOR = re.compile(r"_(hwloc_|__gmp|cblas_|openblas_|dnnl_|MPI_|ompi_|_ZN3hwy)")
# Set in the address of a type's name, it has Apple's C++ library compare types by their names.
COMPARED_BY_NAME = f"i64 {-(2**63)}"


def type_of_error(compiler: str, flags: list[str]) -> str:
    """The run-time type of CaseError, in LLVM's language."""
    source = '#include "model/case_error.hpp"\nvoid fail() { throw hotsoak::no_path(""); }'
    command = [compiler, *flags, "-S", "-emit-llvm", "-o", "-", "-xc++", "-"]
    code = subprocess.run(command, input=source, check=True, capture_output=True, text=True).stdout
    return next(line for line in code.splitlines() if line.startswith("@_ZTIN7hotsoak9CaseErrorE"))


class Build(unittest.TestCase):
    def test_every_source_was_compiled(self) -> None:
        compiled = {source for unit in read_units(BUILD) for source in unit.sources}
        wanted = {path for path in ROOT.glob("src/**/*.cpp") if not NOT_FOR_MACS.search(str(path))}
        self.assertIn(ROOT / "src/platform/macos/native.cpp", wanted)
        self.assertEqual(wanted, compiled)

    def test_only_the_stand_ins_symbols_are_missing(self) -> None:
        plugins = [f"lib/hotsoak/{name}.so" for name in ("cpu", "torch", "mpi")]
        lines = [
            line for file in ["bin/hotsoak", *plugins] for line in undefined_in(NM, BUILD / file)
        ]
        missing = [line for line in lines if line.endswith("(dynamically looked up)")]
        self.assertIn("_hwloc_topology_load (dynamically looked up)", missing)
        self.assertEqual([line for line in missing if not STOOD_IN_FOR.match(line)], [])

    def test_the_program_can_catch_a_plugins_errors(self) -> None:
        unit = next(unit for unit in read_units(BUILD) if unit.file.name == "cpu_device.cpp")
        # Those of the precompiled header come last.
        flags = list(unit.flags[: unit.flags.index("-include-pch") - 1])
        self.assertIn(COMPARED_BY_NAME, type_of_error(unit.compiler, flags))
        hidden = [*flags, "-Xclang", "-ftype-visibility=hidden"]
        self.assertNotIn(COMPARED_BY_NAME, type_of_error(unit.compiler, hidden))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
