"""Products of integers and of dynamically quantized values, for which TFLite has no operator."""

import litert
import numpy as np
import onnx
import pytest
from differential import runtimes
from onnx_chains import assert_right_everywhere, floats, model_of
from onnx_support import kinds, reaxis, saved

RNG = np.random.default_rng(0)


def codes(dtype, *shape):
    limits = np.iinfo(dtype)
    return RNG.integers(limits.min, limits.max, shape, dtype, endpoint=True)


@pytest.mark.parametrize(
    ("call", "x", "weights", "zero"),
    [
        ("MatMulInteger", (2, 3, 600), codes(np.int8, 600, 200), np.int8(0)),
        ("MatMulInteger", (3, 600), codes(np.uint8, 600, 200), codes(np.uint8, 200)),
        (
            "ConvInteger <pads = [1,1,1,1]>",
            (1, 64, 5, 4),
            codes(np.uint8, 200, 64, 3, 3),
            np.uint8(9),
        ),
    ],
    ids=["signed", "per_column", "conv"],
)
def test_dynamic_quantization_keeps_its_weights_as_bytes(call, x, weights, zero, tmp_path):
    model = model_of(
        f"(float{list(x)} x) => (float[{','.join('?' * len(x))}] y)",
        f"q, s, z = DynamicQuantizeLinear (x) a = {call} (q, w, z, zero)"
        " f = Cast <to = 1> (a) y = Mul (f, s)",
        w=weights,
        zero=zero,
    )
    runs = [{"x": floats(*x)}, {"x": np.abs(floats(*x))}, {"x": np.zeros(x, np.float32)}]
    _, tflite = assert_right_everywhere(model, tmp_path, *runs)
    assert tflite.stat().st_size < 1.1 * weights.size


@pytest.mark.parametrize(
    ("call", "x", "w", "declared"),
    [
        ("MatMulInteger", (3, 1000), (1000, 2), "3,1000"),
        ("MatMulInteger", (3, 1000), (1000, 2), "3,k"),
        ("ConvInteger", (1, 70, 4, 4), (2, 70, 3, 3), "1,70,4,4"),
    ],
)
def test_long_sums_are_exact(call, x, w, declared, tmp_path):
    second = "k,2" if "k" in declared else ",".join(map(str, w))
    model = model_of(
        f"(uint8[{declared}] x, uint8[{second}] w) => (int32[{','.join('?' * len(x))}] y)",
        f"y = {call} (x, w, zero)",
        zero=np.uint8(1),
    )
    # Such sums are past 2^24.
    feeds = {"x": codes(np.uint8, *x) | 0xC0, "w": codes(np.uint8, *w) | 0xC0}
    assert_right_everywhere(model, tmp_path, feeds)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_matmul_of_wide_integers(dtype, tmp_path):
    model = model_of(
        f"({dtype}[2,n,4] a, {dtype}[4,3] b) => ({dtype}[2,n,3] y)", "y = MatMul (a, b)"
    )
    reach = 2**14 if dtype == "int32" else 2**25
    a, b = (RNG.integers(-reach, reach, shape, dtype) for shape in ((2, 5, 4), (4, 3)))
    assert_right_everywhere(model, tmp_path, {"a": a, "b": b})


def contributed(signature, call, **constants):
    model = model_of(signature, f"y = com.microsoft.{call}", **constants)
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    return model


FUSED_PRODUCTS = [
    ("float[2,n,300]", "DynamicQuantizeMatMul (x, w, each, zeros, bias)"),
    ("float[n,300]", "DynamicQuantizeMatMul (x, w, one)"),
    ("uint8[2,n,300]", "MatMulIntegerToFloat (x, w, one, each, zero, zeros, bias)"),
    ("uint8[n,300]", "MatMulIntegerToFloat (x, w, each, one)"),
    ("uint8[n,300]", "QGemm <transB = 1> (x, one, zero, rows, each, zeros, sums)"),
    ("uint8[300,n]", "QGemm <transA = 1, alpha = 0.5> (x, one, zero, w, one, zero)"),
    ("uint8[n,300]", "QGemm <alpha = 0.3> (x, one, zero, w, each, zeros, sums, wide, zero)"),
]


@pytest.mark.parametrize(("x", "call"), FUSED_PRODUCTS)
def test_onnx_runtimes_fused_products(x, call, tmp_path):
    dtype, shape = x[:-1].split("[")
    shape = [3 if extent == "n" else int(extent) for extent in shape.split(",")]
    weights = codes(np.uint8, 300, 200)
    model = contributed(
        f"({x} x) => ({'uint8' if 'wide' in call else 'float'}[{','.join('?' * len(shape))}] y)",
        call,
        w=weights,
        rows=weights.T,
        one=np.float32(0.02),
        each=floats(200) / 100 + np.float32(0.02),
        wide=np.float32(3),
        zero=np.uint8(120),
        zeros=codes(np.uint8, 200),
        bias=floats(200),
        sums=codes(np.int16, 200).astype(np.int32),
    )
    data = floats(*shape) if dtype == "float" else codes(np.uint8, *shape)
    again, tflite = assert_right_everywhere(model, tmp_path, {"x": data})
    assert kinds(again) == [call.split()[0]]
    assert tflite.stat().st_size < 1.2 * weights.size


@pytest.mark.parametrize("parameters", [(2,), (2, 16)], ids=["per_direction", "per_row"])
def test_a_dynamically_quantized_lstm_runs_in_float(parameters, tmp_path):
    scales = [(floats(*parameters, seed=seed) + 2) / 400 for seed in (0, 1)]
    weights = [codes(np.uint8, 2, columns, 16) for columns in (3, 4)]
    signature = "(float[5,1,3] x) => (float[5,2,1,4] y)"
    attributes = '<hidden_size = 4, direction = "bidirectional">'
    model = contributed(
        signature,
        f'DynamicQuantizeLSTM {attributes} (x, W, R, B, "", "", "", "", s, zero, t, zero)',
        **dict(zip("WRst", weights + scales, strict=True)),
        B=floats(2, 32),
        zero=np.full(parameters, 120, np.uint8),
    )
    real = [
        ((data - np.float32(120)) * scale.reshape(2, 1, -1)).transpose(0, 2, 1)
        for data, scale in zip(weights, scales, strict=True)
    ]
    plain = model_of(
        signature, f"y = LSTM {attributes} (x, W, R, B)", W=real[0], R=real[1], B=floats(2, 32)
    )
    source, result, feeds = saved(model, tmp_path), tmp_path / "y.tflite", {"x": floats(5, 1, 3)}
    assert "note: DynamicQuantizeLSTM runs in float" in reaxis("convert", source, "-o", result)
    assert "in float" not in reaxis("convert", source, "-o", tmp_path / "again.onnx")
    found = litert.run(result, feeds)
    litert.assert_matches(found, {"y": runtimes.onnx_session(plain).run(None, feeds)[0]})
    # The source's own rounding of its activations is all that differs.
    litert.assert_matches(found, runtimes.load(source, "ONNX Runtime")(feeds), 1e-2)
