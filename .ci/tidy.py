"""Runs clang-tidy on the given C++ files.

Usage: tidy.py BUILD_FOLDER FILE...
A file is checked as a part of a unit of the build that includes it. For a file that the build
leaves out, clang-tidy takes a neighbour's flags.
"""

import subprocess
import sys
from pathlib import Path

from checker import Checker
from includes import ROOT

CONFIGURATION = ROOT / ".clang-tidy"


def main(build: str, *names: str) -> int:
    version = subprocess.check_output(["clang-tidy", "--version"])
    checker = Checker(Path(build).resolve(), version + CONFIGURATION.read_bytes())
    units = sorted({checker.unit_of(Path(name).resolve()) for name in names})
    command = ["clang-tidy", "--quiet", f"--config-file={CONFIGURATION}", f"-p={checker.build}"]
    passing = checker.count_passing({unit: [*command, str(unit)] for unit in units})
    print(f"clang-tidy: {passing} of {len(units)} units pass, for {len(names)} files")
    return 0 if passing == len(units) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
