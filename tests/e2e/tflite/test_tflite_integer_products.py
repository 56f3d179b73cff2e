"""Products of integers and of dynamically quantized values, for which TFLite has no operator."""

import numpy as np
import pytest
from onnx_chains import assert_right_everywhere, floats, model_of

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
