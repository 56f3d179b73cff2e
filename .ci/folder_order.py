"""Checks that each folder includes only itself and the folders before it.

Usage: folder_order.py [ROOT]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from includes import ROOT, included_by

# From the bottom up. Folders that are joined by `|` may not include each other.
ORDER = {
    "core": "include support shape layout tensor ir rules ops rewrite eval",
    "passes": "include manager target profile cleanup simplify narrow recognise "
    "legalize restructure fuse quantize solver layout interface registry",
    "frontends": "include syntax common text|onnx|tflite report driver testing cli python package",
}
# These installed headers count as part of the folder that implements them.
HOMES = {
    "frontends/include/reaxis/text.h": "frontends/text",
    "frontends/include/reaxis/driver.h": "frontends/cli",
}
LEVELS = {
    f"{layer}/{folder}": (major, minor)
    for major, (layer, row) in enumerate(ORDER.items())
    for minor, peers in enumerate(row.split())
    for folder in peers.split("|")
}


def folder_of(file: Path) -> str:
    return HOMES.get(file.as_posix(), "/".join(file.parts[:2]))


def faults(root: Path) -> Iterator[str]:
    sources = (path for layer in ORDER for path in sorted((root / layer).rglob("*")))
    for file in (path.relative_to(root) for path in sources if path.suffix in (".h", ".cpp")):
        own = folder_of(file)
        if own not in LEVELS:
            yield f"{file}: {own} has no place in the order; give it one in .ci/folder_order.py"
            continue
        for header in (path.relative_to(root) for path in included_by(root / file, root)):
            other = folder_of(header)
            if other != own and (other not in LEVELS or LEVELS[other] >= LEVELS[own]):
                yield f"{file}: includes {header}, but {other} does not come before {own}"


def main(root: str = str(ROOT)) -> int:
    found = list(faults(Path(root).resolve()))
    print("\n".join(found) or "each folder includes only those before it")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
