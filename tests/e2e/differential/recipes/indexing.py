"""Gathers and scatters."""

import numpy as np

from ..builder import require


def indices(b, shape, extent):
    require(None not in shape)
    return np.asarray(b.numbers.integers(-extent if b.opset >= 11 else 0, extent, shape))


def computed(b, data):
    """The indices as a constant, or now and then as an input."""
    return b.variable([data, data]) if b.chance(0.3) else data


def gather(b, x):
    axis = b.axis(x)
    chosen = indices(b, b.pick([], [1], [3], [2, 2], [x.least[axis]]), x.least[axis])
    return b.move("Gather", x, computed(b, chosen.astype(b.pick(np.int32, np.int64))), axis=axis)


def gather_elements(b, x):
    axis = b.axis(x)
    shape = [b.pick(extent, extent, b.between(1, extent)) for extent in x.least]
    shape[axis] = b.between(1, 4)
    return b.move("GatherElements", x, computed(b, indices(b, shape, x.least[axis])), axis=axis)


def gather_nd(b, x):
    batch = b.pick(0, 0, 1)
    require(x.rank > batch)
    shape = [*x.shape[:batch], *b.pick([2], [2, 3], [1])]
    extents = x.least[batch : b.between(batch + 1, x.rank)]
    chosen = np.stack([indices(b, shape, extent) for extent in extents], -1)
    return b.move("GatherND", x, computed(b, chosen), batch_dims=batch or None)


def reduction(b, x):
    kinds = [None, None, None, "add", "add", "mul", "max" if b.opset >= 18 else None]
    return b.pick(*kinds) if x.dtype == np.float32 else None


def scatter_elements(b, x):
    """Names no element twice, which ONNX forbids."""
    axis = b.axis(x)
    order = np.argsort(b.numbers.random(x.least), axis)
    chosen = order.take(range(b.between(1, x.least[axis])), axis)
    updates = b.input([(extent, extent) for extent in chosen.shape], x.dtype)
    operands = x, computed(b, chosen), updates
    return b.add("ScatterElements", *operands, axis=axis, reduction=reduction(b, x))


def scatter_nd(b, x):
    require(x.rank > 0)
    depth = b.between(1, min(x.rank, 3))
    places = list(np.ndindex(*x.least[:depth]))
    chosen = np.array(b.random.sample(places, min(len(places), b.between(1, 3))))
    updates = b.input([(len(chosen),) * 2, *x.extents[depth:]], x.dtype)
    return b.add("ScatterND", x, computed(b, chosen), updates, reduction=reduction(b, x))


def one_hot(b, x):
    require(x.dtype == np.int64)
    axis = b.between(-1, x.rank)
    require(b.opset >= 11 or min(sample.min() for sample in x.samples) >= 0)
    return b.add("OneHot", x, b.between(2, 5), b.noise([2]), exact=True, axis=axis)


def reverse_sequences(b, x):
    require(x.rank > 1)
    batch = b.pick(0, 1)
    lengths = b.numbers.integers(1, x.least[1 - batch] + 1, x.least[batch])
    return b.move("ReverseSequence", x, computed(b, lengths), batch_axis=batch, time_axis=1 - batch)


def select_by_value(b, x):
    """The extents of the result depend on the data."""
    if b.chance(0.5):
        return b.add("NonZero", x)
    axis = b.axis(x)
    masks = [b.noise([sample.shape[axis]], np.bool_) for sample in x.samples]
    return b.move("Compress", x, b.pick(masks[0], b.variable(masks)), axis=axis)


WEIGHTS = {
    reverse_sequences: 0.5,
    select_by_value: 0.7,
    gather: 4,
    gather_elements: 1.5,
    gather_nd: 1.5,
    scatter_elements: 1,
    scatter_nd: 1,
    one_hot: 3,
}
