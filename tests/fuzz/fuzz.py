"""Fuzzes the readers, one after another, and fails if anything is found.

Seeds, the growing corpora and findings stay in the build folder of the fuzzer.
"""

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import other_seeds
import seeds

BUILD = seeds.TESTS.parent / "build"
TARGETS = [*seeds.FORMATS, "profile", "other"]
# A conversion is some twenty times slower under the sanitizers.
FLAGS = ["-timeout=25", "-rss_limit_mb=2048", f"-max_len={seeds.MAX_BYTES}", "-print_funcs=0"]
# With this many edges, the entropic schedule would take three quarters of the time.
FLAGS += ["-entropic=0"]
# Recording the whole stack of each allocation would take more time than the conversion.
SANITIZERS = {"ASAN_OPTIONS": "malloc_context_size=4", "UBSAN_OPTIONS": "print_stacktrace=1"}
PROGRESS = re.compile(r"^#(\d+)\s.*cov: (\d+)", re.MULTILINE)


def run_fuzzer(fuzzer: Path, target: str, seconds: float) -> subprocess.CompletedProcess[str]:
    """Runs until the time is over or something is found."""
    corpus, findings, seed = (fuzzer.parent / x / target for x in ["corpus", "findings", "seeds"])
    for folder in (corpus, findings):
        folder.mkdir(parents=True, exist_ok=True)
    command = [str(fuzzer), f"--format={target}", f"-max_total_time={math.ceil(seconds)}", *FLAGS]
    command += [f"-dict={seed}.dict"] if target == "rx" else []
    command += [f"-artifact_prefix={findings}/", str(corpus), str(seed)]
    with tempfile.TemporaryDirectory() as scratch:
        return subprocess.run(
            command, cwd=scratch, env=SANITIZERS | os.environ, capture_output=True, errors="replace"
        )


def fuzz(fuzzer: Path, target: str, minutes: float) -> bool:
    """Starts again after each finding, prints what was done, and returns whether it was clean."""
    end = time.monotonic() + 60 * minutes
    runs, edges, findings = 0, 0, 0
    while (seconds := end - time.monotonic()) > 0:
        run = run_fuzzer(fuzzer, target, seconds)
        progress = PROGRESS.findall(run.stderr)
        if run.returncode != 0:
            findings += 1
            print(re.sub(r"(?m)^#\d+\s.*\n", "", run.stderr), flush=True)
        if not progress:
            break  # It failed on its first inputs, and would again.
        runs, edges = runs + int(progress[-1][0]), max(edges, int(progress[-1][1]))
    print(f"{target}: {runs} runs, {edges} edges, {findings} findings", flush=True)
    return findings == 0


def write_seeds(folder: Path, reaxis: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    seeds.write_models(folder, reaxis)
    seeds.check_every_op_has_a_seed(folder, reaxis)
    other_seeds.write(folder, reaxis)
    (folder / "rx.dict").write_text(seeds.text_dictionary(folder))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="for each target")
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--fuzzer", type=Path, default=BUILD / "sanitize/reaxis_fuzz")
    parser.add_argument("--reaxis", type=Path, default=BUILD / "reaxis", help="converts the seeds")
    options = parser.parse_args()

    fuzzer = options.fuzzer.resolve()
    folder = fuzzer.parent / "seeds"
    if not all((folder / name).exists() for name in [*TARGETS, "rx.dict"]):
        write_seeds(folder, options.reaxis.resolve())
    clean = [fuzz(fuzzer, name, options.minutes) for name in options.targets]
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
