"""The files that the first release wrote still open whole, and compute what their sources do."""

import numpy as np
import onnx
import pytest
from onnx_support import TESTS, kinds, reaxis, saved
from tflite_source import assert_close, metadata, operator_names, run, unpack

RELEASED = TESTS / "data" / "released"
DOMAINS = {
    "nhwc.onnx": "reaxis.nhwc",
    "hwio.onnx": "reaxis.layout",
    "blocked.onnx": "reaxis.layout",
}
FROM_ONNX = [*DOMAINS, "from_onnx.rx"]


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.fixture
def source(tmp_path):
    return saved((RELEASED / "source.onnxtxt").read_text(), tmp_path)


@pytest.mark.parametrize("name", FROM_ONNX)
def test_a_file_from_onnx_converts_back_to_its_source(name, source, tmp_path):
    if name in DOMAINS:
        assert {f.domain for f in onnx.load(RELEASED / name).functions} == {DOMAINS[name]}
    back = tmp_path / "back.onnx"
    reaxis("convert", RELEASED / name, "-o", back, "--to=NCHW")
    assert sorted(kind for kind in kinds(back) if kind != "Reshape") == sorted(kinds(source))
    model, original = onnx.load(back), onnx.load(source)
    assert not model.functions
    assert model.metadata_props == original.metadata_props
    assert (model.graph.input, model.graph.output) == (original.graph.input, original.graph.output)
    image = noise(3, 2, 6, 5)
    assert_close(run(back, [image]), run(source, [image]))


@pytest.mark.parametrize("suffix", [".onnx", ".tflite"])
@pytest.mark.parametrize("name", FROM_ONNX)
def test_a_file_from_onnx_converts_to_channels_last(name, suffix, source, tmp_path):
    result = tmp_path / f"result{suffix}"
    reaxis("convert", RELEASED / name, "-o", result, "--to=NHWC")
    image = noise(3, 2, 6, 5)
    assert_close(run(result, [image]), run(source, [image]))


def test_text_from_tflite_has_its_kept_operator_signature_and_metadata(tmp_path):
    source, back = RELEASED / "source.tflite", tmp_path / "back.tflite"
    assert "opaque(" in (RELEASED / "from_tflite.rx").read_text()
    reaxis("convert", RELEASED / "from_tflite.rx", "-o", back)
    assert [name for name in operator_names(back) if name != "RESHAPE"] == operator_names(source)
    assert metadata(back)["note"] == b"kept"
    (signature,) = unpack(back).signatureDefs
    names = signature.signatureKey, signature.inputs[0].name, signature.outputs[0].name
    assert names == (b"serve", b"image", b"scores")
    image = noise(1, 4, 5, 2)
    assert_close(run(back, [image]), run(source, [image]))
