"""Runs a slow check on C++ files, in parallel, and skips what has passed before."""

import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from includes import parts_of


class Checker:
    def __init__(self, build: Path, settings: bytes) -> None:
        """`settings` is all that a verdict depends on, besides the command and the sources."""
        entries = json.loads((build / "compile_commands.json").read_bytes())
        self.commands: dict[Path, str] = {
            Path(entry["file"]).resolve(): entry["command"] for entry in entries
        }
        self.build = build
        self.settings = settings
        self.passed = build / "passed"
        self.passed.mkdir(exist_ok=True)

    def unit_of(self, file: Path) -> Path:
        """A unit of the build that includes the file, or else the file itself."""
        return next((unit for unit in self.commands if file in parts_of(unit)), file)

    def passes(self, file: Path, command: list[str]) -> bool:
        flags = self.commands.get(file, "")
        digest = hashlib.sha256(self.settings + repr((command, flags)).encode())
        for part in parts_of(file):
            digest.update(part.read_bytes())
        stamp = self.passed / digest.hexdigest()
        if stamp.exists():
            return True
        run = subprocess.run(command, cwd=self.build, capture_output=True, text=True, check=False)
        if run.returncode == 0:
            stamp.touch()
        else:
            print(run.stdout or run.stderr, end="", flush=True)
        return run.returncode == 0

    def count_passing(self, commands: dict[Path, list[str]]) -> int:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return sum(pool.map(self.passes, commands, commands.values()))
