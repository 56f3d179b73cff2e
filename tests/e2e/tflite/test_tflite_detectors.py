"""Whole detectors, and DINOv2 at dynamic sizes, as TFLite. `make test-detectors` exports them."""

import litert
import numpy as np
import onnx
import onnxruntime
import pytest
from differential import runtimes
from onnx_support import TESTS, kinds, saved
from pictures import pictures
from tflite_source import operator_names

pytestmark = pytest.mark.detectors

MODELS = TESTS.parent / "build" / "detectors"
SIDES = {
    "yolo11n_nms": 320,
    "yolo11n_seg_nms": 320,
    "ssdlite": 320,
    "faster_rcnn": 256,
    "mask_rcnn": 256,
}


def results_of(source, folder, *batches):
    """For each batch, the outputs of LiteRT with XNNPACK and those of ONNX Runtime."""
    path = litert.convert(source, folder)
    assert "CUSTOM" not in operator_names(path)
    oracle = runtimes.load(source, "ONNX Runtime")
    return [(litert.run(path, {"images": x}), oracle({"images": x})) for x in batches]


def scenes(side):
    return [pictures(1, side, side, seed) for seed in (0, 1)]


def labels_in(outputs):
    """YOLO pads its rows of (box, score, label, ...) with zeros."""
    if "labels" in outputs:
        return outputs["labels"]
    rows = outputs["output0"][0]
    return rows[rows[:, 4] > 0, 5]


@pytest.mark.parametrize("name", SIDES)
def test_finds_the_same_objects(name, tmp_path):
    for actual, expected in results_of(MODELS / f"{name}.onnx", tmp_path, *scenes(SIDES[name])):
        assert len(labels_in(expected)) >= 5
        assert len(set(labels_in(expected))) > 1
        np.testing.assert_array_equal(labels_in(actual), labels_in(expected))
        if "masks" in expected:
            # The rounding errors of a box move the places at which its mask is sampled.
            np.testing.assert_allclose(actual.pop("masks"), expected.pop("masks"), atol=1e-3)
        litert.assert_matches(actual, expected, 1e-4)


@pytest.mark.parametrize("name", SIDES)
def test_runs_when_no_score_passes(name, tmp_path):
    """All that follows the threshold then works on tensors without elements."""
    model = onnx.load(MODELS / f"{name}.onnx")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(2), "out_of_reach"))
    for node in model.graph.node:
        if node.op_type == "Greater":
            node.input[1] = "out_of_reach"
    ((actual, expected),) = results_of(saved(model, tmp_path), tmp_path, scenes(SIDES[name])[0])
    assert len(labels_in(expected)) == 0
    litert.assert_matches(actual, expected, 1e-4)


def fused_by_onnx_runtime(source, folder):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(folder / "fused.onnx")
    onnxruntime.InferenceSession(source, options)
    assert {"FusedConv", "FusedMatMul"} <= set(kinds(folder / "fused.onnx"))
    return folder / "fused.onnx"


@pytest.mark.parametrize("is_fused", [False, True])
def test_rtdetr(is_fused, tmp_path):
    source = MODELS / "rtdetr.onnx"
    source = fused_by_onnx_runtime(source, tmp_path) if is_fused else source
    for actual, expected in results_of(source, tmp_path, *scenes(320)):
        assert expected["boxes"].std(axis=1).min() > 0.01
        # Queries whose scores differ by less than the rounding may change places.
        distances = np.abs(expected["boxes"][0, :, None] - actual["boxes"][0]).sum(-1)
        order = distances.argmin(1)
        assert sorted(order) == list(range(len(order)))
        litert.assert_matches({name: x[:, order] for name, x in actual.items()}, expected, 1e-4)


def test_dinov2_at_dynamic_sizes(tmp_path):
    batches = pictures(1, 224, 224), pictures(2, 98, 154)
    for actual, expected in results_of(MODELS / "dinov2_small.onnx", tmp_path, *batches):
        litert.assert_matches(actual, expected, 1e-4)
