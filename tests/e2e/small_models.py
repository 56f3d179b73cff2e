"""Small ONNX models, for the tests of files."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx_support import reaxis


def noise(*shape):
    return np.random.default_rng(len(shape)).standard_normal(shape).astype(np.float32)


def info(name, shape, dtype=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def model_of(nodes, inputs, outputs, initializers=(), opset=17, ir_version=8):
    graph = helper.make_graph(nodes, "main", inputs, outputs, initializers)
    opsets = [helper.make_opsetid("", opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)


def two_convs(opset=17, ir_version=8):
    nodes = [
        helper.make_node("Conv", ["x", "w0"], ["a"], "first"),
        helper.make_node("Relu", ["a"], ["b"], "middle"),
        helper.make_node("Conv", ["b", "w1"], ["y"], "last"),
    ]
    weights = [
        numpy_helper.from_array(noise(16, 3, 3, 3), "w0"),
        numpy_helper.from_array(noise(5, 16, 2, 2), "w1"),
    ]
    ports = [info("x", [2, 3, 8, 9])], [info("y", [2, 5, 5, 6])]
    return model_of(nodes, *ports, weights, opset, ir_version)


def refusal(source, folder, *flags):
    """The one line that refuses a file, which names it and leaves nothing behind."""
    before = set(folder.iterdir())
    message = reaxis("convert", source, "-o", folder / "out.onnx", *flags, code=1, timeout=20)
    assert set(folder.iterdir()) == before
    assert message.count("\n") == 1
    assert str(source) in message
    return message


def with_external_data(folder, **changes):
    folder.mkdir(exist_ok=True)
    path = folder / "model.onnx"
    onnx.save(two_convs(), path, save_as_external_data=True, location="weights.bin")
    model = onnx.load(path, load_external_data=False)
    for entry in model.graph.initializer[0].external_data:
        entry.value = changes.get(entry.key, entry.value)
    path.write_bytes(model.SerializeToString())
    return path
