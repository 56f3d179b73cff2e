"""Runs clang-tidy on the given C++ files, in parallel, and skips what has passed before.

Usage: tidy.py BUILD_FOLDER FILE...
A file is checked as a part of a unit of the build that includes it.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIGURATION = ROOT / ".clang-tidy"
INCLUDE_FOLDERS = [ROOT, *ROOT.glob("*/include")]
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


@functools.cache
def included_by(file: Path) -> list[Path]:
    names = INCLUDE.findall(file.read_text(encoding="utf-8"))
    paths = (folder / name for name in names for folder in (file.parent, *INCLUDE_FOLDERS))
    return [path.resolve() for path in paths if path.is_file()]


@functools.cache
def parts_of(unit: Path) -> list[Path]:
    files = [unit]
    for file in files:
        files += [part for part in dict.fromkeys(included_by(file)) if part not in files]
    return files


class Tidy:
    def __init__(self, build: Path) -> None:
        self.build = build
        entries = json.loads((build / "compile_commands.json").read_bytes())
        self.commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
        self.version = subprocess.check_output(["clang-tidy", "--version"])
        self.passed = build / "tidy-passed"
        self.passed.mkdir(exist_ok=True)

    def unit_of(self, file: Path) -> Path:
        """For a file that the build leaves out, clang-tidy takes a neighbour's flags."""
        return next((unit for unit in self.commands if file in parts_of(unit)), file)

    def stamp(self, unit: Path) -> Path:
        """A file that exists if these very inputs have passed."""
        digest = hashlib.sha256(self.version + self.commands.get(unit, "").encode())
        for file in [CONFIGURATION, *parts_of(unit)]:
            digest.update(file.read_bytes())
        return self.passed / digest.hexdigest()

    def passes(self, unit: Path) -> bool:
        stamp = self.stamp(unit)
        if stamp.exists():
            return True
        command = ["clang-tidy", "--quiet", f"--config-file={CONFIGURATION}", f"-p={self.build}"]
        run = subprocess.run([*command, unit], capture_output=True, text=True, check=False)
        if run.returncode == 0:
            stamp.touch()
        else:
            print(run.stdout or run.stderr, end="", flush=True)
        return run.returncode == 0


def main(build: str, *names: str) -> int:
    tidy = Tidy(Path(build))
    units = {tidy.unit_of(Path(name).resolve()) for name in names}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(tidy.passes, sorted(units)))
    print(f"clang-tidy: {sum(results)} of {len(results)} units pass, for {len(names)} files")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
