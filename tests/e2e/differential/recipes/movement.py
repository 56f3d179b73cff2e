"""Ops that rearrange, repeat or drop elements, and arithmetic on shapes."""

import math

import numpy as np
from onnx import numpy_helper

from ..builder import require

END = np.iinfo(np.int64).max


def transpose(b, x):
    require(x.rank > 1)
    return b.move("Transpose", x, perm=b.permutation(x.rank) if b.chance(0.95) else None)


def extent_of(b, x, axis):
    """A list of one extent, as the graph computes it."""
    if b.opset >= 15 and b.chance(0.3):
        return b.add("Shape", x, gain=0, start=axis, end=axis + 1)
    return b.add("Gather", b.add("Shape", x, gain=0), [axis])


def reshape(b, x):
    """Merges neighbours or splits an axis, with constant or computed extents."""
    require(x.rank > 0)
    at = b.random.randrange(x.rank)
    extent = x.shape[at]
    divisors = [d for d in range(2, extent or 0) if extent % d == 0]
    if divisors and b.chance(0.6):
        divisor = b.pick(*divisors)
        middle, end = [divisor, b.pick(-1, extent // divisor)], at + 1
    else:
        middle, end = b.pick([-1], [-1], [1, -1], [-1, 1]), min(x.rank, at + b.between(1, 3))

    def kept(axis):
        if axis < at and b.chance(0.3):
            return [0]
        return [x.shape[axis]] if x.shape[axis] and b.chance(0.9) else extent_of(b, x, axis)

    pieces = [*map(kept, range(at)), middle, *map(kept, range(end, x.rank))]
    if all(isinstance(piece, list) for piece in pieces):
        return b.move("Reshape", x, [entry for piece in pieces for entry in piece])
    return b.move("Reshape", x, b.add("Concat", *pieces, axis=0))


def regroup(b, x):
    """A reshape that keeps no axis."""
    require(None not in x.shape)
    shape, left = [], math.prod(x.shape)
    for _ in range(b.between(1, 4)):
        shape.append(b.pick(*(d for d in range(1, 9) if left % d == 0)))
        left //= shape[-1]
    return b.move("Reshape", x, b.random.sample([*shape, left], len(shape) + 1))


def shuffle_channels(b, x):
    require(x.rank > 2 and None not in x.shape[1:])
    groups = b.pick(2, 3)
    parted = b.move("Reshape", x, [0, groups, -1, *x.shape[2:]])
    swapped = b.move("Transpose", parted, perm=[0, 2, 1, *range(3, parted.rank)])
    return b.move("Reshape", swapped, [0, *x.shape[1:]])


def unit_axes(b, x):
    units = [axis for axis, extent in enumerate(x.shape) if extent == 1]
    if units and b.chance(0.6):
        chosen = b.random.sample(units, b.between(1, len(units)))
        return b.move("Squeeze", x, axes=[b.spelled(axis, x.rank) for axis in chosen])
    if b.chance(0.25):
        return b.move("Flatten", x, axis=b.between(0, x.rank))
    rank = x.rank + b.pick(1, 1, 2)
    chosen = b.random.sample(range(rank), rank - x.rank)
    return b.move("Unsqueeze", x, axes=[b.spelled(axis, rank) for axis in chosen])


def concat(b, x):
    axis = b.axis(x)

    def rest(value):
        return [sizes for k, sizes in enumerate(value.extents) if k != axis % x.rank]

    def another():
        found = b.partner(x, lambda v: v.rank == x.rank and rest(v) == rest(x))
        if found and b.chance(0.7):
            return found
        extents = x.extents
        extents[axis] = (b.between(1, 3),) * 2
        fresh = b.input(extents, x.dtype)
        return b.pick(x, fresh, fresh if None in fresh.shape else fresh.samples[0])

    operands = [x, *(another() for _ in range(b.pick(1, 1, 2)))]
    return b.move("Concat", *b.random.sample(operands, len(operands)), axis=axis)


def split(b, x):
    axis = b.axis(x)
    extent = x.shape[axis]
    if extent and extent > 1 and b.chance(0.6):
        first = b.between(1, extent - 1)
        return b.move("Split", x, results=2, axis=axis, split=[first, extent - first])
    count = b.pick(2, 2, 3)
    told = count if b.opset >= 18 else None
    return b.move("Split", x, results=count, axis=axis, num_outputs=told)


def slice_(b, x):
    axes = b.axes(x)

    def bounds(extent):
        step = b.pick(1, 1, 1, 2, 3, -1, -2) if b.opset >= 10 else 1
        low = b.pick(0, 0, 1, b.between(-extent - 1, extent - 1))
        high = b.pick(END, -1, extent, b.between(1, extent + 2))
        return (low, high, step) if step > 0 else (high, b.pick(-END, low), step)

    starts, ends, steps = map(list, zip(*(bounds(x.least[axis]) for axis in axes), strict=True))
    if len(axes) == 1 and b.opset >= 10 and b.chance(0.3):
        ends = b.add(b.pick("Div", "Sub"), extent_of(b, x, b.random.randrange(x.rank)), [2])
    elif b.opset >= 10 and b.chance(0.08):
        starts = b.variable([np.array(starts)] * 2)
    steps = steps if set(steps) != {1} else None
    return b.move("Slice", x, starts=starts, ends=ends, axes=axes, steps=steps)


def pad(b, x):
    mode = b.pick("constant", "constant", "reflect", "edge", "wrap" if b.opset >= 19 else "edge")
    axes = b.axes(x)
    listed = axes if b.opset >= 18 and b.chance(0.4) else None

    def width(axis):
        if mode == "constant":
            return b.pick(0, 1, 1, 2, 3, -1 if x.least[axis] > 2 else 0)
        # The runtimes do not mirror or wrap more than once.
        return b.between(0, min(2, x.least[axis] - (mode == "reflect")))

    padded = {axis % x.rank for axis in axes}
    pads = [width(a) if a % x.rank in padded else 0 for a in (listed or [*range(x.rank)]) * 2]
    fill = b.noise([], x.dtype) if mode == "constant" and b.chance(0.4) else None
    named = {"constant_value" if b.opset >= 11 else "value": fill}
    if mode == "constant" and b.opset >= 11 and b.chance(0.2):
        # Pads the last axis to a multiple, as windowed attention does.
        missing = b.add("Mod", b.add("Neg", extent_of(b, x, x.rank - 1)), [b.pick(2, 3, 4)])
        pads, listed = b.add("Concat", [0] * (2 * x.rank - 1), missing, axis=0), None
    return b.move("Pad", x, mode=mode, pads=pads, axes=listed, **named)


def repeat(b, x):
    require(x.rank > 0)
    if b.chance(0.4):
        return b.move("Tile", x, [b.pick(1, 1, 2, 3) for _ in x.shape])
    if b.chance(0.4) and (other := b.partner(x, lambda v: v.rank > 0)):
        return b.move("Expand", x, b.add("Shape", other, gain=0))
    shape = [b.pick(1, 2, 3) if extent == 1 else b.pick(1, extent or 1) for extent in x.shape]
    return b.move("Expand", x, [2, *shape] if b.chance(0.3) else shape)


def blocks(b, x):
    size = b.pick(2, 2, 3)
    if b.chance(0.5):
        return b.move("SpaceToDepth", x, blocksize=size)
    return b.move("DepthToSpace", x, blocksize=size, mode=b.pick(None, "CRD"))


def crop_or_pad(b, x):
    axes = b.axes(x)
    return b.move("CenterCropPad", x, [b.between(1, 8) for _ in axes], axes=axes)


def triangle(b, x):
    return b.move("Trilu", x, k=b.pick(None, b.between(-2, 2)), upper=b.pick(0, 1))


def from_shape(b, x):
    """Adds something that depends only on x's shape."""
    require(x.rank > 0 and x.dtype.kind != "b")
    if b.chance(0.5):
        fill = numpy_helper.from_array(b.noise([1], x.dtype))
        made = b.add("ConstantOfShape", b.add("Shape", x, gain=0), exact=True, value=fill)
    else:
        length = b.add("Gather", b.add("Shape", x, gain=0), x.rank - 1)
        made = b.add("Range", *b.pick((0, length, 1), (length, 0, -1)))
        element = numpy_helper.from_array(x.samples[0]).data_type
        made = b.add("Cast", made, exact=True, to=element)
    return b.add("Add", x, made, gain=1)


WEIGHTS = {
    transpose: 16,
    reshape: 7,
    regroup: 1.5,
    shuffle_channels: 1.5,
    unit_axes: 5,
    concat: 5,
    split: 3,
    slice_: 6,
    pad: 5,
    repeat: 3,
    blocks: 5,
    crop_or_pad: 1,
    triangle: 1,
    from_shape: 1.5,
}
