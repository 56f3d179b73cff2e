"""Growing a graph in which every node is valid and every value is well conditioned.

Each new node runs alone in ONNX Runtime, which gives its shapes and values. It also runs on copies
of its operands whose rounding errors are exaggerated about tenfold. If that changes a result by
more than the judge allows, as a near tie before a Floor or an ArgMax does, the node is dropped.
"""

import itertools
import math
import random
from contextlib import contextmanager

import numpy as np
import onnx
from onnx import helper

from .case import SAMPLES, Step, Value, model_of
from .runtimes import difference, onnx_session

RUNS = 3 * SAMPLES
EXAGGERATED_ROUNDING = 5e-6
MOST_ELEMENTS = 6000
MOST_AXES = 6
LARGEST_VALUE = 1000
# A value that may be off by a larger share of its magnitude would test nothing.
MOST_SLACK = 0.05


class Unfit(Exception):
    """The recipe does not apply here, or its result could raise a false alarm."""


def require(condition):
    if not condition:
        raise Unfit


class Builder:
    def __init__(self, seed, opset):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.opset = opset
        self.steps = []
        # What later recipes may read.
        self.pool = []
        self._names = (f"v{k}" for k in itertools.count())

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def between(self, low, high):
        return self.random.randint(low, high)

    def spelled(self, axis, rank):
        """The axis, sometimes counted from the end."""
        return axis - rank if self.opset >= 11 and self.chance(0.3) else axis

    def axis(self, x):
        require(x.rank > 0)
        return self.spelled(self.random.randrange(x.rank), x.rank)

    def axes(self, x, most=3):
        require(x.rank > 0)
        chosen = self.random.sample(range(x.rank), self.between(1, min(most, x.rank)))
        return [self.spelled(axis, x.rank) for axis in chosen]

    def permutation(self, rank):
        if rank > 2 and self.chance(0.5):
            return self.pick([0, *range(2, rank), 1], [0, rank - 1, *range(1, rank - 1)])
        return self.random.sample(range(rank), rank)

    def noise(self, shape, dtype=np.float32, scale=1.0):
        require(None not in shape)
        kind = np.dtype(dtype).kind
        if kind == "f":
            return np.asarray(self.numbers.normal(0, scale, shape)).astype(dtype)
        low, high = {"b": (0, 2), "u": (0, 12), "i": (-9, 10)}[kind]
        return np.asarray(self.numbers.integers(low, high, shape)).astype(dtype)

    def variable(self, samples):
        return Value(next(self._names), list(samples) * 3)

    def input(self, extents, dtype):
        shapes = [[sizes[k] for sizes in extents] for k in range(SAMPLES)]
        return self.variable([self.noise(shape, dtype) for shape in shapes])

    def constant(self, data):
        return Value(next(self._names), [np.asarray(data)] * RUNS, is_constant=True)

    def partner(self, x, fits):
        """An earlier value of x's type that fits, or None."""
        found = [v for v in self.pool if v is not x and v.dtype == x.dtype and fits(v)]
        return self.random.choice(found) if found else None

    @contextmanager
    def subgraph(self):
        """Collects the steps that are added inside, instead of the graph."""
        outer, pool = self.steps, self.pool
        self.steps, self.pool = [], list(pool)
        try:
            yield self.steps
        finally:
            self.steps, self.pool = outer, pool

    def move(self, op, *operands, **options):
        """Adds an op whose results are copies of elements."""
        return self.add(op, *operands, exact=True, gain=1, **options)

    def add(
        self, op, *operands, results=1, exact=False, gain=None, slack=0, captures=(), **parameters
    ):
        """Adds a node. An operand is a value, a constant's data or None.

        A parameter becomes an attribute or an operand, as the opset wants. `exact` says that the
        op does not round. `gain` bounds how much it magnifies errors; without one, it takes no
        operand that has slack. `slack` is what the op itself adds.
        """
        operands, attributes = self._placed(op, list(operands), parameters)
        operands = [v if v is None or isinstance(v, Value) else self.constant(v) for v in operands]
        reads = [*filter(None, operands), *captures]
        inherited = max((value.slack for value in reads), default=0)
        require(gain is not None or not inherited)
        names = [next(self._names) for _ in range(results)]
        node = helper.make_node(op, [v.name if v else "" for v in operands], names, **attributes)
        step = Step(node, reads, [])
        for name, runs in zip(names, self._run(step), strict=True):
            value = Value(name, list(runs), slack + inherited * (gain or 0))
            if inherited and value.dtype.kind in "iu":
                value.slack = math.ceil(value.slack)
            self._check(value)
            if not exact and value.dtype.kind == "f":
                self._round(value, reads)
            step.results.append(value)
        self.steps.append(step)
        return step.results[0] if results == 1 else step.results

    def _placed(self, op, operands, parameters):
        require(onnx.defs.has(op, self.opset))
        schema = onnx.defs.get_schema(op, self.opset)
        require(not schema.deprecated)
        positions = {port.name.lower(): k for k, port in enumerate(schema.inputs)}
        known, attributes = schema.attributes, {}
        for name, given in parameters.items():
            if given is None:
                continue
            if name in known:
                attributes[name] = given.tolist() if isinstance(given, np.ndarray) else given
            else:
                require(name in positions)
                operands += [None] * (positions[name] + 1 - len(operands))
                operands[positions[name]] = given
        while operands and operands[-1] is None:
            operands.pop()
        return operands, attributes

    def _run(self, step):
        """For each result, its array in each run."""
        fed = [value for value in dict.fromkeys(step.reads) if not value.is_constant]
        outputs = [onnx.ValueInfoProto(name=name) for name in step.node.output]
        model = model_of([step], [value.as_input() for value in fed], outputs, self.opset)
        try:
            session = onnx_session(model)
            runs = [session.run(None, {v.name: v.runs[k] for v in fed}) for k in range(RUNS)]
        except Exception as error:  # ONNX Runtime's errors have no closer base class.
            raise Unfit from error
        # Where ONNX's shape inference and the kernel disagree, the model has no one meaning.
        for port, result in zip(session.get_outputs(), runs[0], strict=True):
            pairs = zip(port.shape, result.shape, strict=False)
            require(all(found == told for told, found in pairs if isinstance(told, int)))
        return zip(*runs, strict=True)

    def _check(self, value):
        require(all(0 < run.size <= MOST_ELEMENTS for run in value.runs))
        require(all(run.ndim == value.rank <= MOST_AXES for run in value.runs))
        require(all(np.isfinite(run).all() for run in value.samples))
        require(value.magnitude <= LARGEST_VALUE or value.dtype == np.int32)
        require(value.slack <= MOST_SLACK * value.magnitude)
        for k in range(SAMPLES, RUNS):
            require(not difference(value.runs[k], value.runs[k % SAMPLES], value.slack))

    def _round(self, value, reads):
        if value.dtype == np.float16:
            # A runtime may keep float32 from one such op to the next.
            largest = max(v.magnitude for v in [value, *reads] if v.dtype.kind == "f")
            value.slack += 2 * float(np.finfo(np.float16).eps) * largest
        else:
            self.roughen(value)

    def roughen(self, value):
        """Gives the value exaggerated rounding errors."""
        size = EXAGGERATED_ROUNDING * max(1, value.magnitude)
        for k, sample in enumerate(value.samples):
            error = self.numbers.uniform(-size, size, sample.shape)
            for run, sign in ((k + SAMPLES, 1), (k + 2 * SAMPLES, -1)):
                value.runs[run] = np.asarray(value.runs[run] + sign * error, value.dtype)
