"""The kernels in a CUDA binary, as instructions. Needs cuobjdump and nvdisasm."""

from __future__ import annotations

import hashlib
import os
import re
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

INSTRUCTION_BYTES = 16
# The V100's, which nvdisasm 13 no longer knows.
UNREADABLE_ARCHITECTURE = "sm_70"


@dataclass(frozen=True)
class Instruction:
    address: int
    is_conditional: bool
    # With its modifiers: LDG.E.128.
    name: str
    operands: str

    @property
    def operation(self) -> str:
        return self.name.partition(".")[0]

    @property
    def access_bytes(self) -> int:
        """Of a load or a store."""
        bits = re.search(r"\.[US]?(8|16|64|128|256)\b", self.name)
        return int(bits[1]) // 8 if bits else 4


@dataclass(frozen=True)
class Kernel:
    architecture: str
    # `update<float>`.
    name: str
    registers: int
    shared_bytes: int
    code: list[Instruction]


def output_of(*command: str | Path, folder: str | None = None) -> str:
    return subprocess.check_output(command, cwd=folder, text=True)


def code_sections(cubin: bytes) -> Iterator[tuple[str, bytes]]:
    """The symbol and the code of each kernel in an ELF file."""
    (table,) = struct.unpack_from("<Q", cubin, 0x28)
    entry_bytes, count, names_entry = struct.unpack_from("<HHH", cubin, 0x3A)
    entries = [struct.unpack_from("<I20xQQ", cubin, table + i * entry_bytes) for i in range(count)]
    for name_offset, offset, size in entries:
        start = entries[names_entry][1] + name_offset
        name = cubin[start : cubin.index(0, start)].decode()
        if name.startswith(".text."):
            yield name.removeprefix(".text."), cubin[offset : offset + size]


def disassemble(architecture: str, code: bytes, cache: Path) -> list[Instruction]:
    """nvdisasm takes a second to start, so it is given all of an architecture's code at once."""
    listing = cache / f"{architecture}-{hashlib.sha256(code).hexdigest()[:32]}.sass"
    if not listing.exists():
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            raw, text = Path(folder, "code"), Path(folder, "text")
            raw.write_bytes(code)
            target = architecture.replace("sm_", "SM")
            text.write_text(output_of("nvdisasm", "--no-dataflow", "--binary", target, raw))
            for stale in cache.glob(f"{architecture}-*.sass"):
                stale.unlink(missing_ok=True)
            text.rename(listing)
    line = r"/\*([0-9a-f]+)\*/ +(@\S+ +)?([A-Z][\w.]*) *(.*?) *;"
    found = [
        Instruction(int(address, 16), bool(condition), name, operands)
        for address, condition, name, operands in re.findall(line, listing.read_text())
    ]
    if len(found) * INSTRUCTION_BYTES != len(code):
        raise ValueError(f"{listing} does not hold every instruction")
    return found


def resources_of(binary: Path) -> dict[tuple[str, str], tuple[int, int]]:
    """The registers and the shared bytes for each architecture and symbol."""
    found = {}
    for part in output_of("cuobjdump", "--dump-resource-usage", binary).split("arch = ")[1:]:
        for symbol, registers, shared in re.findall(
            r"Function (\S+):\s+REG:(\d+) .*SHARED:(\d+)", part
        ):
            found[part.split()[0], symbol] = int(registers), int(shared)
    return found


def short_names(symbols: list[str]) -> dict[str, str]:
    def shortened(signature: str) -> str:
        bare = re.sub(
            r"^void |hotsoak::(gpu::)?|_kernel|__(nv_)?|\([\w:]+::(Shape|Operator|Type)\)",
            "",
            signature,
        )
        return re.sub(r"(\d)u\b", r"\1", bare.partition("(")[0])

    return dict(zip(symbols, map(shortened, output_of("c++filt", *symbols).splitlines())))


def read_kernels(binary: Path, cache: Path, only: str | None = None) -> list[Kernel]:
    """For each architecture that can be read, or `only` one. Listings are kept in `cache`."""
    sections: dict[str, dict[str, bytes]] = {}
    with tempfile.TemporaryDirectory() as folder:
        output_of("cuobjdump", "--extract-elf", "all", binary.resolve(), folder=folder)
        for cubin in sorted(Path(folder).glob(f"*.{only or 'sm_*'}.cubin")):
            sections.setdefault(cubin.suffixes[-2][1:], {}).update(
                code_sections(cubin.read_bytes())
            )
    sections.pop(UNREADABLE_ARCHITECTURE, None)
    if not sections:
        return []
    resources = resources_of(binary)
    names = short_names([symbol for _, symbol in resources])
    cache.mkdir(parents=True, exist_ok=True)

    def kernels_for(architecture: str) -> list[Kernel]:
        code = disassemble(architecture, b"".join(sections[architecture].values()), cache)
        kernels, first = [], 0
        for symbol, own in sections[architecture].items():
            end = first + len(own) // INSTRUCTION_BYTES
            usage = resources[architecture, symbol]
            kernels.append(Kernel(architecture, names[symbol], *usage, code[first:end]))
            first = end
        return kernels

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [kernel for kernels in pool.map(kernels_for, sections) for kernel in kernels]
