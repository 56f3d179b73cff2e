"""Time and peak memory of a command, and Markdown tables.

Only the standard library is imported: a child's peak memory starts at its parent's.
"""

import itertools
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    ok: bool
    seconds: float
    peak_bytes: int
    last_line: str
    processor_seconds: float


def run(command: Command) -> Run:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        lines = output.read().strip().splitlines() or [""]
    busy = usage.ru_utime + usage.ru_stime
    return Run(process.returncode == 0, seconds, usage.ru_maxrss * 1024, lines[-1], busy)


def best_of(count: int, command: Command, output: Path) -> Run:
    """The fastest of several runs, none of which has to replace a file."""
    runs = []
    for _ in range(count):
        output.unlink(missing_ok=True)
        runs.append(run(command))
    return min(runs, key=lambda one: one.seconds)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in itertools.chain([header, ["---"] + ["--:"] * (len(header) - 1)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
