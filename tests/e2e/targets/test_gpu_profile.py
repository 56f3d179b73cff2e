"""The profile litert-gpu against LiteRT's GPU accelerator, for `make test-gpu`.

An operator counts as taken only if the GPU also gives the CPU's values.
"""

import numpy as np
import pytest
from gpu_judge import is_taken, reports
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
from tflite_source import Info, Net, constant, fed

pytestmark = pytest.mark.gpu

UNIT = {"stride_h": 1, "stride_w": 1}
WINDOW = {"filter_height": 2, "filter_width": 2, "padding": "VALID", **UNIT}
BORDER = [[0, 0], [1, 1], [1, 1], [0, 0]]
COMPARISONS = ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]


def whole(*shape, dtype="int32"):
    return fed(np.zeros(shape, dtype))


def flags(*shape):
    return whole(*shape, dtype="bool")


def image(batch=1, channels=4):
    return real(batch, 4, 6, channels)


def chain(first, *steps):
    """Each step is an operator, its operands after the first, and its options."""
    net = Net()
    value = first
    for code, operands, options in steps:
        value = net.op(code, value, *operands, **options)
    return net.returning(*value) if isinstance(value, list) else net.returning(value)


def of_negatives(x, code, *operands, **options):
    """The zeros that fill up the GPU's vectors would be the largest elements."""
    return chain(x, ("EXP", [], {}), ("NEG", [], {}), (code, operands, options))


def twice(code, *before, **options):
    net = Net()
    x = net.tensor(real(1, 3, 3))
    return net.returning(net.op(code, *before, x, x, **options))


def on_weights(data, code, *operands, **options):
    """The operator's first operand is a dequantized constant."""
    return chain(data, ("DEQUANTIZE", [], {}), (code, operands, options))


def unary():
    names = "ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH LOG LOGISTIC NEG RELU RELU6 RELU_N1_TO_1"
    for code in f"{names} ROUND RSQRT SIGN SIN SQRT SQUARE TANH".split():
        yield runs(op(code, real(2, 3, 5)))
    for code in ("ABS", "NEG", "SIGN"):
        yield runs(op(code, whole(2, 3), out="int32"))
    yield from pair("rank", op("ABS", real(2, 2, 2, 2)), op("ABS", real(1, 2, 2, 2, 2)))
    yield breaks("constant", op("RELU", weights(2, 3)))
    yield breaks("type", op("NEG", whole(2, 3, dtype="int64"), out="int64"))
    yield from pair("version", *(op("TANH", real(2, 3), version=v) for v in (2, 3)))
    yield from pair("alpha", *(op("LEAKY_RELU", real(4, 5), alpha=a) for a in (0.1, 2.0, -0.5)))
    yield from pair("beta", *(op("SOFTMAX", real(2, 5), beta=b) for b in (1.0, 2.0)))
    yield breaks("low_rank", op("SOFTMAX", real(5), beta=1.0))
    yield runs(op("LOGICAL_NOT", flags(2, 3), out="bool"))


def conversions():
    for dtype in ("int32", "bool", "float16"):
        yield runs(op("CAST", real(2, 3), out=dtype))
    yield breaks("type", op("CAST", real(2, 3), out="int64"))
    codes = {"out": Info("int8", scale=1 / 128)}
    yield breaks("codes", chain(real(2, 3), ("QUANTIZE", [], codes), ("CAST", [], {})))
    yield runs(op("QUANTIZE", real(2, 3), **codes))
    yield runs(op("DEQUANTIZE", fed(np.zeros((2, 3), np.int8), scale=0.5)))
    yield runs(on_weights(weights(3).astype(np.float16), "ADD", real(2, 3)))
    yield breaks("weights", on_weights(weights(4, 3).astype(np.float16), "GATHER", whole(2)))
    stored = [constant(np.ones(shape, np.int8), scale=0.5) for shape in ((1, 1, 1, 3), (3,))]
    yield runs(on_weights(stored[0], "ADD", real(1, 2, 2, 3)))
    yield breaks("weights", op("DEQUANTIZE", stored[1]))


def binary():
    names = "ADD SUB MUL DIV MAXIMUM MINIMUM SQUARED_DIFFERENCE FLOOR_DIV FLOOR_MOD"
    for code in [*names.split(), *COMPARISONS]:
        out = "bool" if code in COMPARISONS else "float32"
        yield runs(op(code, real(2, 3, 5), real(3, 1), out=out))
        yield runs(op(code, weights(5), real(2, 3, 5), out=out))
        if code != "SQUARED_DIFFERENCE":
            integers = "bool" if code in COMPARISONS else "int32"
            yield runs(op(code, whole(2, 3), np.int32([[1, 2, 3]]), out=integers))
    yield runs(op("ATAN2", real(2, 3), real(2, 3)))
    yield runs(op("ADD_N", real(2, 3), real(2, 3)))
    yield breaks("operands", op("ADD_N", real(2, 3), real(2, 3), real(2, 3)))
    yield breaks("type", op("LESS", whole(2, dtype="int64"), np.int64(1), out="bool"))
    yield from pair("same_operands", twice("MUL"), twice("SUB"))
    yield from pair(
        "constant/both", *(op("MUL", weights(2, 3), weights(*s)) for s in ((1, 3), (3,)))
    )
    for code in ("LOGICAL_AND", "LOGICAL_OR"):
        yield runs(op(code, flags(2, 3), flags(2, 1), out="bool"))
    yield breaks("constant/boolean", op("LOGICAL_AND", flags(2, 3), np.True_, out="bool"))
    yield from pair("broadcast/scalar", *(op("ADD", real(2, 3), real(*s)) for s in ((1,), ())))
    yield breaks("broadcast/list", op("ADD", whole(2, 3), [1, 2, 3], out="int32"))
    for x, c in (((1, 4, 5), (4, 5)), ((3, 4, 5), (1, 4, 5)), ((2, 3, 4, 5), (2, 1, 1, 5))):
        yield runs(op("SUB", real(*x), weights(*c)))
    for x, c in (
        ((5,), (5,)),
        ((4, 5), (4, 5)),
        ((3, 4, 5), (3, 1, 1)),
        ((1, 1, 4, 5), (2, 1, 1, 1)),
    ):
        yield breaks("broadcast/constant", op("SUB", real(*x), weights(*c)))
    yield from pair("whole_exponent", *(op("POW", real(4, 5), np.float32(e)) for e in (3, 4, -1)))
    yield from pair("op/slope", *(op("PRELU", image(), weights(*s)) for s in ((4,), (1,), (6, 4))))


def choices():
    yield runs(op("SELECT", flags(2, 3), real(2, 3), real(2, 3)))
    yield runs(op("SELECT_V2", flags(2, 3), whole(2, 3), 7, out="int32"))
    yield from pair(
        "broadcast/branches",
        *(op("SELECT_V2", flags(2, 3), weights(*s), real(2, 3)) for s in ((), (1, 1), (3,))),
    )
    yield from pair(
        "broadcast/condition",
        *(op("SELECT_V2", flags(*s), real(3, 5), real(3, 5)) for s in ((1, 5), (5,))),
    )
    yield breaks("same_operands", twice("SELECT_V2", flags(1, 3, 3)))
    yield breaks("version", op("SELECT_V2", flags(2, 3), real(2, 3), real(2, 3), version=2))


def conv(channels, groups, outputs, **options):
    kernel = weights(outputs, 3, 3, channels // groups)
    return op("CONV_2D", image(2, channels), kernel, weights(outputs), **UNIT, **options)


def depthwise(side, multiplier, stated):
    parameters = weights(1, side, side, 4 * multiplier), weights(4 * multiplier)
    return op("DEPTHWISE_CONV_2D", image(), *parameters, depth_multiplier=stated, **UNIT)


def transposed(side, x, bias, **options):
    operands = [1, 8, 6, 5], weights(5, side, side, 4), x, bias
    return op("TRANSPOSE_CONV", *operands, stride_h=2, stride_w=2, **options)


def convolutions():
    yield from pair("version", conv(4, 1, 5, version=6), conv(4, 1, 5, version=7))
    yield from pair("group_size", conv(8, 2, 8), conv(6, 2, 8), conv(8, 2, 6))
    yield runs(op("CONV_2D", image(), real(5, 3, 3, 4), weights(5), **UNIT))
    yield breaks("constant", op("CONV_2D", image(), real(5, 3, 3, 4), real(5), **UNIT))
    yield from pair("group_size", depthwise(3, 2, 2), depthwise(1, 2, 2))
    yield from pair("multiplier", depthwise(1, 1, 1), depthwise(1, 1, 0))
    x, bias = real(1, 4, 3, 4), weights(5)
    yield from pair("padding", transposed(4, x, bias, version=3), transposed(3, x, bias))
    yield breaks("version", transposed(4, x, bias, version=4))
    yield breaks("constant", transposed(4, weights(1, 4, 3, 4), bias))
    for code in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        yield runs(op(code, image(2), **WINDOW))
    zeros, threes = ("PAD", [BORDER], {}), ("PADV2", [BORDER, np.float32(3)], {})
    reader = ("CONV_2D", [weights(4, 3, 3, 4), weights(4)], UNIT)
    yield from pair("merged_pad", chain(image(), zeros, reader), chain(image(), threes, reader))
    mean = ("AVERAGE_POOL_2D", [], WINDOW)
    copied = chain(image(), zeros, ("MUL", [np.float32(1)], {}), mean)
    yield from pair("merged_pad", copied, chain(image(), zeros, mean))
    for code in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"):
        resizes = (op(code, image(2), [7, 15], half_pixel_centers=True, version=v) for v in (3, 4))
        yield from pair("version", *resizes)
    for code in ("DEPTH_TO_SPACE", "SPACE_TO_DEPTH"):
        yield from pair("batch", *(op(code, image(n), block_size=2) for n in (1, 2)))
    yield breaks("op/block", op("DEPTH_TO_SPACE", image(), block_size=1))


def products():
    def dense(x, matrix, bias):
        return op("FULLY_CONNECTED", x, matrix, bias)

    shapes = (2, 3, 4), (4,), (2, 8)
    yield from pair("low_rank", *(dense(real(*s), weights(5, 4), weights(5)) for s in shapes))
    biases = None, weights(5)
    yield from pair("constant/weights", *(dense(real(2, 3, 4), real(5, 4), b) for b in biases))
    batches = (2, 6), (1, 6), (2, 1), ()
    products = (op("BATCH_MATMUL", real(2, 6, 3, 4), real(*batch, 4, 5)) for batch in batches)
    yield from pair("broadcast", *products)
    flagged = (op("BATCH_MATMUL", real(2, 3, 4), weights(4, 4), adj_y=f) for f in (False, True))
    yield from pair("flags", *flagged)
    yield breaks("flags/same", twice("BATCH_MATMUL", adj_y=True))
    yield breaks("constant", op("BATCH_MATMUL", weights(3, 4), real(4, 5)))


def reductions():
    for code in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"):
        yield runs(op(code, image(2), [0, 2], keep_dims=True))
        yield runs(of_negatives(real(2, 5, 3), code, [-1]))
    yield runs(op("SUM", whole(2, 3), [1], out="int32"))
    yield breaks("type", op("MEAN", whole(2, 3), [1], out="int32"))
    yield breaks("constant", op("SUM", real(2, 2), whole(1)))
    for code in ("REDUCE_ANY", "REDUCE_ALL"):
        yield runs(op(code, flags(8, 3), [1], out="bool"))
    index = {"out": "int32", "output_type": "INT32"}
    places = (real(6, 8), 1), (real(6, 5), 1)
    yield from pair("length", *(of_negatives(x, "ARG_MAX", axis, **index) for x, axis in places))
    yield runs(of_negatives(real(5, 6), "ARG_MAX", 0, **index))
    both = {"out": ["float32", "int32"]}
    yield from pair("length", *(of_negatives(real(2, n), "TOPK_V2", 3, **both) for n in (8, 6)))
    yield breaks("type/values", op("TOPK_V2", whole(2, 8), 3, out=["int32", "int32"]))
    yield breaks("type", op("TOPK_V2", whole(2, 8, dtype="int64"), 3, out=["int64", "int32"]))
    yield from pair("low_rank", *(op("CUMSUM", real(3, 5), axis) for axis in (1, 0)))
    yield breaks("direction", op("CUMSUM", real(3, 5), 1, exclusive=True))
    yield breaks("direction", op("CUMSUM", real(3, 5), 1, reverse=True))
    yield breaks("type", op("CUMSUM", whole(3, 5), 1, out="int32"))


def slices():
    def strided(start, stop, steps, **masks):
        return op("STRIDED_SLICE", real(4, 6), start, stop, steps, **masks)

    yield from pair(
        "type/list", *(op("SLICE", real(4, 4), t([1, 1]), t([2, -1])) for t in (np.int32, np.int64))
    )
    yield runs(strided([1, 1], [0, -1], [1, 2], begin_mask=2, end_mask=1))
    yield from pair("bounds", strided([0, 0], [4, 6], [1, 2]), strided([0, 0], [4, 7], [1, 2]))
    yield breaks("direction", strided([0, 5], [4, 0], [1, -1]))
    yield breaks("masks", strided([1, 0], [2, 6], [1, 1], shrink_axis_mask=1))
    yield from pair(
        "parts", *(op("SPLIT", 1, real(2, 6), out=["float32"] * n, num_splits=n) for n in (3, 1))
    )
    yield breaks("constant", op("SPLIT", 1, weights(2, 6), out=["float32"] * 2, num_splits=2))
    yield runs(op("SPLIT_V", real(2, 5), [2, -1], -1, out=["float32"] * 2, num_splits=2))
    yield runs(op("UNPACK", real(3, 2, 5), out=["float32"] * 2, num=2, axis=1))
    yield from pair(
        "index_rank", *(op("GATHER", weights(6, 5), whole(*s)) for s in ((3,), (), (1, 3)))
    )
    yield runs(op("GATHER", real(2, 6, 5), [5, 0, 2], axis=1))
    yield breaks("batch_axes", op("GATHER", real(2, 4, 3), whole(2), axis=1, batch_dims=1))
    yield breaks("constant", op("GATHER", weights(6, 5), [1, 2]))
    yield from pair(
        "table", *(op("EMBEDDING_LOOKUP", whole(3), weights(*s)) for s in ((4, 5), (4, 2, 5)))
    )
    yield breaks("constant", op("EMBEDDING_LOOKUP", whole(3), real(4, 5)))


def copies():
    for x, dtype in (
        (image(2), "float32"),
        (whole(2, 4, 6, 4), "int32"),
        (flags(2, 4, 6, 4), "bool"),
    ):
        yield runs(op("RESHAPE", x, [-1, 3], out=dtype))
        yield runs(op("TRANSPOSE", x, [3, 0, 2, 1], out=dtype))
        yield runs(op("CONCATENATION", x, x, axis=0, out=dtype))
    yield runs(op("RESHAPE", real(1), np.zeros(0, np.int32)))
    yield breaks("rank", op("RESHAPE", real(4), [1, 1, 1, 2, 2]))
    yield breaks("empty", op("CONCATENATION", real(2, 3), real(2, 0), axis=1))
    yield breaks("perm", op("TRANSPOSE", real(5), [0]))
    yield runs(op("PACK", real(2, 3), real(2, 3), axis=1, values_count=2))
    yield runs(op("TILE", real(1, 3), [2, 2]))
    yield breaks("op/boolean", op("TILE", flags(1, 3), [2, 2], out="bool"))
    yield from pair("length", *(op("REVERSE_V2", real(2, n), [1]) for n in (8, 5)))
    yield runs(op("REVERSE_V2", real(5, 5), [0]))
    yield runs(op("PADV2", image(), BORDER, np.float32(3)))
    modes = "REFLECT", "SYMMETRIC"
    yield from pair("mode", *(op("MIRROR_PAD", image(), BORDER, mode=mode) for mode in modes))
    yield from pair("low_rank", *(op("PAD", real(n, 3, 5), BORDER[:3]) for n in (1, 2)))
    yield breaks("low_rank", op("PAD", real(3, 5), BORDER[:2]))
    yield from pair("batch", *(op("PAD", image(n), [[1, 2], *BORDER[1:]]) for n in (2, 1)))
    yield breaks("type/codes", op("PAD", whole(1, 2, 2, 2, dtype="int8"), BORDER, out="int8"))


def lacking():
    for net in (
        op("RELU_0_TO_1", real(2, 3)),
        op("LOG_SOFTMAX", real(2, 3)),
        op("BROADCAST_TO", real(2, 1), [2, 3]),
        op("EXPAND_DIMS", real(3), [0]),
        op("SQUEEZE", real(1, 3)),
        op("GATHER_ND", real(3, 4), whole(2, 1)),
        op("ARG_MIN", real(2, 4), 1, out="int32", output_type="INT32"),
        op("LOCAL_RESPONSE_NORMALIZATION", image(), radius=1, bias=1.0, alpha=0.1, beta=0.5),
    ):
        yield breaks("op", net)


@pytest.fixture(scope="module")
def probes():
    families = unary, conversions, binary, choices, convolutions, products, reductions
    return [probe for family in (*families, slices, copies, lacking) for probe in family()]


def test_each_operator_and_limit_has_a_probe(probes):
    assert not unprobed(probes, "litert-gpu")


def test_the_profile_agrees_with_the_accelerator(probes, tmp_path):
    paths = save_all(probes, tmp_path)
    found = disagreements(probes, paths, "litert-gpu", map(is_taken, reports(paths)))
    assert not found, "\n".join(found)
