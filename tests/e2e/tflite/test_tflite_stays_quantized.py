"""Ops between DequantizeLinear and QuantizeLinear become int8 operators, whatever the layouts."""

import json

import cpu
import litert
import numpy as np
import onnx
import pytest
from ai_edge_litert.schema_py_generated import TensorType
from litert import build
from onnx_support import TESTS, reaxis, saved
from score import run_onnx

FAULTS = TESTS / "data" / "faults"
# What gives the right side of a product the zero point 0, as XNNPACK demands.
CENTRING = "ADD SUB CONCATENATION CONCATENATION"


def rounded(name, result, scale, zero):
    """Nodes that give `result` the value of `name` after quantizing."""
    return (
        f"{result}_s = Constant <value = float {{{scale}}}> ();"
        f"{result}_z = Constant <value = int8 {{{zero}}}> ();"
        f"{result}_q = QuantizeLinear ({name}, {result}_s, {result}_z);"
        f"{result} = DequantizeLinear ({result}_q, {result}_s, {result}_z);"
    )


def computing_operators(model, folder, step):
    """Converts, sees that the result is within a step and all int8, and lists what it computes."""
    path = litert.convert(model, folder)
    feeds = {value.name: litert.noise(value, {}, 0) for value in model.graph.input}
    expected = run_onnx(model, feeds)["y"]
    assert len(np.unique(expected)) > 8
    for resolver in litert.RESOLVERS:
        actual = litert.run(path, feeds, resolver)["y"]
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1.01 * step)
    operators = litert.operators(path)
    assert [code for code, dtype in operators if dtype != TensorType.INT8] == ["DEQUANTIZE"]
    return [code for code, _ in operators if code not in ("DEQUANTIZE", "RESHAPE", "TRANSPOSE")]


@pytest.mark.parametrize(
    ("name", "step", "expected"),
    [
        ("qdq_matmul_turned_float", 0.03, "QUANTIZE FULLY_CONNECTED"),
        ("qdq_attention_product_float", 0.06, f"QUANTIZE QUANTIZE {CENTRING} BATCH_MATMUL"),
    ],
)
def test_a_product_keeps_its_integer_kernel(name, step, expected, tmp_path):
    model = onnx.parser.parse_model((FAULTS / f"{name}.onnxtxt").read_text())
    assert computing_operators(model, tmp_path, step) == expected.split()


@pytest.mark.parametrize("zero", [-128, -127, -1, 0, 5, 127])
@pytest.mark.parametrize("swaps", ["", "a", "b", "y"])
def test_xnnpack_takes_a_product_with_any_zero_point_and_gives_the_same_codes(
    zero, swaps, tmp_path
):
    def swapped(name):
        op = "Transpose <perm = [0, 2, 1]>" if name in swaps else "Identity"
        return f"{name}t = {op} ({name}0);"

    nodes = (
        rounded("p", "a0", 0.05, 3) + rounded("q", "b0", 0.04, zero) + swapped("a") + swapped("b")
    )
    nodes += f"y0 = MatMul (at, bt); {swapped('y')} {rounded('yt', 'y', 0.31, -7)}"
    model = build("float[2,N,N] p, float[2,N,N] q", nodes)
    feeds = {value.name: litert.noise(value, {"N": 9}, 0) for value in model.graph.input}
    path = litert.convert(model, tmp_path, "--target", "tflite")
    plain = litert.run(path, feeds, litert.OWN_KERNELS)["y"]
    np.testing.assert_allclose(plain, run_onnx(model, feeds)["y"], rtol=0, atol=0.32)
    path = litert.convert(model, tmp_path)
    assert not cpu.delegation(cpu.ready(str(path)))["left"]
    assert ("BATCH_MATMUL", TensorType.INT8) in litert.operators(path)
    np.testing.assert_array_equal(litert.run(path, feeds, litert.OWN_KERNELS)["y"], plain)
    np.testing.assert_allclose(litert.run(path, feeds)["y"], plain, rtol=0, atol=0.32)


def test_a_quotient_by_a_number_runs_on_codes(tmp_path):
    nodes = (
        f"{rounded('x', 'a', 0.05, 3)} c = Constant <value = float {{-5.5}}> (); d = Div (a, c);"
    )
    model = build("float[4,50] x", nodes + rounded("d", "y", 0.01, 0))
    assert computing_operators(model, tmp_path, 0.01) == ["QUANTIZE", "MUL"]


def test_a_tiny_bias_is_added_to_codes(tmp_path):
    nodes = rounded("x", "a", 0.05, 3) + rounded("w", "b", 1e-6, 0)
    model = build(
        "float[4,50] x, float[50] w", f"{nodes} s = Add (a, b); {rounded('s', 'y', 0.06, 0)}"
    )
    assert computing_operators(model, tmp_path, 0.06) == ["QUANTIZE", "ADD"]


def test_an_embedding_table_is_requantized_ahead_of_time(tmp_path):
    nodes = f"{rounded('w', 't', 0.05, 0)} g = Gather (t, x); {rounded('g', 'y', 0.04, 9)}"
    path = litert.convert(model := build("int32[7] x, float[99,8] w", nodes), tmp_path)
    assert [code for code in litert.codes(path) if "QUANTIZE" in code] == ["DEQUANTIZE"]
    feeds = {"x": np.arange(7, dtype=np.int32)}
    litert.assert_matches(litert.run(path, feeds), run_onnx(model, feeds))


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("HardSigmoid <alpha = 0.16666667>", "QUANTIZE ADD MUL"),
        ("HardSigmoid <alpha = 0.2>", "QUANTIZE MUL ADD MUL"),
        ("Sigmoid", "QUANTIZE LOGISTIC"),
    ],
)
def test_a_gate_runs_on_codes(op, expected, tmp_path):
    nodes = f"{rounded('x', 'a', 0.05, 3)} g = {op} (a); {rounded('g', 'y', 1 / 255, -128)}"
    assert computing_operators(build("float[4,50] x", nodes), tmp_path, 1 / 255) == expected.split()


def test_a_sigmoid_that_saturates_is_requantized(tmp_path):
    nodes = f"{rounded('x', 'a', 0.05, 3)} g = Sigmoid (a); {rounded('g', 'y', 1 / 510, -128)}"
    operators = computing_operators(build("float[4,50] x", nodes), tmp_path, 1 / 255)
    assert operators == ["QUANTIZE", "LOGISTIC", "QUANTIZE"]


def test_a_sigmoid_whose_input_keeps_it_in_range_is_not_requantized(tmp_path):
    """The largest input is 1.27, whose sigmoid is 0.781."""
    nodes = f"{rounded('x', 'a', 0.01, 0)} g = Sigmoid (a); {rounded('g', 'y', 0.78 / 255, -128)}"
    operators = computing_operators(build("float[4,50] x", nodes), tmp_path, 1 / 255)
    assert operators == ["QUANTIZE", "LOGISTIC"]


def test_a_softmax_with_fine_steps_stays_within_one_of_them(tmp_path):
    """The integer kernel's own step, 1/256, is 3.3 of these."""
    step = 0.0012
    nodes = rounded("x", "a", 0.005, 0) + "b = Softmax (a);" + rounded("b", "y", step, -128)
    header = '<ir_version: 8, opset_import: ["" : 17]> g (float[64, 8] x) => (float[64, 8] y)'
    model = onnx.parser.parse_model(f"{header} {{ {nodes.replace(';', ' ')} }}")
    feeds = {"x": np.random.default_rng(0).uniform(-0.5, 0.5, (64, 8)).astype(np.float32)}
    expected, path = run_onnx(model, feeds)["y"], litert.convert(model, tmp_path)
    for resolver in litert.RESOLVERS:
        actual = litert.run(path, feeds, resolver)["y"]
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1.01 * step)


def test_gelu_runs_on_codes(tmp_path):
    model = build(
        "float[4,50] x",
        f"{rounded('x', 'a', 0.05, 3)} g = Relu (a); {rounded('g', 'y', 0.03, -100)}",
    )
    model.opset_import[0].version = 20
    (node,) = (node for node in model.graph.node if node.op_type == "Relu")
    node.op_type = "Gelu"
    assert computing_operators(model, tmp_path, 0.03) == ["QUANTIZE", "GELU"]


def test_the_summary_counts_what_runs_in_float(tmp_path):
    nodes = f"{rounded('x', 'a', 0.05, 3)} b = Sin (a); y = MatMul (b, w)"
    source = saved(build("float[4,5] x, float[5,2] w", nodes), tmp_path)
    summary = reaxis("convert", source, "-o", tmp_path / "m.tflite")
    assert "that run in float: 2; convolutions and matrix products among them: 1" in summary
    (note,) = json.loads(reaxis("convert", source, "-o", tmp_path / "m.tflite", "--json"))["notes"]
    assert f"note: {note}" in summary
