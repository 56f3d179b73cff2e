"""Each TFLite operator, converted to ONNX and to TFLite, against LiteRT on the source."""

import numpy as np
import pytest
from tflite_source import Info, Net, assert_converts, constant, fed

RNG = np.random.default_rng(0)


def weights(*shape):
    return np.asarray(RNG.standard_normal(shape), np.float32)


def real(*shape, **rest):
    return fed(np.asarray(3 * weights(*shape)), **rest)


def positive(*shape):
    return fed(np.abs(weights(*shape)) + 0.1)


def whole(*shape, low=-9, high=9, dtype=np.int32, **rest):
    return fed(RNG.integers(low, high, shape).astype(dtype), **rest)


def flags(*shape):
    return whole(*shape, low=0, high=2, dtype=bool)


def given(values, dtype=np.int32):
    """An input that is known only at run time."""
    return fed(np.array(values, dtype))


def codes(*shape, dtype="int8", scale=0.05, zero=3):
    limits = np.iinfo(dtype)
    return whole(*shape, low=limits.min + 1, high=limits.max, dtype=dtype, scale=scale, zero=zero)


def code_weights(*shape, axis=0, scale=None):
    scale = scale or RNG.uniform(0.002, 0.01, shape[axis]).tolist()
    return constant(RNG.integers(-127, 127, shape).astype(np.int8), scale=scale, axis=axis)


def code_bias(kernel, dtype=np.int32):
    count = kernel.data.shape[kernel.axis]
    scale = (0.05 * np.atleast_1d(kernel.scale)).tolist()
    return constant(RNG.integers(-2000, 2000, count).astype(dtype), scale=scale)


def case(code, *inputs, **options):
    return pytest.param(code, inputs, options, id=code)


def window(h, w, padding="SAME", **rest):
    return {"stride_h": h, "stride_w": w, "padding": padding, **rest}


def pool(padding, **rest):
    return window(2, 3, padding, filter_height=3, filter_width=4, **rest)


def image(**rest):
    return real(2, 8, 9, 4, **rest)


def strided(begin, end, steps, **masks):
    return case("STRIDED_SLICE", real(4, 5, 6), begin, end, steps, **masks)


RELU6 = {"fused_activation_function": "RELU6"}
DILATED = {"dilation_h_factor": 2, "dilation_w_factor": 3}
WIDTHS = [[0, 1], [2, 0], [1, 2]]
UNARY = "ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH LOGISTIC NEG RELU RELU6 RELU_N1_TO_1"
UNARY += " RELU_0_TO_1 ROUND SIGN SIN SQUARE TANH ZEROS_LIKE LOG_SOFTMAX L2_NORMALIZATION"
ARITHMETIC = "ADD SUB MUL DIV FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM SQUARED_DIFFERENCE"
COMPARISONS = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL"
REDUCTIONS = "SUM MEAN REDUCE_MAX REDUCE_MIN REDUCE_PROD"
GRIDS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]

ELEMENTWISE = [
    *(case(code, real(2, 3, 4)) for code in UNARY.split()),
    *(case(code, positive(2, 3)) for code in ("LOG", "SQRT", "RSQRT")),
    *(case(code, real(2, 3, 4), real(3, 1)) for code in ARITHMETIC.split()),
    *(case(code, whole(4, 3), [2, -3, 5], out="int32") for code in ARITHMETIC.split()),
    *(case(code, whole(4, 3), whole(3), out="bool") for code in COMPARISONS.split()),
    *(case(code, flags(4, 3), flags(3), out="bool") for code in ("LOGICAL_AND", "LOGICAL_OR")),
    *(
        case("ADD", real(3, 4), real(4), fused_activation_function=activation)
        for activation in ("RELU", "RELU6", "RELU_N1_TO_1")
    ),
    case("SUB", whole(3, 4), whole(4), out="int32", fused_activation_function="RELU"),
    case("NOT_EQUAL", flags(4, 3), flags(3), out="bool"),
    case("LOGICAL_NOT", flags(5), out="bool"),
    case("BITWISE_XOR", whole(5), whole(5), out="int32"),
    case("GELU", real(9), approximate=True),
    case("LEAKY_RELU", real(9), alpha=0.3),
    case("PRELU", image(), weights(1, 1, 4)),
    case("POW", positive(2, 3), real(3)),
    case("ADD_N", real(2, 3), real(2, 3), real(2, 3)),
    case("ATAN2", given([0, 0, 0, 1, -1, 2, -2, 3], "f"), given([0, 1, -1, 0, 0, -3, -3, 2], "f")),
    case("SELECT", flags(3), real(3, 3), real(3, 3)),
    case("SELECT_V2", flags(3), real(3, 3), real(3, 1)),
    case("CAST", real(9), out="int32"),
    case("CAST", whole(9), out="bool"),
    case("BITCAST", real(9), out="int32"),
    case("FAKE_QUANT", real(40), min=-2.1, max=3.0, num_bits=6),
]

MOVEMENT = [
    case("RESHAPE", real(2, 3, 4), [4, -1]),
    case("RESHAPE", real(2, 3, 4), new_shape=[6, 4]),
    case("RESHAPE", real(2, 3, 4), given([-1, 3])),
    case("SQUEEZE", real(1, 3, 1, 2)),
    case("SQUEEZE", real(1, 3, 1, 2), squeeze_dims=[-2]),
    case("EXPAND_DIMS", real(3, 2), -2),
    case("TRANSPOSE", real(2, 3, 4), [2, 0, -2]),
    case("CONCATENATION", real(2, 3), real(2, 1), axis=-1),
    case("PACK", real(2, 3), real(2, 3), values_count=2, axis=-2),
    case("UNPACK", real(2, 3, 4), out=["float32"] * 3, num=3, axis=-2),
    case("SPLIT", -1, real(2, 6), out=["float32"] * 3, num_splits=3),
    case("SPLIT_V", real(2, 7), [2, -1, 1], 1, out=["float32"] * 3, num_splits=3),
    case("SPLIT_V", real(2, 7), given([2, -1, 1]), 1, out=["float32"] * 3, num_splits=3),
    case("PAD", real(2, 3, 4), WIDTHS),
    case("PAD", real(2, 3, 4), given(WIDTHS)),
    case("PADV2", real(2, 3, 4), WIDTHS, weights(1)),
    *(case("MIRROR_PAD", real(2, 3, 4), WIDTHS, mode=mode) for mode in ("REFLECT", "SYMMETRIC")),
    case("TILE", real(2, 3), [2, 3]),
    case("TILE", real(2, 3), given([2, 3])),
    case("BROADCAST_TO", real(3, 1), [2, 3, 4]),
    case("BROADCAST_ARGS", given([3, 1]), given([2, 1, 4]), out="int32"),
    case("FILL", given([2, 3]), real()),
    case("REVERSE_V2", real(2, 3, 4), [-2]),
    case("SHAPE", real(2, 3, dynamic=(0,)), out="int64", out_type="INT64"),
    case("RANK", real(2, 3), out="int32"),
    case("RANGE", given(9), 1, -3, out="int32"),
    case("SLICE", real(4, 5, 6), [1, 0, 2], [2, -1, -1]),
    case("SLICE", real(4, 5, 6), given([1, 0, 2]), [2, -1, 3]),
    case("SLICE", real(4, 5, 6), [1, 0, 2], given([2, -1, 3])),
    strided([1, -1, 0], [9, 0, -2], [1, -2, 2]),
    strided([1, 1, 1], [3, 3, 3], [1, -1, 2], begin_mask=0b011, end_mask=0b110),
    strided([1, -1, -2], [0, 0, 0], [1, 1, 1], shrink_axis_mask=0b111),
    strided([1], [3], [1]),
    strided([0, 1], [0, 4], [1, 2], ellipsis_mask=0b01),
    strided([1, 0, 0, 2], [3, 0, 0, 5], [1, 1, 1, 1], ellipsis_mask=0b0100, new_axis_mask=0b0010),
    strided([0, 1, 0], [0, 2, 0], [1, 1, 1], new_axis_mask=0b101, shrink_axis_mask=0b010),
    strided([1, 2, -4], [2, 2, 3], [1, 1, 1], offset=True),
    strided([-9, 0, 0], [0, 5, 6], [-1, 1, 1], end_mask=0b001),
    case("STRIDED_SLICE", real(4, 5), given([-9, -2]), [-99, -99], [-1, -1]),
    strided(given([-1, 1, 4]), given([0, 4, 0]), [1, 1, -1], shrink_axis_mask=0b001),
]

SPATIAL = [
    case("CONV_2D", image(), weights(5, 3, 2, 4), weights(5), **window(2, 1), **RELU6),
    case("CONV_2D", image(), weights(6, 2, 3, 2), weights(6), **window(1, 2, "VALID")),
    case("CONV_2D", image(), weights(5, 3, 2, 4), weights(5), **window(1, 1), **DILATED),
    case("CONV_2D", image(), real(5, 3, 2, 4), real(5), **window(2, 2), **DILATED),
    case("DEPTHWISE_CONV_2D", image(), weights(1, 3, 2, 8), weights(8), **window(2, 2), **RELU6),
    case("DEPTHWISE_CONV_2D", image(), weights(1, 3, 2, 4), weights(4), **window(1, 1), **DILATED),
    case("CONV_3D", real(1, 4, 5, 6, 2), weights(2, 3, 1, 2, 3), None, **window(2, 1, stride_d=3)),
    *(
        case("TRANSPOSE_CONV", [2, h, w, 5], weights(5, *kernel, 4), image(), weights(5), **options)
        for h, w, kernel, options in (
            (16, 27, (3, 4), window(2, 3, **RELU6)),
            (15, 25, (3, 4), window(2, 3)),
            (16, 27, (1, 2), window(2, 3)),
            (17, 28, (3, 4), window(2, 3, "VALID")),
            (18, 30, (3, 4), window(2, 3, "VALID")),
        )
    ),
    case(
        "CONV_3D_TRANSPOSE",
        [1, 4, 6, 4, 3],
        weights(3, 3, 2, 3, 2),
        real(1, 2, 3, 4, 2),
        weights(3),
        **window(2, 1, stride_d=2),
    ),
    *(
        case(code, image(), **options)
        for code in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")
        for options in (pool("SAME"), pool("VALID", **RELU6))
    ),
    case("LOCAL_RESPONSE_NORMALIZATION", image(), radius=1, bias=1.5, alpha=0.3, beta=0.6),
    *(
        case(code, real(1, 6, 14, 2), size, **grid)
        for code in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
        for size in ([12, 7], [37, 46], [1, 21])
        for grid in GRIDS
    ),
    case("RESIZE_BILINEAR", image(), given([5, 12]), half_pixel_centers=True),
    case("DEPTH_TO_SPACE", real(2, 2, 3, 8), block_size=2),
    case("SPACE_TO_DEPTH", real(2, 4, 6, 3), block_size=2),
    case("SPACE_TO_BATCH_ND", image(), [2, 3], [[1, 1], [2, 1]]),
    case("SPACE_TO_BATCH_ND", real(2, 5, 3), [2], [[1, 0]]),
    case("BATCH_TO_SPACE_ND", real(12, 2, 3, 2), [2, 3], [[1, 0], [2, 1]]),
]

PRODUCTS_AND_REDUCTIONS = [
    case("FULLY_CONNECTED", real(2, 3, 4), weights(5, 6), weights(5), **RELU6),
    case("FULLY_CONNECTED", real(2, 3, 4), weights(5, 4), None, keep_num_dims=True),
    case("FULLY_CONNECTED", real(4), weights(5, 4), weights(5), keep_num_dims=True),
    case("BATCH_MATMUL", real(2, 1, 3, 4), real(5, 4, 2)),
    case("BATCH_MATMUL", real(2, 4, 3), real(5, 4), adj_x=True, adj_y=True),
    *(case(code, real(2, 3, 4), [0, -1, 2]) for code in REDUCTIONS.split()),
    case("MEAN", image(), [1, 2], keep_dims=True),
    case("SUM", real(2, 3), np.zeros(0, np.int32)),
    *(case(code, flags(9, 2), 1, out="bool") for code in ("REDUCE_ANY", "REDUCE_ALL")),
    case("ARG_MAX", whole(4, 30), -1, out="int32", output_type="INT32"),
    case("ARG_MIN", real(4, 5), [0], out="int64", output_type="INT64"),
    case("SOFTMAX", real(2, 3, 4), beta=0.5),
    case("TOPK_V2", real(3, 7), 2, out=["float32", "int32"]),
    case("CUMSUM", real(3, 4), 0, exclusive=True, reverse=True),
]

INDEXING = [
    case("GATHER", real(3, 4, 5), whole(2, 2, low=0, high=4), axis=-2),
    case("GATHER", real(3, 4, 5), whole(3, 2, low=0, high=4), axis=1, batch_dims=1),
    case("GATHER", real(3, 4, 5), whole(3, 2, 6, low=0, high=5), axis=2, batch_dims=1),
    case("GATHER_ND", real(3, 4, 5), whole(6, 2, low=0, high=3)),
    case("EMBEDDING_LOOKUP", whole(6, low=0, high=4), weights(4, 3)),
    case("EMBEDDING_LOOKUP", whole(6, low=0, high=4), code_weights(4, 3)),
    case("SCATTER_ND", given([[1], [3], [1]]), real(3, 2), [4, 2]),
    case("SPARSE_TO_DENSE", given([[0, 1], [2, 0]]), [3, 2], real(2), weights()),
    case("ONE_HOT", given([[0, -1, 2], [3, 1, 1]]), 3, weights(), weights(), axis=1),
    case("WHERE", flags(3, 4), out="int64"),
    case("REVERSE_SEQUENCE", real(3, 2, 5), given([2, 5, 1]), seq_dim=2, batch_dim=0),
    case("DYNAMIC_UPDATE_SLICE", real(4, 5, 3), real(1, 2, 3), given([2, 9, 1])),
    case("MATRIX_DIAG", real(2, 3)),
    case("MATRIX_SET_DIAG", real(2, 4, 3), real(2, 3)),
]

RESULT = Info("int8", scale=0.11, zero=-7)
ALIKE = Info("int8", scale=0.05, zero=3)
KERNEL, DEPTHWISE = code_weights(5, 3, 2, 4), code_weights(1, 3, 3, 4, axis=3)
MATRIX = code_weights(5, 8, scale=0.004)
UNSIGNED = constant(RNG.integers(0, 255, (5, 3, 2, 4)).astype(np.uint8), scale=0.004, zero=119)

QUANTIZED = [
    case("QUANTIZE", real(30), out=RESULT),
    case("QUANTIZE", codes(30), out=Info("uint8", scale=0.07, zero=120)),
    case("DEQUANTIZE", codes(30, dtype="uint8")),
    case("DEQUANTIZE", codes(30, dtype="int16", zero=0)),
    case(
        "CONV_2D", codes(1, 6, 5, 4), KERNEL, code_bias(KERNEL), out=RESULT, **window(2, 1), **RELU6
    ),
    case(
        "CONV_2D",
        codes(1, 6, 5, 4, dtype="uint8", zero=130),
        UNSIGNED,
        code_bias(UNSIGNED),
        out=Info("uint8", scale=0.1, zero=99),
        **window(1, 1),
    ),
    case(
        "CONV_2D",
        codes(1, 6, 5, 4, dtype="int16", zero=0),
        KERNEL,
        code_bias(KERNEL, np.int64),
        out=Info("int16", scale=0.5),
        **window(1, 1),
    ),
    case(
        "DEPTHWISE_CONV_2D",
        codes(1, 6, 5, 4),
        DEPTHWISE,
        code_bias(DEPTHWISE),
        out=RESULT,
        **window(1, 1),
    ),
    case(
        "TRANSPOSE_CONV",
        [1, 6, 8, 5],
        KERNEL,
        codes(1, 3, 4, 4),
        code_bias(KERNEL),
        out=RESULT,
        **window(2, 2),
    ),
    case("FULLY_CONNECTED", codes(3, 8), MATRIX, code_bias(MATRIX), out=RESULT),
    case("BATCH_MATMUL", codes(2, 3, 4), codes(2, 4, 5), out=Info("int8", scale=0.4)),
    case("ADD", codes(4, 5), codes(5, scale=0.02), out=RESULT),
    case("MEAN", codes(1, 4, 5, 3), [1, 2], out=RESULT),
    case("SOFTMAX", codes(4, 5), out=Info("int8", scale=1 / 256, zero=-128), beta=1.0),
    case("AVERAGE_POOL_2D", codes(1, 8, 9, 2), out=ALIKE, **pool("SAME")),
    case("PAD", codes(2, 3, 4), WIDTHS, out=ALIKE),
    case("TRANSPOSE", codes(3, 4), [1, 0], out=ALIKE),
    # These take no notice of the parameters.
    case("TRANSPOSE", codes(3, 4), [1, 0], out=RESULT),
    case("CAST", codes(9)),
    case("GATHER", code_weights(4, 3, scale=0.1), given([3, 0]), out=Info("int8", scale=0.1)),
]

EXACT = ELEMENTWISE + MOVEMENT + SPATIAL + PRODUCTS_AND_REDUCTIONS + INDEXING


def one_operator(code, inputs, options):
    net = Net()
    results = net.op(code, *inputs, **options)
    return net.returning(*(results if isinstance(results, list) else [results]))


@pytest.mark.parametrize(("code", "inputs", "options"), EXACT)
def test_operator(code, inputs, options, tmp_path):
    net = one_operator(code, inputs, options)
    assert_converts(net.save(tmp_path), net.feeds.values())


@pytest.mark.parametrize(("code", "inputs", "options"), QUANTIZED)
def test_quantized_operator_is_within_one_step(code, inputs, options, tmp_path):
    net = one_operator(code, inputs, options)
    assert_converts(net.save(tmp_path), net.feeds.values(), steps=1)


ANY_SIZE = {"dynamic": (0, 1, 2)}


@pytest.mark.parametrize(
    ("code", "inputs", "options"),
    [
        case("CONV_2D", image(**ANY_SIZE), weights(5, 3, 4, 4), weights(5), **window(2, 3)),
        case("CONV_2D", image(**ANY_SIZE), weights(5, 1, 2, 4), weights(5), **window(2, 4)),
        case(
            "CONV_2D", image(**ANY_SIZE), weights(5, 3, 2, 4), weights(5), **window(2, 2), **DILATED
        ),
        case("MAX_POOL_2D", image(**ANY_SIZE), **pool("SAME")),
        case("AVERAGE_POOL_2D", image(**ANY_SIZE), **pool("SAME")),
        case("AVERAGE_POOL_2D", image(**ANY_SIZE), **window(4, 4, filter_height=2, filter_width=1)),
        case("RESIZE_BILINEAR", image(**ANY_SIZE), [7, 5], align_corners=True),
        case("FULLY_CONNECTED", image(**ANY_SIZE), weights(5, 4), None),
        case("SLICE", image(**ANY_SIZE), [0, 1, 2, 0], [1, -1, 3, 2]),
        case(
            "STRIDED_SLICE",
            image(**ANY_SIZE),
            [-1, -3, 0],
            [0, 99, -1],
            [1, 1, 2],
            shrink_axis_mask=1,
        ),
    ],
)
def test_operator_on_dynamic_extents(code, inputs, options, tmp_path):
    net = one_operator(code, inputs, options)
    others = [weights(1, height, width, 4) for height, width in ((7, 12), (10, 7), (9, 10))]
    assert_converts(net.save(tmp_path), net.feeds.values(), *([other] for other in others))
