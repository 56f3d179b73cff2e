"""Metadata on its way through the formats, and `reaxis info`."""

import zipfile

import numpy as np
import onnx
from onnx_support import reaxis
from port_models import convert, info, model, noise
from tflite_source import Net, fed, metadata, run, unpack

PROPERTIES = {
    "names": "{0: 'person', 1: 'bicycle'}",
    "character": "'\n疗\n绚\n" * 100,
    "min_runtime_version": "ours",
    "empty": "",
}


def properties(path):
    return {entry.key: entry.value for entry in onnx.load(path).metadata_props}


def described(folder):
    nodes = "c = Conv (x, w) a = Relu (c) y = Relu (a)"
    path = model(folder, "float[batch,3,8,8] x", nodes, w=(4, 3, 3, 3))
    proto = onnx.load(path)
    proto.doc_string = "Finds people."
    onnx.helper.set_model_props(proto, PROPERTIES)
    onnx.save(proto, path)
    return path


def test_onnx_metadata_survives_tflite(tmp_path):
    source = described(tmp_path)
    lite = convert(source, ".tflite")
    entries = {entry.name.decode(): entry.buffer for entry in unpack(lite).metadata}
    for key in ("names", "character"):
        assert bytes(unpack(lite).buffers[entries[key]].data).decode() == PROPERTIES[key]
    assert unpack(lite).description == b"Finds people."
    assert run(lite, [noise(1, 3, 8, 8)])[0].shape == (1, 4, 6, 6)
    back = convert(convert(lite, ".rx"), ".onnx", name="back")
    assert properties(back) == PROPERTIES
    assert onnx.load(back).doc_string == "Finds people."


def test_tflite_metadata_survives_onnx(tmp_path):
    net = Net()
    net.returning(net.op("NEG", fed(noise(2))))
    net.describe("labels", "cat\nchäs".encode())
    net.describe("TFLITE_METADATA", b"\0\xff\x01")
    net.describe("CONVERSION_METADATA", b"\x01")
    source = net.save(tmp_path)
    with zipfile.ZipFile(source, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog")
    middle = convert(source, ".onnx")
    onnx.checker.check_model(onnx.load(middle))
    assert properties(middle).keys() == {
        "labels",
        "reaxis.hex.TFLITE_METADATA",
        "reaxis.hex.appended.zip",
    }
    assert properties(middle)["labels"] == "cat\nchäs"
    back = convert(middle, ".tflite")
    assert metadata(back)["TFLITE_METADATA"] == b"\0\xff\x01"
    assert metadata(back)["labels"] == "cat\nchäs".encode()
    assert zipfile.ZipFile(back).read("labels.txt") == b"cat\ndog"
    assert info(source)["binary_metadata"]["TFLITE_METADATA"] == 3


def test_info(tmp_path):
    source = described(tmp_path)
    port = {"type": "f32", "layout": "NCHW", "quantization": None, "has_default": False}
    assert info(source) == {
        "version": 1,
        "format": "onnx",
        "inputs": [port | {"name": "x", "shape": ["batch", 3, 8, 8]}],
        "outputs": [port | {"name": "y", "shape": ["batch", 4, 6, 6]}],
        "operators": {"Conv": 1, "Relu": 2},
        "weight_bytes": 4 * 4 * 3 * 3 * 3,
        "description": "Finds people.",
        "metadata": PROPERTIES,
        "binary_metadata": {},
    }
    lines = reaxis("info", source).splitlines()
    assert lines[:3] == ["format: onnx", "inputs:", "  x: f32[batch, 3, 8, 8], NCHW"]
    assert lines[5:9] == ["operators: 3", "     2 Relu", "     1 Conv", "weights: 432 B"]
    assert lines[12].startswith("  character: ' 疗 绚 ' ") and lines[12].endswith("... (1.0 kB)")
    assert info(convert(source, ".rx"))["metadata"] == PROPERTIES


def test_info_gives_the_parameters_of_codes(tmp_path):
    net = Net()
    net.returning(net.op("DEQUANTIZE", fed(np.int8([1, 2]), scale=0.25, zero=-3)))
    text = reaxis("info", net.save(tmp_path))
    assert "  t0: i8[2], scale 0.25, zero point -3\n" in text
    assert "  t1: f32[2], dequantized from i8, with scale 0.25 and zero point -3\n" in text
