"""Faulty and hostile TFLite files."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from onnx_support import reaxis
from test_tflite_read import small_cnn, sparse_net
from tflite_source import Net, fed


def setting(path, value):
    """Sets a field, such as "graph.tensors[1].buffer", of the small CNN."""

    def make():
        net = small_cnn()
        *owners, field = path.replace("]", "").replace("[", ".").split(".")
        owner = net
        for step in owners:
            owner = owner[int(step)] if step.isdigit() else getattr(owner, step)
        setattr(owner, field, value)
        return net

    return make


def calling_itself():
    net = Net()
    return net.returning(net.op("IF", fed(np.array([True]))))


def calling_often():
    """Each subgraph calls the next from both branches."""
    nets = [Net()]
    nets += [Net(nets[0]) for _ in range(20)]
    for net in nets[:-1]:
        flag = net.tensor(fed(np.array([True])))
        branches = dict.fromkeys(["then_subgraph_index", "else_subgraph_index"], net.number + 1)
        net.returning(net.op("IF", flag, flag, out="bool", **branches))
    nets[-1].returning(nets[-1].tensor(fed(np.array([True]))))
    return nets[0]


def repeating_a_buffer():
    net = small_cnn()
    entry = schema.MetadataT()
    entry.name, entry.buffer = "", net.buffer(bytes(1 << 20))
    net.model.metadata = [entry] * 999
    return net


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (setting("model.version", 2), "expected schema version 3, found 2"),
        (setting("model.subgraphs", []), "expected a subgraph"),
        (setting("graph.outputs", [99]), "tensors, found 99"),
        (setting("graph.tensors[1].buffer", 99), "tensor 1: expected the number of one of"),
        (setting("graph.tensors[1].shape", [9, 3, 3, 3]), "expected 972 bytes"),
        (setting("graph.tensors[1].buffer", 0), "'t1' is read before it is written"),
        (
            setting("graph.tensors[0].shape", [1, 6, 5]),
            "(CONV_2D): expected input 0 to have rank 4",
        ),
        (setting("graph.tensors[0].type", 99), "expected a known type"),
        (setting("graph.operators[0].opcodeIndex", 99), "operator codes, found 99"),
        (setting("graph.operators[0].inputs", [0]), "missing input 1"),
        (setting("graph.operators[0].builtinOptions.strideW", 0), "stride_w of 1 or more"),
        (setting("model.buffers[1].offset", 1 << 40), "expected data within the file"),
        (lambda: sparse_net([0, 3, 1]), "sparse indices below 3, found 3"),
        (lambda: sparse_net([0, 2, 1], (3, 1 << 30)), "at most 128 times the size of its file"),
        (lambda: sparse_net([0, 2, 1], (1 << 20, 6)), "for each index of the dense axis 0"),
        (repeating_a_buffer, "at most 128 times the size of its file"),
        (calling_often, "call each other too often"),
        (calling_itself, "expected 1 inputs, found 0"),
    ],
)
def test_a_faulty_model_is_refused_with_the_place(make, message, tmp_path):
    assert message in reaxis("opt", make().save(tmp_path), code=1)


def test_a_file_that_is_no_whole_flatbuffer_is_refused(tmp_path):
    path = small_cnn().save(tmp_path)
    for data, message in ((b"x" * 99, "TFL3"), (path.read_bytes()[:-40], "cut short")):
        path.write_bytes(data)
        assert message in reaxis("opt", path, code=1)
