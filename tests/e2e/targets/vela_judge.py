"""Runs tests/judge/npu.py in the environment that has the quantizer and Vela."""

import json
import subprocess

from onnx_support import TESTS

DEVICES = TESTS.parent / "build/venv-devices"
ACCELERATORS = {"ethos-u85": "ethos-u85-256", "ethos-u55": "ethos-u55-128"}


def judged(paths, target, *flags):
    """The judge's report on each file."""
    command = [DEVICES / "bin/python", TESTS / "judge/npu.py", *paths, *flags]
    command += ["--accelerator", ACCELERATORS[target]]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(reports) == len(paths), done.stderr
    return reports


def runs_wholly(report):
    """Some limits make the quantizer or Vela fail, instead of leaving the operator to the CPU."""
    return "error" not in report and report["cpu_operators"] == 0
