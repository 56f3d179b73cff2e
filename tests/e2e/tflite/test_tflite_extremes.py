"""Values at which TFLite's kernels part from ONNX's: infinities, NaNs and sums that wrap."""

import litert
import numpy as np
import onnx
import pytest
from ai_edge_litert.schema_py_generated import TensorType
from litert import build
from onnx_support import TESTS, saved
from score import run_onnx
from tflite_source import CODES, unpack

LARGEST = np.finfo(np.float32).max


def assert_same_on(model, path, feeds):
    for resolver in litert.RESOLVERS:
        litert.assert_matches(litert.run(path, feeds, resolver), run_onnx(model, feeds))


def constant(name, kind, value):
    return f"{name} = Constant <value = {kind} {{{value}}}> ();"


@pytest.mark.parametrize("limits", ["zero, largest", "zero", "half", '"", half', ""])
def test_a_clip_ends_at_the_largest_float(limits, tmp_path):
    constants = {"zero": 0, "half": 0.5, "largest": LARGEST}
    nodes = "".join(constant(name, "float", value) for name, value in constants.items())
    model = build("float[4] x", f"{nodes} y = Clip (x{limits and ', '}{limits})")
    path = litert.convert(model, tmp_path, "--verify")
    feeds = {"x": np.float32([np.inf, -np.inf, 0.25, -3])}
    for resolver in litert.RESOLVERS:
        actual = litert.run(path, feeds, resolver)["y"]
        np.testing.assert_array_equal(actual, run_onnx(model, feeds)["y"])


@pytest.mark.parametrize(
    ("start", "limit", "step"),
    [(0, 1, 0.01), (0, 1, 0.1), (1, 0, -0.01), (0, 3, 0.5), (2, 1, 0.5), (0.3, 0.9, 0.3)],
)
def test_a_float_range_keeps_its_length(start, limit, step, tmp_path):
    model = build("float a, float b, float c", "y = Range (a, b, c)")
    feeds = {k: np.array(v, np.float32) for k, v in zip("abc", (start, limit, step), strict=True)}
    assert_same_on(model, litert.convert(model, tmp_path), feeds)


@pytest.mark.parametrize("hole", [np.nan, np.inf])
@pytest.mark.parametrize("mode", ['"linear"', '"linear", antialias=1', '"cubic"'])
def test_a_resize_keeps_a_hole_local(mode, hole, tmp_path):
    model = build(
        "float[1,2,9,9] x",
        f'{constant("s", "float[4]", "1, 1, 1.5, 0.7")} y = Resize <mode={mode}> (x, "", s)',
    )
    x = litert.noise(model.graph.input[0], {}, 0)
    x[0, 0, 4, 4] = hole
    expected = run_onnx(model, {"x": x})["y"]
    actual = litert.run(litert.convert(model, tmp_path), {"x": x})["y"]
    finite = np.isfinite(expected)
    assert not np.isfinite(actual).all()
    np.testing.assert_allclose(actual[finite], expected[finite], atol=1e-5)


@pytest.mark.parametrize(("kind", "zero"), [("int8", -10), ("int8", 10), ("uint8", 3)])
def test_quantizing_saturates_masked_scores(kind, zero, tmp_path):
    model = build(
        "float[6] x, float[6] mask",
        f"{constant('s', 'float', 0.0625)} {constant('p', kind, zero)} a = Add (x, mask);"
        "q = QuantizeLinear (a, s, p); y = DequantizeLinear (q, s, p)",
    )
    mask = np.float32([0, -1e9, -LARGEST, -np.inf, 1e9, np.inf])
    assert_same_on(model, litert.convert(model, tmp_path), {"x": np.ones_like(mask), "mask": mask})


def test_a_bounded_value_is_quantized_without_a_clip(tmp_path):
    model = build(
        "float[2,6] x, float[6] w",
        f"{constant('s', 'float', 0.0625)} {constant('p', 'int8', 0)} a = QuantizeLinear (x, s, p);"
        "b = DequantizeLinear (a, s, p); n = LayerNormalization (b, w);"
        "y = QuantizeLinear (n, s, p)",
    )
    assert not {"MINIMUM", "MAXIMUM"} & set(litert.codes(litert.convert(model, tmp_path)))


def test_a_bias_without_headroom_keeps_its_sign_and_its_integer_kernel(tmp_path):
    text = (TESTS / "data/faults/int8_bias_without_headroom.onnxtxt").read_text()
    path = litert.convert(saved(text, tmp_path), tmp_path)
    assert ("CONV_2D", TensorType.INT8) in litert.operators(path)
    for level in (-4, 4):
        feeds = {"x": np.full((1, 4, 3, 3), level, np.float32)}
        assert_same_on(onnx.parser.parse_model(text), path, feeds)


def test_a_sum_that_may_wrap_runs_in_float(tmp_path):
    terms = 70_000
    model = build(
        f"float[1,{terms}] x",
        f"{constant('s', 'float', 1)} {constant('t', 'float', 2**25)} {constant('p', 'int8', -128)}"
        "a = QuantizeLinear (x, s, p); b = DequantizeLinear (a, s, p);"
        "k = DequantizeLinear (codes, s); c = MatMul (b, k); d = QuantizeLinear (c, t, p);"
        "y = DequantizeLinear (d, t, p)",
    )
    codes = np.full((terms, 1), 127, np.int8)
    model.graph.initializer.append(onnx.numpy_helper.from_array(codes, "codes"))
    path = litert.convert(model, tmp_path)
    for resolver in litert.RESOLVERS:
        y = litert.run(path, {"x": np.full((1, terms), 255, np.float32)}, resolver)["y"]
        assert y.item() == pytest.approx(255 * 127 * terms, abs=2**25)


@pytest.mark.parametrize("op", ["Sub", "Mul", "Div", "Less"])
@pytest.mark.parametrize("other", ["2,1,2,1,2,1", "1,1,2,3,2,1", "2,3,1,3,1,3"])
def test_broadcasts_stay_within_the_ranks_of_old_runtimes(op, other, tmp_path):
    model = build(f"float[2,3,2,3,2,3] x, float[{other}] b", f"y = {op} (x, b)")
    path = litert.convert(model, tmp_path)
    assert_same_on(model, path, {v.name: litert.noise(v, {}, 0) for v in model.graph.input})
    written = unpack(path)
    main = written.subgraphs[0]
    operators = [
        operator
        for operator in main.operators
        if CODES[written.operatorCodes[operator.opcodeIndex].builtinCode] == op.upper()
    ]
    assert operators
    for operator in operators:
        a, b = (list(main.tensors[i].shape) for i in operator.inputs)
        # Runtime 2.14 takes higher ranks in SUB and MUL where nothing is broadcast.
        limit = 6 if a == b and op in ("Sub", "Mul") else {"Sub": 5, "Div": 5}.get(op, 4)
        assert max(len(a), len(b)) <= limit
