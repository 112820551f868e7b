"""Create a conda-forge environment without a conda client: create_environment.py PREFIX SPEC..."""

from __future__ import annotations

import asyncio
import sys

from rattler import MatchSpec, VirtualPackage, install, solve


async def create(prefix: str, specs: list[str]) -> None:
    """Solve the specs for this machine and install them under the prefix."""
    wanted = [MatchSpec(spec, strict=False) for spec in specs]
    records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(records, prefix)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
