"""Small ONNX models with seeded weights, and converting and running them."""

import json

import numpy as np
import onnx
from onnx_support import reaxis, saved
from tflite_source import run

SUFFIXES = [".onnx", ".tflite"]
MEAN, STD = np.float32([123.7, 116.3, 103.5]), np.float32([58.4, 57.1, 57.4])
NORMALISE = "--mean", "123.7,116.3,103.5", "--std", "58.4,57.1,57.4"


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(0, 1, shape).astype(np.float32)


def pixels(*shape):
    return np.random.default_rng(0).integers(0, 256, shape).astype(np.uint8)


def model(folder, inputs, nodes, outputs="y", name="source.onnx", **constants):
    """A constant is an array, a list of integers, or the shape of seeded weights as a tuple."""
    proto = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : 19, "other" : 1]> g ({inputs}) => () {{ {nodes} }}'
    )
    for seed, (key, data) in enumerate(constants.items()):
        array = noise(*data, seed=seed) / 3 if isinstance(data, tuple) else np.asarray(data)
        proto.graph.initializer.append(onnx.numpy_helper.from_array(array, key))
    proto.graph.output.extend(onnx.ValueInfoProto(name=key) for key in outputs.split())
    return saved(onnx.shape_inference.infer_shapes(proto, data_prop=True), folder, name)


def convert(source, suffix, *flags, name="result"):
    path = source.with_name(name + suffix)
    reaxis("convert", source, "-o", path, *flags)
    return path


def refusal(source, *flags):
    path = source.with_name("refused.onnx")
    message = reaxis("convert", source, "-o", path, *flags, code=2)
    assert not path.exists()
    return message


def info(path):
    return json.loads(reaxis("info", path, "--json"))


def names(path):
    ports = info(path)
    return [[port["name"] for port in ports[side]] for side in ("inputs", "outputs")]


def assert_computes(path, inputs, expected, tolerance=2e-5):
    actual = run(path, [np.ascontiguousarray(data) for data in inputs])
    for got, want in zip(actual, expected, strict=True):
        limit = tolerance * float(np.abs(want).max())
        np.testing.assert_allclose(got, want, rtol=0, atol=limit, strict=True)
