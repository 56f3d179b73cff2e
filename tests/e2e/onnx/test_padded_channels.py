"""Blocked layouts with padded channels, judged by ONNX Runtime."""

import json
import re

import numpy as np
import onnx
import pytest
from onnx_support import TESTS, converted, judged, reaxis, saved
from test_quantized import Network, feeds, quantize, residual, run

PADDED = ["--to", "NCHW16c", "--pad-channels"]
CASES = sorted((TESTS / "data" / "cases").glob("*.onnxtxt"))


def conv_layouts(path):
    return re.findall(r'= \w*conv\w*\(.*?\blayout = "(\w+)"', reaxis("opt", path))


def two_convolutions(folder):
    n = Network()
    return saved(n.model(n.conv(n.add("Relu", n.conv("x", 3, 6)), 6, 5)), folder)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mobilenet_v3", "efficientnet_b0"])
def test_every_convolution_after_the_first_is_blocked(name, corpus_model, tmp_path):
    source = corpus_model(name)
    result = converted(source, tmp_path, *PADDED)
    first, *others = conv_layouts(result)
    assert (first, set(others)) == ("NCHW", {"NCHW16c"})
    assert judged(source, result)["transposes"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_case(case, tmp_path):
    source = saved(case.read_text(), tmp_path)
    judged(case, converted(source, tmp_path, "--to", "NCHW5c", "--pad-channels"))


def test_a_network_of_the_usual_ops(tmp_path):
    source = saved(residual(), tmp_path)
    result = converted(source, tmp_path, *PADDED)
    assert conv_layouts(result) == ["NCHW"] + ["NCHW16c"] * 5
    assert judged(source, result)["transposes"] == 1


@pytest.mark.parametrize("form", ["qdq", "qlinear", "dynamic"])
def test_quantized_weights_are_padded_as_codes(form, tmp_path):
    source = tmp_path / "source.onnx"
    quantize(residual(), form, source)
    result = tmp_path / "result.onnx"
    reaxis("convert", source, "-o", result, *PADDED)
    assert conv_layouts(result) == ["NCHW"] + ["NCHW16c"] * 5
    weights = onnx.load(result).graph.initializer
    kernels = [w.data_type for w in weights if len(w.dims) >= 4 and np.prod(w.dims) > 64]
    assert len(kernels) == 6
    assert set(kernels) <= {onnx.TensorProto.INT8, onnx.TensorProto.UINT8}
    inputs = feeds(onnx.load(source), seed=9)
    expected = run(source, inputs)
    # A sum in another order may round one code the other way.
    np.testing.assert_allclose(run(result, inputs), expected, atol=np.ptp(expected) / 100)


def test_a_note_suggests_the_flag_only_where_it_helps(tmp_path):
    source = two_convolutions(tmp_path)
    command = ["convert", source, "-o", tmp_path / "out.onnx", "--to", "NCHW16c"]
    assert "--pad-channels would" in reaxis(*command)
    assert "--pad-channels would" not in reaxis(*command, "--pad-channels")
    first_only = Network()
    saved(first_only.model(first_only.conv("x", 3, 6)), tmp_path)
    assert "--pad-channels would" not in reaxis(*command)


@pytest.mark.parametrize(
    ("layouts", "pads", "expected"),
    [
        ({"NCHW16c": 1, "NCHW": 20}, False, ["NCHW", "NCHW"]),
        ({"NCHW16c": 1, "NCHW": 20}, True, ["NCHW", "NCHW16c"]),
        # The back end could not run the first convolution otherwise.
        ({"NCHW16c": 1}, True, ["NCHW16c", "NCHW16c"]),
    ],
)
def test_a_profile_asks_for_padding(layouts, pads, expected, tmp_path):
    profile = tmp_path / "npu.json"
    fields = {"version": 1, "pad_channels": pads, "ops": {"conv": {"layouts": layouts}}}
    profile.write_text(json.dumps(fields))
    source = two_convolutions(tmp_path)
    result = converted(source, tmp_path, "--target", profile, "--strict")
    assert conv_layouts(result) == expected
    judged(source, result)
