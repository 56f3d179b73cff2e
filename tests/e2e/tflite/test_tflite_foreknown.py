"""Outputs that follow from constants and shapes alone, which LiteRT computes ahead of a run."""

import re

import litert
import numpy as np
import pytest
from litert import build
from score import run_onnx

CONSTANTS = """
    q = Constant <value = int8[2,3] {1, -2, 3, -4, 5, -6}> ();
    s = Constant <value = float {0.5}> ();
    zero = Constant <value = int64 {0}> ();
    three = Constant <value = int64 {3}> ();
"""
# Nodes that give `r`, and its type.
FOREKNOWN = {
    "constant": ("r = Identity (w)", "float[2,1,3,1,2]"),
    "scalar": ("r = Identity (s)", "float"),
    "boolean": ("r = Less (w, s)", "bool[2,1,3,1,2]"),
    "float16": ("r = Cast <to = 10> (w)", "float16[2,1,3,1,2]"),
    "dequantized": ("r = DequantizeLinear (q, s)", "float[2,3]"),
    "shape": ("r = Shape (x)", "int64[2]"),
    "extent": ("d = Shape (x); e = Gather (d, zero); r = Cast <to = 6> (e)", "int32"),
    "filled": ("d = Shape (x); r = Expand (s, d)", "float[n,3]"),
}


def assert_right_in_each_run(nodes, folder):
    model = build("float[n,3] x, bool c, float[2,1,3,1,2] w", CONSTANTS + nodes)
    path = litert.convert(model, folder, "--verify")
    for resolver in litert.RESOLVERS:
        interpreter = litert.Interpreter(str(path), experimental_op_resolver_type=resolver)
        run = interpreter.get_signature_runner()
        for rows, condition in [(2, True), (2, False), (4, True), (4, True)]:
            feeds = {"x": np.ones((rows, 3), np.float32), "c": np.array(condition)}
            litert.assert_matches(run(**feeds), run_onnx(model, feeds))


def named(nodes, suffix):
    return re.sub(r"\b[der]\b", rf"\g<0>{suffix}", nodes)


@pytest.mark.parametrize("kind", FOREKNOWN)
def test_of_a_model(kind, tmp_path):
    assert_right_in_each_run(f"{FOREKNOWN[kind][0]}; y = Identity (r)", tmp_path)


@pytest.mark.parametrize("kind", FOREKNOWN)
def test_of_a_branch(kind, tmp_path):
    nodes, result = FOREKNOWN[kind]
    assert_right_in_each_run(
        f"""y, z = If (c) <
            then_branch = a () => ({result} r1, float[n,3] u) {{ {named(nodes, 1)}; u = Neg (x) }},
            else_branch = b () => ({result} r2, float[n,3] v) {{ {named(nodes, 2)}; v = Abs (x) }}>
        """,
        tmp_path,
    )


@pytest.mark.parametrize("kind", FOREKNOWN)
def test_of_a_loop_body(kind, tmp_path):
    nodes, result = FOREKNOWN[kind]
    assert_right_in_each_run(
        f"""{named(nodes, 1)}; y = Loop (three, c, r1) <
            body = b (int64 i, bool on, {result} p) => (bool more, {result} r2) {{
                more = Identity (on); {named(nodes, 2)}
            }}>
        """,
        tmp_path,
    )
