"""Pads, tiles, reductions, norms and pools through ONNX, against ONNX Runtime."""

import numpy as np
import onnx
import pytest
import score
from onnx_support import converted, kinds, reaxis

VIEWS = {"Conv", "Transpose", "Reshape", "Shape", "Constant"}


def run(path, feeds):
    return list(score.run_onnx(onnx.load(path), feeds).values())


def assert_same(found, expected):
    for got, want in zip(found, expected, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4, strict=True)


def noise(*shape):
    return np.random.default_rng(sum(shape)).uniform(-1, 1, shape).astype(np.float32)


CONSTANTS = {
    "w": noise(6, 6, 1, 1),
    "w12": noise(6, 12, 1, 1),
    "six": noise(6) + 2,
    "other_six": noise(1, 6).ravel(),
    "two": noise(2),
    "one": noise(1),
    "seven": noise(7),
    "whole": noise(6, 5, 7),
    "column": noise(6, 1, 1),
    "half": np.float32(0.5),
    "in_two_groups": np.array([0, 2, -1]),
    "in_one_group": np.array([0, 1, -1]),
    "widths": np.array([0, 0, 1, -1, 0, 0, 2, 3]),
    "repeats": np.array([1, 2, 3, 1]),
    "height": np.array([2]),
    "pair": np.array([1, 2]),
}


def between_convolutions(body, opset, batch, path):
    """`body` makes y from c, which is f32[batch, 6, 5, 7]."""
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["" : {opset}]>
        g (float[{batch}, 6, 5, 7] x) => (float[?, ?, ?, ?] z) {{
          c = Conv(x, w) {body} {"" if "z =" in body else "z = Conv(y, w)"} }}""")
    used = {name for node in model.graph.node for name in node.input}
    for name in sorted(used & CONSTANTS.keys()):
        model.graph.initializer.append(onnx.numpy_helper.from_array(CONSTANTS[name], name))
    onnx.save(model, path)


def grouped(shape, parameter):
    return f"""s = Shape(c) g = Reshape(c, {shape})
        n = InstanceNormalization(g, {parameter}, {parameter}) y = Reshape(n, s)"""


# The opset, the ops, and how they are written in NHWC, where a * marks a channels-last function.
CASES = [
    (7, "y = Pad<pads=[0,0,1,-1,0,0,2,3], value=1.5>(c)", "Pad"),
    (11, "y = Pad(c, widths, half)", "Pad"),
    (13, 'y = Pad<mode="reflect">(c, widths)', "Pad"),
    (19, 'y = Pad<mode="wrap">(c, pair, , height)', "Pad"),
    (7, "y = Tile(c, repeats) z = Conv(y, w12)", "Tile"),
    (13, "s = Shape(c) m = ReduceMax<axes=[2]>(c) y = Expand(m, s)", "ReduceMax Expand"),
    (7, "y = GlobalAveragePool(c)", "ReduceMean"),
    (18, "y = GlobalMaxPool(c)", "ReduceMax"),
    (13, "y = GlobalLpPool<p=1>(c)", "ReduceL1"),
    (13, "y = ReduceSum(c, height)", "ReduceSum"),
    (18, "y = ReduceLogSumExp(c, height)", "ReduceLogSumExp"),
    (18, "y = ReduceSumSquare<noop_with_empty_axes=1>(c)", "ReduceSumSquare"),
    (12, "a = ArgMax<axis=-1, select_last_index=1>(c) y = Cast<to=1>(a)", "ArgMax Cast"),
    (7, "y = Softmax(c)", "Softmax"),
    (11, "y = LogSoftmax<axis=2>(c)", "LogSoftmax"),
    (13, "y = Softmax<axis=1>(c)", "Softmax"),
    (13, "y = Softmax<axis=2>(c)", "Softmax"),
    (13, "y = Softmax(c)", "Softmax"),
    (11, "y = Hardmax<axis=2>(c)", "Hardmax"),
    (13, "y = Hardmax<axis=1>(c)", "Hardmax"),
    (7, "y = BatchNormalization(c, six, other_six, other_six, six)", "*BatchNormalization"),
    (15, "y = BatchNormalization<epsilon=0.5>(c, six, six, other_six, six)", "*BatchNormalization"),
    (7, "y = InstanceNormalization<epsilon=0.1>(c, six, other_six)", "*InstanceNormalization"),
    (17, grouped("in_two_groups", "two"), "*InstanceNormalization"),
    (11, grouped("in_one_group", "one"), "InstanceNormalization"),
    (17, grouped("in_one_group", "one"), "InstanceNormalization"),
    (21, "y = GroupNormalization<num_groups=2>(c, six, other_six)", "*GroupNormalization"),
    (21, "y = GroupNormalization<num_groups=6>(c, six, other_six)", "*InstanceNormalization"),
    (17, "y = LayerNormalization<axis=1>(c, whole, whole)", "LayerNormalization"),
    (17, "y = LayerNormalization(c, seven)", "LayerNormalization"),
    (23, "y = RMSNormalization<axis=1>(c, column)", "RMSNormalization"),
    (7, "y = LpNormalization<axis=1, p=1>(c)", "LpNormalization"),
    (13, "y = MeanVarianceNormalization(c)", "MeanVarianceNormalization"),
    (7, 'y = MaxPool<kernel_shape=[2,3], strides=[2,2], auto_pad="SAME_LOWER">(c)', "*MaxPool"),
    (
        12,
        "y = MaxPool<kernel_shape=[2,2], strides=[2,3], dilations=[1,2], ceil_mode=1>(c)",
        "*MaxPool",
    ),
    (
        12,
        "p, i = MaxPool<kernel_shape=[2,3], storage_order=1>(c) f = Cast<to=1>(i) y = Add(p, f)",
        "*MaxPool Cast Add",
    ),
    (
        11,
        "p, i = MaxPool<kernel_shape=[2,2], strides=[2,2]>(c) s = Shape(c)"
        " y = MaxUnpool<kernel_shape=[2,2], strides=[2,2]>(p, i, s)",
        "*MaxPool *MaxUnpool",
    ),
    (7, "y = AveragePool<kernel_shape=[3,2], pads=[1,0,2,1]>(c)", "*AveragePool"),
    (
        19,
        "y = AveragePool<kernel_shape=[3,3], strides=[2,3], pads=[1,0,0,0],"
        " ceil_mode=1, count_include_pad=1>(c)",
        "*AveragePool",
    ),
    (18, "y = LpPool<kernel_shape=[2,3], p=3>(c)", "*LpPool"),
    (13, "y = LRN<size=3, alpha=0.5>(c)", "*LRN"),
]


def spelling(path):
    """The ops of a model, apart from convolutions, views and shape arithmetic."""
    model = onnx.load(path)
    bodies = {f.name: [n.op_type for n in f.node] for f in model.functions}
    found, shapes = [], {t.name for t in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Shape" or shapes.issuperset(node.input):
            shapes.update(node.output)
        elif node.domain:
            found += ["*" + kind for kind in bodies[node.op_type] if kind not in VIEWS]
        elif node.op_type not in VIEWS:
            found.append(node.op_type)
    return " ".join(found)


@pytest.mark.parametrize("batch", [1, pytest.param(2, marks=pytest.mark.slow), "n"])
@pytest.mark.parametrize(("opset", "body", "in_nhwc"), CASES)
def test_op_between_convolutions(tmp_path, opset, body, in_nhwc, batch):
    source = tmp_path / "source.onnx"
    between_convolutions(body, opset, batch, source)
    feeds = {"x": noise(3 if batch == "n" else batch, 6, 5, 7)}
    expected = run(source, feeds)

    np.save(tmp_path / "x.npy", feeds["x"])
    reaxis("run", source, "--input", tmp_path / "x.npy", "-o", tmp_path / "z.npy")
    assert_same([np.load(tmp_path / "z.npy")], expected)

    same = converted(source, tmp_path, "--to", "NCHW", name="same.onnx")
    last = converted(source, tmp_path, "--to", "NHWC", name="last.onnx")
    back = converted(last, tmp_path, "--to", "NCHW", name="back.onnx")
    for written in (same, last, back):
        onnx.checker.check_model(written)
        assert_same(run(written, feeds), expected)
    assert spelling(same) == spelling(source)
    assert spelling(last) == in_nhwc
    if "six" in body:
        assert {"six", "other_six"} <= {t.name for t in onnx.load(last).graph.initializer}
    assert "*" not in spelling(back)
    assert "Transpose" not in kinds(back)


@pytest.mark.parametrize("extents", ["2, 3, 4", "a, b, c"])
@pytest.mark.parametrize(
    "op",
    [
        'pad(%x) {low = [0, 4, -1], high = [1, 2, 5], mode = "symmetric"}',
        'pad(%x) {low = [0, 1, 0], high = [0, 0, 3], mode = "wrap"}',
        "pad(%x, _, %three) {low = [1, -1, 0], interior = [0, 2, 1]}",
        "pad(%x, %matrix)",
        "pad(%x, %two) {axes = [1]}",
        "tile(%x) {repeats = [2, 1, 1, 3]}",
        "tile(%x, %two) {axes = [2, 0]}",
        "repeat(%x) {axis = 1, count = 3}",
        "flip(%x) {axes = [0, 2]}",
        'arg_reduce(%x) {kind = "min", axis = 1, dtype = i32}',
        "softmax(%x) {axes = [0, 2]}",
        "softmax(%x) {axes = [0, 1], log = true}",
        "normalize(%x, %x) {axes = [0, 2], epsilon = 0.1}",
        "normalize(%x) {axes = [2], epsilon = 0.1}",
        'normalize(%x) {kind = "rms", axes = [1], epsilon = 0.1}',
        'normalize(%x) {kind = "l2", axes = [0, 2]}',
        'normalize(%x) {kind = "l1", axes = [1], epsilon = 1.5}',
        "batch_norm(%x, %x, %x, %x, %x) {epsilon = 2}",
        "adaptive_average_pool(%x) {size = [3]}",
        "adaptive_average_pool(%x) {size = [2]}",
    ],
)
def test_op_that_onnx_lacks(tmp_path, op, extents):
    check_written_as_evaluated(tmp_path, op, extents)


def test_reflection_wider_than_the_extent(tmp_path):
    check_written_as_evaluated(tmp_path, 'pad(%x) {low = [3, 0, 9], mode = "reflect"}', "2, 3, 4")


def test_a_vast_reflection_is_not_listed(tmp_path):
    pad = 'pad(%x) {low = [0, 0, 5000000], mode = "reflect"}'
    check_written_as_evaluated(tmp_path, pad, "2, 3, 4")
    assert (tmp_path / "op.onnx").stat().st_size < 10_000


def check_written_as_evaluated(folder, op, extents):
    (folder / "op.rx").write_text(f"""graph(%x: f32[{extents}], %matrix: i32[3, 2], %two: i64[2]) {{
        %three = constant i64[] 3
        %y = {op}
        return %y }}""")
    feeds = {
        "x": noise(2, 3, 4),
        "matrix": np.array([[0, 1], [2, 3], [4, -1]], np.int32),
        "two": np.array([2, 3]),
    }
    inputs = []
    for name, data in feeds.items():
        np.save(folder / f"{name}.npy", data)
        inputs += ["--input", f"{name}={folder / name}.npy"]
    reaxis("run", folder / "op.rx", *inputs, "-o", folder / "y.npy")
    reaxis("opt", folder / "op.rx", "-o", folder / "op.onnx")
    onnx.checker.check_model(folder / "op.onnx")
    assert_same(run(folder / "op.onnx", feeds), [np.load(folder / "y.npy")])
