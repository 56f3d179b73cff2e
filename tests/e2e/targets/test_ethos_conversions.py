"""Small graphs that an Ethos-U runs only once Reaxis has spelled them differently."""

import numpy as np
import pytest
from onnx_support import reaxis
from probes import broken_limits, weights
from tflite_source import assert_close, converted, operator_names, run
from vela_judge import ACCELERATORS, judged, runs_wholly

IMAGE = [1, 4, 12, 12]
BOTH, U55 = tuple(ACCELERATORS), ("ethos-u55",)


def constant(name, data):
    data = np.asarray(data)
    dtype = "f32" if data.dtype.kind == "f" else "i64"
    return f"%{name} = constant {dtype}{list(data.shape)} {data.tolist()}\n"


def resize(mode, down, across, more=""):
    return f'%y = resize(%x) {{mode = "{mode}", scales = [1.0, 1.0, {down}, {across}]{more}}}'


def mean(*axes):
    return f'%y = reduce(%x) {{kind = "mean", axes = {list(axes)}}}'


SIX = constant("zero", 0.0) + constant("six", 6.0)
VARIANCE = '%s = square(%x) %m = reduce(%s) {kind = "mean", axes = [3], keep_dims = true}\n'
VARIANCE += constant("epsilon", 0.01) + "%v = add(%m, %epsilon)\n"
# The input's shape, the nodes from %x to %y, and the targets that cannot run the plain spelling.
CASES = {
    "neg": (IMAGE, "%y = neg(%x)", BOTH),
    "abs": (IMAGE, "%y = abs(%x)", BOTH),
    "min": (IMAGE, constant("c", weights(12)) + "%y = min(%x, %c)", BOTH),
    "leaky_relu": (IMAGE, "%y = leaky_relu(%x) {alpha = 0.1}", BOTH),
    "prelu": (IMAGE, constant("c", weights(4, 1, 1)) + "%y = prelu(%x, %c)", BOTH),
    "lone_relu6": (IMAGE, SIX + "%y = clip(%x, %zero, %six)", BOTH),
    "shared_relu6": (
        IMAGE,
        SIX + "%a = add(%x, %x) %c = clip(%a, %zero, %six) %y = mul(%a, %c)",
        BOTH,
    ),
    "largest": (IMAGE, '%y = reduce(%x) {kind = "max", axes = [1]}', BOTH),
    "root": (IMAGE, VARIANCE + "%y = sqrt(%v)", BOTH),
    "over_root": (IMAGE, VARIANCE + "%r = sqrt(%v) %t = tanh(%x) %y = div(%t, %r)", BOTH),
    "over_variance": (IMAGE, VARIANCE + "%y = div(%x, %v)", BOTH),
    "l2_norm": (IMAGE, '%y = normalize(%x) {kind = "l2", axes = [3], epsilon = 1e-12}', BOTH),
    "layer_norm": (IMAGE, "%y = normalize(%x) {axes = [3], epsilon = 1e-5}", BOTH),
    "tile": (IMAGE, "%y = tile(%x) {repeats = [1, 2, 1, 3]}", BOTH),
    "mean_of_channels": (IMAGE, mean(3), BOTH),
    "mean_of_a_batch": ([2, 3, 4, 5], mean(1, 2), BOTH),
    "long_mean": ([1, 70000, 2], mean(1), BOTH),
    "norm_of_a_large_image": ([1, 300, 300], "%y = normalize(%x) {axes = [1, 2]}", BOTH),
    "many_softmaxes": ([300, 300, 2], "%y = softmax(%x) {axes = [2]}", BOTH),
    "stepped_channels": (
        IMAGE,
        "%y = slice(%x) {start = [0, 0, 0, 1], stop = [1, 4, 12, 12], step = [1, 1, 1, 2]}",
        BOTH,
    ),
    "gather": (IMAGE, constant("i", [2, 3, 0]) + "%y = gather(%x, %i) {axis = 1}", BOTH),
    "stack_of_weights": (IMAGE, constant("w", weights(4, 12, 3)) + "%y = matmul(%x, %w)", BOTH),
    "weights_on_the_left": (IMAGE, constant("w", weights(3, 12)) + "%y = matmul(%w, %x)", BOTH),
    "pixel_shuffle": (IMAGE, "%y = depth_to_space(%x) {block = 2}", BOTH),
    "linear_by_three": (IMAGE, resize("linear", 3.0, 3.0), BOTH),
    "linear_corners": (IMAGE, resize("linear", 2.0, 2.0, ', coordinates = "align_corners"'), BOTH),
    "linear_by_four": (IMAGE, resize("linear", 4.0, 4.0), U55),
    "nearest_of_channels_first": (IMAGE, resize("nearest", 2.0, 2.0), ()),
    "nearest_by_three": (IMAGE, resize("nearest", 3.0, 3.0), U55),
    "slice_with_a_batch": (
        [3, 4, 4, 6, 8],
        "%s = slice(%x) {start = [1, 0, 0, 0, 0], stop = [2, 4, 4, 6, 8]}\n"
        + constant("c", 0.3)
        + "%r = reshape(%s) {shape = [4, 4, 6, 8]} %y = mul(%r, %c)",
        U55,
    ),
    "long_transpose": ([2, 70000], "%y = transpose(%x) {perm = [1, 0]}", U55),
    "wide_transpose": ([2, 2, 300, 300], "%y = transpose(%x) {perm = [1, 0, 3, 2]}", U55),
    "depthwise_by_four": (
        IMAGE,
        constant("w", weights(4, 1, 3, 3)) + "%y = conv(%x, %w) {groups = 4, strides = [4, 4]}",
        U55,
    ),
    "patches_by_four": (
        IMAGE,
        constant("w", weights(2, 4, 7, 7))
        + "%y = conv(%x, %w) {strides = [4, 4], pads = [3, 3, 3, 3]}",
        U55,
    ),
    "transposed_by_three": (
        IMAGE,
        constant("w", weights(4, 2, 3, 3)) + "%y = conv_transpose(%x, %w) {strides = [3, 3]}",
        U55,
    ),
    "wide_dilation": (
        IMAGE,
        constant("w", weights(2, 4, 3, 3))
        + "%y = conv(%x, %w) {dilations = [6, 6], pads = [6, 6, 6, 6]}",
        (),
    ),
}


def source_of(name, folder):
    shape, nodes, _ = CASES[name]
    source = folder / f"{name}.rx"
    source.write_text(f"graph(%x: f32{shape}) {{\n{nodes}\nreturn %y\n}}")
    return source


def for_target(source, target, *flags):
    return converted(source, ".tflite", "--target", target, *flags, name=f"{source.stem}_{target}")


@pytest.mark.parametrize("name", CASES)
def test_it_fits_and_computes_the_same(name, tmp_path):
    source, (shape, _, refusing) = source_of(name, tmp_path), CASES[name]
    plain = for_target(source, "tflite")
    inputs = [weights(*shape) * 4]
    expected = run(converted(source, ".onnx"), inputs)
    for target in ACCELERATORS:
        assert bool(broken_limits(plain, target)) == (target in refusing)
        assert_close(run(for_target(source, target, "--strict"), inputs), expected, 1e-4)


@pytest.mark.npu
@pytest.mark.parametrize("target", ACCELERATORS)
def test_vela_takes_it_and_rounding_stays_small(target, tmp_path):
    """Each further operator rounds to one of 256 steps, which the plain spelling did in floats."""
    paths = [for_target(source_of(name, tmp_path), target) for name in CASES]
    reports = dict(zip(CASES, judged(paths, target), strict=True))
    assert {name: report for name, report in reports.items() if not runs_wholly(report)} == {}
    errors = {name: report["int8_error"] for name, report in reports.items()}
    assert {name: error for name, error in errors.items() if error > 0.04} == {}


def test_a_relu6_that_is_fused_needs_no_product(tmp_path):
    source = tmp_path / "source.rx"
    nodes = SIX + "%a = add(%x, %x) %y = clip(%a, %zero, %six)"
    source.write_text(f"graph(%x: f32[4]) {{\n{nodes}\nreturn %y\n}}")
    assert operator_names(for_target(source, "ethos-u55")) == ["ADD"]


@pytest.mark.parametrize(
    ("node", "operator"),
    [
        ("leaky_relu(%a) {alpha = 0.1}", "LEAKY_RELU"),
        ('reduce(%a) {kind = "mean", axes = [3], keep_dims = true}', "MEAN"),
    ],
)
def test_a_quantized_op_stays_one_integer_operator(node, operator, tmp_path):
    source = tmp_path / "source.rx"
    source.write_text(f"""graph(%x: i8{IMAGE}) {{
      %scale = constant f32[] 0.1
      %zero = constant i8[] 3
      %a = dequantize(%x, %scale, %zero)
      %b = {node}
      %y = quantize(%b, %scale, %zero)
      return %y
    }}""")
    names = operator_names(for_target(source, "ethos-u85", "--strict"))
    assert [name for name in names if name != "RESHAPE"] == [operator]


def test_what_cannot_be_respelled_is_named(tmp_path):
    source = tmp_path / "source.rx"
    source.write_text("graph(%x: f32[4]) { %y = exp(%x) return %y }")
    flags = ["-o", tmp_path / "out.tflite", "--target", "ethos-u85", "--strict"]
    assert "leaves this operator in floats" in reaxis("convert", source, *flags, code=1)
