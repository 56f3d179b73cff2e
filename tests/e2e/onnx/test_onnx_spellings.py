"""Forms of the resampling and indexing ops that the node tests lack, checked in ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import numpy_helper
from onnx_support import LAYOUTS, converted, reaxis, saved

X = np.random.default_rng(0).standard_normal((2, 4, 6, 10)).astype(np.float32)


def run(path, inputs):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(path, options).run(None, inputs)[0]


def evaluate(path, inputs):
    for name, data in inputs.items():
        np.save(path.with_name(f"{name}.npy"), data)
    flags = [f"--input={name}={path.with_name(name)}.npy" for name in inputs]
    reaxis("run", path, *flags, "-o", path.with_name("y.npy"))
    return np.load(path.with_name("y.npy"))


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4, strict=True)


def check_between_convolutions(folder, opset, node, constants=(), inputs=()):
    """Returns the transposes that are left in NHWC; the interface alone takes two."""
    constants, inputs = dict(constants), {"x": X, **dict(inputs)}
    constants["w"] = np.random.default_rng(1).standard_normal((4, 4, 1, 1)).astype(np.float32)
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": {opset}]>
        g (float[n, 4, 6, 10] x) => (float[?, ?, ?, ?] y) {{
          a = Conv(x, w)
          {node}
          y = Conv(b, w)
        }}""")
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
    for name, data in list(inputs.items())[1:]:
        kind = onnx.helper.np_dtype_to_tensor_dtype(data.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, kind, data.shape))
    source = saved(model, folder)
    expected = run(source, inputs)
    assert_close(evaluate(source, inputs), expected)
    for layout in sorted(LAYOUTS):
        result = converted(source, folder, "--to", layout)
        onnx.checker.check_model(result)
        assert_close(run(result, inputs), expected)
    return sum(node.op_type == "Transpose" for node in onnx.load(result).graph.node)


def floats(*values):
    return np.array(values, np.float32)


def ints(*values):
    return np.array(values, np.int64)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize(
    "coordinates",
    ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"],
)
@pytest.mark.parametrize("lists", ["s", '"", z'])
def test_resize(mode, coordinates, lists, tmp_path):
    attributes = f'mode = "{mode}", coordinate_transformation_mode = "{coordinates}"'
    constants = {"s": floats(1, 1, 1.75, 0.65), "z": ints(2, 4, 4, 25)}
    node = f'b = Resize<{attributes}>(a, "", {lists})'
    transposes = check_between_convolutions(tmp_path, 19, node, constants)
    assert transposes == (4 if mode == "cubic" else 2)


UP, DOWN, EMPTY = {"s": floats(1, 1, 2, 1.5)}, {"s": floats(1, 1, 0.5, 0.7)}, {"e": floats()}
OLD_FORMS = [
    (7, "b = Upsample<scales = [1.0, 1.0, 2.0, 1.5]>(a)", {}),
    (9, 'b = Upsample<mode = "linear">(a, s)', UP),
    (10, "b = Resize(a, s)", UP),
    (10, "b = Resize(a, s)", DOWN),
    (10, 'b = Resize<mode = "linear">(a, s)', DOWN),
    (
        11,
        'b = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn">(a, e, s)',
        UP | EMPTY,
    ),
    (11, 'b = Resize<mode = "linear">(a, e, e, z)', EMPTY | {"z": ints(2, 4, 9, 7)}),
    (9, "b, i = TopK<k = 3, axis = 2>(a)", {}),
    (9, "b = Scatter<axis = 2>(a, i, u)", {"i": np.full((2, 4, 1, 10), 3), "u": X[:, :, :1]}),
    (10, "q = QuantizeLinear(a, s) b = DequantizeLinear(q, s)", {"s": np.array(0.5, np.float32)}),
]


@pytest.mark.parametrize(("opset", "node", "constants"), OLD_FORMS)
def test_old_opsets_keep_the_layout(opset, node, constants, tmp_path):
    assert check_between_convolutions(tmp_path, opset, node, constants) == 2


@pytest.mark.parametrize(
    ("opset", "node", "inputs", "transposes"),
    [
        (13, 'b = Resize(a, "", s)', UP, 2),
        (18, 'b = Resize<mode = "linear", axes = [3, 2]>(a, "", "", z)', {"z": ints(7, 9)}, 2),
        # Any axis may be the one that is resized, and the runtime interpolates only along some.
        (13, 'b = Resize<mode = "linear">(a, "", s)', UP, 4),
    ],
)
def test_run_time_lists(opset, node, inputs, transposes, tmp_path):
    assert check_between_convolutions(tmp_path, opset, node, inputs=inputs) == transposes


@pytest.mark.parametrize(
    "line",
    [
        'space_to_depth(%x) {block = 2, mode = "CRD"}',
        'space_to_depth(%x) {block = 2, mode = "CRD", layout = "NHWC"}',
        "trilu(%x) {row_axis = 3, column_axis = 1}",
        "reverse_sequence(%x, %lengths) {axis = 3, batch_axis = 1}",
        "resize(%x, %scales) {axes = [3, 0, 1, 2]}",
        "dequantize(%codes, %matrix)",
        "dequantize(%codes, %scales_by_channel, %zero)",
        "gather_nd(%x, %rows)",
    ],
)
def test_forms_that_onnx_lacks_are_spelled_out(line, tmp_path):
    source, result = tmp_path / "source.rx", tmp_path / "result.onnx"
    source.write_text(f"""graph(%x: f32[2, 4, 6, 10], %scales: f32[4]) {{
        %lengths = constant i64[4] [3, 10, 1, 6]
        %rows = constant i32[2, 2] [[1, 3], [0, -2]]
        %matrix = constant f32[6, 10] seeded(1)
        %scales_by_channel = constant f32[4, 1, 1] seeded(2)
        %zero = constant i8[] 5
        %step = constant f32[] 0.1
        %codes = quantize(%x, %step, %zero)
        %y = {line}
        return %y
    }}""")
    reaxis("opt", source, "--passes=dce", "-o", result)
    inputs = {"x": X, "scales": floats(2, 1, 1, 0.5)}
    assert_close(run(result, inputs), evaluate(source, inputs))


@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_resize_keeps_the_unit_axes_that_the_runtime_needs(mode, tmp_path):
    model = f"""<ir_version: 8, opset_import: ["": 13]>
        g (float[6, 1, 10] x) => (float[12, 1, 20] y)
        <int64[4] image = {{1, 1, 6, 10}}, int64[3] back = {{12, 1, 20}},
         float[4] s = {{1, 1, 2, 2}}> {{
          a = Reshape(x, image)
          b = Resize<mode = "{mode}">(a, "", s)
          y = Reshape(b, back)
        }}"""
    source, inputs = saved(model, tmp_path), {"x": X[0, 0, :, None]}
    assert_close(run(converted(source, tmp_path, "--to", "NCHW"), inputs), run(source, inputs))
