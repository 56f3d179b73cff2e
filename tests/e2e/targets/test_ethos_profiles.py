"""The profiles ethos-u85 and ethos-u55, held to ai-edge-quantizer and Vela."""

import numpy as np
import pytest
from probes import (
    breaks,
    disagreements,
    op,
    pair,
    real,
    runs,
    save_all,
    unprobed,
    weights,
)
from tflite_source import Info, Net, fed
from vela_judge import ACCELERATORS, judged, runs_wholly

IMAGE = (1, 6, 6, 4)
CODES = Info("int8", scale=0.1)


def image():
    return real(*IMAGE)


def positive(*shape):
    return fed(np.abs(weights(*shape)) + 1)


def codes(*shape, dtype="int8", scale=0.1):
    return fed(np.ones(shape, dtype), scale=scale)


def numbers(*values):
    """A list that is known only at run time."""
    return fed(np.array(values, np.int32))


def on_codes(code, *others, dtype="int8", shape=IMAGE, **options):
    """The result has the image's scale."""
    out = Info(dtype, scale=0.1, shape=shape)
    return op(code, codes(*IMAGE, dtype=dtype), *others, out=out, **options)


def window(stride=1, dilation=None, padding="VALID"):
    dilations = {"dilation_h_factor": dilation, "dilation_w_factor": dilation} if dilation else {}
    return {"stride_h": stride, "stride_w": stride, "padding": padding} | dilations


def conv(size=12, **options):
    return op(
        "CONV_2D", real(1, size, size, 4), weights(4, 3, 3, 4), weights(4), **window(**options)
    )


def conv_after(code, *operands, stride):
    net = Net()
    x = net.op(code, real(1, 12, 12, 4), *operands)
    return net.returning(net.op("CONV_2D", x, weights(4, 3, 3, 4), weights(4), **window(stride)))


def scaled_slice():
    """The second slice is there because a probe is about its last operator."""
    net = Net()
    x = net.tensor(real(3, 4, 4, 6, 8))
    first = net.op("SLICE", x, [0] * 5, [1, 4, 4, 6, 8])
    scaled = net.op("MUL", net.op("RESHAPE", first, [4, 4, 6, 8]), np.float32(0.3))
    return net.returning(scaled, net.op("SLICE", x, [1, 0, 0, 0, 0], [1, 4, 4, 6, 8]))


def depthwise(**options):
    operands = real(1, 12, 12, 4), weights(1, 3, 3, 4), weights(4)
    return op("DEPTHWISE_CONV_2D", *operands, depth_multiplier=1, **window(**options))


def transposed_conv(height, width, strides, padding="SAME", rows=4, kernel_rows=3):
    operands = [1, height, width, 2], weights(2, kernel_rows, 3, 4), real(1, rows, 4, 4)
    options = {"stride_h": strides[0], "stride_w": strides[1], "padding": padding}
    return op("TRANSPOSE_CONV", *operands, **options)


def pool(code, size, height, width, **options):
    sides = {"filter_height": height, "filter_width": width}
    return op(code, real(1, *size, 1), **sides, **window(**options))


def mean(shape, *axes):
    return op("MEAN", real(*shape), list(axes), keep_dims=True)


def strided(*steps):
    return op("STRIDED_SLICE", real(4, 4, 4, 4), [0] * 4, [4] * 4, list(steps))


def bilinear(height, width, source=(4, 4), **options):
    return op("RESIZE_BILINEAR", real(1, *source, 2), [height, width], **options)


def nearest(height, width, source=(4, 4), **options):
    return op("RESIZE_NEAREST_NEIGHBOR", real(1, *source, 2), [height, width], **options)


def transpose(shape, *perm):
    return op("TRANSPOSE", real(*shape), list(perm))


def product(rows, terms, columns):
    return op("BATCH_MATMUL", real(1, rows, terms), real(1, terms, columns))


def element_wise_probes():
    for code in ("ADD", "SUB", "MUL", "MAXIMUM", "SQUARED_DIFFERENCE"):
        yield runs(op(code, image(), image()))
        yield runs(op(code, real(2, 3, 1, 4), weights(1, 3, 5, 1)))
    for code in ("GELU", "HARD_SWISH", "LOGISTIC", "RELU", "TANH"):
        yield runs(op(code, image()))
    yield runs(op("ADD", real(2, 3, 2, 3, 4), real(3, 1, 3, 1)))
    yield runs(op("MAXIMUM", image(), np.float32(0)))
    yield breaks("broadcast", op("MAXIMUM", image(), weights(4)))
    yield runs(on_codes("RSQRT"))
    yield runs(op("QUANTIZE", codes(*IMAGE, scale=0.2), out=CODES))
    yield runs(on_codes("ADD", codes(*IMAGE, dtype="int16"), dtype="int16"))
    yield runs(on_codes("ADD", codes(*IMAGE, dtype="uint8"), dtype="uint8"))
    yield breaks("type", op("QUANTIZE", image(), out=CODES))
    yield breaks("type", on_codes("GELU", dtype="int16"))
    yield breaks("type", on_codes("ELU", dtype="int16"))
    yield breaks("type", on_codes("RSQRT", dtype="uint8"))
    yield breaks("scales", on_codes("MAXIMUM", codes(*IMAGE, scale=0.2)))
    for code in ("SQUARE", "SIN", "FLOOR"):
        yield breaks("op", op(code, image()))
    yield breaks("op", on_codes("SQRT"))


def unquantized_probes():
    """Vela runs these, but only a model that came quantized has them in integers."""
    for code in ("ABS", "NEG", "ELU", "EXP", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1"):
        yield from pair("quantizer", on_codes(code), op(code, image()))
    yield from pair("type", on_codes("LOG"), on_codes("LOG", dtype="uint8"))
    yield breaks(
        "type", op("ABS", fed(np.ones(IMAGE, np.float16)), out=Info("float16", shape=IMAGE))
    )
    slopes = Info("int8", np.arange(1, 5, dtype=np.int8), scale=0.1)
    for code, in_codes, in_floats, shape, options in [
        ("LEAKY_RELU", [], [], IMAGE, {"alpha": 0.2}),
        ("PRELU", [slopes], [weights(4)], IMAGE, {}),
        ("MINIMUM", [codes(*IMAGE)], [image()], IMAGE, {}),
        ("REDUCE_MAX", [[3]], [[3]], (1, 6, 6), {}),
        ("EXPAND_DIMS", [0], [0], (1, *IMAGE), {}),
        ("SQUEEZE", [], [], IMAGE[1:], {"squeeze_dims": [0]}),
        ("TILE", [[1, 2, 1, 3]], [[1, 2, 1, 3]], (1, 12, 6, 12), {}),
    ]:
        yield runs(on_codes(code, *in_codes, shape=shape, **options))
        yield breaks("quantizer", op(code, image(), *in_floats, **options))
    yield runs(op("SPLIT_V", codes(*IMAGE), [1, 3], 3, out=[CODES] * 2, num_splits=2))


def movement_probes():
    widths = [[0, 0], [1, 2], [2, 1], [0, 0]]
    yield runs(op("RESHAPE", image(), [2, 3, 2, 3, 4]))
    yield runs(op("CONCATENATION", *[real(2, 2, 3, 2, 2)] * 7, axis=1))
    yield runs(op("PACK", image(), image(), values_count=2, axis=1))
    yield runs(op("UNPACK", image(), out=["float32"] * 4, num=4, axis=3))
    yield runs(op("SPLIT", 3, image(), out=["float32"] * 2, num_splits=2))
    yield runs(op("PAD", real(2, 3, 3, 4), [[1, 1]] * 4))
    yield runs(op("PADV2", image(), widths, np.float32(0.5)))
    yield runs(op("MIRROR_PAD", image(), widths, mode="REFLECT"))
    yield runs(op("MIRROR_PAD", image(), widths, mode="SYMMETRIC"))
    yield runs(op("SLICE", real(2, 3, 4, 3, 2), [1, 1, 1, 1, 1], [1, 1, 2, 2, 1]))
    yield breaks("type", on_codes("SLICE", numbers(0, 0, 0, 0), list(IMAGE)))
    yield from pair("strides", strided(1, 2, 3, 1), strided(2, 1, 1, 1), strided(1, 1, 1, 2))
    yield breaks("strides", op("STRIDED_SLICE", real(4, 4), [3, 0], [0, 4], [-1, 1]))
    yield runs(transpose(IMAGE, 0, 3, 1, 2))
    yield runs(transpose((2, 3, 2, 3, 2, 3), 5, 3, 1, 0, 2, 4))
    deep = (2,) * 9
    reverse = list(range(8, -1, -1))
    out = Info("int8", scale=0.1, shape=deep)
    yield breaks("rank", op("TRANSPOSE", codes(*deep), reverse, out=out))


def window_probes():
    yield from map(
        runs, [conv(), conv(stride=3, padding="SAME"), conv(stride=4), depthwise(stride=3)]
    )
    yield from map(runs, [conv(dilation=5), depthwise(dilation=3)])
    yield runs(op("CONV_2D", real(2, 5, 5, 4), weights(4, 3, 3, 2), weights(4), **window()))
    yield runs(op("FULLY_CONNECTED", real(2, 3, 8), weights(4, 8), weights(4), keep_num_dims=True))
    yield breaks("constant", op("FULLY_CONNECTED", real(3, 4), weights(5, 4), real(5)))
    yield runs(op("FULLY_CONNECTED", real(3, 4), real(5, 4), None))
    yield runs(conv_after("PAD", [[0, 0], [1, 1], [1, 1], [0, 0]], stride=3))
    yield runs(conv_after("SLICE", [0, 1, 1, 0], [1, 11, 11, 4], stride=4))
    yield runs(transposed_conv(9, 9, (2, 2), "VALID"))
    yield from pair("padding", transposed_conv(8, 8, (2, 2)), transposed_conv(7, 7, (2, 2)))
    yield breaks("constant", op("TRANSPOSE_CONV", IMAGE, real(4, 1, 1, 4), image(), **window()))
    for code in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        yield from pair("window/size", pool(code, (257, 2), 256, 1), pool(code, (257, 2), 257, 1))
    same = {"padding": "SAME"}
    yield runs(pool("MAX_POOL_2D", (12, 12), 9, 9, **same))
    yield runs(pool("AVERAGE_POOL_2D", (18, 18), 9, 9, stride=9, **same))
    yield runs(pool("AVERAGE_POOL_2D", (12, 12), 8, 8, **same))
    yield breaks("padding", pool("AVERAGE_POOL_2D", (12, 12), 9, 9, **same))


def reduction_probes():
    for code in ("SUM", "REDUCE_MIN"):
        yield runs(op(code, real(2, 3, 4, 5), [1, 3]))
    yield runs(op("SUM", positive(1, 65536), [1]))
    yield from pair("rank/batch", mean((1, 3, 4, 5), 1, 2), mean((2, 3, 4, 5), 1, 2))
    yield from pair("rank/channels", mean((6, 1, 5), 2), mean((2, 3, 5), 2), mean((1, 2, 3, 5), -1))
    yield runs(mean((2, 1, 3, 4, 3), 2, 3))
    yield from pair("length", mean((1, 4096, 2), 1), mean((1, 4097, 2), 1))
    yield runs(op("SOFTMAX", real(256, 256, 2), beta=1.0))
    yield breaks("length", op("SOFTMAX", real(256, 257, 2), beta=1.0))
    yield breaks("size", op("SOFTMAX", real(2, 65537), beta=1.0))
    yield runs(on_codes("BATCH_MATMUL", Info("int8", np.ones((4, 4), np.int8), scale=0.1)))
    yield breaks("weights", op("BATCH_MATMUL", real(2, 5, 4), weights(2, 4, 3)))
    yield breaks("weights", op("BATCH_MATMUL", weights(2, 5, 4), real(2, 4, 3)))
    yield runs(op("SUM", real(1, 65536, 2), [1]))
    yield runs(op("BATCH_MATMUL", real(2, 3, 4, 5), real(3, 6, 5), adj_y=True))


def resize_probes():
    corners = {"align_corners": True}
    yield from map(runs, [bilinear(8, 8), bilinear(32, 32), bilinear(13, 13, **corners)])
    yield runs(bilinear(8, 8, half_pixel_centers=True))
    yield runs(nearest(1, 8, source=(1, 4)))
    yield runs(bilinear(3, 5, source=(1, 1), half_pixel_centers=True))
    yield from map(runs, [nearest(8, 8), nearest(32, 32, half_pixel_centers=True)])
    for net in (bilinear(12, 12), bilinear(2, 2), bilinear(8, 8, **corners)):
        yield breaks("factor", net)
    yield breaks("factor/size", nearest(2050, 2, source=(2, 2)))


def differing_probes():
    """The U85 runs each of these, and the U55 finds this limit broken."""
    mask = fed(np.ones(IMAGE, bool))
    truths = Info("bool", shape=IMAGE)
    yield "op", on_codes("DIV", codes(*IMAGE))
    for code in ("EQUAL", "NOT_EQUAL"):
        yield "op", op(code, image(), image(), out=truths)
    for code in ("SELECT", "SELECT_V2"):
        yield "op", op(code, mask, codes(*IMAGE), codes(*IMAGE), out=CODES)
    yield "op", op("GATHER", real(5, 4), [3, 0, 3])
    yield "op", on_codes("REVERSE_V2", [2])
    yield "padding", conv(size=13, stride=4, padding="SAME")
    yield "strides", conv(stride=4, dilation=2)
    yield "strides/pad", conv_after("PAD", [[0, 0], [1, 1], [1, 1], [0, 0]], stride=4)
    yield "rank", scaled_slice()
    yield "strides", depthwise(stride=4)
    yield "strides", transposed_conv(12, 12, (3, 3))
    yield "strides", transposed_conv(4, 8, (1, 2))
    yield "padding/strides", pool("MAX_POOL_2D", (13, 13), 3, 3, stride=4, padding="SAME")
    yield "size", product(1, 65537, 1)
    yield "factor/centres", bilinear(16, 16, half_pixel_centers=True)
    yield "batch", op("RESIZE_BILINEAR", real(3, 4, 4, 2), [8, 8])
    yield "size", op("SUM", positive(1, 65537), [1])
    yield "size", op("SUM", real(65537, 3, 2), [1])
    yield "constant", op("CONV_2D", image(), real(4, 3, 3, 4), weights(4), **window())
    yield "factor", bilinear(8, 16)
    yield "factor", bilinear(64, 64)
    yield "factor", nearest(12, 12)
    yield "factor", nearest(2, 2)
    yield "length", transpose((2, 65537), 1, 0)
    yield "batch/size", transpose((2, 2, 257, 256), 0, 2, 1, 3)


def probes_for(target):
    probes = [*element_wise_probes(), *unquantized_probes(), *movement_probes()]
    probes += [*window_probes(), *reduction_probes(), *resize_probes()]
    probes += [runs(transpose((2, 65536), 1, 0)), runs(transpose((2, 2, 256, 256), 0, 2, 1, 3))]
    probes.append(runs(transposed_conv(1, 8, (1, 2), rows=1, kernel_rows=1)))
    if target == "ethos-u55":
        return probes + [breaks(limit, net) for limit, net in differing_probes()]
    return [
        *probes,
        *(runs(net) for _, net in differing_probes()),
        breaks("axes", op("GATHER", real(5, 4), [3, 0, 3], axis=1)),
        breaks("grid", nearest(7, 7, half_pixel_centers=True, align_corners=True)),
        breaks("type", op("GATHER", real(5, 4), fed(np.array([1], np.int64)))),
        breaks("type", op("EQUAL", image(), codes(*IMAGE), out=Info("bool", shape=IMAGE))),
        breaks("quantizer", op("REVERSE_V2", image(), [2])),
    ]


@pytest.mark.parametrize("target", ACCELERATORS)
def test_every_limit_has_a_probe(target):
    assert unprobed(probes_for(target), target) == []


def is_float(probe):
    tensors = probe.net.graph.tensors
    is_fed_floats = all(data.dtype == np.float32 for data in probe.net.feeds.values())
    return is_fed_floats and not any(tensor.quantization for tensor in tensors)


@pytest.mark.npu
@pytest.mark.parametrize("target", ACCELERATORS)
@pytest.mark.parametrize("floats", [True, False], ids=["quantized_here", "as_it_is"])
def test_the_profile_agrees_with_vela(target, floats, tmp_path):
    probes = [probe for probe in probes_for(target) if is_float(probe) == floats]
    paths = save_all(probes, tmp_path)
    reports = judged(paths, target, *([] if floats else ["--as-is"]))
    assert disagreements(probes, paths, target, [runs_wholly(report) for report in reports]) == []
