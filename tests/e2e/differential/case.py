"""A graph together with all of its values, so that any part of it is a test too."""

from dataclasses import dataclass, replace

import numpy as np
import onnx
from onnx import helper

# Every value is known for this many sets of inputs, which differ in their dynamic extents.
SAMPLES = 2


def symbol_of(sizes):
    """The name of an extent with these sizes in the samples, or None if it is static."""
    return "d" + "_".join(map(str, sizes)) if len(set(sizes)) > 1 else None


@dataclass(eq=False)
class Value:
    name: str
    # The samples, then the same with rounding errors exaggerated one way, then the other way.
    runs: list[np.ndarray]
    # How far a right result may be off because of quantization or float16.
    slack: float = 0.0
    is_constant: bool = False

    @property
    def samples(self):
        return self.runs[:SAMPLES]

    @property
    def dtype(self):
        return self.runs[0].dtype

    @property
    def rank(self):
        return self.runs[0].ndim

    @property
    def extents(self):
        """For each axis, its extent in each sample."""
        return list(zip(*(sample.shape for sample in self.samples), strict=True))

    @property
    def shape(self):
        """None stands for a dynamic extent."""
        return [None if symbol_of(sizes) else sizes[0] for sizes in self.extents]

    @property
    def least(self):
        return [min(sizes) for sizes in self.extents]

    @property
    def magnitude(self):
        return max(float(np.abs(sample.astype(float)).max(initial=0)) for sample in self.samples)

    def declared(self, shape):
        element = helper.np_dtype_to_tensor_dtype(self.dtype)
        return helper.make_tensor_value_info(self.name, element, shape)

    def as_input(self):
        return self.declared([symbol_of(sizes) or sizes[0] for sizes in self.extents])

    def as_output(self):
        return self.declared([None] * self.rank)

    def as_initializer(self):
        return onnx.numpy_helper.from_array(self.runs[0], self.name)


@dataclass(eq=False)
class Step:
    node: onnx.NodeProto
    # The operands, and what the node's subgraphs capture.
    reads: list[Value]
    results: list[Value]


def free_values(steps, outputs=()):
    """The values that are needed and that none of the steps makes."""
    made = {value for step in steps for value in step.results}
    needed = [*(value for step in steps for value in step.reads), *outputs]
    return [value for value in dict.fromkeys(needed) if value not in made]


def model_of(steps, inputs, outputs, opset):
    constants = [value.as_initializer() for value in free_values(steps) if value.is_constant]
    graph = helper.make_graph([step.node for step in steps], "random", inputs, outputs, constants)
    opsets = [helper.make_opsetid("", opset)]
    version = max(7, helper.find_min_ir_version_for(opsets))
    return helper.make_model(graph, opset_imports=opsets, ir_version=version)


@dataclass
class Case:
    opset: int
    steps: list[Step]
    outputs: list[Value]
    # Whether the model declares the shapes that ONNX infers, as exporters do.
    is_annotated: bool

    @property
    def inputs(self):
        return [value for value in free_values(self.steps) if not value.is_constant]

    def model(self):
        inputs = [value.as_input() for value in self.inputs]
        outputs = [value.as_output() for value in self.outputs]
        model = model_of(self.steps, inputs, outputs, self.opset)
        return onnx.shape_inference.infer_shapes(model) if self.is_annotated else model

    def part(self, outputs, without=None):
        """What the outputs need. The results of the step `without` become inputs."""
        needed, steps = set(outputs), []
        for step in reversed(self.steps):
            if step is not without and needed.intersection(step.results):
                steps.insert(0, step)
                needed.update(step.reads)
        return replace(self, steps=steps, outputs=outputs)
