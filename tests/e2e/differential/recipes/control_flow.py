"""If, Loop and Scan, around ops that keep the shape."""

from contextlib import suppress

import numpy as np
from onnx import helper

from ..builder import Unfit, require
from ..case import free_values
from . import elementwise, movement, products, reductions, spatial

# The builder tries a body on its first iteration only, so these are all continuous.
BODY = [
    *[spatial.convolution, spatial.pool] * 3,
    *[elementwise.activation, elementwise.arithmetic, movement.transpose],
    *[products.matmul, reductions.batch_norm],
]


def same_shape(b, x, depth=0):
    """Some ops on x, at times between transposes, whose result has x's shape."""
    order = b.permutation(x.rank) if x.rank > 1 and b.chance(0.5) else None
    y = b.move("Transpose", x, perm=order) if order else b.move("Identity", x)
    for _ in range(4):
        before = len(b.steps)
        with suppress(Unfit):
            z = branch(b, y, depth + 1) if depth == 0 and b.chance(0.04) else b.pick(*BODY)(b, y)
            if not isinstance(z, list) and z.extents == y.extents:
                y, before = z, len(b.steps)
        del b.steps[before:]
    return b.move("Transpose", y, perm=np.argsort(order).tolist()) if order else y


def graph_of(steps, inputs, outputs):
    """A subgraph, and the values that it captures."""
    declared = [value.declared(value.shape) for value in inputs]
    results = [value.as_output() for value in outputs]
    graph = helper.make_graph([step.node for step in steps], "body", declared, results)
    return graph, [value for value in free_values(steps) if value not in inputs]


def condition(b, x):
    form = b.between(0, 4)
    if form == 0:
        return np.array(b.chance(0.5))
    if form == 1 and x.rank > 0:
        return b.add("Greater", movement.extent_of(b, x, b.random.randrange(x.rank)), [4])
    if form == 2:
        return b.add("Greater", b.add("ReduceSum", x, keepdims=0), np.float32(0))
    return b.variable([np.array(True), np.array(False)])


def branch(b, x, depth=0):
    require(x.dtype == np.float32 and b.opset >= 11)
    graphs, captures, count = {}, [], b.pick(1, 1, 2) if depth == 0 else 1
    for name in ("then_branch", "else_branch"):
        with b.subgraph() as steps:
            results = [same_shape(b, x, depth) for _ in range(count)]
        graphs[name], captured = graph_of(steps, [], results)
        captures += captured
    return b.add("If", condition(b, x), results=count, captures=captures, **graphs)


def loop(b, x):
    require(x.dtype == np.float32 and b.opset >= 11)
    index, going = (b.variable([np.array(first)] * 2) for first in (0, True))
    carried = b.variable(x.samples)
    stops_early = b.chance(0.3)
    with b.subgraph() as steps:
        result = same_shape(b, carried)
        if b.chance(0.3):
            result = b.add("Add", result, elementwise.cast(b, index, np.float32))
        goes_on = b.add("Less", index, 1) if stops_early else b.move("Identity", going)
        stacked = [same_shape(b, result)] if b.chance(0.3) else []
    body, captures = graph_of(steps, [index, going, carried], [goes_on, result, *stacked])
    trips = b.pick(1, 2, 3, b.variable([np.array(3), np.array(1 if stacked else 0)]))
    trips = None if stops_early and b.chance(0.3) else trips
    return b.add("Loop", trips, True, x, results=1 + len(stacked), captures=captures, body=body)


def scan(b, x):
    require(x.dtype == np.float32 and x.rank > 1 and b.opset >= 11)
    row, state = (b.variable([sample[0] for sample in x.samples]) for _ in range(2))
    with b.subgraph() as steps:
        result = b.add("Add", same_shape(b, state), row)
        stacked = same_shape(b, result)
    body, captures = graph_of(steps, [state, row], [result, stacked])
    options = {"num_scan_inputs": 1, "scan_input_directions": b.pick(None, [1])}
    first = b.input(row.extents, x.dtype)
    return b.add("Scan", first, x, results=2, captures=captures, body=body, **options)


WEIGHTS = {branch: 2.5, loop: 2.5, scan: 0.7}
