"""Each TFLite operator in every type that its kernel has, against LiteRT on the source.

The reader is its own oracle under `--verify`, so only LiteRT can show that it misreads a type.
"""

import dataclasses
import itertools
import multiprocessing
import os
import re

import numpy as np
import pytest
from test_tflite_read_ops import COMPARISONS, EXACT, case, one_operator, real
from tflite_source import Info, assert_close, converted, fed, run

PLAIN = ["float16", "float32", "float64", "bool", "int64"]
PLAIN += ["int8", "uint8", "int16", "uint16", "int32", "uint32"]
# The scale and zero point of the first input.
CODES = {"int8": (0.05, 3), "uint8": (0.05, 131), "int16": (2**-12, 0), "int32": (0.05, 0)}
# With "alike" all tensors have the same parameters, and with "unlike" each has its own.
KINDS = PLAIN + [f"{dtype} {how}" for dtype in CODES for how in ("alike", "unlike")]
# Parameters of the result that a kernel prescribes.
UNIT = {"int8": (2**-8, -128), "uint8": (2**-8, 0), "int16": (2**-15, 0)}
SIGNED_UNIT = {"int8": (2**-7, 0), "uint8": (2**-7, 128), "int16": (2**-15, 0)}
PRESCRIBED = {
    "LOGISTIC": UNIT,
    "SOFTMAX": UNIT,
    "TANH": SIGNED_UNIT,
    "L2_NORMALIZATION": SIGNED_UNIT,
    "LOG_SOFTMAX": {"int8": (2**-4, 127), "uint8": (2**-4, 255)},
}
# The positions of the data, the weights and the bias.
LINEAR = {
    "CONV_2D": (0, 1, 2),
    "DEPTHWISE_CONV_2D": (0, 1, 2),
    "FULLY_CONNECTED": (0, 1, 2),
    "TRANSPOSE_CONV": (2, 1, 3),
}
DIVISIONS = ("DIV", "FLOOR_DIV", "FLOOR_MOD")
CODED = [kind for kind in KINDS if kind.endswith("unlike")]
# Operators whose result has a kind of its own.
CONVERSIONS = {
    "CAST": (PLAIN, PLAIN),
    "BITCAST": (PLAIN, PLAIN),
    "QUANTIZE": (["float32", *CODED], CODED),
    "DEQUANTIZE": (["float16", *CODED], ["float32"]),
}
# What may be refused as ONNX. TFLite to TFLite is never refused.
NOT_AS_ONNX = re.compile(
    r"""
    # The kernel takes narrow integers without parameters for codes with a scale of 0.
      (ELU|EXP|GELU|HARD_SWISH|RELU.*|LEAKY_RELU|PRELU|TANH|SOFTMAX|DIV|BATCH_MATMUL|SUM|MEAN
        |REDUCE_PROD|AVERAGE_POOL_2D|RESIZE_BILINEAR):(u?int8|int16)
    | MUL:u?int8 | NOT_EQUAL:int16
    # It ignores parameters that differ.
    | (PAD|AVERAGE_POOL_2D|MAX_POOL_2D|RESIZE_BILINEAR):.*unlike
    | (CONCATENATION|.*EQUAL|LESS|GREATER):int16.unlike
    | REDUCE_PROD:int16.* | SCATTER_ND:bool
    # ONNX Runtime has no kernel in this type or a wider one.
    | ATAN2:float64 | RESIZE_NEAREST_NEIGHBOR:uint32
    """,
    re.VERBOSE,
)
# The kernel runs on these types, but takes their bytes for float32.
MISREAD = re.compile(r"FAKE_QUANT:(?!float32).*|MATRIX_(SET_)?DIAG:(float16|float64|uint16|bool)")
# The kernels for int16 interpolate in a table of 513 entries.
TABULATED = ("EXP", "GELU", "LOG", "LOGISTIC", "RSQRT", "SOFTMAX", "TANH")


def is_real(operand):
    data = operand.data if isinstance(operand, Info) else operand
    return getattr(data, "dtype", None) == np.float32


def parameters(kind, position):
    dtype, _, how = kind.partition(" ")
    if not how:
        return None, 0
    scale, zero = CODES[dtype]
    step = position if how == "unlike" else 0
    return scale * 1.3**step, zero and zero - 2 * step


def retyped(operand, dtype, scale, zero, divides=False):
    info = operand if isinstance(operand, Info) else Info(data=operand)
    data = info.data
    if dtype == "bool":
        data = data > 0
    elif np.dtype(dtype).kind != "f":
        data = np.round(data / scale if scale else 2 * data)
        data = np.abs(data) if dtype[0] == "u" and not zero else data
        data = np.where(data == 0, 1, data) if divides else data
        data = np.clip(data + zero, np.iinfo(dtype).min + 1, np.iinfo(dtype).max)
    data = np.asarray(data).astype(dtype)
    return dataclasses.replace(info, dtype=dtype, data=data, scale=scale, zero=zero)


def in_kind(code, given, options, kind, result_kind):
    """A model of a float operator, with another kind of tensor in the place of its floats."""
    dtype, _, how = kind.partition(" ")
    inputs = [
        retyped(operand, dtype, *parameters(kind, i), divides=code in DIVISIONS and i == 1)
        if is_real(operand)
        else operand
        for i, operand in enumerate(given)
    ]
    if code in LINEAR and how:
        data, weights, bias = LINEAR[code]
        codes = ("uint8", 0.03, 120) if dtype == "uint8" else ("int8", 0.03, 0)
        inputs[weights] = retyped(given[weights], *codes)
        if given[bias] is not None:
            sums = "int64" if dtype == "int16" else "int32"
            inputs[bias] = retyped(given[bias], sums, inputs[data].scale * 0.03, 0)
    if code == "PRELU" and dtype == "int16" and how:
        inputs[1] = retyped(given[1], "int8", 0.03, 0)
    scale, zero = parameters(result_kind, 3)
    if how:
        scale, zero = PRESCRIBED.get(code, {}).get(dtype, (scale, zero))
    result = Info(result_kind.split()[0], scale=scale, zero=zero)
    out = options.get("out", "float32")
    outs = [result if entry == "float32" else entry for entry in np.atleast_1d(out).tolist()]
    return one_operator(code, inputs, options | {"out": outs})


def outputs_if_supported(source, inputs):
    """None where LiteRT has no kernel. Some kernels say that by aborting the process."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = os.fork()
    if child == 0:
        try:
            os.close(2)
            sender.send(run(source, inputs))
        finally:
            os._exit(0)
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return None
    finally:
        os.waitpid(child, 0)


def allowed_steps(code, kind, dtype):
    if " " not in kind or dtype == np.bool_:
        return 0
    if code in TABULATED and dtype == np.int16:
        return 256
    # That kernel rounds after each factor.
    return 4 if code == "REDUCE_PROD" else 1


def kinds_of(code):
    """Pairs of the kinds of the inputs and of the result."""
    if code not in CONVERSIONS:
        return [(kind, kind) for kind in KINDS if not MISREAD.fullmatch(f"{code}:{kind}")]
    pairs = itertools.product(*CONVERSIONS[code])
    return [(a, b) for a, b in pairs if code != "BITCAST" or is_same_width(a, b)]


def is_same_width(a, b):
    return np.dtype(a).itemsize == np.dtype(b).itemsize and "bool" not in (a, b)


def faults_of(code, kind, result_kind, folder):
    """What is wrong with each conversion, or None if LiteRT cannot run the source."""
    net = in_kind(*CASES[code], kind, result_kind)
    source, inputs = net.save(folder), list(net.feeds.values())
    expected = outputs_if_supported(source, inputs)
    if expected is None:
        return None
    dtype = expected[0].dtype
    tolerance = 2e-3 if dtype == np.float16 else 1e-5
    steps = allowed_steps(code, kind + result_kind, dtype)
    faults = []
    for suffix in (".onnx", ".tflite"):
        try:
            assert_close(run(converted(source, suffix), inputs), expected, tolerance, steps)
        except Exception as error:
            is_refused = re.search("can only be written as TFLite|ONNX Runtime has no", str(error))
            if not (is_refused and NOT_AS_ONNX.fullmatch(f"{code}:{kind}")):
                reason = " ".join(str(error).split())[:200]
                faults.append(f"{kind} to {result_kind} as {suffix}: {reason}")
    return faults


# The first case of each operator that takes floats.
CASES = {
    entry.id: entry.values
    for entry in reversed(
        [
            # A negative float has no defined value in an unsigned type.
            case("CAST", fed(np.linspace(0, 50, 9, dtype=np.float32))),
            case("BITCAST", real(9)),
            case("QUANTIZE", real(30)),
            case("DEQUANTIZE", real(30)),
            case("BITWISE_XOR", real(9), real(9)),
            case("ARG_MAX", real(4, 5), 1, out="int32", output_type="INT32"),
            case("WHERE", real(3, 4), out="int64"),
            *(case(code, real(9, 8), real(8), out="bool") for code in COMPARISONS.split()),
            *EXACT,
        ]
    )
    if any(map(is_real, entry.values[1]))
}


@pytest.mark.slow
@pytest.mark.parametrize("code", sorted(CASES))
def test_every_type_of_the_kernel(code, tmp_path):
    found = [faults_of(code, *kinds, tmp_path) for kinds in kinds_of(code)]
    supported = [faults for faults in found if faults is not None]
    print(code, "in", len(supported), "types")
    assert supported
    assert not any(supported), "\n".join(itertools.chain(*supported))


@pytest.mark.parametrize(
    "entry",
    [
        "QUANTIZE:int16 unlike:int32 unlike",
        "QUANTIZE:int32 unlike:int16 unlike",
        "QUANTIZE:int32 unlike:int8 unlike",
        "NEG:int8 unlike",
        "FLOOR_DIV:int16 alike",
        "FLOOR_MOD:int8 unlike",
        "CONCATENATION:int16 unlike",
        "GREATER:int16 unlike",
        "NOT_EQUAL:int16",
        "RELU:int8",
        "MUL:uint8",
        "MUL:int16",
        "PRELU:int16 unlike",
        "TRANSPOSE:float64",
        "RESIZE_NEAREST_NEIGHBOR:int32",
    ],
)
def test_a_type_with_a_meaning_of_its_own(entry, tmp_path):
    code, *kinds = entry.split(":")
    assert faults_of(code, kinds[0], kinds[-1], tmp_path) == []


@pytest.mark.parametrize(
    ("source_type", "result_type", "ratio"),
    [("int16", "int32", 40000.3), ("int16", "int32", 0.37), ("int32", "int8", 1e-7)],
)
def test_quantize_reaches_the_ends_of_int32(source_type, result_type, ratio, tmp_path):
    limit = np.iinfo(source_type).max
    data = np.linspace(-limit, limit, 99).astype(source_type)
    result = Info(result_type, scale=1.0, zero=-5 if result_type == "int8" else 0)
    net = one_operator("QUANTIZE", [fed(data, scale=ratio)], {"out": result})
    source = net.save(tmp_path)
    through_text = converted(converted(source, ".rx"), ".tflite")
    for path in (converted(source, ".onnx"), through_text):
        assert_close(run(path, [data]), run(source, [data]), steps=1)
