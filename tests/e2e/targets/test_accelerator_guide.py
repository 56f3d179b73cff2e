"""Runs the commands and the code of docs/guide/accelerators.md, in their order."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import score
from onnx_support import REAXIS, TESTS
from tflite_source import operator_names, run
from vela_judge import DEVICES
from vulkan import driver_variables

PAGE = TESTS.parent / "docs/guide/accelerators.md"
PYTORCH = TESTS.parent / "build/pytorch"
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def output_of(command, folder, **variables):
    path = os.pathsep.join([str(Path(REAXIS).parent), str(DEVICES / "bin"), os.environ["PATH"]])
    variables = os.environ | {"PATH": path} | variables
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_python(code, folder):
    """The page has one environment. Here PyTorch has its own, and the GPU is in software."""
    if "import torch" in code:
        return output_of([PYTORCH / "bin/python", "-c", code], folder)
    return output_of([DEVICES / "bin/python", "-c", code], folder, **driver_variables(folder))


def run_session(text, folder):
    """Three dots stand for any lines, or within a line for any text."""
    for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        pattern = "".join(
            r"(.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
            for line in shown
        )
        printed = output_of(["sh", "-ec", command], folder)
        assert re.fullmatch(pattern, printed), f"{command}\n{printed}"


@pytest.mark.accelerator_guide
def test_the_page_leads_to_both_accelerators(tmp_path):
    for language, text in BLOCK.findall(PAGE.read_text(encoding="utf-8")):
        printed = (run_python if language == "python" else run_session)(text, tmp_path)
        if "HardwareAccelerator.GPU" in text:
            on_gpu = np.array(printed.rpartition("[")[2].partition("]")[0].split(), np.float32)
    assert score.score(tmp_path / "model.onnx", tmp_path / "gpu.tflite")["ok"]
    (on_cpu,) = run(tmp_path / "gpu.tflite", [np.ones((1, 3, 32, 32), np.float32)])
    # The GPU computes in float16 unless it is told otherwise.
    np.testing.assert_allclose(on_gpu, on_cpu[0], atol=0.02)
    assert operator_names(tmp_path / "compiled/npu.int8_vela.tflite") == ["ethos-u"]
