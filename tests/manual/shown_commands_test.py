"""The program accepts every command that the docs and its own help show. No workload is run.

run_pages.py runs the docs' console fences, shortened. This test checks their options at full size,
the commands within sentences, and the examples of --help.
"""

import os
import re
import shlex
import subprocess
import unittest
from collections.abc import Iterator

from product import PROGRAM, SOURCE, TestInScratch, output_of, pages

PLANNED = {"check", "run", "torch-hammer", "gpubench", "gpu-benchmark"}
# Refusals that come of this machine and this empty folder, and not of the command.
OF_THE_PLACE = re.compile(
    "cannot read|No such file|create its folder|choose a smaller size|choose among|is not a folder"
    "|--expect-gpus needs|--cpu-gpu-map names|name another --data|: --timeout: 0 is too small"
)
# A command within a sentence may be only the start of one.
OF_A_PART = re.compile("needs |name the results|no benchmark is selected")


def commands_in(line: str) -> Iterator[list[str]]:
    """The arguments of each hotsoak in a line of shell, launchers' included."""
    for part in re.split(r" #.*|; | \|\|? | && | >|<\(|\)(?= |$)", line):
        found = re.match(r"(?:(?:srun|mpirun|\w+=).*? )?(?:\./|\S*bin/)?hotsoak ([a-z-].*)", part)
        if found:
            yield shlex.split(found[1])


def shown_in(text: str) -> Iterator[tuple[list[str], bool]]:
    """Each command, and whether it is meant to be whole."""
    for line in re.findall(r"^(?:    |\$ )(.*)", text.replace("\\\n", " "), re.MULTILINE):
        yield from ((words, True) for words in commands_in(line.strip()))
    for span in re.findall(r"`([^`\n]+)`", text):
        if not re.search(r"\b[A-Z]+\b|\.\.\.", span):
            yield from ((words, False) for words in commands_in(span))


class ShownCommands(TestInScratch):
    def setUp(self) -> None:
        super().setUp()
        (self.scratch / "examples").symlink_to(SOURCE / "examples")

    def attempt(self, words: list[str]) -> subprocess.CompletedProcess[str]:
        # With no GPU in sight, and with nowhere to download from.
        apart = {"HOTSOAK_SYSTEM_ROOT": str(self.scratch), "HOTSOAK_MNIST_URL": "file:///none"}
        return subprocess.run(
            [str(PROGRAM), *words],
            cwd=self.scratch,
            env={**os.environ, **apart},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

    def refusal_of(self, words: list[str], is_whole: bool = True) -> str:
        # `health` has no dry run, and must not touch this machine's folders.
        words = [word.removeprefix("/") for word in words]
        if words[0] in PLANNED or words[0].startswith("-"):
            words = [*words, "--dry-run"]
        elif words[0] == "doctor":
            # It has no dry run, and this stops it once its flags are read.
            words = [*words, "--timeout", "0"]
        result = self.attempt(words)
        if result.returncode == 3 and words[0] in ("check", "run"):
            # Workloads' options are checked only once there is a device.
            result = self.attempt([*words, "--device", "cpu"])
        excused = OF_THE_PLACE.search(result.stderr) or (
            not is_whole and OF_A_PART.search(result.stderr)
        )
        return "" if result.returncode in (0, 1, 3) or excused else result.stderr or "it failed"

    def test_all_are_accepted(self) -> None:
        examples = re.findall(r"^  (hotsoak .*?)(?:  |$)", output_of(PROGRAM, "-h"), re.MULTILINE)
        texts = [page.read_text() for page in pages()] + [f"    {line}" for line in examples]
        shown = {(tuple(words), whole) for text in texts for words, whole in shown_in(text)}
        self.assertGreater(len(shown), 40)
        for words, is_whole in sorted(shown):
            with self.subTest(shlex.join(words)):
                self.assertEqual(self.refusal_of(list(words), is_whole), "")

    def test_a_wrong_flag_value_or_workload_is_caught(self) -> None:
        page = (
            "    srun -N 2 ./hotsoak run gemm --device cuda:0 --dtype fp33  # a type\n"
            "    hotsoak check --grid 3; hotsoak report results --html x\n"
            "See `hotsoak doctor --all` and `hotsoak run gem`.\n"
        )
        self.assertEqual([bool(self.refusal_of(*shown)) for shown in shown_in(page)], [True] * 5)


if __name__ == "__main__":
    unittest.main()
