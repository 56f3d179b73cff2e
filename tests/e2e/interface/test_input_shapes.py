"""--input-shape over static extents. The oracle is the same model, written for the new shape."""

import numpy as np
import pytest
from onnx_support import reaxis
from port_models import SUFFIXES, assert_computes, convert, model, noise, refusal
from tflite_source import Net, fed, run

HALVE = "c = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (x, k) "
TOKENS = HALVE + "f = Reshape (c, flat) t = Transpose <perm = [0, 2, 1]> (f) "


def classifier(n, h, w):
    nodes = HALVE + "p = GlobalAveragePool (c) f = Reshape (p, flat) y = MatMul (f, v)"
    return nodes, {"flat": [n, 4], "v": (4, 5)}


def detector(n, h, w):
    """As it stands, this reshape would mix the images of a batch."""
    return HALVE + "y = Reshape (c, flat)", {"flat": [n, 4, -1]}


def tokens_and_back(n, h, w):
    nodes = (
        TOKENS
        + """r = Reshape (t, rows) m = MatMul (r, v) g = Reshape (m, grid)
        y = Transpose <perm = [0, 3, 1, 2]> (g)"""
    )
    count = h * w // 4
    return nodes, {
        "flat": [n, 4, count],
        "rows": [n * count, 4],
        "v": (4, 4),
        "grid": [n, h // 2, w // 2, 4],
    }


def attention(n, h, w):
    """As nn.MultiheadAttention has it, with the batch second and then merged with other axes."""
    nodes = (
        TOKENS
        + """all = Concat <axis = 1> (token, t) s = Transpose <perm = [1, 0, 2]> (all)
        e = Reshape (s, heads) q = Transpose <perm = [1, 0, 2]> (e)
        u = Transpose <perm = [1, 2, 0]> (e)
        p = MatMul (q, u) a = Softmax (p) m = MatMul (a, q) o = Transpose <perm = [1, 0, 2]> (m)
        r = Reshape (o, rows) d = MatMul (r, v) z = Reshape (d, back) y = Gather (z, first)"""
    )
    count = h * w // 4 + 1
    shapes = {"heads": [count, n * 2, 2], "rows": [count * n, 4], "back": [count, n, 4]}
    return nodes, {
        "flat": [n, 4, count - 1],
        "token": noise(1, 1, 4).repeat(n, 0),
        "v": (4, 4),
        "first": 0,
    } | shapes


def unshuffle(n, h, w):
    nodes = """b = Reshape (x, blocks) t = Transpose <perm = [0, 1, 3, 5, 2, 4]> (b)
        y = Reshape (t, deep)"""
    return nodes, {"blocks": [n, 3, h // 2, 2, w // 2, 2], "deep": [n, 12, h // 2, w // 2]}


def segmenter(n, h, w):
    nodes = (
        HALVE
        + """p = GlobalAveragePool (c) wide = Resize (p, , , half) s = Add (c, wide)
        y = Resize <mode = "linear"> (s, , , full)"""
    )
    return nodes, {"half": [n, 4, h // 2, w // 2], "full": [n, 4, h, w]}


def crops(n, h, w):
    nodes = "a = Slice (x, starts, stops, axes) b = Slice (a, zero, whole, zero) y = Relu (b)"
    return nodes, {"starts": [1, -3], "stops": [-1, 99], "axes": [2, 3], "zero": [0], "whole": [n]}


def measures(n, h, w):
    return "s = Shape <start = 3> (x) width = Cast <to = 1> (s) y = Div (x, width)", {}


def written(folder, maker, n, h, w):
    nodes, constants = maker(n, h, w)
    return model(
        folder,
        f"float[{n},3,{h},{w}] x",
        nodes,
        name=f"{n}_{h}_{w}.onnx",
        k=(4, 3, 3, 3),
        **constants,
    )


@pytest.mark.parametrize(
    ("old", "new", "suffix"),
    [
        ((1, 8, 8), (3, 8, 8), ".onnx"),
        ((1, 8, 8), (1, 4, 16), ".onnx"),
        ((1, 8, 8), (2, 12, 6), ".tflite"),
    ],
)
@pytest.mark.parametrize(
    "maker",
    [classifier, detector, tokens_and_back, attention, unshuffle, segmenter, crops, measures],
)
def test_a_model_follows_its_input(maker, old, new, suffix, tmp_path):
    n, h, w = new
    result = convert(
        written(tmp_path, maker, *old), suffix, f"--input-shape=x={n}x3x{h}x{w}", "--verify"
    )
    data = [noise(n, 3, h, w)]
    assert_computes(result, data, run(written(tmp_path, maker, *new), data))


@pytest.mark.parametrize("origin", [*SUFFIXES, ".rx"])
@pytest.mark.parametrize("maker", [classifier, tokens_and_back, unshuffle])
def test_a_batch_shrinks_in_any_format(maker, origin, tmp_path):
    source = convert(written(tmp_path, maker, 2, 8, 8), origin, name="first")
    data = [noise(1, 3, 6, 10)]
    expected = run(written(tmp_path, maker, 1, 6, 10), data)
    assert_computes(convert(source, ".onnx", "--input-shape=x=1x3x6x10"), data, expected)


def test_a_dynamic_extent_is_fixed_while_a_static_one_changes(tmp_path):
    nodes = HALVE + "y = Reshape (c, flat)"
    source = model(tmp_path, "float[n,3,8,8] x", nodes, k=(4, 3, 3, 3), flat=[-1, 4, 16])
    data = [noise(2, 3, 16, 8)]
    expected = run(written(tmp_path, detector, 2, 16, 8), data)
    assert_computes(convert(source, ".onnx", "--input-shape=x=2x3x16x8"), data, expected)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_same_padding_is_worked_out_again(suffix, tmp_path):
    def strided(side):
        net = Net()
        x = net.op("RESHAPE", fed(noise(1, side, side, 2, 1)), [1, side, side, 2])
        y = net.op(
            "CONV_2D", x, noise(3, 3, 3, 2), noise(3), padding="SAME", stride_h=2, stride_w=2
        )
        (tmp_path / str(side)).mkdir()
        return net.returning(y).save(tmp_path / str(side))

    data = [noise(1, 7, 7, 2, 1)]
    result = convert(strided(6), suffix, "--input-shape=t0=1x7x7x2x1")
    assert_computes(result, data, run(strided(7), data))


def test_tokens_that_lost_their_grid_are_not_given_one(tmp_path):
    nodes = """f = Reshape (x, flat) p = Pad (f, widths) s = Slice (p, one, far, two)
        y = Reshape (s, grid)"""
    lists = {"widths": [0, 0, 1, 0, 0, 0], "one": [1], "far": [2**40], "two": [2]}
    source = model(tmp_path, "float[1,3,8,8] x", nodes, flat=[1, 3, 64], grid=[1, 3, 8, 8], **lists)
    assert "Reshape `y`: its shape" in refusal(source, "--input-shape=x=1x3x8x16")
    data = noise(1, 3, 16, 8)
    assert_computes(convert(source, ".onnx", "--input-shape=x=1x3x16x8"), [data], [data])


def test_an_assumption_is_noted(tmp_path):
    source = written(tmp_path, unshuffle, 1, 8, 8)
    summary = reaxis("convert", source, "-o", tmp_path / "out.onnx", "--input-shape=x=1x3x4x4")
    assert "Reshape `b` cut an axis into blocks of the old size" in summary


@pytest.mark.parametrize(
    ("nodes", "constants", "shape", "message"),
    [
        ("f = Flatten (x) y = MatMul (f, v)", {"v": (192, 2)}, "1x3x8x9", "MatMul `y`: expected"),
        ("y = Add (x, places)", {"places": (8, 8)}, "1x3x6x6", "Add `y`"),
        ("y = Conv (x, k)", {"k": (4, 3, 1, 1)}, "1x8x8x3", "Conv `y`"),
        ("y = Reshape (x, s)", {"s": [1, 3, 2, 4, 8]}, "1x3x10x8", "Reshape `y`: its shape"),
        ("y = Gather (x, i)", {"i": 0}, "2x3x8x8", "Gather `y`: it works across"),
        ("m = ReduceMax (x) y = Div (x, m)", {}, "2x3x8x8", "ReduceMax `m`: it works across"),
        (
            "y = Gather <axis = 2> (x, i)",
            {"i": 7},
            "1x3x9x8",
            "its indices are written for the extent 8",
        ),
        (
            "y = Slice (x, a, b, axis)",
            {"a": [2], "b": [6], "axis": [3]},
            "1x3x8x16",
            "its bounds on axis 3",
        ),
        (
            "y = AveragePool <kernel_shape = [8, 8], strides = [8, 8]> (x)",
            {},
            "1x3x9x9",
            "its window",
        ),
        ("y = other.Thing (x)", {}, "2x3x8x8", "Thing `y`: Reaxis cannot tell"),
        ("y = Relu (x)", {}, "0x3x8x8", "one is empty"),
        ("y = Relu (x)", {}, "3x8x8", "expected a shape that fits"),
    ],
)
def test_the_op_that_fixes_a_size_is_named(nodes, constants, shape, message, tmp_path):
    source = model(tmp_path, "float[1,3,8,8] x", nodes, **constants)
    assert message in refusal(source, f"--input-shape=x={shape}")


def test_the_op_that_fixes_a_size_can_be_cut_off(tmp_path):
    source = model(tmp_path, "float[1,3,8,8] x", "r = Relu (x) y = Add (r, places)", places=(8, 8))
    result = convert(source, ".tflite", "--input-shape=a=1x3x2x2", "--stop-at=r", "--rename=x=a")
    assert_computes(result, [noise(1, 3, 2, 2)], [np.maximum(noise(1, 3, 2, 2), 0)])
