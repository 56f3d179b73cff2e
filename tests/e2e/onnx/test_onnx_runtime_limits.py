"""What ONNX allows and ONNX Runtime refuses or gets wrong, so that it needs another spelling."""

import numpy as np
import onnx
import pytest
import score
from onnx_support import LAYOUTS, TESTS, converted, judged, kinds, reaxis, saved

FAULTS = TESTS / "data" / "faults"
WEBGPU = TESTS / "data" / "webgpu"
RUNTIME = "com.ms.internal.nhwc"
NUMPY = {"bool": np.bool_} | {
    f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}")
    for kind in "iuf"
    for bits in (8, 16, 32, 64)
    if f"{kind}{bits}" != "f8"
}


def noise(shape, dtype="f32"):
    values = np.random.default_rng(0).standard_normal(shape)
    if dtype == "bool":
        return values > 0
    if dtype.startswith("f"):
        return values.astype(NUMPY[dtype])
    if dtype == "u64":  # The evaluator stops at 2^63.
        values = np.abs(values)
    return (values * 9).astype(np.int64).astype(NUMPY[dtype])


def check_text(folder, signature, body, inputs, *flags):
    """Each of `inputs` has to give in ONNX Runtime what it gives in the evaluator."""
    source, result = folder / "source.rx", folder / "result.onnx"
    source.write_text(f"graph(%x: {signature}) {{\n{body}\nreturn %y\n}}\n")
    reaxis("convert", source, "-o", result, *flags)
    onnx.checker.check_model(result, full_check=True)
    for x in inputs:
        np.save(folder / "x.npy", x)
        reaxis("run", source, f"--input=x={folder / 'x.npy'}", "-o", folder / "y.npy")
        expected = np.load(folder / "y.npy")
        (found,) = score.run_onnx(onnx.load(result), {"x": x}).values()
        if np.issubdtype(expected.dtype, np.floating):
            tolerance = 1e-2 if x.dtype == np.float16 else 1e-4
            np.testing.assert_allclose(found, expected, tolerance, tolerance, strict=True)
        else:
            np.testing.assert_array_equal(found, expected, strict=True)
    return result


def resized_axes(path):
    """Of each Resize in the graph itself, the axes whose extents change."""
    graph = onnx.shape_inference.infer_shapes(onnx.load(path), data_prop=True).graph
    values = [*graph.input, *graph.value_info, *graph.output]
    shapes = {v.name: [d.dim_value for d in v.type.tensor_type.shape.dim] for v in values}
    return [
        np.flatnonzero(np.subtract(shapes[node.input[0]], shapes[node.output[0]])).tolist()
        for node in graph.node
        if node.op_type == "Resize"
    ]


def test_a_channels_last_linear_resize_is_a_call(tmp_path):
    source = saved(score.load(WEBGPU / "resize_linear_between_convs.onnxtxt"), tmp_path)
    result = converted(source, tmp_path, "--to", "NHWC")
    assert judged(source, result, nhwc=True)["transposes"] == 2
    assert "Resize2d" in kinds(result)
    back = converted(result, tmp_path, name="back.onnx")
    assert kinds(back) == ["Conv", "Resize", "Conv"]
    judged(source, back)


@pytest.mark.parametrize("flags", [[], ["--target", "onnxruntime"]])
def test_without_calls_a_linear_resize_is_channels_first(flags, tmp_path):
    body = '%y = resize(%x) {mode = "linear", scales = [1, 2, 3, 1]}'
    x = noise((1, 3, 4, 2))
    x[0, 1, 1, 1] = np.inf  # It must not reach the other channel.
    result = check_text(tmp_path, "f32[1, 3, 4, 2]", body, [noise(x.shape)], *flags)
    assert resized_axes(result) == [[2, 3]]
    (y,) = score.run_onnx(onnx.load(result), {"x": x}).values()
    assert np.isfinite(y[..., 0]).all()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("mode", ["linear", "cubic"])
@pytest.mark.parametrize(
    ("signature", "lists"),
    [
        ("4, 2, 3, 2", "scales = [2, 1, 1, 1.5]"),
        ("n, 2, 3, 2", "sizes = [7, -1, 5, -1]"),
        ("4, 2, 3, 2", "scales = [2, 2, 2, 2]"),
        ("4", "scales = [2]"),
        ("4, 2, 3", "scales = [1, 2, 1]"),
        ("n, 2, 3, 2, 3", "scales = [1, 2, 2, 2, 1]"),
        ("4, 2, 3, 2, 3, 2", "sizes = [-1, 5, -1, -1, 4, -1]"),
    ],
)
def test_a_resize_along_any_axes(signature, lists, mode, layout, tmp_path):
    x = noise([int(extent) for extent in signature.replace("n", "4").split(",")])
    body = f'%y = resize(%x) {{mode = "{mode}", {lists}}}'
    check_text(tmp_path, f"f32[{signature}]", body, [x], "--to", layout)


def test_a_resize_that_text_ir_moved(tmp_path):
    source = saved(score.load(FAULTS / "text_resize_axes_not_runnable.onnxtxt"), tmp_path)
    reaxis("convert", source, "-o", tmp_path / "text.rx")
    judged(source, converted(tmp_path / "text.rx", tmp_path))


def test_a_resize_in_the_runtimes_domain_has_its_scales_channels_last(tmp_path):
    model = score.load(FAULTS / "runtime_domain_resize.onnxtxt")
    result = converted(saved(model, tmp_path), tmp_path)
    model.graph.node[0].domain = ""
    judged(saved(model, tmp_path, "standard.onnx"), result)


def test_no_call_omits_its_last_input(tmp_path):
    source = saved(score.load(WEBGPU / "conv_with_and_without_bias.onnxtxt"), tmp_path)
    result = converted(source, tmp_path, "--to", "NHWC")
    judged(source, result, nhwc=True)
    model = onnx.load(result)
    inputs = {function.name: len(function.input) for function in model.functions}
    assert inputs == {"Conv2d": 3, "Conv2d_2inputs": 2}
    assert {n.op_type: len(n.input) for n in model.graph.node if n.domain} == inputs


@pytest.mark.parametrize(
    ("name", "channels_last"),
    [("average_pool_opset_19", ["Conv"]), ("depth_to_space_uint8", []), ("max_pool_uint8", [])],
)
def test_the_runtimes_domain_gets_only_what_has_a_kernel(name, channels_last, tmp_path):
    source, result = saved(score.load(WEBGPU / f"{name}.onnxtxt"), tmp_path), tmp_path / "out.onnx"
    said = reaxis("convert", source, "-o", result, "--target", "onnxruntime")
    assert "CPU provider cannot load" in said
    assert [n.op_type for n in onnx.load(result).graph.node if n.domain == RUNTIME] == channels_last


@pytest.mark.parametrize("suffix", ["onnx", "tflite"])
def test_a_gemm_with_beta_0_does_not_read_c(suffix, tmp_path):
    source = saved(score.load(FAULTS / "gemm_beta_zero.onnxtxt"), tmp_path)
    reaxis("convert", source, "-o", tmp_path / f"result.{suffix}")
    judged(source, tmp_path / f"result.{suffix}")


WINDOWS = {
    "conv": "%w = constant f32[2, 2, 2, 3] seeded(1)\n%y = conv(%x, %w) {",
    "max_pool": "%y = max_pool(%x) {window = [2, 3], ",
    "average_pool": "%y = average_pool(%x) {window = [2, 3], ",
    "counting_pool": "%y = average_pool(%x) {window = [2, 3], count_pads = true, ",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    "window",
    [
        'strides = [6, 4], padding = "same_upper"',
        'dilations = [2, 1], padding = "same_upper"',
        'dilations = [4, 3], strides = [2, 3], padding = "same_lower"',
    ],
)
@pytest.mark.parametrize("op", WINDOWS)
def test_same_padding(op, window, dynamic, layout, tmp_path):
    shapes = [(1, 2, 12, 8), (1, 2, 7, 9)] if dynamic else [(1, 2, 12, 8)]
    signature = "f32[1, 2, h, w]" if dynamic else "f32[1, 2, 12, 8]"
    inputs = [noise(shape) for shape in shapes]
    check_text(tmp_path, signature, WINDOWS[op] + window + "}", inputs, "--to", layout)


def test_a_convolution_whose_windows_the_runtime_moves_stays(tmp_path):
    source = saved(
        """<ir_version: 8, opset_import: ["" : 17]>
        g (float[1, 1, 1, 12] x) => (float[1, 1, 1, 3] y) <float[1, 1, 1, 1] w = {2}> {
          y = Conv <auto_pad = "SAME_UPPER", strides = [1, 4]> (x, w)
        }""",
        tmp_path,
    )
    judged(source, converted(source, tmp_path, "--to", "NHWC"))


@pytest.mark.parametrize("flag", ["transpose_a", "transpose_b", "transpose_result"])
def test_an_integer_product_with_a_flag(flag, tmp_path):
    zero_points = "u8[3, 1]" if flag == "transpose_result" else "u8[3]"
    body = f"""%w = constant u8[3, 3] [1, 2, 3, 4, 5, 6, 7, 8, 20]
        %a = constant u8[] [2]
        %b = constant {zero_points} [1, 5, 3]
        %y = matmul_integer(%x, %w, %a, %b) {{{flag} = true}}"""
    check_text(tmp_path, "u8[2, 3, 3]", body, [noise((2, 3, 3), "u8")])


INTEGERS = "i8 u8 i16 u16 i32 u32 i64 u64"
SMALL = "i8 u8 i16 u16 i32 u32"
EVERY_TYPE = f"bool {INTEGERS} f16 f32 f64"
OTHER = "%z = flip(%x) {axes = [2, 3]}\n"
MASK = "%f = cast(%x) {to = f32}\n%g = flip(%f) {axes = [1]}\n%m = less(%f, %g)\n"
# The types for each op; `T` stands for the type.
TYPED_OPS = {
    OTHER + MASK + "%y = where(%m, %x, %z)": EVERY_TYPE,
    "%y = pad(%x) {low = [0, 1, 0, 2]}": EVERY_TYPE,
    "%y = trilu(%x)": EVERY_TYPE,
    "%y = non_zero(%x)": f"bool {INTEGERS} f16",
    "%y = depth_to_space(%x) {block = 2}": f"bool {INTEGERS}",
    '%y = depth_to_space(%x) {block = 2, layout = "NHWC", mode = "CRD"}': "i64",
    '%y = space_to_depth(%x) {block = 2, layout = "NHWC"}': "bool i32 i64",
    "%y = resize(%x) {scales = [1, 1, 2, 2]}": "bool i16 u16 u32",
    "%y = bit_cast(%x) {to = i8}": "bool",
    "%y = max_pool(%x) {window = [2, 2]}": SMALL,
    "%y = relu(%x)": INTEGERS,
    "%y = neg(%x)": INTEGERS,
    "%y = floor(%x)": "f16 f64",
    OTHER + "%y = prelu(%x, %z)": "i8 i32 i64",
    OTHER + "%y = max(%x, %z)": f"bool {INTEGERS}",
    OTHER + "%y = less(%x, %z)": "bool u64",
    OTHER + "%y = matmul(%x, %z)": INTEGERS,
    '%y = reduce(%x) {kind = "max", axes = [1]}': f"bool {SMALL}",
    '%y = reduce(%x) {kind = "sum", axes = [1]}': "i8 u8 i16 u16 u32",
    '%y = reduce(%x) {kind = "prod", axes = [0]}': "i8 u16",
    '%y = arg_reduce(%x) {kind = "max", axis = 1}': f"bool {SMALL}",
    "%y = cumulative(%x) {axis = 1}": INTEGERS,
    "%k = constant i64[1] [2]\n%y, %i = top_k(%x, %k) {axis = 3}": "u16 u32",
    "%i = constant i16[2] [3, 1]\n%y = gather(%x, %i) {axis = 1}": "f32",
    "%e = eye() {shape = [4, 4], dtype = T}\n%y = max(%x, %e)": "i8 u32",
    "%s = constant f32[] [0.5]\n%z = constant T[] [3]\n%y = dequantize(%x, %s, %z)": "i32 i64",
    "%s = constant f32[] [1e-9]\n%y = quantize(%x, %s) {to = i32}": "f32",
    "%s = constant T[] [0.25]\n%q = quantize(%x, %s)\n%y = dequantize(%q, %s)": "f16",
    "%y = celu(%x)": "f16",
    "%y = is_inf(%x)": "f16",
    "%b = cast(%x) {to = bf16}\n%t = tanh(%b)\n%s = sign(%t)\n%y = cast(%s) {to = f32}": "f32",
}


@pytest.mark.parametrize(
    ("body", "dtype"),
    [(body, dtype) for body, dtypes in TYPED_OPS.items() for dtype in dtypes.split()],
    ids=lambda text: text.split("%y")[-1].strip(" ="),
)
def test_element_types_without_a_kernel(body, dtype, tmp_path):
    body = body.replace("= T", f"= {dtype}").replace(" T[", f" {dtype}[")
    check_text(tmp_path, f"{dtype}[1, 4, 4, 4]", body, [noise((1, 4, 4, 4), dtype)])


def test_a_type_that_no_kernel_can_hold_is_refused(tmp_path):
    source, result = tmp_path / "source.rx", tmp_path / "result.onnx"
    source.write_text("graph(%x: f64[4]) {\n%y = erf(%x)\nreturn %y\n}\n")
    assert "ONNX Runtime has no Erf for f64" in reaxis("convert", source, "-o", result, code=1)
    assert not result.exists()


def test_every_part_that_cannot_be_written_is_listed(tmp_path):
    text = """graph(%x: f32[4], %d: f64[4]) attributes {"onnx.opset" = 13} {
        %a = gelu(%x)
        %b = erf(%d)
        return %a, %b }"""
    said = reaxis("convert", "-", "-o", tmp_path / "result.onnx", input=text, code=1)
    for reason in ["2 parts", "it takes opset 20", "no Erf for f64"]:
        assert reason in said


def test_a_where_on_booleans_from_tflite(tmp_path):
    source = saved(score.load(FAULTS / "where_on_booleans.onnxtxt"), tmp_path)
    reaxis("convert", source, "-o", tmp_path / "model.tflite")
    reaxis("convert", tmp_path / "model.tflite", "-o", tmp_path / "back.onnx")
    judged(source, tmp_path / "back.onnx")
