"""Text IR allows forms of an op that no other format has. They still convert to each format."""

import numpy as np
import pytest
from differential import runtimes
from onnx_support import reaxis

RNG = np.random.default_rng(0)


def assert_converts(text, feeds, expected, path):
    reaxis("convert", "-", "-o", path, input=text)
    for runtime in runtimes.runtimes_of(path):
        assert not runtimes.difference(runtimes.load(path, runtime)(feeds)["y"], expected), runtime


@pytest.mark.parametrize("name", ["out.onnx", "out.tflite"])
@pytest.mark.parametrize("flags", ["a", "b", "result", "a b result"])
def test_integer_product_with_flags(flags, name, tmp_path):
    def held(matrix, flag):
        return matrix.swapaxes(-1, -2).copy() if flag in flags.split() else matrix

    a, b = RNG.integers(0, 99, (2, 3, 4), np.uint8), RNG.integers(0, 99, (4, 5), np.uint8)
    zeros = np.array([[1, 2, 3, 4, 5]], np.int32)
    feeds, parameter = {"a": held(a, "a"), "b": held(b, "b")}, held(zeros, "result")
    attributes = ", ".join(f"transpose_{flag} = true" for flag in flags.split())
    text = f"""graph(%a: u8{list(feeds["a"].shape)}, %b: u8{list(feeds["b"].shape)}) {{
      %za = constant u8[] 7
      %zb = constant u8{list(parameter.shape)} {parameter.tolist()}
      %y = matmul_integer(%a, %b, %za, %zb) {{{attributes}}}
      return %y
    }}"""
    expected = held((a.astype(np.int32) - 7) @ (b - zeros), "result")
    assert_converts(text, feeds, expected, tmp_path / name)


@pytest.mark.parametrize("name", ["out.onnx", "out.tflite"])
def test_scales_along_two_axes_in_an_opset_without_blocks(name, tmp_path):
    codes = RNG.integers(-99, 99, (2, 2, 3, 2, 4), np.int8)
    scales = np.float32([0.5, 0.25, 2, 3]).reshape(2, 1, 2, 1)
    text = f"""graph(%x: i8[n, 2, 3, 2, 4]) attributes {{"onnx.opset" = 13}} {{
      %scales = constant f32[2, 1, 2, 1] {scales.tolist()}
      %y = dequantize(%x, %scales)
      return %y
    }}"""
    assert_converts(text, {"x": codes}, codes * scales, tmp_path / name)


@pytest.mark.parametrize("name", ["out.onnx", "out.tflite"])
def test_a_bias_with_a_factor_of_zero_is_not_read(name, tmp_path):
    text = """graph(%a: f32[1, 2], %b: f32[2, 1], %c: f32[1]) {
      %y = matmul(%a, %b, %c) {beta = 0.0}
      return %y
    }"""
    feeds = {"a": np.float32([[1, 2]]), "b": np.float32([[3], [4]]), "c": np.float32([np.nan])}
    assert_converts(text, feeds, np.float32([[11]]), tmp_path / name)
