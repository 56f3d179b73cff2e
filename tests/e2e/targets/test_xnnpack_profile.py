"""The profile xnnpack against LiteRT's XNNPACK delegate, on both sides of each limit."""

import cpu
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from probes import breaks, disagreements, op, pair, real, runs, save_all, unprobed, weights
from tflite_source import Info, Net, constant, fed

pytestmark = pytest.mark.slow

IMAGE = (1, 6, 6, 4)
FLOAT_ONLY = "ABS CEIL COS EXP FLOOR GELU HARD_SWISH LOG NEG RELU RELU6 RELU_N1_TO_1 ROUND RSQRT"
FLOAT_ONLY += " SIN SQRT SQUARE"
STEPS = {"stride_h": 1, "stride_w": 1, "padding": "SAME"}
WIDTHS = [[0, 0], [1, 1], [1, 1], [0, 0]]


def codes(*shape, dtype="int8", scale=0.1, zero=0):
    return fed(np.ones(shape, dtype), scale=scale, zero=zero)


def result(dtype="int8", scale=0.1, zero=0, shape=None):
    return Info(dtype, scale=scale, zero=zero, shape=shape)


def code_weights(*shape, dtype="int8", scale=0.1, **rest):
    return constant(np.ones(shape, dtype), scale=scale, **rest)


def code_bias(count):
    return code_weights(count, dtype="int32", scale=0.01)


def given(values, dtype=np.int32):
    """An operand that is known only at run time."""
    return fed(np.array(values, dtype))


def in_each_type(make, dtypes=("int8", "uint8")):
    """`make` gets a function that gives an input of some shape, and the result's description."""
    nets = [make(real, "float32")]
    for dtype in dtypes:
        nets.append(make(lambda *shape, dtype=dtype: codes(*shape, dtype=dtype), result(dtype)))
    return [runs(net) for net in nets]


def unary():
    for code in FLOAT_ONLY.split():
        yield runs(op(code, real(2, 3), out=Info(shape=(2, 3))))
    for code in ("ABS", "GELU", "HARD_SWISH", "RELU", "RELU6"):
        yield breaks("type", op(code, codes(2, 3), out=result()))
    for code, scale in (("LOGISTIC", 1 / 256), ("TANH", 1 / 128)):
        yield runs(op(code, real(2, 3)))
        zero = -128 if code == "LOGISTIC" else 0
        yield runs(op(code, codes(2, 3), out=result(scale=scale, zero=zero)))
        yield runs(op(code, codes(2, 3, dtype="uint8"), out=result("uint8", scale, zero + 128)))
    yield from in_each_type(lambda x, out: op("ELU", x(2, 3), out=out), ["int8"])
    yield from in_each_type(lambda x, out: op("LEAKY_RELU", x(2, 3), alpha=0.1, out=out))
    yield breaks("type", op("ELU", codes(3, dtype="uint8"), out=result("uint8", shape=(3,))))
    yield breaks("alpha", op("LEAKY_RELU", real(2, 3), alpha=0))
    yield from pair(
        "scales",
        op("LEAKY_RELU", codes(2, 3), alpha=0.004, out=result()),
        op("LEAKY_RELU", codes(2, 3), alpha=0.003, out=result()),
        op("LEAKY_RELU", codes(2, 3, scale=13), alpha=0.1, out=result()),
    )
    yield from pair("beta", op("SOFTMAX", real(2, 3), beta=1), op("SOFTMAX", real(2, 3), beta=2))
    yield breaks("type", op("SOFTMAX", codes(2, 3), beta=1, out=result(scale=1 / 256, zero=-128)))
    yield from pair("rank", op("ABS", real(*[2] * 6)), op("ABS", real(*[2] * 7)))
    yield breaks("size", op("ABS", real(2, 0), out=Info(shape=(2, 0))))
    yield runs(op("ABS", real(2, 3, dynamic=(0, 1)), out=Info(shape=(2, 3), dynamic=(0, 1))))


def binary():
    for code in ("DIV", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE"):
        yield runs(op(code, real(2, 3), real(3)))
    yield breaks("type", op("MAXIMUM", codes(2, 3), codes(3), out=result()))
    for code in ("ADD", "SUB", "MUL"):
        yield from in_each_type(lambda x, out, code=code: op(code, x(2, 3), x(3), out=out))
    yield breaks("type", op("ADD", given([1]), given([2]), out="int32"))
    yield from pair("constant", *(op("PRELU", real(2, 3), s) for s in (weights(3), real(3))))
    for code, within, beyond in (
        ("ADD", 1e-4, 9e-5),
        ("SUB", 25, 26),
        ("MUL", 1.6e-5, 1.5e-5),
        ("MUL", 250, 260),
    ):
        nets = (op(code, codes(3), codes(3, scale=s), out=result()) for s in (within, beyond))
        yield from pair("scales", *nets)
    nets = (op("ADD", real(3), real(3), fused_activation_function=f) for f in ("RELU6", "TANH"))
    yield from pair("activation", *nets)


def conversions():
    for dtype in ("int8", "uint8"):
        yield runs(op("QUANTIZE", real(3), out=result(dtype)))
        yield runs(op("DEQUANTIZE", codes(3, dtype=dtype)))
    yield breaks("type", op("QUANTIZE", real(3), out=result("int16")))
    yield breaks("type/mixed", op("QUANTIZE", codes(3), out=result("uint8")))
    yield breaks("quantization", op("QUANTIZE", real(2), out=result(scale=[0.1, 0.2])))
    yield breaks("quantization/operand", op("DEQUANTIZE", codes(2, scale=[0.1, 0.2])))
    for within, beyond in ((12, 13), (4e-4, 3.8e-4)):
        nets = (op("QUANTIZE", codes(3, scale=s), out=result()) for s in (within, beyond))
        yield from pair("scales", *nets)
    for stored in (np.ones((2, 3), np.float16), code_weights(2, 3, scale=[0.1, 0.2])):
        net = Net()
        yield runs(
            net.returning(net.op("FULLY_CONNECTED", real(1, 3), net.op("DEQUANTIZE", stored)))
        )


def transposed(kernel, stride=1, padding="SAME", shape=None, x=None, out="float32"):
    side = 6 * stride if padding == "SAME" else 5 * stride + 2
    return op(
        "TRANSPOSE_CONV",
        shape or [1, side, side, 4],
        kernel,
        x or real(*IMAGE),
        stride_h=stride,
        stride_w=stride,
        padding=padding,
        out=out,
    )


def convolutions():
    for code, kernel, options in (
        ("CONV_2D", (4, 3, 3, 4), STEPS),
        ("DEPTHWISE_CONV_2D", (1, 3, 3, 4), STEPS | {"depth_multiplier": 1}),
    ):
        yield from pair(
            "constant",
            op(code, real(*IMAGE), weights(*kernel), weights(4), **options),
            op(code, real(*IMAGE), real(*kernel), weights(4), **options),
            op(code, real(*IMAGE), weights(*kernel), real(4), **options),
        )
        for dtype in ("int8", "uint8"):
            operands = codes(*IMAGE, dtype=dtype), code_weights(*kernel, dtype=dtype), code_bias(4)
            yield runs(op(code, *operands, out=result(dtype), **options))
        hybrid = code_weights(*kernel, scale=[0.1] * 4, axis=0 if code == "CONV_2D" else 3)
        net = op(code, real(*IMAGE), hybrid, weights(4), **options)
        yield runs(net) if code == "CONV_2D" else breaks("weights", net)
    yield runs(op("CONV_2D", real(*IMAGE), weights(4, 3, 3, 2), weights(4), **STEPS))
    net, unknown = Net(), Info(shape=(1, 1, 1, 1), dynamic=(1, 2, 3))
    image = net.op("RESHAPE", real(*IMAGE), given(IMAGE), out=unknown)
    image = net.op("CONV_2D", image, weights(4, 3, 3, 4), weights(4), out=unknown, **STEPS)
    yield breaks("channels", net.returning(image))
    unbiased = real(*IMAGE), weights(1, 3, 3, 4)
    options = STEPS | {"depth_multiplier": 1, "out": Info(shape=IMAGE)}
    yield breaks("bias", op("DEPTHWISE_CONV_2D", *unbiased, **options))
    kernel = weights(4, 2, 2, 4)
    yield from pair("strides", transposed(kernel, 2), transposed(kernel, 3))
    yield runs(transposed(kernel, 3, "VALID"))
    yield runs(transposed(code_weights(4, 2, 2, 4), x=codes(*IMAGE), out=result()))
    yield breaks("constant", transposed(real(4, 2, 2, 4)))
    yield breaks("shape", transposed(kernel, shape=given(IMAGE)))


def products():
    yield runs(op("FULLY_CONNECTED", real(2, 4), weights(3, 4), weights(3)))
    yield breaks("constant", op("FULLY_CONNECTED", real(2, 4), real(3, 4)))
    yield breaks("constant", op("FULLY_CONNECTED", real(2, 4), weights(3, 4), real(3)))
    yield runs(op("FULLY_CONNECTED", real(2, 4), code_weights(3, 4)))
    yield from pair(
        "weights",
        op("FULLY_CONNECTED", codes(2, 4), code_weights(3, 4), code_bias(3), out=result()),
        op("FULLY_CONNECTED", codes(2, 4), code_weights(3, 4, zero=1), out=result()),
    )
    yield runs(op("BATCH_MATMUL", real(2, 4, 3), real(1, 5, 4), adj_x=True, adj_y=True))
    yield runs(op("BATCH_MATMUL", real(2, 3, 4), weights(2, 4, 5)))
    nets = (
        op("BATCH_MATMUL", codes(2, 3, zero=5), codes(3, 4, zero=z), out=result()) for z in (0, 1)
    )
    yield from pair("zero_point", *nets)


def pool(code, x, window, stride, out="float32"):
    sizes = {"filter_height": window, "filter_width": 2, "stride_h": stride, "stride_w": 2}
    return op(code, x, padding="VALID", out=out, **sizes)


def reductions():
    yield from in_each_type(lambda x, out: pool("MAX_POOL_2D", x(*IMAGE), 2, 2, out))
    yield from pair("window", *(pool("AVERAGE_POOL_2D", real(*IMAGE), 2, s) for s in (2, 3)))
    yield breaks("window", pool("MAX_POOL_2D", real(*IMAGE), 1, 2))
    yield breaks("type", pool("AVERAGE_POOL_2D", codes(*IMAGE), 2, 2, result()))
    for code in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"):
        yield from in_each_type(lambda x, out, code=code: op(code, x(2, 3, 4), [0, 2], out=out))
    yield breaks("constant", op("MEAN", real(2, 3), given([1])))
    yield breaks("axes", op("SUM", real(2, 3), np.zeros(0, np.int32)))
    yield breaks("axes", op("SUM", real(), [0]))


def strided(steps=(1, 1), begin=(0, 1), x=None, **rest):
    return op("STRIDED_SLICE", x or real(4, 6), begin, [3, 5][: len(steps)], steps, **rest)


def copies():
    for make in (
        lambda x, out: op("RESHAPE", x(2, 3), [-1, 2], out=out),
        lambda x, out: op("TRANSPOSE", x(2, 3), [1, 0], out=out),
        lambda x, out: op("PAD", x(*IMAGE), WIDTHS, out=out),
        lambda x, out: op("RESIZE_BILINEAR", x(*IMAGE), [9, 9], out=out),
        lambda x, out: op("DEPTH_TO_SPACE", x(*IMAGE), block_size=2, out=out),
        lambda x, out: op("SPACE_TO_DEPTH", x(*IMAGE), block_size=2, out=out),
        lambda x, out: op("SLICE", x(4, 6), [0, 1], [2, 2], out=out),
        lambda x, out: op("SPLIT", 0, x(4, 6), num_splits=4, out=[out] * 4),
        lambda x, out: op("CONCATENATION", *(x(2, 3) for _ in range(5)), axis=1, out=out),
        lambda x, out: strided(x=x(4, 6), out=out, end_mask=1),
    ):
        yield from in_each_type(make)
    yield breaks("quantization", op("TRANSPOSE", given([[1]], np.int8), [1, 0], out="int8"))
    yield breaks("type/result", op("RESHAPE", given([1, 2]), [2, 1], out="int32"))
    yield runs(op("RESHAPE", real(2, 3), new_shape=[3, 2]))
    yield breaks("shape/flat", op("RESHAPE", real(2, 3), [-1]))
    yield breaks("shape", op("RESHAPE", real(2, 3), given([3, 2])))
    yield breaks("shape", op("RESIZE_BILINEAR", real(*IMAGE), given([9, 9])))
    yield breaks("shape", op("PAD", real(*IMAGE), given(WIDTHS)))
    yield breaks("type/widths", op("PAD", real(*IMAGE), np.array(WIDTHS, np.int64)))
    yield breaks("constant", op("TRANSPOSE", real(2, 3), given([1, 0])))
    yield breaks("block", op("DEPTH_TO_SPACE", real(*IMAGE), block_size=1))
    for count in (1, 6):
        yield breaks("operands", op("CONCATENATION", *(real(2) for _ in range(count)), axis=0))
    parts = (codes(2, dtype="uint8", scale=scale) for scale in (0.1, 0.2))
    yield breaks("scales", op("CONCATENATION", *parts, axis=0, out=result("uint8")))
    for count in (1, 5):
        yield breaks("sizes", op("SPLIT", 0, real(5), num_splits=count, out=["float32"] * count))
    yield breaks("constant", op("SPLIT", given(0), real(4), num_splits=2, out=["float32"] * 2))
    yield runs(op("SLICE", real(4, 6), [0, 1], [-1, -1]))
    yield breaks("shape", op("SLICE", real(4, 6), given([0, 1]), [2, 2]))
    yield breaks("strides", strided(steps=(1, 2)))
    yield breaks("masks", strided(shrink_axis_mask=1))
    yield breaks("masks", strided(steps=(1,), begin=(0,)))
    yield breaks("constant", strided(begin=given([0, 1])))


def lacking():
    for net in (
        op("MIRROR_PAD", real(*IMAGE), WIDTHS, mode="REFLECT"),
        op("PADV2", real(*IMAGE), WIDTHS, weights()),
        op("RESIZE_NEAREST_NEIGHBOR", real(*IMAGE), [12, 12]),
        op("BROADCAST_TO", real(1, 3), [2, 3]),
        op("TILE", real(1, 3), [2, 1]),
        op("GATHER", real(4, 3), [2, 1]),
        op("POW", real(3), weights(3)),
        op("LOG_SOFTMAX", real(2, 3)),
        op("RELU_0_TO_1", real(3)),
        op("REVERSE_V2", real(3), [0]),
        op("EXPAND_DIMS", real(3), [0]),
        op("SQUEEZE", real(1, 3)),
        op("PACK", real(3), real(3), values_count=2),
        op("SPLIT_V", real(3), [1, 2], 0, num_splits=2, out=["float32"] * 2),
        op("L2_NORMALIZATION", real(2, 3)),
        op("CAST", real(3), out="int32"),
    ):
        yield breaks("op", net)


@pytest.fixture(scope="module")
def probes():
    families = unary, binary, conversions, convolutions, products, reductions, copies, lacking
    return [probe for family in families for probe in family()]


def is_taken(probe, path):
    interpreter = Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    return probe.code not in cpu.delegation(interpreter)["left"]


def test_each_operator_and_limit_has_a_probe(probes):
    assert not unprobed(probes, "xnnpack")


def test_the_profile_agrees_with_the_delegate(probes, tmp_path):
    paths = save_all(probes, tmp_path)
    found = disagreements(probes, paths, "xnnpack", map(is_taken, probes, paths))
    assert not found, "\n".join(found)
