"""Fit the rates of a target's profile to its back end, and write a profile that has them.

A price is a sum of terms, each a rate times something that the profile's formula computes. So what
the estimate gains when one rate goes from 0 to 1 is that rate's term, and least squares gives the
rates. It minimises relative errors, and is checked on graphs that it has not seen.
"""

import argparse
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import price_probes
import probe_clocks
from measure import print_table

TARGETS = ["xnnpack", "onnxruntime-cpu", *probe_clocks.ACCELERATORS]
PROBES_PER_RATE = 12
HELD_BACK = 4  # One probe in this many only checks the fit.


def non_negative_fit(terms: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """A term whose rate comes out below zero is dropped, and the rest are fitted again."""
    rates, kept = np.zeros(terms.shape[1]), np.array(terms.any(axis=0))
    while kept.any():
        rates[:] = 0
        rates[kept] = np.linalg.lstsq(terms[:, kept], sums, rcond=None)[0]
        if rates.min() >= 0:
            break
        kept[rates.argmin()] = False
    return rates


class Fitter:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args, self.folder = args, folder
        profile = json.loads(self.reaxis("targets", args.target))
        self.rates = list(profile["rates"])
        self.is_tflite = args.target != "onnxruntime-cpu"

    def reaxis(self, *arguments: str | Path) -> str:
        done = subprocess.run(
            [self.args.reaxis, *arguments], capture_output=True, text=True, check=False
        )
        # `check` also exits with 1 for a model that falls back.
        if done.returncode and not done.stdout:
            raise SystemExit(done.stderr)
        return done.stdout

    def written(self, name: str, text: str) -> Path:
        source = self.folder / f"{name}.rx"
        source.write_text(text)
        model = source.with_suffix(".tflite" if self.is_tflite else ".onnx")
        self.reaxis("opt", source, "-o", model, f"--target={self.args.target}")
        return model

    def rates_of(self, family: str) -> list[str]:
        return [rate for rate in self.rates if rate.startswith(family + "_")]

    def probes(self, family: str) -> list[Path]:
        texts = price_probes.draw(family, self.is_tflite, self.args.seed)
        chosen = itertools.islice(texts, PROBES_PER_RATE * len(self.rates_of(family)))
        return [self.written(f"{family}{i}", text) for i, text in enumerate(chosen)]

    def times(self, models: list[Path]) -> list[float | None]:
        if self.args.target in probe_clocks.ACCELERATORS:
            python = self.args.devices_python
            return probe_clocks.estimated_by_vela(models, self.args.target, python)
        idle = self.written("idle", price_probes.graph("%y = add(%a, %a)", [[1]]))
        product = price_probes.graph("%y = matmul(%a, %w)", [[256, 128]], "", [128, 128])
        return probe_clocks.timed(models, idle, self.written("yardstick", product))

    def estimates(self, rates: dict[str, int], models: list[Path]) -> np.ndarray:
        """With those rates changed."""
        profile = self.folder / "changed.json"
        profile.write_text(json.dumps({"version": 1, "extends": self.args.target, "rates": rates}))
        reports = (self.reaxis("check", m, f"--target={profile}", "--json") for m in models)
        return np.array([json.loads(report)["fit"]["nanoseconds"] for report in reports])

    def fit(self, family: str, measured: dict[Path, float]) -> tuple[dict[str, float], np.ndarray]:
        """The family's rates, and the relative errors on the probes that are held back."""
        zeros, models = dict.fromkeys(self.rates_of(family), 0), list(measured)
        times = np.array(list(measured.values()))
        # A probe may be written as several operators, and some may be of other families.
        rest = self.estimates(zeros, models)
        terms = np.array([self.estimates(zeros | {rate: 1}, models) - rest for rate in zeros]).T
        terms, shares = terms / times[:, None], 1 - rest / times
        is_seen = np.arange(len(times)) % HELD_BACK > 0
        predicted = terms[~is_seen] @ non_negative_fit(terms[is_seen], shares[is_seen])
        rates = [float(f"{rate:.3g}") for rate in non_negative_fit(terms, shares)]
        return dict(zip(zeros, rates, strict=True)), np.abs(predicted - shares[~is_seen])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("output", type=Path, help="the profile to write, such as mine.json")
    parser.add_argument("--families", nargs="+", choices=price_probes.FAMILIES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--reaxis", default="build/reaxis")
    parser.add_argument("--devices-python", default="build/venv-devices/bin/python")
    args = parser.parse_args()

    rates: dict[str, float] = {}
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        fitter = Fitter(args, Path(folder))
        probes = {name: fitter.probes(name) for name in args.families or price_probes.FAMILIES}
        models = [model for family in probes.values() for model in family]
        times = dict(zip(models, fitter.times(models), strict=True))
        for family, own in probes.items():
            measured = {model: time for model in own if (time := times[model])}
            if len(measured) < HELD_BACK:
                continue
            found, errors = fitter.fit(family, measured)
            rates |= found
            rows.append([family, len(measured), f"{np.median(errors):.0%}", f"{errors.max():.0%}"])
    profile = {"version": 1, "extends": args.target, "rates": rates}
    args.output.write_text(json.dumps(profile, indent=2) + "\n")
    header = ["family", "graphs", "median error", "largest error"]
    print_table(f"Prices of {args.target} on graphs that were held back", header, rows)


if __name__ == "__main__":
    main()
