"""Ops that take each element by itself."""

import numpy as np
from onnx import helper

from ..builder import require

SMOOTH = ["Sigmoid", "Tanh", "Softplus", "Softsign", "Erf", "HardSwish", "Mish"]
SMOOTH += ["Sin", "Cos", "Atan", "Exp"]
RARE = ["Tan", "Sinh", "Cosh", "Asinh", "Asin", "Acos", "Atanh", "Acosh", "Reciprocal"]
TYPES = [np.float32] * 6 + [np.int32, np.int64, np.bool_] * 2
TYPES += [np.float16, np.int8, np.uint8, np.int16]


def broadcast_partner(b, x):
    """An earlier value, a new input or a constant that broadcasts with x."""

    def fits(other):
        pairs = zip(reversed(x.extents), reversed(other.extents), strict=False)
        return all(p == q or max(p) == 1 or max(q) == 1 for p, q in pairs)

    if b.chance(0.6) and (found := b.partner(x, fits)):
        return found
    kept = x.extents[b.pick(0, 0, b.between(0, x.rank)) :]
    if b.chance(0.25):
        return b.input([sizes if b.chance(0.7) else (1, 1) for sizes in kept], x.dtype)
    shape = [p if p == q and b.chance(0.45) else 1 for p, q in kept]
    return b.constant(b.noise([b.pick(1, 2), *shape] if b.chance(0.05) else shape, x.dtype))


def activation(b, x):
    form = b.between(0, 6)
    if form < 2:
        return b.move(b.pick("Relu", "Relu", "Relu", "Abs", "Neg", "Identity"), x)
    if form == 2:
        low, high = b.pick((0, 6), (-1, 1), (0, None), (None, 1), (-0.5, 2), (0, 1))
        require(x.dtype.kind in "fi")
        low, high = (None if limit is None else np.array(limit, x.dtype) for limit in (low, high))
        return b.move("Clip", x, min=low, max=high)
    if form == 3:
        op = b.pick("LeakyRelu", "LeakyRelu", "Elu", "Selu", "Celu", "HardSigmoid")
        return b.add(op, x, gain=3, alpha=b.pick(None, 0.1, 0.5, 1.5))
    if form == 4 and b.chance(0.5):
        return b.add("Gelu", x, gain=1.2, approximate=b.pick("none", "tanh"))
    if form == 4:
        return b.add("PRelu", x, b.noise([b.pick(e or 1, 1) for e in x.shape[1:]], x.dtype))
    return b.add(b.pick(*SMOOTH), x)


def spelled_out_activation(b, x):
    """As exporters write them, and with factors that only look like those."""
    require(x.dtype == np.float32)

    def number(usual):
        return np.float32(usual if b.chance(0.9) else usual * 1.25)

    form = b.between(0, 2)
    if form == 0:
        gate = b.add("Add", b.add("Erf", b.add("Div", x, number(2**0.5))), number(1))
        return b.add("Mul", b.add("Mul", x, gate), number(0.5))
    if form == 1:
        limits = {"min": np.array(0, x.dtype), "max": np.array(number(6))}
        gate = b.move("Clip", b.add("Add", x, number(3)), **limits)
        return b.add("Div", b.add("Mul", x, gate), number(6))
    return b.add("Mul", x, b.add("HardSigmoid", x, alpha=float(number(1 / 6))))


def partial_function(b, x):
    require(x.dtype.kind == "f")
    if b.chance(0.4):
        return b.add(b.pick(*RARE), b.add("Tanh", x) if b.chance(0.5) else x)
    positive = b.add("Add", b.move("Abs", x), np.array(0.5, x.dtype), gain=1)
    if b.chance(0.4):
        exponent = np.array(b.pick(2, 3, 0.5, -1, -0.5, 1, 1.7), x.dtype)
        return b.add("Pow", b.pick(x, positive), exponent)
    return b.add(b.pick("Log", "Sqrt", "Reciprocal"), positive)


def stepwise(b, x):
    op = b.pick("Floor", "Ceil", "Round", "Sign", "ThresholdedRelu", "Shrink", "IsNaN", "IsInf")
    require(x.dtype.kind == "f" or op == "Sign")
    return b.add(op, x, exact=True)


def arithmetic(b, x):
    if x.dtype == np.bool_:
        op = b.pick("And", "Or", "Xor", "Not")
        return b.add(op, x, None if op == "Not" else broadcast_partner(b, x))
    op = b.pick("Add", "Add", "Add", "Sub", "Mul", "Mul", "Max", "Min", "Sum", "Mean")
    operands = [x, broadcast_partner(b, x)]
    if op in ("Max", "Min", "Sum", "Mean") and b.chance(0.3):
        operands.append(broadcast_partner(b, x))
    b.random.shuffle(operands)
    gain = sum(v.magnitude + v.slack for v in operands) if op == "Mul" else len(operands)
    return b.add(op, *operands, exact=op in ("Max", "Min"), gain=gain)


def division(b, x):
    require(x.dtype.kind in "fi")
    shape = [b.pick(extent or 1, 1) for extent in x.shape]
    divisor = np.asarray(b.numbers.choice([-3, -2, 2, 3, 5], shape), x.dtype)
    if b.chance(0.6):
        return b.add("Div", x, divisor)
    return b.add("Mod", x, divisor, fmod=1 if x.dtype.kind == "f" else b.pick(0, 1))


def comparison(b, x):
    op = b.pick("Less", "Greater", "LessOrEqual", "GreaterOrEqual", "Equal")
    mask = b.add(op, x, broadcast_partner(b, x))
    if b.chance(0.3):
        return mask
    return b.move("Where", mask, *b.random.sample([x, broadcast_partner(b, x)], 2))


def bitwise(b, x):
    op = b.pick("BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitwiseNot")
    return b.add(op, x, None if op == "BitwiseNot" else broadcast_partner(b, x))


def cast(b, x, to=None):
    to = np.dtype(to or (np.float64 if b.chance(0.03) else b.pick(*TYPES)))
    if x.dtype.kind == "f" and to.kind in "iu":
        # ONNX leaves open what becomes of a float that is out of range.
        limits = np.iinfo(to)
        require(all(limits.min <= s.min() and s.max() <= float(limits.max) for s in x.samples))
    gain = 1 if to.kind == "f" else None
    element = helper.np_dtype_to_tensor_dtype(to)
    return b.add("Cast", x, exact=to != np.float16, gain=gain, to=element)


WEIGHTS = {
    activation: 10,
    spelled_out_activation: 1.5,
    partial_function: 2,
    stepwise: 2,
    arithmetic: 12,
    division: 2,
    comparison: 4,
    bitwise: 0.5,
    cast: 4,
}
