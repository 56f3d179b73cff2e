"""Count the corpus models that run wholly on each back end, by the judges in tests/judge."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from corpus import TESTS, chosen_models, corpus_parser
from measure import Command, print_table, run
from peers import STATIC_DIMS

JUDGES = TESTS / "judge"
sys.path.append(str(JUDGES))

from vulkan import driver_variables  # noqa: E402

TARGETS = ["litert-gpu", "ethos-u85", "ethos-u55", "xnnpack"]
ACCELERATORS = {"ethos-u85": "ethos-u85-256", "ethos-u55": "ethos-u55-128"}
# The software driver holds no larger buffer, so the GPU only compiles a model with such a weight.
LARGEST_GPU_BUFFER = 128 << 20
GPU_TOLERANCE = 1e-3


@dataclass
class Verdict:
    """One model on one back end."""

    # How many operators stay off the back end; None if it fails on the file.
    left: int | None
    is_agreed: bool
    is_right: bool

    def __str__(self) -> str:
        words = [{None: "fails", 0: "whole"}.get(self.left, f"{self.left} left")]
        words += ["check disagrees"] * (not self.is_agreed) + ["wrong"] * (not self.is_right)
        return ", ".join(words)


def report_of(command: Command, **variables: str) -> dict[str, Any]:
    """The JSON that a command prints last."""
    environment = os.environ | variables
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    _, brace, rest = ("\n" + done.stdout).rpartition("\n{")
    if not brace:
        return {"error": done.stderr[-300:]}
    report: dict[str, Any] = json.JSONDecoder().raw_decode("{" + rest)[0]
    return report


class Trial:
    """All back ends on one model, with static shapes."""

    def __init__(self, source: Path, args: argparse.Namespace, folder: Path) -> None:
        self.source, self.args, self.file = source, args, folder / "model.tflite"
        graph = onnx.load(source).graph
        symbols = {d.dim_param for value in graph.input for d in value.type.tensor_type.shape.dim}
        self.dims = [f"--dim={name}={STATIC_DIMS[name]}" for name in sorted(symbols) if name]
        self.fits_gpu = all(weight.ByteSize() <= LARGEST_GPU_BUFFER for weight in graph.initializer)

    def judge(self, target: str) -> dict[str, Any]:
        if target == "xnnpack":
            report = report_of([sys.executable, JUDGES / "cpu.py", self.file])
            return report | {"count": sum(report.get("left", {}).values())}
        python = self.args.devices_python
        if target in ACCELERATORS:
            flag = f"--accelerator={ACCELERATORS[target]}"
            report = report_of([python, JUDGES / "npu.py", self.file, flag])
            return report | {"count": report.get("cpu_operators")}
        flags = [] if self.fits_gpu else ["--compile-only"]
        driver = driver_variables(self.file.parent)
        report = report_of([python, JUDGES / "gpu.py", self.file, *flags], **driver)
        split = report.get("gpu_and_cpu_operators")
        return report | {"count": split[1] if split else 0 if report.get("all_on_gpu") else None}

    def verdict(self, target: str) -> Verdict:
        reaxis, flag = self.args.reaxis, f"--target={target}"
        converting = run([reaxis, "convert", self.source, "-o", self.file, flag, *self.dims])
        if not converting.ok:
            print(f"  {target}: {converting.last_line}", file=sys.stderr)
            return Verdict(None, is_agreed=False, is_right=False)
        report = self.judge(target)
        if "error" in report:
            print(f"  {target}: {report['error']}", file=sys.stderr)
        left = None if "error" in report else report["count"]
        passes_check = run([reaxis, "check", self.file, flag]).ok
        scoring = run([sys.executable, JUDGES / "score.py", self.source, self.file, *self.dims])
        is_right = scoring.ok and report.get("largest_error", 0) <= GPU_TOLERANCE
        return Verdict(left, passes_check == (left == 0), is_right)


def print_tables(verdicts: dict[str, dict[str, Verdict]], targets: list[str]) -> None:
    def summary(target: str) -> list[object]:
        column = [row[target] for row in verdicts.values()]
        facts = ((one.left == 0, one.is_agreed, one.is_right) for one in column)
        return [
            f"`{target}`",
            *(f"{sum(held)} of {len(column)}" for held in zip(*facts, strict=True)),
        ]

    header = ["target", "wholly on it", "`check` agrees", "right"]
    print_table("Models on each back end", header, map(summary, targets))
    rows = ([model, *row.values()] for model, row in verdicts.items())
    print_table("Operators that each back end leaves", ["model", *targets], rows)


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--devices-python", default="build/venv-devices/bin/python")
    args = parser.parse_args()

    verdicts = {}
    for source in chosen_models(args):
        model = source.stem
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(source, args, Path(folder))
            verdicts[model] = {target: trial.verdict(target) for target in args.targets}
        print(f"{model}:", "; ".join(map(str, verdicts[model].values())), file=sys.stderr)
    print_tables(verdicts, args.targets)


if __name__ == "__main__":
    main()
