"""Reductions, normalizations and other ops along axes."""

import numpy as np

from ..builder import require
from ..runtimes import TOLERANCE

REDUCTIONS = ["Sum", "Mean", "Max"] * 2
REDUCTIONS += ["Mean", "Min", "Prod", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"]


def reduce(b, x):
    kind = b.pick(*REDUCTIONS)
    # ONNX does not say how the others round in an integer type.
    require(x.dtype.kind == "f" or kind in ("Sum", "Max", "Min", "L1", "SumSquare"))
    picks = kind in ("Max", "Min")
    return b.add(
        f"Reduce{kind}",
        x,
        exact=picks,
        gain=1 if picks or kind == "Mean" else None,
        axes=b.axes(x) if b.chance(0.93) else None,
        keepdims=b.pick(0, 1),
    )


def arg_extreme(b, x):
    options = {"keepdims": b.pick(0, 1), "select_last_index": b.pick(None, None, 1)}
    return b.add(b.pick("ArgMax", "ArgMin"), x, axis=b.axis(x), **options)


def top_k(b, x):
    axis = b.axis(x)
    count = b.between(1, x.least[axis])
    options = {"k": [count] if b.opset >= 10 else count, "largest": b.pick(None, 0)}
    return b.add("TopK", x, results=2, exact=True, axis=axis, **options)


def softmax(b, x):
    op = b.pick("Softmax", "Softmax", "Softmax", "LogSoftmax", "Hardmax")
    return b.add(op, x, axis=b.axis(x))


def running_sum(b, x):
    return b.add("CumSum", x, b.axis(x), exclusive=b.pick(0, 1), reverse=b.pick(0, 1))


def batch_norm(b, x):
    require(x.rank > 1 and x.dtype.kind == "f")
    scale, bias, mean, spread = (b.noise(x.shape[1:2], x.dtype) for _ in range(4))
    variance = np.abs(spread) + x.dtype.type(0.5)
    return b.add("BatchNormalization", x, scale, bias, mean, variance, epsilon=b.pick(None, 0.1))


def instance_norm(b, x, epsilon=None):
    scale, bias = b.noise(x.shape[1:2]), b.noise(x.shape[1:2])
    y = b.add("InstanceNormalization", x, scale, bias, epsilon=epsilon)
    # A lone element gives the bias. ONNX Runtime scales it before it subtracts the mean, and can
    # be far off.
    for sample in y.samples:
        if sample[0, 0].size == 1:
            require(np.allclose(sample.reshape(-1, bias.size), bias, 0, TOLERANCE / 2))
    return y


def normalize(b, x):
    require(x.rank > 1 and x.dtype == np.float32)
    # These magnify the rounding of their own mean where the elements are nearly equal.
    b.roughen(x)
    form, epsilon = b.between(0, 5), b.pick(None, 0.01)
    if form == 0:
        return instance_norm(b, x, epsilon)
    if form == 1 and b.opset >= 21:
        scale, bias = b.noise(x.shape[1:2]), b.noise(x.shape[1:2])
        return b.add("GroupNormalization", x, scale, bias, num_groups=b.between(1, 3))
    if form == 1:
        normal = instance_norm(b, b.move("Reshape", x, [0, b.between(1, 3), -1]))
        return b.move("Reshape", normal, b.add("Shape", x))
    if form == 2 and b.chance(0.3):
        return b.add("MeanVarianceNormalization", x, axes=sorted(a % x.rank for a in b.axes(x)))
    if form == 2:
        return b.add("LpNormalization", x, axis=b.axis(x), p=b.pick(1, 2))
    if form == 3:
        return b.add("LRN", x, size=b.pick(1, 3, 5), alpha=0.3, beta=b.pick(0.5, 0.75), bias=1.5)
    axis = b.pick(-1, -1, b.axis(x))
    scale = b.noise(x.shape[axis:])
    if b.opset >= 23 and form == 4:
        return b.add("RMSNormalization", x, scale, axis=axis, epsilon=epsilon)
    bias = b.pick(None, b.noise(x.shape[axis:]))
    return b.add("LayerNormalization", x, scale, bias, axis=axis, epsilon=epsilon)


def spelled_out_norm(b, x):
    require(x.dtype == np.float32)
    axes = b.axes(x)
    centred = b.add("Sub", x, b.add("ReduceMean", x, axes=axes))
    square = (
        b.add("Mul", centred, centred) if b.chance(0.5) else b.add("Pow", centred, np.float32(2))
    )
    variance = b.add("Add", b.add("ReduceMean", square, axes=axes), np.float32(0.01))
    return b.add("Div", centred, b.add("Sqrt", variance))


WEIGHTS = {
    spelled_out_norm: 1,
    reduce: 7,
    arg_extreme: 2,
    top_k: 1.5,
    softmax: 4,
    running_sum: 1.5,
    batch_norm: 3,
    normalize: 6,
}
