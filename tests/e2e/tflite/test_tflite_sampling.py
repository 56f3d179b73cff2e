"""Resizes, samplers and index arithmetic that TFLite has no operator for."""

import json
import re

import litert
import numpy as np
import onnx
import pytest
import score
from onnx_chains import assert_right_everywhere, floats, model_of
from onnx_support import TESTS, kinds, reaxis, saved

F32 = np.float32


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("cubic_resize_dynamic", "Resize"),
        ("linear_resize_runtime_sizes", "Resize"),
        ("resize_like_skip_dynamic", "Resize"),
        ("resize_nearest_int32", "Resize"),
        ("grid_sample", "GridSample"),
        ("roi_align", "RoiAlign"),
        ("topk_index_division", "Div"),
    ],
)
def test_a_part_of_a_real_model(name, kind, tmp_path):
    text = (TESTS / "data" / "gaps" / f"{name}.onnxtxt").read_text()
    model = onnx.parser.parse_model(text)
    feeds = [
        score.make_feeds(model, {k: int(v) for k, v in re.findall(r"(\w+)=(\d+)", line)})
        for line in re.findall(r"dims:(.*)", text) or [""]
    ]
    again, _ = assert_right_everywhere(model, tmp_path, *feeds, flags=["--verify"])
    assert kind in kinds(again)


def resize_modes():
    coordinates = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    for each in [*coordinates, "half_pixel_symmetric"]:
        common = f'coordinate_transformation_mode = "{each}", '
        yield common + 'mode = "linear"'
        yield common + 'mode = "cubic"'
        for rounding in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"):
            yield common + f'nearest_mode = "{rounding}"'
    yield 'mode = "linear", antialias = 1'
    yield 'mode = "cubic", antialias = 1, exclude_outside = 1, cubic_coeff_a = -0.5'


@pytest.mark.parametrize("given", ["sizes", "scales"])
@pytest.mark.parametrize(
    "attributes",
    [
        pytest.param(mode, marks=[] if i % 7 in (0, 3) else [pytest.mark.slow])
        for i, mode in enumerate(resize_modes())
    ],
)
def test_resize_to_what_an_input_says(attributes, given, tmp_path):
    lists = '"", sizes' if given == "sizes" else "scales"
    model = model_of(
        f"(float[1,2,H,W] x, {'int64' if given == 'sizes' else 'float'}[2] {given})"
        " => (float[1,2,?,?] y)",
        f'y = Resize <axes = [2, 3], {attributes}> (x, "", {lists})',
        opset=19,
    )
    lists = {"sizes": [[11, 3], [5, 13], [2, 5]], "scales": F32([[2.3, 0.5], [1, 1.9], [0.7, 3]])}
    feeds = [{"x": floats(1, 2, 5, 7), given: np.array(values)} for values in lists[given]]
    assert_right_everywhere(model, tmp_path, *feeds)


def test_a_resize_to_one_pixel_reads_the_first_as_pytorch_exports_it(tmp_path):
    model = model_of(
        "(float[1,2,5,7] x, float[1,2,H,W] like) => (float[1,2,H,W] y)",
        'sizes = Shape (like) y = Resize <mode = "linear", coordinate_transformation_mode ='
        ' "pytorch_half_pixel"> (x, "", "", sizes)',
    )
    feeds = [{"x": floats(1, 2, 5, 7), "like": floats(1, 2, *size)} for size in [(1, 9), (4, 1)]]
    _, tflite = assert_right_everywhere(model, tmp_path, *feeds)
    assert "GATHER" not in litert.codes(tflite)


def test_a_crop_and_a_kept_aspect_at_run_time(tmp_path):
    model = model_of(
        "(float[1,2,H,W] x, float[4] roi, int64[2] sizes) => (float[1,2,?,?] y, float[1,2,?,?] z)",
        'y = Resize <axes = [2, 3], mode = "linear", extrapolation_value = 7.0,'
        ' coordinate_transformation_mode = "tf_crop_and_resize"> (x, roi, "", sizes)'
        'z = Resize <axes = [2, 3], keep_aspect_ratio_policy = "not_larger"> (x, "", "", sizes)',
        opset=19,
    )
    feeds = {"x": floats(1, 2, 5, 7), "roi": F32([0.1, -0.2, 0.8, 1.1]), "sizes": np.array([8, 9])}
    assert_right_everywhere(model, tmp_path, feeds)


@pytest.mark.parametrize("dtype", ["int32", "uint8"])
def test_a_label_map_keeps_its_labels(dtype, tmp_path):
    model = model_of(
        f"({dtype}[1,1,H,W] x, int64[4] sizes) => ({dtype}[?,?,?,?] y)",
        'y = Resize (x, "", "", sizes)',
    )
    labels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (1, 1, 5, 7), dtype)
    assert_right_everywhere(model, tmp_path, {"x": labels, "sizes": np.array([1, 1, 9, 4])})


@pytest.mark.parametrize(
    ("mode", "padding", "aligned"),
    [
        ("linear", "zeros", 0),
        ("nearest", "border", 1),
        ("cubic", "reflection", 0),
        ("cubic", "border", 1),
    ],
)
def test_grid_sample_at_dynamic_sizes(mode, padding, aligned, tmp_path):
    model = model_of(
        "(float[N,3,H,W] x, float[N,P,Q,2] grid) => (float[N,3,P,Q] y)",
        f'y = GridSample <mode = "{mode}", padding_mode = "{padding}", align_corners = {aligned}>'
        "(x, grid)",
        opset=20,
    )
    feeds = [{"x": floats(n, 3, h, 6), "grid": floats(n, 4, h, 2) * 2} for n, h in [(2, 5), (1, 3)]]
    assert_right_everywhere(model, tmp_path, *feeds)


@pytest.mark.parametrize("attributes", ["sampling_ratio = 2", "sampling_ratio = 0", 'mode = "max"'])
def test_roi_align_of_any_number_of_regions(attributes, tmp_path):
    """A level of a feature pyramid often gets no region, so a row is added to have an output."""
    model = model_of(
        "(float[2,3,H,W] x, float[R,4] regions, int64[R] images) => (float[?,3,2,3] y)",
        f"pooled = RoiAlign <output_height = 2, output_width = 3, {attributes},"
        " spatial_scale = 0.5> (x, regions, images) y = Concat <axis = 0> (pooled, row)",
        row=floats(1, 3, 2, 3),
    )
    feeds = []
    for count in (6, 0, 1):
        corners = floats(count, 2) * 8 + 4
        regions = np.concatenate([corners, corners + floats(count, 2, seed=1) * 7 + 7.5], 1)
        feeds.append({"x": floats(2, 3, 8, 9), "regions": regions, "images": np.arange(count) % 2})
    assert_right_everywhere(model, tmp_path, *feeds)


def test_indices_that_repeat_select_whole_rows(tmp_path):
    model = model_of(
        "(float[N,5,3,4] x, int64[N,K,1,1] at, float[N,K,3,4] new)"
        " => (float[N,K,3,4] y, float[N,5,3,4] z)",
        "tiled = Tile (at, row) y = GatherElements <axis = 1> (x, tiled)"
        "spread = Expand (at, row) z = ScatterElements <axis = 1> (x, spread, new)",
        row=[1, 1, 3, 4],
    )
    feeds = [
        {"x": floats(len(at), 5, 3, 4), "at": at[..., None, None], "new": floats(*at.shape, 3, 4)}
        for at in (np.array([[4, 0], [-2, 1]]), np.array([[1, -1, 2]]))
    ]
    _, tflite = assert_right_everywhere(model, tmp_path, *feeds)
    assert not {"TILE", "BROADCAST_TO"} & set(litert.codes(tflite))


def test_deform_conv_with_groups_and_a_mask(tmp_path):
    model = model_of(
        "(float[N,4,H,5] x, float[N,36,H,3] offsets, float[N,18,H,3] mask) => (float[N,6,H,3] y)",
        "y = DeformConv <group = 2, offset_group = 2, strides = [1, 2], pads = [1, 1, 1, 1]>"
        "(x, kernel, offsets, bias, mask)",
        opset=19,
        kernel=floats(6, 2, 3, 3),
        bias=floats(6),
    )
    feeds = {
        "x": floats(2, 4, 4, 5),
        "offsets": floats(2, 36, 4, 3) * 3,
        "mask": floats(2, 18, 4, 3),
    }
    assert_right_everywhere(model, tmp_path, feeds)


def test_col2im_to_dynamic_sizes(tmp_path):
    model = model_of(
        "(float[1,12,L] x, float[H,W] like) => (float[1,2,H,W] y)",
        "size = Shape (like) y = Col2Im <strides = [2, 1], pads = [1, 0, 1, 0]> (x, size, window)",
        opset=18,
        window=[3, 2],
    )
    feeds = [
        {"x": floats(1, 12, n), "like": floats(*size)} for n, size in [(9, (5, 4)), (2, (4, 2))]
    ]
    again, _ = assert_right_everywhere(model, tmp_path, *feeds)
    assert "Col2Im" in kinds(again)


def test_max_pool_indices_feed_an_unpool(tmp_path):
    model = model_of(
        "(float[N,3,4,6] x) => (int64[N,3,2,3] places, float[N,3,4,6] y)",
        "r = Round (x) p, places = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (r)"
        "y = MaxUnpool <kernel_shape = [2, 2], strides = [2, 2]> (p, places)",
    )
    assert_right_everywhere(model, tmp_path, {"x": floats(2, 3, 4, 6) * 2})


@pytest.mark.parametrize("mode", ["wrap", "edge"])
@pytest.mark.parametrize("widths", ["fed", "fixed"])
def test_pads_that_copy(mode, widths, tmp_path):
    model = model_of(
        "(float[2,H,W] x, int64[4] fed) => (float[2,?,?] y)",
        f'y = Pad <mode = "{mode}"> (x, {widths}, "", axes)',
        opset=19,
        axes=[1, 2],
        fixed=[1, 2, 3, 0],
    )
    feeds = [{"x": floats(2, 3, 4), "fed": np.array(each)} for each in ([2, 0, 1, 3], [0, 1, 0, 0])]
    assert_right_everywhere(model, tmp_path, *feeds)


def integers(dtype, *shape, bits=None):
    limits = np.iinfo(bits or dtype)
    return np.random.default_rng(shape).integers(limits.min, limits.max, shape, dtype, True)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "int64"])
def test_bitwise_ops(dtype, tmp_path):
    results = ", ".join(f"{dtype}[9,7] {name}" for name in "xyz")
    model = model_of(
        f"({dtype}[9,7] a, {dtype}[7] b) => ({results})",
        "x = BitwiseAnd (a, b) y = BitwiseOr (a, b) z = BitwiseXor (a, b)",
        opset=18,
    )
    bits = "int32" if dtype == "int64" else dtype
    feeds = {"a": integers(dtype, 9, 7, bits=bits), "b": integers(dtype, 7, bits=bits)}
    assert_right_everywhere(model, tmp_path, feeds)


@pytest.mark.parametrize("dtype", ["uint8", "uint32"])
def test_shifts(dtype, tmp_path):
    bits = np.iinfo(dtype).bits
    model = model_of(
        f"({dtype}[9,1] a, {dtype}[{bits}] b) => ({dtype}[9,{bits}] x, {dtype}[9,{bits}] y)",
        'x = BitShift <direction = "LEFT"> (a, b) y = BitShift <direction = "RIGHT"> (a, b)',
    )
    feeds = {"a": integers(dtype, 9, 1), "b": np.arange(bits, dtype=dtype)}
    assert_right_everywhere(model, tmp_path, feeds)


def notes_on(model, folder):
    summary = reaxis("convert", saved(model, folder), "-o", folder / "out.tflite", "--json")
    return json.loads(summary)["notes"]


def test_the_summary_says_where_int64_is_taken_for_int32(tmp_path):
    model = model_of("(int64[9,4] a, int64[4] b) => (int64[9,4] y)", "y = Div (a, b)")
    feeds = {"a": integers("int64", 9, 4, bits="int32"), "b": np.array([3, -7, 1, 2**31 - 1])}
    assert_right_everywhere(model, tmp_path, feeds)
    (note,) = notes_on(model, tmp_path)
    assert re.search(r"assumed to fit in int32.*: Div `y`$", note)


def test_indices_are_known_to_fit(tmp_path):
    model = model_of(
        "(int64[9] a) => (int64[4] y, int64[4] z)",
        "values, places = TopK (a, k) y = Div (places, b) z = Div (values, b)",
        k=[4],
        b=[3],
    )
    assert_right_everywhere(model, tmp_path, {"a": integers("int64", 9, bits="int32")})
    (note,) = notes_on(model, tmp_path)
    assert note.endswith("otherwise: Div `z`")


def test_remainders_of_int64_assume_nothing(tmp_path):
    model = model_of("(int64[9,4] a, int64[4] b) => (int64[9,4] y)", "y = Mod (a, b)")
    feeds = {"a": integers("int64", 9, 4), "b": np.array([3, -7, 2**40 + 1, -(2**50) - 3])}
    assert_right_everywhere(model, tmp_path, feeds)
    assert not notes_on(model, tmp_path)


def test_a_divisor_that_does_not_fit_is_refused(tmp_path):
    model = model_of("(int64[4] a) => (int64[4] y)", "y = Div (a, b)", b=[2**40])
    assert "not for i64" in litert.try_convert(model, tmp_path)[1].stderr
