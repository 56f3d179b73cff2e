"""Opsets 27 to 29. ONNX Runtime loads up to 28, so NumPy judges what 29 brought."""

import numpy as np
import onnx
import pytest
import score
from onnx_support import converted, kinds, reaxis, saved


def between_convolutions(opset, body, channels=4):
    weights = ", ".join(f"{value:.2f}" for value in np.sin(np.arange(4 * channels)))
    return f"""<ir_version: 10, opset_import: ["" : {opset}]>
        g (float[1, 4, 4, 6] x) => (float[1, 4, h, w] y)
        <float[4, {channels}, 1, 1] w = {{{weights}}}, float three = {{3}}> {{
          a = MaxPool <kernel_shape = [1, 1]> (x)
          {body}
          y = Conv (b, w)
        }}"""


@pytest.mark.parametrize(
    ("opset", "body", "channels"),
    [
        (27, "b = Relu (a)", 4),
        (28, "b = Celu (a)", 4),
        (28, "b = Mod (a, three)", 4),
        (28, 'b = SpaceToDepth <blocksize = 2, mode = "CRD"> (a)', 16),
        (28, 'b = DepthToSpace <blocksize = 2, mode = "CRD"> (a)', 1),
        (
            28,
            """i = Cast <to = 6> (a)
            n = Constant <value = int32 {1}> ()
            s = BitShift <direction = "RIGHT"> (i, n)
            b = Cast <to = 1> (s)""",
            4,
        ),
    ],
)
def test_ops_are_understood(opset, body, channels, tmp_path):
    source = saved(between_convolutions(opset, body, channels), tmp_path)
    result = converted(source, tmp_path, "--to", "NHWC")
    feeds = score.make_feeds(onnx.load(source), {})
    outputs = [score.run_onnx(onnx.load(path), feeds) for path in (source, result)]
    assert score.difference(*outputs) < score.TOLERANCE
    assert kinds(result).count("Transpose") == 2 and "Conv2d" in kinds(result)
    assert onnx.load(result).opset_import[0].version == opset


@pytest.mark.parametrize(
    ("a", "transposed", "y"),
    [((3,), 1, (2,)), ((5, 4, 3), 0, (5, 4, 2)), ((5, 3, 4), 1, (5, 4, 2))],
)
def test_gemm_of_any_rank(a, transposed, y, tmp_path):
    source = saved(
        f"""<ir_version: 10, opset_import: ["" : 29]>
        g (float{list(a)} x) => (float{list(y)} y)
        <float[3, 2] w = {{1, -2, 3, 4, 5, -6}}, float[2] c = {{7, 8}}> {{
          y = Gemm <transA = {transposed}, alpha = 2.0, beta = 0.5> (x, w, c)
        }}""",
        tmp_path,
    )
    x = np.random.default_rng(0).standard_normal(a).astype(np.float32)
    left = x.swapaxes(-1, -2) if transposed and x.ndim > 1 else x
    expected = 2 * left @ np.array([[1, -2], [3, 4], [5, -6]]) + 0.5 * np.array([7, 8])
    reaxis("convert", source, "-o", tmp_path / "result.tflite")
    found, _ = score.run_tflite(tmp_path / "result.tflite", {"x": x})
    np.testing.assert_allclose(found["y"], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (29, "b = MeanVarianceNormalization <epsilon = 0.5> (a)"),
        (29, 'i = Cast <to = 7> (a)\nb = ScatterElements <reduction = "mean"> (a, i, a)'),
        (29, "n = Cast <to = 27> (a)\nb = Cast <to = 1> (n)"),
    ],
)
def test_what_is_not_understood_keeps_its_layout(opset, body, tmp_path):
    source = saved(between_convolutions(opset, body), tmp_path)
    result = converted(source, tmp_path, "--to", "NHWC")
    assert kinds(result).count("Transpose") == 4
    last = onnx.load(source).graph.node[-2]
    (kept,) = (node for node in onnx.load(result).graph.node if node.output == last.output)
    assert (kept.op_type, kept.attribute) == (last.op_type, last.attribute)


def test_an_opset_of_the_future_is_left_alone(tmp_path):
    source, result = (
        saved(between_convolutions(30, "b = Relu (a)"), tmp_path),
        tmp_path / "out.onnx",
    )
    assert "opset 30 is newer than 29" in reaxis("convert", source, "-o", result, "--to", "NHWC")
    assert kinds(result) == kinds(source)
