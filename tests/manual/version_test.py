"""What --version says, and where the build finds the commit."""

import os
import re
import shutil
import unittest
from pathlib import Path

from product import BUILD, CMAKE, PROGRAM, SOURCE, TestInScratch, output_of


def git(folder: Path, *words: object) -> str:
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return output_of("git", "-C", folder, *author, "-c", "commit.gpgsign=false", *words).strip()


@unittest.skipUnless(shutil.which("git"), "needs git")
class Commit(TestInScratch):
    def setUp(self) -> None:
        super().setUp()
        self.checkout = self.scratch / "checkout"
        (self.checkout / "cmake").mkdir(parents=True)
        shutil.copy(SOURCE / ".gitattributes", self.checkout)
        (self.checkout / "cmake/archived-commit.txt").write_text("$Format:%H %cs$\n")
        git(self.checkout, "init", "--quiet")
        git(self.checkout, "add", ".")
        self.first = self.commit()

    def commit(self) -> str:
        git(self.checkout, "commit", "--quiet", "--allow-empty", "--message", "A change")
        return git(self.checkout, "log", "-1", "--format=%H %cs")

    def noted_for(self, source: Path) -> str:
        file = self.scratch / "commit.txt"
        script = SOURCE / "cmake/WriteCommit.cmake"
        output_of(CMAKE, f"-DSOURCE={source}", f"-DOUTPUT={file}", "-P", script)
        return file.read_text().strip()

    def test_follows_each_commit_and_marks_changes(self) -> None:
        self.assertEqual(self.noted_for(self.checkout), self.first)
        second = self.commit()
        self.assertEqual(self.noted_for(self.checkout), second)
        (self.checkout / ".gitattributes").write_text("")
        self.assertEqual(self.noted_for(self.checkout), second.replace(" ", "-dirty "))

    def test_comes_from_an_archive(self) -> None:
        git(self.checkout, "archive", "--output", self.scratch / "sources.tar", "HEAD")
        output_of("tar", "-C", self.scratch, "-xf", self.scratch / "sources.tar")
        self.assertEqual(self.noted_for(self.scratch), self.first)

    def test_is_not_that_of_a_project_that_holds_a_copy(self) -> None:
        shutil.copytree(self.checkout / "cmake", self.checkout / "vendor/cmake")
        self.assertEqual(self.noted_for(self.checkout / "vendor"), "")


class Version(TestInScratch):
    def test_starts_with_the_line_that_scripts_read(self) -> None:
        lines = output_of(PROGRAM, "--version").splitlines()
        self.assertRegex(lines[0], r"^hotsoak \d+\.\d+\.\d+$")
        commit = (BUILD / "share/hotsoak/commit.txt").read_text().strip()
        self.assertEqual(lines[1], f"commit {commit or 'unknown'}")
        self.assertRegex("\n".join(lines), r"\n  cpu +highway \d")
        unusable = set(re.findall(r"^  (\w+) .*unusable", "\n".join(lines), re.MULTILINE))
        # ./dev builds these with no ROCm, for the simulator.
        self.assertLessEqual(
            unusable, set() if Path("/dev/kfd").exists() else {"hip", "miopen", "rccl"}
        )

    def copy_with_no_plugins(self) -> tuple[Path, Path]:
        """The program and its folder of plugins."""
        plugins = self.scratch / "lib/hotsoak"
        plugins.mkdir(parents=True)
        (self.scratch / "bin").mkdir()
        return Path(shutil.copy(PROGRAM, self.scratch / "bin")), plugins

    def test_says_what_is_unknown_missing_or_broken(self) -> None:
        program, plugins = self.copy_with_no_plugins()
        (plugins / "cuda.so").write_text("no library")
        said = output_of(program, "--version")
        self.assertIn("\ncommit unknown\n", said)
        self.assertRegex(said, r"cpu +not built")
        self.assertRegex(said, r"cuda +libraries unknown; unusable: the cuda plugin does not load")

    def test_outlasts_a_plugin_that_hangs_and_one_that_crashes(self) -> None:
        program, plugins = self.copy_with_no_plugins()
        # Opening a pipe with no writer blocks, as a file on a dead server does.
        os.mkfifo(plugins / "cpu.so")
        # The loader maps a file that was cut short, and dies when it reads past the end.
        (plugins / "cuda.so").write_bytes((BUILD / "lib/hotsoak/cpu.so").read_bytes()[:4096])
        said = output_of(program, "--version")
        self.assertIn("the cpu plugin has not loaded in 20s", said)
        self.assertIn("the cuda plugin crashes as it loads", said)


if __name__ == "__main__":
    unittest.main()
