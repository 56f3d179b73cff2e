"""Whole models as TFLite, judged in LiteRT."""

import litert
import numpy as np
import onnx
import pytest
import score
from ai_edge_litert.schema_py_generated import TensorType
from onnx_support import judged, saved
from onnxruntime import quantization
from test_onnx_models import CASES, CORPUS, PEERS

LINEAR = {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"}


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_case(case, tmp_path):
    judged(case, litert.convert(saved(case.read_text(), tmp_path), tmp_path))


@pytest.mark.parametrize("name", CORPUS)
def test_corpus(name, corpus_model, tmp_path):
    source = corpus_model(name)
    result = litert.convert(source, tmp_path)
    verdict = judged(source, result)
    print(name, verdict)
    peer = PEERS[name]["tflite_onnx2tf"]
    assert peer == "fails" or verdict["moved"] <= int(peer)
    if any(-1 in shape for shape in litert.input_shapes(result)):
        judged(source, result, dims=score.SECOND_DIMS)
    model = onnx.load(source)
    feeds = score.make_feeds(model, score.DEFAULT_DIMS)
    without_xnnpack = litert.run(result, feeds, litert.RESOLVERS[0])
    assert score.difference(score.run_onnx(model, feeds), without_xnnpack) < score.TFLITE_TOLERANCE
    result.unlink()


@pytest.mark.slow
def test_corpus_moves_at_most_68_mb(corpus_model, tmp_path):
    total = 0
    for name in PEERS:
        source = corpus_model(name)
        total += judged(source, litert.convert(source, tmp_path))["moved"]
    assert total <= 68e6


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, model):
        self.feeds = (score.make_feeds(model, score.DEFAULT_DIMS, seed) for seed in range(4))

    def get_next(self):
        return next(self.feeds, None)


def distance(a, b):
    """The root mean square difference over all outputs."""
    return np.sqrt(np.mean(np.concatenate([(a[name] - b[name]).ravel() for name in a]) ** 2))


def check_quantized(source, folder, **options):
    """Rounding differently is noise of the same size as the noise of quantizing at all."""
    model = onnx.load(source)
    qdq = folder / "qdq.onnx"
    quantization.quantize_static(source, qdq, Calibration(model), **options)
    result = litert.convert(qdq, folder)
    kinds = {dtype for code, dtype in litert.operators(result) if code in LINEAR}
    assert kinds == {TensorType.INT8}
    feeds = score.make_feeds(model, score.DEFAULT_DIMS)
    expected = score.run_onnx(onnx.load(qdq), feeds)
    noise = distance(expected, score.run_onnx(model, feeds))
    ratios = [distance(expected, litert.run(result, feeds, r)) / noise for r in litert.RESOLVERS]
    growth = result.stat().st_size / qdq.stat().st_size
    print(source.stem, "error / noise:", ratios, "size / source:", growth)
    assert max(ratios) < np.sqrt(2)
    return growth


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mobilenet_v3", "resnet50", "yolo_style"])
def test_quantized_corpus(name, corpus_model, tmp_path):
    assert check_quantized(corpus_model(name), tmp_path, per_channel=True) < 1.1


@pytest.mark.parametrize(
    "options",
    [
        {"per_channel": True},
        {"per_channel": False},
        {"per_channel": True, "activation_type": quantization.QuantType.QUInt8},
        {
            "per_channel": True,
            "quant_format": quantization.QuantFormat.QOperator,
            "activation_type": quantization.QuantType.QUInt8,
            "op_types_to_quantize": ["Conv", "MatMul"],
        },
    ],
    ids=["per channel", "per tensor", "unsigned", "operators"],
)
def test_quantized_layers(options, tmp_path):
    model = litert.build(
        "float[1,3,12,12] x, float[8,3,3,3] w0, float[8] wb, float[8,1,3,3] w1, float[5,16,3] w2,"
        "float[45,7] w3",
        "a = Conv <pads=[1,1,1,1], strides=[2,2]> (x, w0, wb); r = Relu (a);"
        "p = MaxPool <kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]> (r);"
        "d = Conv <group=8, pads=[1,1,1,1]> (p, w1); s = Add (d, p); c = Concat <axis=1> (s, p);"
        "k = Constant <value_ints=[1,16,9]> (); l = Reshape (c, k); e = Conv <pads=[1,1]> (l, w2);"
        "f = Flatten (e); y = MatMul (f, w3)",
    )
    check_quantized(saved(model, tmp_path), tmp_path, **options)
