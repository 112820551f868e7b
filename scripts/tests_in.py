"""tests_in.py BUILD PATH...: print the names of the GoogleTests in these files or folders."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path


def main() -> None:
    build, *wanted = (Path(argument).resolve() for argument in sys.argv[1:])
    listing = subprocess.check_output(["ctest", "--show-only=json-v1"], cwd=build)
    for test in json.loads(listing)["tests"]:
        properties = {entry["name"]: entry["value"] for entry in test["properties"]}
        file = properties.get("DEF_SOURCE_LINE", "").rpartition(":")[0]
        source = (build / file).resolve()
        if file and any(map(source.is_relative_to, wanted)):
            print(test["name"])


if __name__ == "__main__":
    main()
