"""Whole models that ONNX Runtime has quantized stay quantized. Two of them are downloaded."""

import litert
import numpy as np
import onnx
import pytest
import quantized_models
from ai_edge_litert.schema_py_generated import TensorType
from onnx_support import TESTS, reaxis
from score import run_onnx
from tflite_source import CODES, unpack

pytestmark = pytest.mark.slow

# `make test-quantized` times the files that are left here.
RESULTS = TESTS.parent / "build" / "quantized"
PRODUCTS = {"CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL"}
# MiniLM's operator set is too old for a scale on each channel.
MODELS = {
    "minilm": (lambda _: quantized_models.minilm(), False),
    "dinov2": (lambda _: quantized_models.Dinov2().model(), True),
    "yolo_style": (lambda corpus: onnx.load(corpus("yolo_style")), True),
}
# With all their ops quantized the transformers are far off, so only the second scope tests values.
SCOPES = {"all": None, "products": ["Conv", "MatMul"]}


def needless_quantizes(path):
    """Those of constants, and those of codes that anything but a concatenation reads."""
    model = unpack(path)
    graph = model.subgraphs[0]
    operators = [
        (CODES[model.operatorCodes[o.opcodeIndex].builtinCode], o) for o in graph.operators
    ]
    fixed = {i for i, t in enumerate(graph.tensors) if model.buffers[t.buffer].data is not None}
    fixed |= {
        o.outputs[0] for code, o in operators if code == "DEQUANTIZE" and o.inputs[0] in fixed
    }
    found = []
    for source, result in ((o.inputs[0], o.outputs[0]) for c, o in operators if c == "QUANTIZE"):
        readers = {code for code, op in operators if result in op.inputs}
        takes_codes = graph.tensors[source].type == TensorType.INT8
        if source in fixed or (takes_codes and readers != {"CONCATENATION"}):
            found.append((graph.tensors[result].name, readers))
    return found


def distance(found, wanted):
    return max(np.linalg.norm(found[name] - y) / np.linalg.norm(y) for name, y in wanted.items())


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("name", MODELS)
def test_a_quantized_model_stays_quantized(name, scope, corpus_model, tmp_path):
    make, per_channel = MODELS[name]
    model, plain, qdq = make(corpus_model), tmp_path / "plain.onnx", tmp_path / "qdq.onnx"
    onnx.save(model, plain)
    quantized_models.quantize(
        plain, qdq, per_channel=per_channel, op_types_to_quantize=SCOPES[scope]
    )
    RESULTS.mkdir(parents=True, exist_ok=True)
    path = RESULTS / f"{name}.{scope}.tflite"
    reaxis("convert", plain, "-o", RESULTS / f"{name}.tflite")
    summary = reaxis("convert", qdq, "-o", path)

    assert {dtype for code, dtype in litert.operators(path) if code in PRODUCTS} == {
        TensorType.INT8
    }
    assert not any(code in summary for code in PRODUCTS), "XNNPACK leaves a product"
    assert not needless_quantizes(path)

    # Two runtimes round differently and drift apart, so each is measured against the float model.
    feeds = quantized_models.sample(model, 0)
    exact = run_onnx(model, feeds)
    allowed = 1.25 * distance(run_onnx(onnx.load(qdq), feeds), exact)
    assert distance(litert.run(path, feeds), exact) <= allowed
