"""Find where a source of a unity build uses a private name of another source.

Alone, that source would use a header's function of the same name, or its own. In the unit the other
source's may be the better match, and nothing would say so.
"""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

IN_A_SOURCE = 'isExpansionInFileMatching("[.](cpp|cu)$")'
IN_A_NAMESPACE = "hasDeclContext(anyOf(namespaceDecl(), translationUnitDecl(), enumDecl()))"
INTERNAL = "unless(hasExternalFormalLinkage()), unless(isImplicit())"
PRIVATE = f'namedDecl({INTERNAL}, {IN_A_NAMESPACE}, {IN_A_SOURCE}).bind("declared")'
QUERIES = (
    "set output diag",
    f"match declRefExpr(to({PRIVATE}), {IN_A_SOURCE})",
    f"match typeLoc(loc(qualType(hasDeclaration({PRIVATE}))), {IN_A_SOURCE})",
)
# As clang-query prints the two places of a match. The root is the use.
PLACE = re.compile(r'^(.+?):(\d+):\d+: note: "(declared|root)" binds here$', re.MULTILINE)


def leaks_in(unit: Path, flags: list[str]) -> str:
    queries = [word for query in QUERIES for word in ("-c", query)]
    command = ["clang-query", *queries, str(unit), "--", *flags, "-fno-caret-diagnostics"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0 or result.stderr:
        return result.stderr or result.stdout or f"{unit}: no answer"
    leaks = set()
    for match in result.stdout.split("\nMatch #")[1:]:
        places = {role: (file, line) for file, line, role in PLACE.findall(match)}
        # Code that the compiler wrote has no place.
        user, line = places.get("root", places["declared"])
        owner, owners_line = places["declared"]
        if user != owner:
            leaks.add(
                f"{user}:{line}: error: this uses a name of {owner}:{owners_line}; rename one"
            )
    return "\n".join(sorted(leaks))
