"""Which of the project's own files a C++ file includes."""

import functools
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)


@functools.cache
def included_by(file: Path, root: Path = ROOT) -> list[Path]:
    names = INCLUDE.findall(file.read_text(encoding="utf-8"))
    folders = [file.parent, root, *root.glob("*/include")]
    paths = (folder / name for name in names for folder in folders)
    return [path.resolve() for path in paths if path.is_file()]


@functools.cache
def parts_of(unit: Path) -> list[Path]:
    """The file itself and all that it includes, however indirectly."""
    files = [unit]
    for file in files:
        files += [part for part in dict.fromkeys(included_by(file)) if part not in files]
    return files
