"""Reads the commands, outputs and files that a page of the manual shows.

A ```console fence holds commands. Each starts with `$ `, may continue after a backslash, and is
followed by its output. A ```sh fence holds commands that cannot run here. HTML comments on the
lines just before a fence tell the test more:

    <!-- gpusim: OPTIONS -->    the simulator's options for this fence (default: --gpus 2)
    <!-- before: SHELL -->      hidden set-up, which may be given several times
    <!-- exit: N -->            a command of this fence exits with N
    <!-- workloads: A,B -->     the workloads that a shortened profile keeps (see shorten.py)
    <!-- file: NAME -->         the fence is a file, which later commands can use
"""

import re
from dataclasses import dataclass

FENCE = re.compile(
    r"^(?P<comments>(?: *<!--.*-->\n)*)(?P<indent> *)```(?P<language>\w*)\n"
    r"(?P<text>(?:.*\n)*?)(?P=indent)```$",
    re.MULTILINE,
)
DIRECTIVES = ("gpusim", "before", "exit", "workloads", "file")


@dataclass
class Command:
    shell: str
    shown_output: str


@dataclass
class Fence:
    line: int
    language: str
    text: str
    directives: list[tuple[str, str]]

    def values(self, directive: str) -> list[str]:
        return [value for name, value in self.directives if name == directive]

    def commands(self) -> list[Command]:
        if self.language != "console":
            return []
        found = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", self.text, re.MULTILINE)
        return [Command(shell, output) for shell, output in found]

    def mistakes(self) -> list[str]:
        """The ways in which this fence would hide a command from the test."""
        found = [f"unknown comment '{n}'" for n, _ in self.directives if n not in DIRECTIVES]
        if self.language == "console" and not self.text.startswith("$ "):
            found.append("a console fence must start with '$ '")
        if self.language != "console" and re.search(r"^\$ ", self.text, re.MULTILINE):
            found.append("only a console fence may have '$ '")
        if self.language in ("sh", "bash", "") and starts_hotsoak(self.text):
            found.append("a command that starts hotsoak belongs in a console fence")
        return found


def starts_hotsoak(shell: str) -> bool:
    """Whether it starts the installed program here, directly or through a launcher."""
    start = r"(?:^|[;|&(]) *(?:sudo |\w+=\S* )*(?:(?:srun|mpirun|gpusim) .*)?(?<![\w./=-])"
    return bool(re.search(start + r"hotsoak(?: |$)", shell.replace("\\\n", " "), re.MULTILINE))


def indented_commands_of(page: str) -> list[str]:
    """Commands in indented blocks, which the test would not run."""
    lines = re.findall(r"^    (?:\$ )?(.*)", FENCE.sub("", page), re.MULTILINE)
    return [line for line in lines if starts_hotsoak(line)]


def fences_of(page: str) -> list[Fence]:
    return [
        Fence(
            line=page.count("\n", 0, found.start("indent")) + 1,
            language=found["language"],
            text=re.sub(f"^{found['indent']}", "", found["text"], flags=re.MULTILINE),
            directives=re.findall(r"<!-- (\w+): (.*?) -->", found["comments"]),
        )
        for found in FENCE.finditer(page)
    ]
