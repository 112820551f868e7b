"""The checkout and the build under test, which run.sh names."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["HOTSOAK_BUILD"])
CMAKE = os.environ["CMAKE"]
PROGRAM = BUILD / "bin/hotsoak"


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def pages() -> list[Path]:
    return [*sorted(SOURCE.glob("*.md")), *sorted((SOURCE / "docs").rglob("*.md"))]


def written_pages() -> list[Path]:
    """README.md and the pages of docs/ that the program does not generate."""
    others = [SOURCE / name for name in ("CHANGELOG.md", "docs/reference.md", "docs/codes.md")]
    return [page for page in pages() if page not in others]


class TestInScratch(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="hotsoak manual ")
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def installed_manual(self) -> Path:
        """The share folder of a new installation."""
        output_of(CMAKE, "--install", BUILD, "--component", "manual", "--prefix", self.scratch)
        return self.scratch / "share"
