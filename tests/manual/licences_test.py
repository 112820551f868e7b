"""docs/licences.md against the lists of packages, and against the installed packages' metadata."""

import json
import re
import unittest
from pathlib import Path

from product import BUILD, SOURCE

LISTS = ["environment.yml", "scripts/cuda.yml", "scripts/report.yml"]
# The tags of packages that a user's build installs. Untagged lines are installed too.
RUNTIME_TAGS = re.compile(r"\[(Linux|Darwin|x86_64|aarch64|nvml|torch\d*|cuda\d+|plotly)\]")


def packages_in(text: str, only_runtime: bool) -> set[str]:
    lines = re.findall(r"^  - ([\w.-]+)([^\n]*)", text.partition("dependencies:")[2], re.MULTILINE)
    return {
        name
        for name, rest in lines
        if not only_runtime or "[" not in rest or RUNTIME_TAGS.search(rest)
    }


def listed(only_runtime: bool) -> set[str]:
    return set().union(*(packages_in((SOURCE / name).read_text(), only_runtime) for name in LISTS))


def documented() -> dict[str, str]:
    """Each package's licence, from the tables' rows that start with packages."""
    page = (SOURCE / "docs/licences.md").read_text()
    rows = re.findall(r"^\| (`[^|]*)\| ([^|]*) \|", page, re.MULTILINE)
    return {name: licence for names, licence in rows for name in re.findall("`(.*?)`", names)}


def installed() -> dict[str, str]:
    """The same from the conda environments that this build was given."""
    cache = (BUILD / "CMakeCache.txt").read_text()
    keys = "CMAKE_PREFIX_PATH|HOTSOAK_TORCH_HOME|HOTSOAK_PLOTLY_PREFIX|CUDAToolkit_ROOT"
    prefixes = re.findall(rf"^(?:{keys}):\w+=(.+)", cache, re.MULTILINE)
    files = [file for prefix in prefixes for file in Path(prefix).glob("conda-meta/*.json")]
    records = [json.loads(file.read_text()) for file in files]
    return {record["name"]: record.get("license", "") for record in records}


class Licences(unittest.TestCase):
    def test_every_package_of_a_users_build_has_a_row(self) -> None:
        self.assertIn("onednn", listed(only_runtime=True))
        self.assertEqual(listed(only_runtime=True) - set(documented()), set())

    def test_no_row_is_of_a_package_that_has_gone(self) -> None:
        known = installed()
        if not known:
            self.skipTest("this build has no conda environment")
        self.assertEqual(set(documented()) - listed(only_runtime=False) - set(known), set())

    def test_each_licence_is_the_packages_own(self) -> None:
        page, metadata = documented(), installed()
        both = sorted(set(page) & set(metadata))
        self.assertEqual([(n, page[n]) for n in both], [(n, metadata[n]) for n in both])

    def test_tools_of_developers_are_told_from_the_rest(self) -> None:
        text = "dependencies:\n  - new=1\n  - tool  # [lint]\n  - gpu=2  # [cuda13]\n"
        self.assertEqual(packages_in(text, only_runtime=True), {"new", "gpu"})


if __name__ == "__main__":
    unittest.main()
