"""Suppressing boxes, from ONNX to TFLite and from TFLite to ONNX."""

import shutil

import litert
import numpy as np
import pytest
import tflite_source
from flatbuffers import flexbuffers
from onnx_chains import assert_right_everywhere, floats, model_of
from onnx_support import TESTS, kinds, reaxis
from score import run_onnx
from tflite_source import Info, Net, assert_close, assert_converts, constant, fed, operator_names

GAPS = TESTS / "data" / "gaps"
F32 = np.float32


def coarse(*shape, seed=0):
    """So few values that there are ties, overlaps at a threshold, and boxes without area."""
    return np.round(floats(*shape, seed=seed) * 3) / 2


def test_the_tail_of_a_detector(tmp_path):
    model = (GAPS / "yolo_nms.onnxtxt").read_text()
    feeds = [{"x": floats(1, 2, 4, 4, seed=seed)} for seed in range(3)]
    again, tflite = assert_right_everywhere(model, tmp_path, *feeds, flags=["--verify"])
    assert "NonMaxSuppression" in kinds(again)
    assert "NON_MAX_SUPPRESSION_V4" in operator_names(tflite)
    assert "WHILE" not in operator_names(tflite)


@pytest.mark.parametrize("centred", [0, 1])
@pytest.mark.parametrize(("batch", "classes"), [(1, 1), (2, 3), ("B", "C")])
@pytest.mark.parametrize("parameters", ["limit, overlap, least", "limit, overlap", "all, half"])
def test_onnx_suppression_keeps_the_same_boxes(parameters, batch, classes, centred, tmp_path):
    model = model_of(
        f"(float[{batch},N,4] boxes, float[{batch},{classes},N] scores, int64[1] limit,"
        " float[1] overlap, float[1] least) => (int64[?,3] y)",
        f"y = NonMaxSuppression <center_point_box = {centred}> (boxes, scores, {parameters})",
        all=[2**63 - 1],
        half=F32([0.5]),
    )
    path = litert.convert(model, tmp_path)
    images, kinds_of_box = (3, 2) if batch == "B" else (batch, classes)
    cases = [(40, 9, 0.5, -1), (40, 99, 0, 0), (40, 99, 1, 0.5), (40, 0, 0.25, 0)]
    cases += [(40, -1, 0.25, 0), (7, 3, 0.25, 9), (1, 3, 0.25, -9), (0, 3, 0.25, 0)]
    for seed, (count, limit, overlap, least) in enumerate(cases):
        feeds = {
            "boxes": coarse(images, count, 4, seed=seed),
            "scores": coarse(images, kinds_of_box, count, seed=seed),
            "limit": np.array([limit]),
            "overlap": F32([overlap]),
            "least": F32([least]),
        }
        for resolver in litert.RESOLVERS:
            litert.assert_matches(litert.run(path, feeds, resolver), run_onnx(model, feeds))


SECOND_STAGES = {
    "masks": "c = Conv <pads = [1, 1, 1, 1]> (x, w) s = Add (c, x) a = Relu (s)"
    "r = ConvTranspose <strides = [2, 2]> (a, w)",
    "pool": "r = MaxPool <kernel_shape = [2, 2]> (x)",
    "blocks": "r = DepthToSpace <blocksize = 2> (x)",
    "resize": 'r = Resize <mode = "linear"> (x, "", twice)',
    "resize_of_channels": "t = Transpose <perm = [1, 0, 2, 3]> (x)"
    'r = Resize <mode = "linear"> (t, "", twice)',
    "attention": "t = Flatten (x) u = Transpose (t) p = MatMul (t, u) s = Softmax (p)"
    "r = MatMul (s, t)",
    "product_over_the_batch": "c = Conv (x, w) s = Sigmoid (c) t = Flatten (s) u = Transpose (t)"
    "p = MatMul (u, t) r = Sigmoid (p)",
    "quantized": "q = QuantizeLinear (x, step, zero) d = DequantizeLinear (q, step, zero)"
    "k = DequantizeLinear (codes, step, zero) c = Conv (d, k) p = QuantizeLinear (c, step, zero)"
    "r = DequantizeLinear (p, step, zero)",
    "sum_of_the_batch": "c = Conv (x, w) s = Sigmoid (c) r = ReduceSum (s, first)",
}


@pytest.mark.parametrize("stage", SECOND_STAGES)
def test_a_second_stage_runs_when_nothing_is_found(stage, tmp_path):
    """A row is added to have an output."""
    model = model_of(
        "(float[3,4,6,6] all, bool[3] keep) => (float[?] y)",
        f"x = Compress <axis = 0> (all, keep) {SECOND_STAGES[stage]}"
        " flat = Reshape (r, any) y = Concat <axis = 0> (flat, twice)",
        w=floats(4, 4, 3, 3),
        twice=F32([1, 1, 2, 2]),
        codes=np.int8(floats(4, 4, 1, 1) * 3) * 4,
        step=F32(0.25),
        zero=np.int8(0),
        first=[0],
        any=[-1],
    )
    feeds = [{"all": floats(3, 4, 6, 6), "keep": np.arange(3) < count} for count in (0, 2)]
    assert_right_everywhere(model, tmp_path, *feeds)


def test_a_file_of_tensorflow(tmp_path):
    source = shutil.copy(GAPS / "builtin_nms.tflite", tmp_path / "source.tflite")
    as_onnx, as_tflite = assert_converts(source, [floats(8, 4)], [floats(8, 4, seed=1)])
    assert "NonMaxSuppression" in kinds(as_onnx)
    assert "NON_MAX_SUPPRESSION_V4" in operator_names(as_tflite)


@pytest.mark.parametrize("sigma", [None, 0, 0.3])
@pytest.mark.parametrize("is_fed", [False, True])
def test_tflite_suppression_picks_the_same_boxes(sigma, is_fed, tmp_path):
    """The scores differ, since the kernel breaks ties in no particular order."""
    net = Net()
    given = fed if is_fed else constant
    operands = [fed(floats(30, 4)), fed(floats(30)), given(np.array(12, np.int32))]
    operands += [given(np.array(value, F32)) for value in (0.5, -0.2 if not sigma else 0.1)]
    indices = Info("int32", shape=(12,), dynamic=(0,) * is_fed)
    if sigma is None:
        results = net.op("NON_MAX_SUPPRESSION_V4", *operands, out=[indices, "int32"])
    else:
        types = [indices, "float32", "int32"]
        results = net.op("NON_MAX_SUPPRESSION_V5", *operands, F32(sigma), out=types)
    first = list(net.feeds.values())
    feeds = [[coarse(30, 4, seed=seed), *first[1:]] for seed in range(3)]
    feeds.append([first[0], first[1] - 9, *first[2:]])
    if is_fed:
        feeds += [[*first[:3], np.array(overlap, F32), first[4]] for overlap in (0, 1, 1.5)]
    assert_converts(net.returning(*results).save(tmp_path), first, *feeds)


def post_process(dtype="float32", columns=4, background=1, **options):
    options = {
        "max_detections": 8,
        "max_classes_per_detection": 1,
        "nms_score_threshold": 0.5,
        "nms_iou_threshold": 0.3,
        "num_classes": 3,
        "y_scale": 10.0,
        "x_scale": 8.0,
        "h_scale": 5.0,
        "w_scale": 4.0,
    } | options
    data = [
        floats(1, 40, columns),
        floats(1, 40, 3 + background) / 2 + 0.5,
        floats(40, 4) / 4 + 0.5,
    ]
    parameters = [{}] * 3
    if dtype == "uint8":
        parameters = [{"scale": 1 / 128, "zero": 128}, {"scale": 1 / 256}, {"scale": 1 / 256}]
        data = [
            (x / each["scale"] + each.get("zero", 0)).astype(np.uint8)
            for x, each in zip(data, parameters, strict=True)
        ]
    net = Net()
    makers = zip((fed, fed, constant), data, parameters, strict=True)
    results = net.op(
        "CUSTOM",
        *(make(x, **each) for make, x, each in makers),
        out=["float32"] * 4,
        custom=("TFLite_Detection_PostProcess", flexbuffers.Dumps(options)),
    )
    return net.returning(*results)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"columns": 6, "background": 0, "max_detections": 30},
        {"max_classes_per_detection": 2},
        {"max_classes_per_detection": 4},
        {"use_regular_nms": True},
        {"use_regular_nms": True, "detections_per_class": 2},
        {"nms_score_threshold": 2.0},
        {"nms_score_threshold": 2.0, "use_regular_nms": True},
        {"dtype": "uint8", "max_detections": 30},
        {"dtype": "uint8", "use_regular_nms": True, "max_detections": 60},
    ],
    ids=str,
)
def test_detection_post_process(options, tmp_path):
    net = post_process(**options)
    source, feeds = net.save(tmp_path), list(net.feeds.values())
    expected = tflite_source.run(source, feeds)
    count = int(expected[3][0])
    assert (count > 0) == (options.get("nms_score_threshold") is None)
    # The kernel leaves the rest of its outputs unwritten.
    classes = options.get("max_classes_per_detection", 1)
    slots = np.arange(expected[2].size)
    for result in expected[:3]:
        result[0, (slots // classes >= count) | (slots % classes >= 3)] = 0
    as_onnx = tflite_source.converted(source, ".onnx", "--verify")
    assert_close(tflite_source.run(as_onnx, feeds), expected)
    built_in = tflite_source.converted(as_onnx, ".tflite")
    assert_close(tflite_source.run(built_in, feeds), expected)
    assert operator_names(tflite_source.converted(source, ".tflite")) == operator_names(source)


def test_damaged_options_leave_the_post_process_opaque(tmp_path):
    net = post_process()
    net.graph.operators[0].customOptions = [200, 36, 1]
    error = reaxis("convert", net.save(tmp_path), "-o", tmp_path / "out.onnx", code=1)
    assert "TFLite_Detection_PostProcess" in error


def test_a_transposed_convolution_whose_shape_is_an_input(tmp_path):
    source = shutil.copy(GAPS / "deconv_shape_is_input.tflite", tmp_path / "source.tflite")
    inputs = tflite_source.unpack(source).subgraphs[0].inputs
    feeds = {0: np.array([1, 4, 4, 2], np.int32), 2: floats(1, 2, 2, 3)}
    assert_converts(source, [feeds[number] for number in inputs])


@pytest.mark.parametrize(
    ("padding", "sizes"), [("SAME", [(6, 8), (5, 7)]), ("VALID", [(7, 9), (8, 10)])]
)
def test_a_computed_shape_decides_the_padding(padding, sizes, tmp_path):
    net = Net()
    shapes = [np.array([1, *size, 2], np.int32) for size in sizes]
    operands = fed(shapes[0]), floats(2, 3, 3, 3), fed(floats(1, 3, 4, 3))
    result = Info(shape=(1, 1, 1, 2), dynamic=(1, 2))
    y = net.op("TRANSPOSE_CONV", *operands, out=result, padding=padding, stride_h=2, stride_w=2)
    assert_converts(
        net.returning(y).save(tmp_path), *([shape, floats(1, 3, 4, 3)] for shape in shapes)
    )
