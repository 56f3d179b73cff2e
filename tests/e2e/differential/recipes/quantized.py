"""Ops between DequantizeLinear and QuantizeLinear, and ops on codes.

An integer kernel may round the other way than the float op does. So codes that come from
arithmetic have a slack of one step, and each later op passes that on by its gain.
"""

import math

import numpy as np

from ..builder import require
from . import movement, spatial


def calibrated(b, x, dtype):
    """A scale and a zero point for x's range, or for a little less so that some codes saturate."""
    low = min(0.0, *(float(sample.min()) for sample in x.samples))
    high = max(0.1, *(float(sample.max()) for sample in x.samples))
    limits = np.iinfo(dtype)
    scale = (high - low) / (limits.max - limits.min)
    zero = limits.min + round(-low / scale)
    return np.float32(scale * b.random.uniform(0.85, 1.1)), dtype(zero)


def quantize(b, x, scale, zero):
    """The codes are exact unless an integer kernel could make them from earlier codes."""
    is_computed = any(x in step.results for step in b.steps)
    follows_codes = is_computed and any(s.node.op_type == "DequantizeLinear" for s in b.steps)
    if not x.slack and not follows_codes:
        return b.add("QuantizeLinear", x, scale, zero)
    return b.add("QuantizeLinear", x, scale, zero, gain=1 / float(scale), slack=1)


def rounded(b, x, dtype, parameters=None):
    """x after QuantizeLinear and DequantizeLinear, and their parameters."""
    scale, zero = parameters or calibrated(b, x, dtype)
    codes = quantize(b, x, scale, zero)
    return b.add("DequantizeLinear", codes, scale, zero, gain=float(scale)), (scale, zero)


def weight_codes(b, shape, axis):
    """The codes, scales and zero points of weights, and their gain."""
    require(None not in shape)
    codes = b.numbers.integers(-127, 128, shape).astype(np.int8)
    summed = math.prod(shape) // shape[axis]
    per_channel = b.opset >= 13 and b.chance(0.5)
    scales = np.asarray(b.numbers.uniform(0.5, 1.5, [shape[axis]] * per_channel), np.float32)
    scales /= np.float32(80 * summed**0.5)
    zeros = np.full(scales.shape, b.pick(0, 0, 0, 0, 3), np.int8)
    return codes, scales, zeros, float(scales.max()) * 130 * summed


def dequantized(b, codes, scales, zeros, axis):
    return b.add("DequantizeLinear", codes, scales, zeros, axis=axis if scales.ndim else None)


def convolution(b, x, scale):
    attributes = spatial.window(b, x)
    groups, reads, writes = spatial.grouping(b, x)
    shape = [groups * writes, reads, *attributes["kernel_shape"]]
    codes, scales, zeros, gain = weight_codes(b, shape, 0)
    w, bias = dequantized(b, codes, scales, zeros, 0), None
    if b.chance(0.7):
        bias_codes = b.numbers.integers(-2000, 2000, shape[0]).astype(np.int32)
        bias = dequantized(b, bias_codes, np.asarray(scales * scale), None, 0)
    return b.add("Conv", x, w, bias, gain=gain, group=groups, **attributes)


def product(b, x, _scale):
    require(x.rank > 1)
    codes, scales, zeros, gain = weight_codes(b, [x.shape[-1], b.between(1, 6)], 1)
    return b.add("MatMul", x, dequantized(b, codes, scales, zeros, 1), gain=gain)


def attention(b, x, _scale):
    """A product of two activations, either of which may be transposed or broadcast."""
    require(x.rank > 1 and x.shape[-1])
    other = x
    if b.chance(0.7):
        batch = x.extents[b.pick(0, 0, b.between(0, x.rank)) : -2]
        batch = [sizes if b.chance(0.8) else (1, 1) for sizes in batch]
        other = b.input([*batch, (b.between(1, 6),) * 2, x.extents[-1]], x.dtype)
    dtype = b.pick(np.int8, np.int8, np.uint8)
    other, _ = rounded(b, other, dtype)
    x, other = b.random.sample([x, other], 2)
    turned = b.move(
        "Transpose", other, perm=[*range(other.rank - 2), other.rank - 1, other.rank - 2]
    )
    return b.add("MatMul", x, turned, gain=x.shape[-1] * (x.magnitude + other.magnitude))


def gate(b, x, _scale):
    if b.chance(0.4):
        return b.add("Gelu", x, gain=1.2, approximate=b.pick("none", "tanh"))
    alpha, beta = b.pick(None, 1 / 6, 1 / 6, 0.5), b.pick(None, None, 0.25)
    return b.add("HardSigmoid", x, gain=0.5, alpha=alpha, beta=beta)


def with_number(b, x, _scale):
    """The number is not quantized."""
    for _ in range(b.pick(1, 2)):
        op, number = b.pick("Add", "Sub", "Mul", "Mul", "Div"), b.pick(0.125, 0.7, 3, -2)
        gain = {"Mul": abs(number), "Div": 1 / abs(number)}.get(op, 1)
        x = b.add(op, x, np.float32(number), gain=gain)
    return x


def pair(b, x, _scale):
    other = b.partner(x, lambda v: v.extents == x.extents) or b.input(x.extents, x.dtype)
    other, _ = rounded(b, other, b.pick(np.int8, np.uint8))
    op = b.pick("Add", "Add", "Sub", "Mul", "Concat")
    if op == "Concat":
        return b.move(op, x, other, axis=b.axis(x))
    return b.add(op, x, other, gain=2 + (x.magnitude + other.magnitude) * (op == "Mul"))


def function(b, x, _scale):
    op = b.pick("Sigmoid", "Tanh", "Relu", "LeakyRelu", "HardSwish", "Softmax", "Abs")
    return b.add(op, x, gain=1.5)


def average(b, x, _scale):
    return b.pick(spatial.global_pool, spatial.resize, spatial.pool)(b, x)


OPS = [*[convolution] * 3, product, attention, pair, with_number, function, gate, average]


def quantized_ops(b, x):
    require(x.dtype == np.float32)
    dtype = b.pick(np.int8, np.int8, np.uint8)
    x, parameters = rounded(b, x, dtype)
    for _ in range(b.pick(1, 1, 2)):
        if b.chance(0.3):
            moves = movement.transpose, movement.reshape, movement.slice_, movement.pad
            x, _ = rounded(b, b.pick(*moves)(b, x), dtype, parameters)
        op = b.pick(*OPS)
        x = op(b, x, parameters[0])
        require(not isinstance(x, list))
        x, parameters = rounded(b, b.move("Relu", x) if b.chance(0.2) else x, dtype)
    return x


def round_trip(b, x):
    require(x.dtype == np.float32)
    if b.opset < 13 or b.chance(0.5):
        return rounded(b, x, b.pick(np.int8, np.uint8))[0]
    axis = b.axis(x)
    scales = np.abs(b.noise([x.shape[axis]])) / 20 + np.float32(0.02)
    zeros = b.noise(scales.shape, b.pick(np.int8, np.uint8, np.int16))
    codes = b.add("QuantizeLinear", x, scales, zeros, axis=axis)
    if b.chance(0.5):
        order = b.permutation(x.rank)
        codes, axis = b.move("Transpose", codes, perm=order), order.index(axis % x.rank)
    return b.add("DequantizeLinear", codes, scales, zeros, axis=axis)


def integer_convolution(b, x):
    require(x.dtype == np.float32)
    scale, zero = calibrated(b, x, np.uint8)
    codes = quantize(b, x, scale, zero)
    attributes = spatial.window(b, x)
    groups, reads, writes = spatial.grouping(b, x)
    shape = [groups * writes, reads, *attributes["kernel_shape"]]
    w, scales, zeros, _ = weight_codes(b, shape, 0)
    # Sums of two such products fit in the 16 bits that ONNX Runtime has for them without VNNI.
    w //= 2
    step, middle = np.float32(max(x.magnitude, 0.1) / 100), np.uint8(120)
    operands = codes, scale, zero, w, scales, zeros, step, middle
    result = b.add("QLinearConv", *operands, slack=1, group=groups, **attributes)
    return b.add("DequantizeLinear", result, step, middle, gain=float(step))


def integer_product(b, x):
    """As dynamic quantization writes it, with exact sums in int32."""
    require(x.dtype == np.float32 and x.rank > 1)
    scale, zero = calibrated(b, x, np.uint8)
    codes = quantize(b, x, scale, zero)
    if x.rank > 2 and b.chance(0.5):
        attributes = spatial.window(b, x)
        w = b.noise([3, x.shape[1], *attributes["kernel_shape"]], np.uint8)
        sums = b.add("ConvInteger", codes, w, zero, np.uint8(5), **attributes)
    else:
        sums = b.add("MatMulInteger", codes, b.noise([x.shape[-1], 3], np.int8), zero)
    return b.add("DequantizeLinear", sums, np.float32(scale / 10))


WEIGHTS = {integer_product: 1, quantized_ops: 12, round_trip: 2, integer_convolution: 2}
