"""Runs the commands of a page in order, in one bash and one scratch folder, and checks them."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from product import BUILD, SOURCE
from transcripts import Command, Fence, fences_of, indented_commands_of

EXIT_CODES = {"PASS": 0, "FAIL": 1, "INCONCLUSIVE": 3}
VERDICT = re.compile(r"^(PASS|FAIL|INCONCLUSIVE):", re.MULTILINE)
# A finding's code, as a verdict, a one-line verdict and a report print it.
CODE = re.compile(
    r"(?:code: |^FAIL: |^INCONCLUSIVE: |\[)([a-z]+\.[a-z][a-z-]*)(?=[], ]|$)", re.MULTILINE
)
TIME_LIMIT_SECONDS = 540


@dataclass
class Outcome:
    fence: Fence
    command: Command
    is_hidden: bool
    output: str = ""
    exit_code: int = -1

    def allowed_exit_codes(self) -> set[int]:
        if self.is_hidden:
            # Set-up often plants a fault, but is never refused.
            return set(EXIT_CODES.values())
        verdicts = VERDICT.findall(self.command.shown_output)
        implied = EXIT_CODES[verdicts[-1]] if verdicts and "|" not in self.command.shell else 0
        return {implied, *map(int, self.fence.values("exit"))}

    def mistakes(self) -> list[str]:
        found = []
        if self.exit_code not in self.allowed_exit_codes():
            found.append(f"it exits with {self.exit_code}")
        for pattern in (VERDICT, CODE):
            missing = set(pattern.findall(self.command.shown_output))
            missing -= set(pattern.findall(self.output))
            found += [f"its output lacks {text}" for text in sorted(missing)]
        return found


def script_of(fences: list[Fence], records: Path) -> tuple[str, list[Outcome]]:
    """A script that leaves each command's output and exit code in `records`, by its index."""
    lines: list[str] = []
    outcomes: list[Outcome] = []
    for fence in fences:
        simulator = shlex.quote(" ".join(fence.values("gpusim")) or "--gpus 2")
        workloads = shlex.quote(",".join(fence.values("workloads")))
        lines.append(f"export MANUAL_GPUSIM={simulator} MANUAL_WORKLOADS={workloads}")
        for name in fence.values("file"):
            lines.append(f"printf %s {shlex.quote(fence.text)} >{shlex.quote(name)}")
        steps = [Outcome(fence, Command(shell, ""), True) for shell in fence.values("before")]
        steps += [Outcome(fence, command, False) for command in fence.commands()]
        for step in steps:
            record = shlex.quote(str(records / str(len(outcomes))))
            lines.append(f"eval {shlex.quote(step.command.shell)} >{record}.out 2>&1")
            lines.append(f"echo $? >{record}.exit")
            outcomes.append(step)
    return "\n".join(lines), outcomes


def run_script(script: Path, folder: Path) -> None:
    search_path = [str(Path(__file__).parent / "stand-ins"), str(BUILD / "bin"), os.environ["PATH"]]
    environment = {
        **os.environ,
        "PATH": os.pathsep.join(search_path),
        "HOME": str(folder),
        "HOTSOAK_NODE": "node00",
        "HOTSOAK_MNIST_URL": "file:///none",
    }
    with subprocess.Popen(
        ["bash", script],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    ) as shell:
        try:
            shell.wait(TIME_LIMIT_SECONDS)
        finally:
            if shell.poll() is None:
                os.killpg(shell.pid, signal.SIGKILL)


def run_page(page: str) -> list[Outcome]:
    with tempfile.TemporaryDirectory(prefix="hotsoak-manual-") as scratch:
        records, folder = Path(scratch), Path(scratch, "page")
        folder.mkdir()
        for name in ("examples", "profiles", "deploy"):
            (folder / name).symlink_to(SOURCE / name)
        script, outcomes = script_of(fences_of(page), records)
        (records / "script").write_text(script)
        run_script(records / "script", folder)
        for index, outcome in enumerate(outcomes):
            outcome.output = (records / f"{index}.out").read_text(errors="replace")
            outcome.exit_code = int((records / f"{index}.exit").read_text())
    return outcomes


def mistakes_of(page: str, outcomes: list[Outcome]) -> list[str]:
    found = [f"'{line}' belongs in a console fence" for line in indented_commands_of(page)]
    for fence in fences_of(page):
        found += [f"line {fence.line}: {mistake}" for mistake in fence.mistakes()]
        seen = {o.exit_code for o in outcomes if o.fence == fence and not o.is_hidden}
        for code in set(map(int, fence.values("exit"))) - seen:
            found.append(f"line {fence.line}: no command exits with {code}")
    for outcome in outcomes:
        if mistakes := outcome.mistakes():
            found.append(
                f"line {outcome.fence.line}: {', and '.join(mistakes)}\n"
                f"$ {outcome.command.shell}\n{outcome.output[-3000:]}"
            )
    return found
