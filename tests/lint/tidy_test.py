"""tidy_test.py TOOLCHAIN_PREFIX: tries scripts/tidy.py on a project of two sources in one unit."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/tidy.py"
TOOLCHAIN = sys.argv.pop(1)
FILES = {
    ".clang-tidy": "{Checks: 'modernize-use-nullptr', WarningsAsErrors: '*', HeaderFilterRegex: .}",
    "src/precompiled.hpp": "",
    "src/shared.hpp": "#pragma once\nint size_of(int count);\nstruct Row { int cells; };\n",
    "src/a.cpp": "namespace { int own() { return 1; } }\nint a() { return own(); }",
    "src/b.cpp": '#include "shared.hpp"\nnamespace app { int b() { return size_of(2L); } }\n',
    "build/Unity/unit.cxx": '#include "src/a.cpp"\n#include "src/b.cpp"\n',
}


class Lint(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="hotsoak test ")
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()
        for name, text in FILES.items():
            self.append(name, text)
        unit = self.root / "build/Unity/unit.cxx"
        command = f"g++ -DNDEBUG -DFMT_SHARED '-I{self.root}' -std=c++20 -o unit.o -c '{unit}'"
        entry = {"file": str(unit), "output": "unit.o", "command": command}
        self.append("build/compile_commands.json", json.dumps([entry]))

    def append(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / name).open("a") as file:
            file.write(text)

    def expect(self, exit_code: int, *texts: str) -> None:
        command = [sys.executable, "-B", str(SCRIPT), "build", TOOLCHAIN, "marks", "--root", "."]
        result = subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, exit_code, result.stdout + result.stderr)
        for text in texts:
            self.assertIn(text, result.stdout)

    def test_only_what_a_change_reaches_is_checked_and_a_failure_is_not_remembered(self) -> None:
        self.expect(0, "3 checked")
        self.expect(0, "0 checked")
        self.append("src/shared.hpp", "inline int* nothing() { return 0; }\n")
        self.expect(1, "use nullptr", "2 checked, 1 failed, 1 unchanged")
        self.expect(1, "use nullptr", "1 checked, 1 failed, 2 unchanged")

    def test_a_private_function_or_type_that_hides_a_headers_is_caught(self) -> None:
        hiding = "int size_of(long) { return 0; }\nstruct Row { char cells; };"
        self.append("src/a.cpp", f"\nnamespace app {{ namespace {{ {hiding} }} }}\n")
        self.append("src/b.cpp", "namespace app { int row_bytes() { return sizeof(Row); } }\n")
        self.expect(1, "b.cpp:2: error: this uses a name of", "b.cpp:3: error:", "a.cpp:3;")


if __name__ == "__main__":
    unittest.main()
