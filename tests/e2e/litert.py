"""Converting to TFLite, and looking at and running the result."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from onnx_support import REAXIS, saved
from tflite_source import CODES, OWN_KERNELS, fetched, unpack

# LiteRT has two implementations of most operators: its own kernels, and XNNPACK's.
RESOLVERS = (OWN_KERNELS, OpResolverType.AUTO)


def noise(value, sizes, seed):
    kind = value.type.tensor_type
    shape = [dim.dim_value or sizes[dim.dim_param] for dim in kind.shape.dim]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
    rng = np.random.default_rng([seed, *value.name.encode()])
    return (rng.normal(0, 2, shape) if dtype.kind == "f" else rng.integers(0, 99, shape)).astype(
        dtype
    )


def build(inputs, nodes):
    """A model in the notation of tflite_ops.txt."""
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 19, "other" : 1]>'
        f"g ({inputs}) => () {{ {nodes.replace(';', ' ')} }}"
    )
    graph = model.graph
    for value in [value for value in graph.input if value.name.startswith("w")]:
        graph.initializer.append(onnx.numpy_helper.from_array(noise(value, {}, 0), value.name))
        graph.input.remove(value)
    made = {name for node in graph.node for name in node.output}
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in "yz" if name in made)
    return onnx.shape_inference.infer_shapes(model)


def try_convert(model, folder, *flags):
    """The path of the result, and the finished command."""
    source = model if isinstance(model, Path) else saved(model, folder)
    path = folder / "converted.tflite"
    command = [REAXIS, "convert", source, "-o", path, *flags]
    return path, subprocess.run(command, capture_output=True, text=True, check=False)


def convert(model, folder, *flags):
    path, done = try_convert(model, folder, *flags)
    assert done.returncode == 0, done.stderr
    return path


def run(path, feeds, resolver=OpResolverType.AUTO):
    interpreter = Interpreter(str(path), experimental_op_resolver_type=resolver)
    runner = interpreter.get_signature_runner()
    try:
        return runner(**feeds)
    except ValueError as error:
        # The run is over, but an output has no elements.
        if "Invalid tensor size" not in str(error):
            raise
    return {name: fetched(interpreter, port) for name, port in runner.get_output_details().items()}


def input_shapes(path):
    return [list(port["shape_signature"]) for port in Interpreter(str(path)).get_input_details()]


def operators(path):
    """Each operator of the main subgraph, as its code and the type of its first result."""
    model = unpack(path)
    main = model.subgraphs[0]
    return [
        (CODES[model.operatorCodes[op.opcodeIndex].builtinCode], main.tensors[op.outputs[0]].type)
        for op in main.operators
    ]


def codes(path):
    return [code for code, _ in operators(path)]


def assert_matches(actual, expected, tolerance=1e-5):
    """The tolerance is relative to the largest finite magnitude of each float output."""
    assert actual.keys() == expected.keys()
    for name, want in expected.items():
        if want.dtype.kind == "f":
            scale = float(np.abs(want[np.isfinite(want)]).max(initial=0))
            limit = max(tolerance, 4 * float(np.finfo(want.dtype).eps)) * scale
            np.testing.assert_allclose(actual[name], want, rtol=0, atol=limit, strict=True)
        else:
            np.testing.assert_array_equal(actual[name], want, strict=True)
