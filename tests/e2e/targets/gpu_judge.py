"""Runs tests/judge/gpu.py in the environment that has the GPU accelerator."""

import json
import os
import subprocess

from onnx_support import TESTS
from vela_judge import DEVICES
from vulkan import driver_variables

TOLERANCE = 1e-3


def reports(paths):
    """The judge's report on each file."""
    command = [DEVICES / "bin/python", TESTS / "judge/gpu.py", *paths]
    variables = os.environ | driver_variables(paths[0].parent)
    done = subprocess.run(command, capture_output=True, text=True, env=variables, check=False)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(found) == len(paths), done.stderr
    return found


def is_taken(report):
    return report["all_on_gpu"] and report["largest_error"] <= TOLERANCE
