"""Presses Tab in a real bash and a real zsh, with the installed completions."""

import os
import pty
import re
import select
import shlex
import subprocess
import unittest

from product import TestInScratch

# What is typed before Tab, and the line after it.
COMPLETED = {
    "hotsoak doc": "hotsoak doctor",
    "hotsoak --expect-g": "hotsoak --expect-gpus",
    "hotsoak --vers": "hotsoak --version",
    "hotsoak help base": "hotsoak help baseline",
    "hotsoak completion z": "hotsoak completion zsh",
    "hotsoak check --profile st": "hotsoak check --profile standard",
    "hotsoak check --profile no": "hotsoak check --profile nodes.yaml",
    "hotsoak check --skip disk,comp": "hotsoak check --skip disk,compress",
    "hotsoak check --waive ke": "hotsoak check --waive kernel-log",
    "hotsoak check --dty": "hotsoak check --dtype",
    "hotsoak check --results-dir o": "hotsoak check --results-dir old runs",
    "hotsoak run gemm pinn": "hotsoak run gemm pinned-copy",
    "hotsoak run gemm --dry-run schr": "hotsoak run gemm --dry-run schrodinger",
    "hotsoak run heat --gri": "hotsoak run heat --grid-size",
    "hotsoak run gemm --dtype fp32,b": "hotsoak run gemm --dtype fp32,bf16",
    "hotsoak run gemm --dtype=t": "hotsoak run gemm --dtype=tf32",
    "hotsoak run gemm --device cuda:0,cp": "hotsoak run gemm --device cuda:0,cpu",
    "hotsoak run memory --pattern tr": "hotsoak run memory --pattern triad",
    "hotsoak run pinned-copy --numa-node ne": "hotsoak run pinned-copy --numa-node near",
    "hotsoak run --config=no": "hotsoak run --config=nodes.yaml",
    "hotsoak report old\\ runs/a": "hotsoak report old runs/a.jsonl",
    "hotsoak report --json --expect-h": "hotsoak report --json --expect-hosts",
    "./hotsoak torch-hammer --batched-g": "./hotsoak torch-hammer --batched-gemm",
    "torch-hammer --precision-gemm bf": "torch-hammer --precision-gemm bfloat16",
    "gpubench --gpu-tenso": "gpubench --gpu-tensor",
    "gpu-benchmark --diag": "gpu-benchmark --diagnose",
    "hotsoak gpu-benchmark --mode t": "hotsoak gpu-benchmark --mode transformer",
}
# Another workload's flag and choice, and words and files where a number belongs.
LEFT_ALONE = [
    "hotsoak run gemm --gri",
    "hotsoak run heat --dtype t",
    "hotsoak run gemm --m schr",
    "hotsoak run gemm --m no",
]
SET_UP = """PS1='ready> '; show() { echo "{{$*}}"; }\n"""


class Shell:
    def __init__(self, command: list[str], folder: str) -> None:
        self.terminal, far_end = pty.openpty()
        variables = {"PATH": os.environ["PATH"], "TERM": "vt100", "HOME": folder}
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
            cwd=folder,
            env=variables,
        )
        os.close(far_end)
        self.read_until("ready> ")

    def read_until(self, pattern: str) -> re.Match[str]:
        shown = ""
        while not (match := re.search(pattern, shown, re.DOTALL)):
            if not select.select([self.terminal], [], [], 240)[0]:
                raise TimeoutError(shown)
            shown += os.read(self.terminal, 4096).decode(errors="replace")
        return match

    def after_tab(self, typed: str) -> str:
        """Ctrl-A goes to the line's start, to have its words printed."""
        os.write(self.terminal, f"{typed}\t\x01show \r".encode())
        return self.read_until(r"\{\{(.*)\}\}.*ready> ")[1].rstrip("/")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


class Completion(TestInScratch):
    def setUp(self) -> None:
        super().setUp()
        self.share = shlex.quote(str(self.installed_manual()))
        (self.scratch / "old runs").mkdir()
        for name in ("old runs/a.jsonl", "nodes.yaml", "other.txt"):
            (self.scratch / name).touch()

    def completes_in(self, command: list[str], start_file: str, loading: str) -> None:
        (self.scratch / start_file).write_text(SET_UP + loading)
        shell = Shell(command, str(self.scratch))
        self.addCleanup(shell.close)
        for typed, line in {**COMPLETED, **{line: line for line in LEFT_ALONE}}.items():
            with self.subTest(typed):
                self.assertEqual(shell.after_tab(typed), line)

    def test_bash(self) -> None:
        loading = f"source {self.share}/bash-completion/completions/hotsoak"
        self.completes_in(["bash", "--rcfile", "start", "-i"], "start", loading)

    def test_zsh_finds_it_on_its_path(self) -> None:
        loading = f"fpath+=({self.share}/zsh/site-functions); autoload compinit; compinit -u -D"
        self.completes_in(["zsh", "-d", "-i"], ".zshrc", f"bindkey -e; {loading}")

    def test_zsh_can_source_it(self) -> None:
        loading = f"compdef() {{ echo $1 $2; }}; source {self.share}/zsh/site-functions/_hotsoak"
        said = subprocess.run(["zsh", "-fc", loading], capture_output=True, text=True, check=True)
        self.assertEqual(said.stdout + said.stderr, "_hotsoak hotsoak\n")


if __name__ == "__main__":
    unittest.main()
