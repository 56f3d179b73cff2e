"""Scans on any axis, stacks of dynamic size, and the sequences and loops that fold away."""

import re

import numpy as np
import onnx
import pytest
import score
from onnx_chains import assert_right_everywhere, floats, model_of
from onnx_support import TESTS, kinds, reaxis, saved
from tflite_source import operator_names


# A long scan runs as two loops, over blocks of 32 steps and within them.
@pytest.mark.parametrize(
    ("length", "sizes", "loops"), [(4, [4], 1), (1400, [1400], 2), ("n", [5, 1, 32, 33, 96], 2)]
)
def test_scan_along_other_axes_and_backwards(length, sizes, loops, tmp_path):
    model = model_of(
        f"(float[2,3] h, float[2,{length},3] a, float[2,3,{length}] b)"
        " => (float[2,3] last, float[2,3,?] y, float[2,?,3] z)",
        """last, y, z = Scan (h, a, b) <num_scan_inputs = 2, scan_input_axes = [1, -1],
             scan_input_directions = [0, 1], scan_output_axes = [2, -2],
             scan_output_directions = [1, 0],
             body = step (float[2,3] s, float[2,3] p, float[2,3] q)
               => (float[2,3] next, float[2,3] u, float[2,3] v) {
             t = Mul (s, p) next = Add (t, q) u = Tanh (next) v = Neg (t) }>""",
    )
    runs = [{"h": floats(2, 3), "a": floats(2, n, 3), "b": floats(2, 3, n, seed=1)} for n in sizes]
    _, tflite = assert_right_everywhere(model, tmp_path, *runs)
    assert operator_names(tflite).count("WHILE") == loops


def test_a_loop_stacks_rows_whose_size_only_its_body_knows(tmp_path):
    model = model_of(
        "(float[6,2] x, bool[6] keep, int64 trips) => (float[6,2] last, float[?,?,2] y)",
        """last, y = Loop (trips, "", x) <body = step (int64 i, bool on, float[6,2] s)
             => (bool more, float[6,2] next, float[?,2] row) {
             more = Identity (on) next = Add (s, s) row = Compress <axis = 0> (next, keep) }>""",
    )
    runs = [
        {"x": floats(6, 2), "keep": np.arange(6) % step == 0, "trips": np.array(trips)}
        for step, trips in ((2, 3), (6, 1), (1, 4))
    ]
    assert_right_everywhere(model, tmp_path, *runs)


FOLDING = {
    "split": """s = SplitToSequence <axis = 1> (x, four)
        a = SequenceAt (s, zero) b = SequenceAt (s, back) y = Concat <axis = 1> (b, a)""",
    "unbind": """s = SplitToSequence <axis = -2, keepdims = 0> (x)
        t = SequenceErase (s, zero) y = ConcatFromSequence <axis = -1, new_axis = 1> (t)""",
    "edits": """r = Relu (x) s = SequenceConstruct (x, r) a = Abs (x)
        t = SequenceInsert (s, a, back)
        n = SequenceLength (t) f = Cast <to = 1> (n) c = ConcatFromSequence <axis = 0> (t)
        y = Mul (c, f)""",
    "filled_by_a_loop": """s = SplitToSequence <axis = 1> (x, sizes) n = SequenceLength (s)
        e = SequenceEmpty ()
        t = Loop (n, "", e) <body = step (int64 i, bool on, seq(float) q)
          => (bool more, seq(float) next) {
          more = Identity (on) p = SequenceAt (s, i) m = Neg (p)
          next = SequenceInsert (q, m, zero) }>
        y = ConcatFromSequence <axis = 1> (t)""",
    "loop_over_a_shape": """d = Shape (x)
        reversed = Loop (three, "", none) <body = step (int64 i, bool on, int64[?] q)
          => (bool more, int64[?] next) {
          more = Identity (on) one = Gather (d, i) flat = Reshape (one, any)
          next = Concat <axis = 0> (flat, q) }>
        y = Reshape (x, reversed)""",
}


@pytest.mark.parametrize("name", FOLDING)
def test_folds_away(name, tmp_path):
    numbers = {"zero": 0, "back": -1, "three": 3, "four": 4, "sizes": [1, 2, 3], "any": [-1]}
    model = model_of(
        "(float[n,6,2] x) => (float[?,?,?] y)",
        FOLDING[name],
        none=np.zeros(0, np.int64),
        **numbers,
    )
    again, _ = assert_right_everywhere(model, tmp_path, *({"x": floats(n, 6, 2)} for n in (3, 1)))
    assert not [kind for kind in kinds(again) if "Sequence" in kind or kind == "Loop"]


def test_a_sequence_of_unknown_length_stays(tmp_path):
    model = model_of(
        "(float[n,2] x) => (float[2,n] y)",
        "s = SplitToSequence <keepdims = 0> (x)"
        " y = ConcatFromSequence <axis = 1, new_axis = 1> (s)",
    )
    source, result = saved(model, tmp_path), tmp_path / "result.tflite"
    assert "once --dim fixes" in reaxis("convert", source, "-o", result, code=1)
    reaxis("convert", source, "-o", result, "--dim", "n=3")


@pytest.mark.parametrize(
    "name",
    [
        "crnn_lstm",
        "dynamic_quant_long_matmul",
        "gru_reset_after_linear",
        "lstm_with_state",
        "qgemm",
        "random_normal_like",
        "scan_along_last_axis",
        "stft",
    ],
)
def test_example_file(name, tmp_path):
    text = (TESTS / "data" / "gaps" / f"{name}.onnxtxt").read_text()
    sizes = {key: int(size) for key, size in re.findall(r"# dims: (\w+)=(\d+)", text)}
    model = onnx.parser.parse_model(text)
    assert_right_everywhere(model, tmp_path, score.make_feeds(model, sizes))
