"""The random graph of a seed."""

import random
from contextlib import suppress

import numpy as np

from .builder import Builder, Unfit
from .case import Case
from .recipes import WEIGHTS, elementwise, movement

OPSETS = [9, 10, 11, 12, 13, 13, 14, 16, 17, 17, 18, 18, 19, 20, 21, 22, 23, 24]
MOST_TRIES = 60


def first_value(b):
    rank = b.pick(1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 5, 5)
    sizes = (1, 2, 3, 4, 4, 5, 6, 7, 8, 9) if rank < 5 else (1, 2, 3, 4, 5)
    shape = [b.pick(1, 1, 2, 3) if axis == 0 < rank - 2 else b.pick(*sizes) for axis in range(rank)]
    dtype = np.float32 if b.chance(0.75) else b.pick(*elementwise.TYPES)
    if b.chance(0.06):
        # What depends on nothing else is folded, which tests the evaluator.
        return b.constant(b.noise(shape, dtype))
    dynamic = b.pick(0, 0, 0, 0.3, 0.7)
    growth = [b.pick(1, 2, 4) if axis != 1 and b.chance(dynamic) else 0 for axis in range(rank)]
    return b.input([(e, e + more) for e, more in zip(shape, growth, strict=True)], dtype)


def generate(seed):
    b = Builder(seed, random.Random(f"opset {seed}").choice(OPSETS))
    b.pool.append(first_value(b))
    wanted, tries = b.between(2, 10), 0
    transposing = b.pick(0, 0.2, 0.6)
    while not b.steps or (wanted and tries < MOST_TRIES):
        tries += 1
        x = b.pool[-1] if b.chance(0.7) else b.pick(*b.pool)
        (recipe,) = b.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
        before = len(b.steps)
        try:
            made = recipe(b, x)
        except Unfit:
            del b.steps[before:]
            continue
        b.pool += made if isinstance(made, list) else [made]
        wanted -= 1
        # Transposes around an op make the solver try the op's other forms.
        if b.chance(transposing):
            with suppress(Unfit):
                b.pool.append(movement.transpose(b, b.pool[-1]))
    read = {value for step in b.steps for value in step.reads}
    outputs = [value for value in b.pool[1:] if value not in read or b.chance(0.1)]
    return Case(b.opset, b.steps, outputs, is_annotated=b.chance(0.4)).part(outputs)
