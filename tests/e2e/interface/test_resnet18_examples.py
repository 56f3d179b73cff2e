"""Runs examples/resnet18 from the trained model to Vela, and holds the results to PyTorch."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from onnx_support import REAXIS, TESTS
from port_models import info
from tflite_source import operator_names, run, unpack
from vela_judge import DEVICES

pytestmark = pytest.mark.examples

EXAMPLES = TESTS.parent / "examples/resnet18"
PYTORCH = TESTS.parent / "build/pytorch-vision"
RUNTIMES = Path(sys.executable).parent


def printed_by(command, folder, *environments):
    """The examples have one environment. Here the first of `environments` gives `python`."""
    path = os.pathsep.join(map(str, [REAXIS.parent, *environments, os.environ["PATH"]]))
    variables = os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("resnet18")
    printed_by(["python", EXAMPLES / "export.py"], path, PYTORCH / "bin")
    return path


def scores(folder, name):
    """The model's and PyTorch's, with a row for each photo."""
    photos = np.load(folder / "photos.npz")
    rows = [run(folder / name, [frame[None]])[0][0] for frame in photos["frames"]]
    return np.stack(rows), photos["scores"]


def test_float(folder):
    printed = printed_by(["sh", EXAMPLES / "float.sh"], folder, RUNTIMES)
    classes = re.findall(r"class (\d+), PyTorch has (\d+)", printed)
    assert len(classes) == 6 and all(ours == theirs for ours, theirs in classes)
    operators = operator_names(folder / "float.tflite")
    assert operators[:4] == ["CAST", "SUB", "PAD", "CONV_2D"] and "TRANSPOSE" not in operators
    np.testing.assert_allclose(*scores(folder, "float.tflite"), rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("quantizer", "environment"), [("onnxruntime", RUNTIMES), ("litert", DEVICES / "bin")]
)
def test_int8(quantizer, environment, folder):
    script, name = EXAMPLES / f"int8_by_{quantizer}.sh", f"by_{quantizer}.tflite"
    printed_by(["sh", script], folder, environment, DEVICES / "bin")
    assert operator_names(folder / f"compiled/by_{quantizer}_vela.tflite") == ["ethos-u"]
    types = {tensor.type for tensor in unpack(folder / name).subgraphs[0].tensors}
    assert schema.TensorType.FLOAT32 not in types
    assert info(folder / name)["inputs"][0]["quantization"] == {
        "type": "u8",
        "scale": 1,
        "zero_point": 0,
    }
    for codes, expected in zip(*scores(folder, name), strict=True):
        # Rounding may swap two classes that are close.
        assert codes.argmax() in expected.argsort()[-3:]
        assert np.corrcoef(codes, expected)[0, 1] > 0.95
