"""Runs every command that the given pages show, or that the whole manual shows.

With --print it also prints the real outputs, and the page's lines that are not among them.
Use that to refresh a page.
transcripts.py describes the markup, and shorten.py how the runs are shortened.
"""

import argparse
import sys
from pathlib import Path

from page_runner import Outcome, mistakes_of, run_page
from product import written_pages


def print_outcome(outcome: Outcome) -> None:
    print(f"$ {outcome.command.shell}\n{outcome.output}(exit {outcome.exit_code})")
    real_lines = {"...", *outcome.output.splitlines()}
    for line in outcome.command.shown_output.splitlines():
        if line not in real_lines:
            print(f"(only in the page) {line}")
    print()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--print", action="store_true", help="print the real outputs")
    parser.add_argument("pages", nargs="*", type=Path)
    arguments = parser.parse_args()
    has_failed = False
    for page in arguments.pages or written_pages():
        text = page.read_text()
        outcomes = run_page(text)
        for outcome in outcomes:
            if arguments.print and not outcome.is_hidden:
                print_outcome(outcome)
        mistakes = mistakes_of(text, outcomes)
        for mistake in mistakes:
            print(f"{page}: {mistake}")
        print(f"{page}: {len(outcomes)} commands, {len(mistakes)} mistakes", flush=True)
        has_failed = has_failed or bool(mistakes)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
