"""Cutting a failing graph down, and saving it."""

import numpy as np
import onnx

from .case import SAMPLES


def smaller_cases(case):
    for step in case.steps:
        for value in step.results:
            if [value] != case.outputs:
                yield case.part([value])
    if len(case.outputs) > 2:
        for value in case.outputs:
            yield case.part([other for other in case.outputs if other is not value])
    for step in reversed(case.steps):
        if not set(step.results).intersection(case.outputs):
            yield case.part(case.outputs, without=step)


def shrink(case, fails):
    """A part of the case that still fails, and that cannot lose another node or output."""

    def size(candidate):
        return len(candidate.steps), len(candidate.outputs)

    while found := next(
        (c for c in smaller_cases(case) if size(c) < size(case) and fails(c)), None
    ):
        case = found
    return case


def save(case, finding, stem):
    """Writes the model, its text under the finding, and the inputs of each sample."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    model = case.model()
    onnx.save(model, f"{stem}.onnx")
    comment = "".join(f"# {line}\n" for line in str(finding).splitlines())
    stem.with_suffix(".onnxtxt").write_text(comment + onnx.printer.to_text(model) + "\n")
    for k in range(SAMPLES):
        np.savez(f"{stem}.{k}.npz", **{value.name: value.samples[k] for value in case.inputs})
