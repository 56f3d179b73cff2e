"""Checks that each given C++ file compiles alone. In a unit, its neighbours' includes serve it too.

Usage: compile_alone.py BUILD_FOLDER FILE...
"""

import shlex
import sys
from pathlib import Path

from checker import Checker
from includes import included_by


def syntax_check(file: Path, unit_command: str) -> list[str]:
    words = shlex.split(unit_command)
    flags = words[: words.index("-o")]  # CMake ends a command with `-o OBJECT -c SOURCE`.
    # As the main file, a header would draw warnings for `#pragma once` and for unused constants.
    source = ["-include", str(file), "-xc++", "/dev/null"] if file.suffix == ".h" else [str(file)]
    return [*flags, "-O0", "-fsyntax-only", *source]


def main(build: str, *names: str) -> int:
    checker = Checker(Path(build).resolve(), b"")
    files = {Path(name).resolve() for name in names}
    # A header that opens its own source file is compiled alone there.
    files -= {
        header for file in files if included_by(file)[:1] == [header := file.with_suffix(".h")]
    }
    commands = {
        file: syntax_check(file, checker.commands[checker.unit_of(file)])
        for file in sorted(files - checker.commands.keys())
    }
    passing = checker.count_passing(commands)
    print(f"{passing} of {len(commands)} files compile alone")
    return 0 if passing == len(commands) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
