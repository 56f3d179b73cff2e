"""The names of the tensors in a TFLite file, by which quantizers tell them apart."""

import subprocess

import litert
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from onnx_support import TESTS, saved
from test_onnx_models import PEERS
from tflite_source import Net, converted, fed, unpack

QUANTIZER_PYTHON = TESTS.parent / "build/venv-devices/bin/python"
BRANCHES = """
<ir_version: 8, opset_import: ["" : 17]>
g (bool c, float[2,3] x) => (float[2,3] y, float[2,3] x) {
  y = If (c) <
    then_branch = t () => (float[2,3] b) { a = Exp (x) b = Softplus (a) },
    else_branch = e () => (float[2,3] b) { a = Sin (x) b = Softsign (a) }>
}"""


def distinct_names(path):
    names = [tensor.name.decode() for graph in unpack(path).subgraphs for tensor in graph.tensors]
    assert all(names)
    assert len(set(names)) == len(names)
    return names


def test_added_tensors_are_called_after_the_source(tmp_path):
    source = saved((TESTS / "data/faults/unnamed_tensors.onnxtxt").read_text(), tmp_path)
    path = litert.convert(source, tmp_path)
    names = distinct_names(path)
    assert {name.split("/")[0].split("_")[0] for name in names} == {"x", "w", "y"}
    assert {"x", "w", "y", "x/transpose"} <= set(names)
    assert converted(source, ".tflite", name="again").read_bytes() == path.read_bytes()
    distinct_names(converted(path, ".tflite", "--weights", "float16", name="twice"))


def test_subgraphs_share_no_name_and_the_signature_keeps_its_own(tmp_path):
    path = litert.convert(saved(BRANCHES, tmp_path), tmp_path)
    assert {"a", "a_1"} <= set(distinct_names(path))
    interpreter = Interpreter(str(path))
    (ports,) = interpreter.get_signature_list().values()
    assert ports == {"inputs": ["c", "x"], "outputs": ["x", "y"]}
    assert [port["name"] for port in interpreter.get_input_details()] == ["c", "x"]


@pytest.mark.parametrize("name", ["", "same"])
def test_a_tflite_source_with_one_name_for_all(name, tmp_path):
    first = Net()
    for net, key in ((first, "one"), (Net(first), "two")):
        inner = net.op("EXP", fed(np.ones((2, 3), np.float32)))
        net.returning(net.op("L2_NORMALIZATION", inner)).sign(key, ["x"], ["y"])
        for tensor in net.graph.tensors:
            tensor.name = name
    source = first.save(tmp_path)
    path = converted(source, ".tflite")
    assert len(distinct_names(path)) == 6
    before, after = Interpreter(str(source)), Interpreter(str(path))
    assert after.get_signature_list() == before.get_signature_list()


@pytest.mark.tflite_tools
@pytest.mark.parametrize("name", PEERS)
def test_the_quantizer_accepts_the_corpus(name, corpus_model, tmp_path):
    path = litert.convert(corpus_model(name), tmp_path)
    distinct_names(path)
    result = tmp_path / "int8.tflite"
    subprocess.run(
        [QUANTIZER_PYTHON, TESTS / "bench/quantize_weights.py", path, result], check=True
    )
    assert result.stat().st_size < path.stat().st_size
    Interpreter(str(result)).allocate_tensors()
