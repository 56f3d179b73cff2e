"""Both channels-last spellings on ONNX Runtime's WebGPU provider, for `make test-webgpu`."""

import numpy as np
import onnx
import pytest
import score
from onnx_support import TESTS, on_webgpu, reaxis, saved

SPELLINGS = {"functions": ["--to", "NHWC"], "runtime_domain": ["--target", "onnxruntime"]}
pytestmark = [pytest.mark.webgpu, pytest.mark.parametrize("spelling", SPELLINGS)]


def verdict(source, result):
    return on_webgpu(TESTS / "judge" / "webgpu.py", source, result, scratch=result.parent)


def check(source, spelling, folder, through=None):
    """The result has to be right, unless the provider gets the source itself wrong."""
    start, result = source, folder / "result.onnx"
    if through:
        start = folder / f"between.{through}"
        reaxis("convert", source, "-o", start, "--to", "NHWC")
    reaxis("convert", start, "-o", result, *SPELLINGS[spelling])
    found = verdict(source, result)
    result.unlink()
    if not found["ok"] and not (own := verdict(source, source))["ok"]:
        pytest.skip(f"the provider fails on the source: {own['faults']}")
    assert found["ok"], found


def between_convolutions(body, opset=17, rank=4, channels=4):
    """`body` takes `a` to `b`, which has `channels` channels."""
    shape = [2, 4, *(4, 6, 8)[5 - rank :]]
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : {opset}]>
        g (float{shape} x) => (float[{", ".join("?" * rank)}] y)
        <float[4] twice = {{1, 1, 2, 1.5}}, int64[4] sizes = {{2, 4, 9, 5}},
         float[4] scale = {{1, 2, 3, 4}}, float step = {{0.0625}}, int8 zero = {{0}},
         int64[1] one = {{1}}, int64[2] space = {{2, 3}}, int64[2] starts = {{1, 2}},
         int64[2] stops = {{3, 5}}, int64[8] widths = {{0, 0, 1, 2, 0, 0, 2, 1}},
         int64[4] repeats = {{1, 1, 2, 1}}, int64[4] picks = {{3, 0, 0, 2}},
         int64[3] grouped = {{0, 2, -1}}, float[2] pair = {{0.5, 2}}> {{
          a = Conv (x, w, bias)
          {body}
          y = Conv (b, last, bias)
        }}""")
    ones = [1] * (rank - 2)
    weights = {
        "w": [4, 4, *ones],
        "last": [4, channels, *ones],
        "bias": [4],
        "kernel": [4, 4, *[2] * (rank - 2)],
        "depthwise": [4, 1, 3, 3],
        "slope": [4, 1, 1],
        "grid": [2, 3, 5, 2],
    }
    rng = np.random.default_rng(0)
    for name, extents in weights.items():
        data = rng.standard_normal(extents).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(data, name))
    return model


WINDOW = "kernel_shape = [2, 3], strides = [2, 2]"
# The arguments of between_convolutions. Ops that go together share a model, since each run is slow.
OPS = {
    "conv": ("c = Conv <pads = [1, 0, 0, 1]> (a, kernel)\nb = Conv <group = 4> (c, depthwise)",),
    "conv_same": (
        """c = Conv <auto_pad = "SAME_UPPER", strides = [2, 2]> (a, kernel, bias)
        b = Conv <dilations = [2, 1]> (c, kernel, bias)""",
    ),
    "conv_1d": ("c = Conv (a, kernel, bias)\nb = ConvTranspose (c, kernel, bias)", 17, 3),
    "conv_3d": ("b = Conv (a, kernel, bias)", 17, 5),
    "conv_transpose": (
        """c = ConvTranspose <strides = [2, 2], output_padding = [1, 0]> (a, kernel, bias)
        b = ConvTranspose <group = 4> (c, depthwise)""",
    ),
    "pools": (
        f"""c = MaxPool <kernel_shape = [2, 2], pads = [1, 0, 0, 1]> (a)
        b = AveragePool <{WINDOW}, pads = [1, 1, 1, 1]> (c)""",
    ),
    "pools_rounding_up": (
        f"""c = MaxPool <{WINDOW}, ceil_mode = 1> (a)
        b = AveragePool <{WINDOW}, ceil_mode = 1> (c)""",
    ),
    "pools_1d": ("c = MaxPool <kernel_shape = [2]> (a)\nb = GlobalMaxPool (c)", 17, 3),
    "pools_3d": (
        """c = MaxPool <kernel_shape = [2, 2, 2]> (a)
        b = AveragePool <kernel_shape = [2, 1, 2]> (c)""",
        17,
        5,
    ),
    "pools_opset_22": (f"c = MaxPool <{WINDOW}> (a)\nb = AveragePool <{WINDOW}> (c)", 22),
    "dilated_pool": ("b = MaxPool <kernel_shape = [2, 2], dilations = [2, 2]> (a)",),
    "unpool": (
        """c = MaxPool <kernel_shape = [6, 8]> (a)
        i = Constant <value = int64[2, 4, 1, 1] {0, 5, 10, 15, 17, 22, 27, 28}> ()
        b = MaxUnpool <kernel_shape = [2, 2]> (c, i)""",
    ),
    "lp_pool_and_lrn": (f"c = LpPool <{WINDOW}> (a)\nb = LRN <size = 3> (c)",),
    "global_pools": ("c = GlobalAveragePool (a)\nd = GlobalMaxPool (a)\nb = Sum (a, c, d)",),
    "norms": (
        """c = Abs (a)
        d = BatchNormalization (c, scale, bias, bias, scale)
        b = InstanceNormalization (d, scale, bias)""",
    ),
    "norms_1d": ("b = InstanceNormalization (a, scale, bias)", 17, 3),
    "group_norm": ("b = GroupNormalization <num_groups = 2> (a, scale, bias)", 21),
    "reshaped_group_norm": (
        """c = Reshape (a, grouped)
        d = InstanceNormalization (c, pair, pair)
        s = Shape (a)
        b = Reshape (d, s)""",
    ),
    "blocks": (
        """c = SpaceToDepth <blocksize = 2> (a)
        d = DepthToSpace <blocksize = 2, mode = "CRD"> (c)
        b = DepthToSpace <blocksize = 2> (d)""",
        17,
        4,
        1,
    ),
    "blocks_opset_9": ("b = DepthToSpace <blocksize = 2> (a)", 9, 4, 1),
    "resize_linear": (
        """c = Resize <mode = "linear"> (a, "", twice)
        d = Conv (c, w, bias)
        b = Resize <mode = "linear", coordinate_transformation_mode = "align_corners">
            (d, "", "", sizes)""",
    ),
    "resize_nearest": ('b = Resize (a, "", twice)',),
    "resize_cubic": ('b = Resize <mode = "cubic"> (a, "", twice)',),
    "resize_opset_10": ('b = Resize <mode = "linear"> (a, twice)', 10),
    "upsample": ('b = Upsample <mode = "linear"> (a, twice)', 9),
    "grid_sample": ("b = GridSample (a, grid)",),
    "roi_align": (
        """r = Constant <value = float[1, 4] {1, 1, 6, 4}> ()
        b = RoiAlign <output_height = 2, output_width = 3> (a, r, one)""",
    ),
    "quantized": (
        """q = QuantizeLinear (a, step, zero)
        k = QuantizeLinear (kernel, step, zero)
        c = QLinearConv (q, step, zero, k, step, zero, step, zero)
        p = MaxPool <kernel_shape = [2, 2]> (c)
        b = DequantizeLinear (p, step, zero)""",
    ),
    "copies": (
        """c = Pad <mode = "reflect"> (a, widths)
        d = Tile (c, repeats)
        e = Slice (d, starts, stops, space)
        f, g = Split <axis = 1> (e)
        h = Concat <axis = 1> (g, f)
        b = Gather <axis = 1> (h, picks)""",
    ),
    "along_axes": (
        """c = PRelu (a, slope)
        d = Softmax <axis = 1> (c)
        e = CumSum (d, one)
        m = ReduceMean <axes = [2, 3]> (e)
        s = ReduceSum (c, one)
        t = ReduceMax <axes = [2]> (c)
        i = ArgMax <axis = 1> (c)
        f = Cast <to = 1> (i)
        b = Sum (e, m, s, t, f)""",
    ),
}


@pytest.mark.parametrize("name", OPS)
def test_op(name, spelling, tmp_path):
    check(saved(between_convolutions(*OPS[name]), tmp_path), spelling, tmp_path)


@pytest.mark.parametrize("through", ["tflite", "rx"])
def test_resize_from_another_format(through, spelling, tmp_path):
    source = saved(between_convolutions(*OPS["resize_linear"]), tmp_path)
    check(source, spelling, tmp_path, through)


@pytest.mark.parametrize(
    "path", sorted((TESTS / "data" / "webgpu").glob("*.onnxtxt")), ids=lambda path: path.stem
)
def test_former_fault(path, spelling, tmp_path):
    check(saved(score.load(path), tmp_path), spelling, tmp_path)


@pytest.mark.parametrize(
    "name", sorted(path.stem for path in (TESTS / "data" / "corpus").glob("*.skel"))
)
def test_corpus(name, spelling, corpus_model, tmp_path):
    check(corpus_model(name), spelling, tmp_path)
