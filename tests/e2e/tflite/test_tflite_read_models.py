"""Whole TFLite models: Reaxis's own, and those of TensorFlow, MediaPipe and onnx2tf.

`make test-tflite-models` makes or downloads the latter, and runs their tests.
"""

import os
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
import score
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from onnx_support import TESTS, judged, reaxis
from test_onnx_models import PEERS
from tflite_source import OWN_KERNELS, metadata, operator_names, run, save, unpack

FOLDER = Path(os.environ.get("REAXIS_TFLITE_MODELS", TESTS.parent / "build" / "tflite-models"))
# It has custom operators that only MediaPipe can run.
ONLY_IN_MEDIAPIPE = "face_landmark_with_attention"


def models_from(maker):
    return pytest.mark.parametrize(
        "source", sorted(FOLDER.glob(f"{maker}/*.tflite")), ids=lambda path: path.stem
    )


def convert(source, result, *flags):
    reaxis("convert", source, "-o", result, *flags)
    return result


def seeded_inputs(source):
    """Dynamic extents are 2 for the batch, and 20 + 4 * axis for the others."""
    rng, inputs = np.random.default_rng(0), []
    for port in Interpreter(str(source)).get_input_details():
        extents = enumerate(port["shape_signature"])
        data = rng.uniform(-1, 1, [n if n >= 0 else 20 + 4 * i if i else 2 for i, n in extents])
        scale, zero = port["quantization"]
        if scale:
            limits = np.iinfo(port["dtype"])
            data = np.clip(np.round(data / scale) + zero, limits.min, limits.max)
        inputs.append(data.astype(port["dtype"]))
    return inputs


def error(expected, actual):
    """Relative to the largest output, or to 1: on noise, a probability is mere rounding error."""
    shapes = [[(y.dtype, y.shape) for y in outputs] for outputs in (expected, actual)]
    assert shapes[0] == shapes[1]
    pairs = zip(expected, actual, strict=True)
    return np.max([np.abs(a - b).max() / max(np.abs(a).max(), 1) for a, b in pairs])


def with_float_weights(source, path):
    """A dynamic-range model whose kernels do not round their inputs to 8 bits."""
    model = unpack(source)
    for tensor in model.subgraphs[0].tensors:
        if tensor.type == schema.TensorType.INT8:
            buffer, parameters = model.buffers[tensor.buffer], tensor.quantization
            shape = [1] * len(tensor.shape)
            shape[parameters.quantizedDimension] = -1
            real = buffer.data.view(np.int8).reshape(tensor.shape) * parameters.scale.reshape(shape)
            buffer.data = real.astype(np.float32).ravel().view(np.uint8)
            tensor.type, tensor.quantization = schema.TensorType.FLOAT32, None
    return save(model, path)


def assert_rounds_like_litert(source, result, inputs):
    """Roundings add up from layer to layer, and LiteRT's three sets of kernels each have theirs."""
    resolvers = (OWN_KERNELS, OpResolverType.BUILTIN_REF, OpResolverType.AUTO)
    own, *others = (run(source, inputs, resolver)[0].astype(int) for resolver in resolvers)
    spread = max(np.abs(other - own).max() for other in others)
    steps = np.abs(run(result, inputs)[0] - own).max()
    print(source.stem, result.suffix, "differs by", steps, "steps; LiteRT's kernels by", spread)
    assert steps <= 2 * spread + 2


def assert_matches(source, result, resolver=OWN_KERNELS, reference=None):
    inputs = seeded_inputs(source)
    if source.stem.endswith("int8"):
        return assert_rounds_like_litert(source, result, inputs)
    expected = run(reference or source, inputs, resolver)
    found, limit = error(expected, run(result, inputs, resolver)), score.TFLITE_TOLERANCE
    if found > limit and resolver != OWN_KERNELS:
        # Some models magnify rounding so much that LiteRT's own two sets of kernels differ by more.
        limit = error(expected, run(source, inputs, OWN_KERNELS))
    print(source.stem, result.suffix, f"error {found:.1e}, limit {limit:.1e}")
    assert found <= limit


def inner_transposes(source, folder):
    """Those that are left when the inputs and outputs may have any layout."""
    flags = ("--input-layout", "auto", "--output-layout", "auto")
    model = onnx.load(convert(source, folder / "free.onnx", *flags))
    return sum(node.op_type == "Transpose" for node in model.graph.node)


@pytest.mark.tflite_models
@models_from("keras")
def test_keras_model(source, tmp_path):
    hybrid = source.stem.endswith("dynamic_range")
    reference = with_float_weights(source, tmp_path / "float.tflite") if hybrid else None
    assert_matches(source, convert(source, tmp_path / "m.onnx"), reference=reference)
    assert_matches(source, convert(source, tmp_path / "m.tflite"))
    if source.stem.startswith("cnn"):
        # A final softmax stays on the last axis, so the output's transpose comes before it.
        assert inner_transposes(source, tmp_path) == operator_names(source).count("SOFTMAX")


def appended_files(path):
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def own_metadata(path):
    return metadata(path) | {"min_runtime_version": None}


def custom_operators(path):
    return sorted(name for name in operator_names(path) if not name.isupper())


@pytest.mark.tflite_models
@models_from("mediapipe")
def test_mediapipe_model(source, tmp_path):
    again = convert(source, tmp_path / "m.tflite")
    for kept in (appended_files, own_metadata, custom_operators):
        assert kept(again) == kept(source)
    if source.stem == ONLY_IN_MEDIAPIPE:
        assert "TransformLandmarks" in reaxis("convert", source, "-o", tmp_path / "m.onnx", code=1)
        return
    assert_matches(source, again, OpResolverType.AUTO)
    assert_matches(source, convert(source, tmp_path / "m.onnx"), OpResolverType.AUTO)
    # A detector lays the anchors of several scales in one row, pixel after pixel.
    heads = operator_names(source).count("RESHAPE") if "detection" in source.stem else 0
    left = inner_transposes(source, tmp_path)
    print(source.stem, left, "transposes")
    assert left <= heads


def moved_bytes(path, inputs):
    ports = Interpreter(str(path)).get_signature_runner().get_input_details()
    return score.run_tflite(path, dict(zip(ports, inputs, strict=True)))[1]


@pytest.mark.tflite_models
@models_from("onnx2tf")
def test_onnx2tf_model_moves_half_as_much(source, tmp_path):
    result = convert(source, tmp_path / "m.tflite")
    assert_matches(source, result, OpResolverType.AUTO)
    inputs = seeded_inputs(source)
    (_, before, others), (_, after, new_others) = (moved_bytes(p, inputs) for p in (source, result))
    after += max(new_others - others, 0)
    print(source.stem, "moved", before, "and now", after)
    assert after <= before / 2


@pytest.mark.slow
def test_corpus_through_tflite_moves_about_as_little_as_directly(corpus_model, tmp_path):
    direct = through = 0
    for name in PEERS:
        source = corpus_model(name)
        result = convert(convert(source, tmp_path / "m.tflite"), tmp_path / "m.onnx")
        moved = judged(source, result)["moved"]
        least = judged(source, convert(source, result, "--to", "NCHW"))["moved"]
        print(name, moved, "through TFLite,", least, "directly")
        direct, through = direct + least, through + moved
    assert through <= 1.1 * direct
