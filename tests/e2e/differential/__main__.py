"""Converts random ONNX graphs through chains of formats, and judges them with the runtimes."""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path

from .campaign import campaign


def seed_range(text):
    first, _, end = text.partition(":")
    return range(int(first), int(end or int(first) + 1))


def main():
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    parser.add_argument("program", type=Path, help="the reaxis to test")
    parser.add_argument(
        "--seeds", type=seed_range, nargs="+", default=[range(5000)], metavar="FIRST[:END]"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument(
        "--failures", type=Path, default=Path("build/differential"), help="where to save them"
    )
    args = parser.parse_args()
    seeds = [seed for part in args.seeds for seed in part]
    kinds = Counter()
    for seed, findings in campaign(args.program.resolve(), seeds, args.failures, args.jobs):
        for finding in findings:
            kinds[finding.kind] += 1
            if finding.kind != "limit":
                print(f"seed {seed}: {finding}", flush=True)
    limited = kinds.pop("limit", 0)
    print(
        f"{len(seeds)} graphs, {limited} refused for a documented limit, {kinds.total()} failures"
    )
    if kinds:
        sys.exit(f"The failing graphs are in {args.failures}, shrunk: {dict(kinds)}")


if __name__ == "__main__":
    main()
