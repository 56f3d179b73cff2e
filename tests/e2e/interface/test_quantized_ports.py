"""Integer inputs and outputs of models that ONNX Runtime has quantized."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from onnx_support import kinds, reaxis
from onnxruntime.quantization import QuantFormat, QuantType
from port_models import MEAN, NORMALISE, STD, SUFFIXES, convert, info, model, noise, pixels, refusal
from quantized_models import quantize
from tflite_source import Info, Net, fed, operator_names, run, unpack

NODES = "a = Conv <pads = [1, 1, 1, 1]> (x, w, b) r = Relu (a) c = Conv (r, v) y = Flatten (c)"
SHAPE = 1, 3, 4, 6
STYLES = {
    "qdq_i8": {"per_channel": True},
    "qdq_u8": {"activation_type": QuantType.QUInt8},
    "operators": {"quant_format": QuantFormat.QOperator, "activation_type": QuantType.QUInt8},
}
DTYPES = {"i8": np.int8, "u8": np.uint8}


def quantized(folder, style="qdq_i8"):
    plain = model(folder, "float[1,3,4,6] x", NODES, w=(4, 3, 3, 3), b=(4,), v=(2, 4, 1, 1))
    return quantize(plain, folder / "quantized.onnx", **STYLES[style])


def codings(path):
    """The scale and the zero point of the input, and those of the output."""
    if path.suffix == ".tflite":
        runner = Interpreter(str(path))
        return [
            port["quantization"]
            for port in runner.get_input_details() + runner.get_output_details()
        ]
    ports = info(path)["inputs"] + info(path)["outputs"]
    return [(port["quantization"]["scale"], port["quantization"]["zero_point"]) for port in ports]


def real(codes, coding):
    return (codes.astype(np.float32) - coding[1]) * np.float32(coding[0])


def assert_no_floats(path):
    types = {tensor.type for tensor in unpack(path).subgraphs[0].tensors}
    assert schema.TensorType.FLOAT32 not in types, operator_names(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("style", STYLES)
def test_ports_become_the_codes(style, dtype, suffix, tmp_path):
    source, result = quantized(tmp_path, style), tmp_path / f"result{suffix}"
    flags = "--input-type", dtype, "--output-type", dtype, "--reverse-channels", "x"
    summary = reaxis("convert", source, "-o", result, *flags, "--input-layout", "NHWC", "--verify")
    first, last = codings(result)
    for name, (scale, zero) in (("Input `x`", first), ("Output `y`", last)):
        assert (
            f"{name} is now {dtype}, with scale {np.float32(scale)!s} and zero point {zero}."
            in summary
        )
    assert first[0] == codings(source)[0][0]
    codes = pixels(1, 4, 6, 3).view(DTYPES[dtype])
    (expected,) = run(source, [real(codes, first)[..., ::-1].transpose(0, 3, 1, 2)])
    (actual,) = run(result, [codes])
    assert actual.dtype == DTYPES[dtype]
    np.testing.assert_allclose(real(actual, last), expected, rtol=0, atol=1.01 * last[0])
    if suffix == ".tflite":
        assert_no_floats(result)
        assert set(operator_names(result)) <= {"QUANTIZE", "CONV_2D", "RESHAPE", "TRANSPOSE"}
    elif (style, dtype) == ("operators", "u8"):
        assert not {"QuantizeLinear", "DequantizeLinear"} & set(kinds(result))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("origin", SUFFIXES)
@pytest.mark.parametrize(
    ("flags", "mean", "std", "convolutions"),
    [(NORMALISE, MEAN, STD, 3), (("--mean=128", "--std=127.5"), 128, 127.5, 2)],
)
def test_pixels_are_normalised_in_integers(
    flags, mean, std, convolutions, origin, suffix, tmp_path
):
    source = quantized(tmp_path)
    codes = "--input-layout=NHWC", "--input-type=i8", "--output-type=i8"
    first = convert(source, origin, *codes, name="first") if origin == ".tflite" else source
    camera = "--input-layout=NHWC", "--input-type=u8", "--output-type=i8", "--reverse-channels=x"
    result = convert(first, suffix, *camera, *flags, "--verify")
    frame = pixels(1, 4, 6, 3)
    seen = ((frame[..., ::-1].astype(np.float32) - mean) / std).transpose(0, 3, 1, 2)
    last = codings(result)[1]
    np.testing.assert_allclose(
        real(run(result, [frame])[0], last), run(source, [seen])[0], atol=2.01 * last[0]
    )
    if suffix == ".tflite":
        assert_no_floats(result)
        assert operator_names(result).count("CONV_2D") == convolutions


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_codes_become_real_numbers_again(suffix, tmp_path):
    source = quantized(tmp_path)
    codes = convert(source, ".tflite", "--input-type=u8", "--output-type=i8", name="codes")
    result = convert(codes, suffix, "--input-type=f32", "--output-type=f32")
    step = codings(codes)[1][0]
    data = [noise(*SHAPE)]
    np.testing.assert_allclose(run(result, data)[0], run(source, data)[0], atol=1.01 * step)
    assert "expected floats or integers of that width" in refusal(codes, "--input-type=i32")


def test_an_operator_that_is_kept_has_codes_too(tmp_path):
    net = Net()
    x = net.tensor(fed(np.uint8([0, 100, 255]), scale=0.5, zero=100))
    source = net.returning(
        net.op("ADD", x, x, out=Info("uint8", shape=(3,), scale=1.0, zero=120))
    ).save(tmp_path)
    result = convert(source, ".tflite", "--input-type=f32", "--output-type=i8", "--rename=t0=x")
    assert codings(result) == [(0, 0), (1, -8)]
    assert run(result, [np.float32([-2, 0, 3.5])])[0].tolist() == [-12, -8, -1]


def test_an_output_without_codes_is_not_cast_to_bytes(tmp_path):
    nodes = "q = QuantizeLinear (x, s) d = DequantizeLinear (q, s) y = Softmax (d)"
    source = model(tmp_path, "float[1,3] x", nodes, s=np.float32(0.1))
    assert "computes this output in floats" in refusal(source, "--output-type=u8")
