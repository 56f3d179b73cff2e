"""Scans on any axis, stacks of dynamic size, and the sequences and loops that fold away."""

import re

import numpy as np
import onnx
import pytest
import score
from differential import runtimes
from onnx_chains import assert_right_everywhere, assert_runs_alike, floats, model_of
from onnx_support import TESTS, converted, kinds, reaxis, saved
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
    "unbind_with_a_size": """s = SplitToSequence <axis = 1, keepdims = 0> (x, one)
        a = SequenceAt (s, back) y = Unsqueeze (a, any)""",
    "rows_of_dynamic_number": """s = SplitToSequence (x) n = SequenceLength (s) m = Sub (n, one)
        a = SequenceAt (s, m) c = ConcatFromSequence <axis = 1> (s) y = Concat <axis = 1> (a, c)""",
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
          more = Identity (on) each = Gather (d, i) flat = Reshape (each, any)
          next = Concat <axis = 0> (flat, q) }>
        y = Reshape (x, reversed)""",
}


@pytest.mark.parametrize("name", FOLDING)
def test_folds_away(name, tmp_path):
    numbers = {
        "zero": 0,
        "one": 1,
        "back": -1,
        "three": 3,
        "four": 4,
        "sizes": [1, 2, 3],
        "any": [-1],
    }
    model = model_of(
        "(float[n,6,2] x) => (float[?,?,?] y)",
        FOLDING[name],
        none=np.zeros(0, np.int64),
        **numbers,
    )
    again, _ = assert_right_everywhere(model, tmp_path, *({"x": floats(n, 6, 2)} for n in (3, 1)))
    assert not [kind for kind in kinds(again) if "Sequence" in kind or kind == "Loop"]


def appending(row, joined, rank):
    """As PyTorch exports a scripted loop over x.unbind(1) that collects its results in a list."""
    return model_of(
        f"(float[b,n,3] x, float[b,3] h) => (float[{','.join('?' * rank)}] y)",
        f"""s = SplitToSequence <axis = 1, keepdims = 0> (x, one) n = SequenceLength (s)
        e = SequenceEmpty ()
        list, last = Loop (n, "", e, h) <body = step (int64 i, bool on, seq(float) q, float[b,3] p)
          => (bool more, seq(float) longer, float[b,3] next) {{
          more = Identity (on) a = SequenceAt (s, i) t = Add (a, p) next = Tanh (t)
          {row} longer = SequenceInsert (q, row) }}>
        y = ConcatFromSequence <{joined}> (list)""",
        one=1,
    )


APPENDING_RUNS = [{"x": floats(b, n, 3), "h": floats(b, 3)} for b, n in ((2, 5), (1, 1))]


@pytest.mark.parametrize(
    ("joined", "rank"), [("axis = 1, new_axis = 1", 3), ("axis = -1", 2), ("axis = 0", 2)]
)
def test_a_list_that_a_loop_of_dynamic_length_fills(joined, rank, tmp_path):
    model = appending("row = Neg (next)", joined, rank)
    again, _ = assert_right_everywhere(model, tmp_path, *APPENDING_RUNS)
    assert not [kind for kind in kinds(again) if "Sequence" in kind]


def test_two_filled_lists_of_which_one_is_an_output(tmp_path):
    model = model_of(
        "(float[2] x, int64 n) => (seq(float[2]) list, float[?] y, float[?,2] z)",
        """e = SequenceEmpty ()
        list, last, other, z = Loop (n, "", e, x, e) <body = step
          (int64 i, bool on, seq(float) p, float[2] s, seq(float) q)
          => (bool more, seq(float) pp, float[2] next, seq(float) qq, float[2] row) {
          more = Identity (on) next = Add (s, s) row = Neg (s)
          pp = SequenceInsert (p, next) qq = SequenceInsert (q, s) }>
        y = ConcatFromSequence <axis = 0> (other)""",
    )
    reaxis("convert", saved(model, tmp_path), "-o", tmp_path / "again.onnx")
    run = runtimes.load(tmp_path / "again.onnx", "ONNX Runtime")
    found = run({"x": np.float32([1, 3]), "n": np.array(2)})
    assert [row.tolist() for row in found["list"]] == [[2, 6], [4, 12]]
    assert found["y"].tolist() == [1, 3, 2, 6]
    assert found["z"].tolist() == [[-1, -3], [-2, -6]]


def test_a_list_of_rows_that_differ_in_shape_stays(tmp_path):
    grown = "r = Range (i, n, one) row = Gather <axis = 1> (x, r)"
    source = saved(appending(grown, "axis = 1", 3), tmp_path)
    assert_runs_alike(source, converted(source, tmp_path), *APPENDING_RUNS)
    assert "SequenceInsert" in reaxis("convert", source, "-o", tmp_path / "y.tflite", code=1)


def test_a_sequence_of_unknown_length_stays(tmp_path):
    model = model_of(
        "(float[n,2] x) => (float[?,2] y)",
        "s = SplitToSequence (x, two) y = SequenceAt (s, back)",
        two=2,
        back=-1,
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
