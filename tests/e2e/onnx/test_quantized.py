"""Small networks, quantized by ONNX Runtime's own quantizer, through both layouts."""

import collections

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_support import LAYOUTS, converted, saved
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

SHAPE = (2, 3, 12, 10)
TO_LAST, TO_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]

ort.set_default_logger_severity(4)


class Network:
    def __init__(self):
        self.nodes, self.weights = [], []
        self.random = np.random.default_rng(0)

    def weight(self, *shape):
        # Each output channel has its own range, so that a scale on the wrong axis shows.
        ranges = np.linspace(0.1, 0.5, shape[0]).reshape(-1, *[1] * (len(shape) - 1))
        data = (self.random.standard_normal(shape) * ranges).astype(np.float32)
        self.weights.append(numpy_helper.from_array(data, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def add(self, kind, *inputs, **attributes):
        name = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [f"{name}_out"], name, **attributes))
        return f"{name}_out"

    def conv(self, x, before, after, group=1):
        kernel = self.weight(after, before // group, 3, 3)
        return self.add("Conv", x, kernel, self.weight(after), pads=[1] * 4, group=group)

    def model(self, y, input_shape=SHAPE):
        self.nodes.append(helper.make_node("Identity", [y], ["y"]))
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, input_shape)
        y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "network", [x], [y], self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return onnx.shape_inference.infer_shapes(model)


def residual():
    """The usual ops between convolutions, and a head that pools."""
    n = Network()
    a = n.add("Relu", n.conv("x", 3, 8))
    b = n.add("Add", a, n.conv(a, 8, 8, group=8))
    c = n.add("Mul", b, n.add("Sigmoid", n.conv(b, 8, 8)))
    d = n.add("Concat", n.add("LeakyRelu", n.conv(c, 8, 24), alpha=0.1), n.conv(c, 8, 40), axis=1)
    e = n.add("MaxPool", d, kernel_shape=[2, 2], strides=[2, 2])
    f = n.conv(n.add("AveragePool", e, kernel_shape=[2, 2]), 64, 6)
    g = n.add("Flatten", n.add("GlobalAveragePool", f))
    return n.model(n.add("Softmax", n.add("Gemm", g, n.weight(5, 6), n.weight(5), transB=1)))


def dense_head():
    """Flatten into a dense layer, whose integer weights must be permuted."""
    n = Network()
    a = n.add("Flatten", n.conv(n.add("Relu", n.conv("x", 3, 4)), 4, 4))
    return n.model(n.add("MatMul", a, n.weight(4 * 12 * 10, 7)))


def from_keras():
    """Channels last, with transposes around each convolution."""
    n = Network()

    def conv(x, before, after):
        first = n.add("Transpose", x, perm=TO_FIRST)
        return n.add("Transpose", n.conv(first, before, after), perm=TO_LAST)

    a = conv("x", 3, 8)
    b = n.add("Add", n.add("Sigmoid", a), conv(a, 8, 8))
    return n.model(conv(b, 8, 4), (2, 12, 10, 3))


# The transposes that the interface calls for, by layout.
NETWORKS = {
    residual: {"NCHW": 0, "NHWC": 1},
    dense_head: {"NCHW": 0, "NHWC": 1},
    from_keras: {"NCHW": 2, "NHWC": 0},
}


def feeds(model, seed):
    shape = [extent.dim_value for extent in model.graph.input[0].type.tensor_type.shape.dim]
    return {"x": np.random.default_rng(seed).standard_normal(shape).astype(np.float32)}


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, model):
        self.batches = (feeds(model, seed) for seed in range(4))

    def get_next(self):
        return next(self.batches, None)


def quantize(model, form, path):
    if form == "dynamic":
        quantization.quantize_dynamic(model, path, weight_type=QuantType.QUInt8)
        return
    quantization.quantize_static(
        model,
        path,
        Calibration(model),
        quant_format=QuantFormat.QDQ if form == "qdq" else QuantFormat.QOperator,
        activation_type=QuantType.QUInt8,
        per_channel=True,
        # Full-range weights saturate a 16-bit sum on some processors, in an order-dependent way.
        reduce_range=True,
    )


def run(path, inputs, level=ort.GraphOptimizationLevel.ORT_DISABLE_ALL, save_as=""):
    options = ort.SessionOptions()
    options.graph_optimization_level = level
    options.optimized_model_filepath = str(save_as)
    return ort.InferenceSession(path, options).run(None, inputs)[0]


def op_counts(model):
    return collections.Counter(node.op_type for node in model.graph.node)


def convert(source, layout):
    return converted(source, source.parent, "--to", layout, name=f"{layout}.onnx")


@pytest.fixture(
    scope="module",
    params=[(network, form) for network in NETWORKS for form in ("qdq", "qlinear", "dynamic")],
    ids=lambda param: f"{param[0].__name__}-{param[1]}",
)
def quantized(request, tmp_path_factory):
    network, form = request.param
    path = tmp_path_factory.mktemp(form) / "source.onnx"
    quantize(network(), form, path)
    return network, form, path


@pytest.fixture(scope="module", params=LAYOUTS)
def conversion(request, quantized):
    return request.param, convert(quantized[2], request.param)


def test_matches(quantized, conversion):
    source, result = quantized[2], conversion[1]
    onnx.checker.check_model(result)
    inputs = feeds(onnx.load(source), seed=9)
    expected, found = run(source, inputs), run(result, inputs)
    # A sum in another order may round one code the other way.
    np.testing.assert_allclose(found, expected, atol=np.ptp(expected) / 100)
    assert np.isclose(found, expected, rtol=1e-4, atol=1e-6).mean() > 0.99


def test_only_the_interface_is_transposed(quantized, conversion):
    layout, result = conversion
    assert op_counts(onnx.load(result))["Transpose"] == NETWORKS[quantized[0]][layout]


def test_weights_stay_integer(quantized, conversion):
    def codes(path):
        arrays = map(numpy_helper.to_array, onnx.load(path).graph.initializer)
        weights = [array for array in arrays if array.ndim >= 2 and array.size > 64]
        return sorted((str(array.dtype), sorted(array.flat)) for array in weights)

    assert codes(conversion[1]) == codes(quantized[2])
    assert {dtype for dtype, _ in codes(conversion[1])} <= {"int8", "uint8"}


def test_the_runtime_fuses_as_much(quantized, conversion, tmp_path):
    def quantized_ops(path):
        level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        run(path, feeds(onnx.load(path), seed=9), level, tmp_path / "fused.onnx")
        counts = op_counts(onnx.load(tmp_path / "fused.onnx"))
        return {
            k: n for k, n in counts.items() if k.startswith(("QLinear", "QGemm", "ConvInteger"))
        }

    assert quantized_ops(quantized[2])
    assert quantized_ops(conversion[1]) == quantized_ops(quantized[2])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_blocked_scales_follow_their_axis(layout, tmp_path):
    n = Network()
    codes = n.random.integers(-100, 100, (4, 6, 3, 3), np.int8)
    scales = n.random.uniform(0.01, 0.1, (4, 2, 3, 3)).astype(np.float32)
    n.weights += [
        numpy_helper.from_array(codes, "codes"),
        numpy_helper.from_array(scales, "scales"),
    ]
    kernel = n.add("DequantizeLinear", "codes", "scales", axis=1, block_size=4)
    model = n.model(n.add("Conv", n.conv("x", 3, 6), kernel))
    model.opset_import[0].version, model.ir_version = 21, 10
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("y", 1, (2, 4, 10, 8)))
    source = saved(model, tmp_path)

    result = convert(source, layout)
    inputs = feeds(model, seed=9)
    expected = run(source, inputs)
    np.testing.assert_allclose(run(result, inputs), expected, rtol=1e-4, atol=1e-4)
    (node,) = (node for node in onnx.load(result).graph.node if node.op_type == "DequantizeLinear")
    assert helper.get_node_attr_value(node, "axis") == layout.index("C")
