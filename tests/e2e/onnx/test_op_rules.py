"""Rules for custom ops. ONNX Runtime runs its own, and the others as functions added afterwards."""

import itertools
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
import score
from onnx import numpy_helper
from onnx_support import TESTS, converted, kinds, reaxis, saved

RULES = Path(__file__).with_name("version1.rules")
WITH_RULES = ["--op-rules", RULES]
OPSETS = '"" : 18, "com.example" : 1, "com.microsoft" : 1'

# What the ops compute. Each works at every rank that its rule allows.
FUNCTIONS = [
    "Swish <beta> (x) => (y) { b = Constant <value_float: float = @beta> () "
    "t = Mul (x, b) s = Sigmoid (t) y = Mul (x, s) }",
    "Clamp (x, low, high) => (y) { y = Clip (x, low, high) }",
    "Gate (x, g) => (y) { s = Sigmoid (g) y = Mul (x, s) }",
    "Hypot (p, q) => (y) { a = Mul (p, p) b = Mul (q, q) s = Add (a, b) y = Sqrt (s) }",
    "Softmax <axis: int = -1> (x) => (y) { y = Softmax <axis: int = @axis> (x) }",
    "Halve <dim> (x) => (y) { p, q = Split <axis: int = @dim, num_outputs = 2> (x) "
    "y = Sub (p, q) }",
    "Shift (x, b) => (y) { y = Add (x, b) }",
    "Center (x) => (y) { first = Constant <value_ints = [0]> () m = ReduceMean (x, first) "
    "y = Sub (x, m) }",
    "Square4d (x) => (y) { t = Transpose <perm = [0, 1, 2, 3]> (x) y = Mul (t, t) }",
    "Largest <axis: int = 1> (x) => (y) { y = ArgMax <axis: int = @axis, keepdims = 0> (x) }",
]
# ONNX Runtime has no CPU kernel for these two, so they follow the words of its schemas.
WITHOUT_KERNEL = [
    "BiasAdd (x, b, skip) => (y) { t = Add (x, b) y = Add (t, skip) }",
    "BiasSplitGelu (x, b) => (y) { t = Add (x, b) p, q = Split <axis = 2, num_outputs = 2> (t) "
    "g = com.microsoft.Gelu (q) y = Mul (p, g) }",
]


def model_of(signature, body, **weights):
    """A tuple among `weights` is the shape of noise."""
    text = f"<ir_version: 10, opset_import: [{OPSETS}]> main {signature} {{ {body} }}"
    model = onnx.parser.parse_model(text)
    rng = np.random.default_rng(0)
    for name, value in weights.items():
        data = rng.normal(size=value).astype("f") if isinstance(value, tuple) else value
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(data), name))
    return model


def runnable(path):
    model = onnx.load(path)
    for node in model.graph.node:
        if any(text.startswith(node.op_type + " ") for text in WITHOUT_KERNEL):
            node.domain = "com.example"
    header = f'<domain: "com.example", opset_import: [{OPSETS}]>'
    model.functions.extend(
        onnx.parser.parse_function(header + text) for text in FUNCTIONS + WITHOUT_KERNEL
    )
    return model


def checked(model, folder, *flags):
    """Converts a model, compares its values, and returns the result's path."""
    source = saved(model, folder)
    result = converted(source, folder, *flags)
    feeds = score.make_feeds(model, {"N": 2, "H": 4})
    expected = score.run_onnx(runnable(source), feeds)
    assert score.difference(expected, score.run_onnx(runnable(result), feeds)) < 1e-5
    return result


def in_every_order(body, rank, **weights):
    """`body` makes b# from a#, between each transpose and its inverse. Extents are all alike, so
    only values can show a wrong axis. Output y0123 belongs to the order 0, 1, 2, 3."""
    nodes, outputs = [], []
    for perm in itertools.permutations(range(rank)):
        tag = "".join(map(str, perm))
        nodes.append(f"a{tag} = Transpose <perm = {list(perm)}> (x) {body.replace('#', tag)}")
        nodes.append(f"y{tag} = Transpose <perm = {np.argsort(perm).tolist()}> (b{tag})")
        outputs.append(f"float[{','.join('?' * rank)}] y{tag}")
    signature = f"(float[{','.join('4' * rank)}] x) => ({', '.join(outputs)})"
    return model_of(signature, " ".join(nodes), **weights)


def between_convs(body, **weights):
    """`body` makes b from a; both are [N, 4, H, 4]."""
    body = f"a = Conv (x, w0) {body} y = Conv (b, w1)"
    signature = "(float[N,4,H,4] x) => (float[N,4,H,4] y)"
    return model_of(signature, body, w0=(4, 4, 1, 1), w1=(4, 4, 1, 1), **weights)


WEIGHTS = {
    "v": (4,),
    "u": (4,),
    "m": (4, 1, 4),
    "step": np.float32(0.05),
    "zero": np.int16(3),
    "steps": np.float32([0.01, 0.2, 0.03, 0.5]),
    "zeros": np.int16([1, -2, 3, 9]),
}
ANY, LAST, FIRST = ".*", r"..2|...3", "0.*"
QUANTIZED = "q# = com.microsoft.QuantizeLinear {0} (a#, {1}) "
QUANTIZED += "b# = com.microsoft.DequantizeLinear {0} (q#, {1})"


@pytest.mark.parametrize(
    ("body", "rank", "free"),
    [
        ("b# = com.microsoft.Gelu (a#)", 4, ANY),
        ("b# = com.microsoft.QuickGelu <alpha = 0.7> (a#)", 4, ANY),
        ("b# = com.microsoft.FastGelu (a#)", 4, ANY),
        ("b# = com.microsoft.FastGelu (a#, v)", 4, LAST),
        ("b# = com.microsoft.BiasGelu (a#, v)", 4, LAST),
        ("s# = Abs (a#) b# = com.microsoft.BiasAdd (a#, v, s#)", 3, LAST),
        ("b# = com.microsoft.BiasSplitGelu (a#, v)", 3, LAST),
        ("s# = Abs (a#) b# = com.microsoft.SkipLayerNormalization (a#, s#, v, u, v)", 3, LAST),
        (
            's# = Abs (a#) n#, "", "", t# = com.microsoft.SkipLayerNormalization '
            '<epsilon = 0.1> (a#, s#, v, "", u) b# = Mul (n#, t#)',
            3,
            LAST,
        ),
        ("s# = Abs (a#) b# = com.microsoft.SkipSimplifiedLayerNormalization (a#, s#, v)", 3, LAST),
        ("b# = com.microsoft.SkipLayerNormalization (a#, row, v)", 3, "012"),
        (QUANTIZED.format("", "step"), 4, ANY),
        (QUANTIZED.format("", "step, zero"), 4, ANY),
        (QUANTIZED.format("<axis = 1>", "steps, zeros"), 4, ANY),
    ],
)
def test_built_in_rules(body, rank, free, tmp_path):
    assert_free_orders(body, rank, free, tmp_path)


@pytest.mark.parametrize(
    ("body", "free"),
    [
        ("b# = com.example.Swish <beta = 0.3> (a#)", ANY),
        ('b# = com.example.Clamp (a#, "", step)', ANY),
        ("b# = com.example.Gate (a#, v)", ANY),
        ("b# = com.example.Hypot (m, a#)", ANY),
        ("b# = com.example.Softmax (a#)", ANY),
        ("b# = com.example.Softmax <axis = -3> (a#)", ANY),
        ("b# = com.example.Halve <dim = 2> (a#)", ANY),
        ("b# = com.example.Shift (a#, v)", LAST),
        ("b# = com.example.Center (a#)", FIRST),
        ("b# = com.example.Square4d (a#)", ANY),
        ("b# = com.microsoft.QuickGelu (a#)", "0123"),
    ],
)
def test_rules_from_a_file(body, free, tmp_path):
    assert_free_orders(body, 4, free, tmp_path, *WITH_RULES)


def assert_free_orders(body, rank, free, folder, *flags):
    model = in_every_order(body, rank, row=(1, 4, 4), **WEIGHTS)
    orders = [output.name[1:] for output in model.graph.output]
    result = onnx.load(checked(model, folder, *flags))
    transposed = set()
    for node in result.graph.node:
        # Orders that turn out to compute the same share their nodes.
        if node.op_type == "Transpose" or (
            node.op_type == "Identity" and node.input[0] in transposed
        ):
            transposed.update(node.output)
    found = [order for order in orders if f"y{order}" not in transposed]
    assert found == [order for order in orders if re.fullmatch(free, order)]


def test_packed_weights_stay_as_they_are(tmp_path):
    model = model_of(
        "(float[2,3,32] x) => (float[2,3,5] y)",
        """a = Transpose <perm = [1, 0, 2]> (x)
           b = com.microsoft.MatMulNBits <K = 32, N = 5, bits = 4, block_size = 16> (a, w, s)
           y = Transpose <perm = [1, 0, 2]> (b)""",
        w=np.arange(80, dtype=np.uint8).reshape(5, 2, 8),
        s=(5, 2),
    )
    assert kinds(checked(model, tmp_path)) == ["MatMulNBits"]


def test_a_result_may_lack_the_axis(tmp_path):
    model = model_of(
        "(float[4,4,4,4] x) => (int64[4,4,4] y)",
        "a = Transpose <perm = [0, 3, 1, 2]> (x) y = com.example.Largest (a)",
    )
    (node,) = onnx.load(checked(model, tmp_path, *WITH_RULES)).graph.node
    assert [(a.name, a.i) for a in node.attribute] == [("axis", 3)]


@pytest.mark.parametrize(
    ("body", "layout", "transposes"),
    [
        ("b = com.example.Swish <beta = 2.0> (a)", "NHWC", 2),
        ("b = com.example.Swish <beta = 2.0> (a)", "NCHW2c", 2),
        ("b = com.example.Gate (a, m)", "NCHW2c", 2),
        ("b = com.example.Softmax <axis = 1> (a)", "NHWC", 2),
        ("b = com.example.Softmax (a)", "NCHW2c", 2),
        # Blocks would split the named axis, or give the op a fifth.
        ("b = com.example.Softmax <axis = 1> (a)", "NCHW2c", 4),
        ("b = com.example.Square4d (a)", "NCHW2c", 4),
        ("b = com.example.Shift (a, v)", "NHWC", 4),
    ],
)
def test_between_convolutions(body, layout, transposes, tmp_path):
    result = checked(between_convs(body, **WEIGHTS), tmp_path, "--to", layout, *WITH_RULES)
    assert kinds(result).count("Transpose") == transposes


@pytest.mark.parametrize(
    ("shape", "inner", "op"),
    [
        ("4,4,4", "1,4,4,4", "com.example.Square4d (a)"),
        ("4,4", "4,4,1", "com.example.Softmax <axis = 2> (a)"),
        ("4", "4,1", "com.example.Shift (a, single)"),
        ("", "1", "com.microsoft.FastGelu (a)"),
    ],
)
def test_unit_axes_that_an_op_needs_stay(shape, inner, op, tmp_path):
    type_ = f"float[{shape}]" if shape else "float"
    model = model_of(
        f"({type_} x) => ({type_} y)",
        f"a = Reshape (x, inner) b = {op} y = Reshape (b, outer)",
        single=(1,),
        inner=np.array(inner.split(","), np.int64),
        outer=np.array(shape.split(",") if shape else [], np.int64),
    )
    assert len(kinds(checked(model, tmp_path, *WITH_RULES))) == 3


def test_all_but_the_axis_is_written_back_untouched(tmp_path):
    model = between_convs(
        """[kept] t = com.example.Softmax <f = 0.1, s = "}\\"", l = [1], axis = -4, m = ["u"]> (a)
           [moved] u = com.example.Softmax <axis = -3, f = 0.5> (t)
           [default] w = com.example.Softmax (u)
           [gaps] p, "", q = com.example.SinCos (w)
           b = Add (p, q)"""
    )
    model.graph.node[1].doc_string = "A note."
    result = converted(saved(model, tmp_path), tmp_path, "--to", "NHWC", *WITH_RULES)
    nodes = {node.name: node for node in onnx.load(result).graph.node}
    assert kinds(result).count("Transpose") == 2
    model.graph.node[2].attribute[0].i = 3
    model.graph.node[3].attribute.append(onnx.helper.make_attribute("axis", 2))
    assert [nodes[node.name] for node in model.graph.node[1:5]] == model.graph.node[1:5]


def test_nodes_that_differ_only_in_their_attributes_stay_apart(tmp_path):
    body = "p = com.example.Swish <beta = 1.0> (a) q = com.example.Swish <beta = 3.0> (a) "
    checked(between_convs(body + "b = Sub (p, q)"), tmp_path, "--to", "NHWC", *WITH_RULES)


def test_text_ir_keeps_the_rule_or_takes_one(tmp_path):
    model = between_convs("b = com.example.Softmax <axis = 1, f = 0.5> (a)")
    direct = checked(model, tmp_path, "--to", "NHWC", *WITH_RULES)
    source, text, result = tmp_path / "source.onnx", tmp_path / "model.rx", tmp_path / "out.onnx"
    reaxis("opt", source, "-o", text, *WITH_RULES)
    reaxis("convert", text, "--to", "NHWC", "-o", result)
    assert result.read_bytes() == direct.read_bytes()
    reaxis("opt", source, "-o", text)
    reaxis("convert", text, "--to", "NHWC", "-o", result, *WITH_RULES)
    assert kinds(result) == kinds(direct)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("b = com.example.Swish (a, v)", "expected no operand 2, found one"),
        ("b = com.example.Gate (a)", "expected operand 2, found none"),
        ("b, c = com.example.Swish (a)", "expected no result 2, found one"),
        ("b = com.example.Shift (a, m)", "shape of operand 2 to be [4], found [4, 1, 4]"),
        ("b = com.example.Clamp (a, v)", "shape of operand 2 to be [] or [1], found [4]"),
        ("b = com.example.Gate (v, a)", "operand 2: expected operand 'rest' to broadcast to [4]"),
        ("b = com.example.Square4d (m)", "shape of operand 1 to be one of rank 4"),
        ("b = com.example.Halve (a)", "expected the attribute 'dim', found none"),
        ("b = com.example.Softmax <axis = 4> (a)", "expected an axis of a rank-4 value, found 4"),
        ("b = com.example.Softmax <axis = [1]> (a)", "attribute 'axis': expected an integer"),
        ("b = com.example.Swish <axis = 1> (a)", "expected no attribute 'axis'"),
        ("b = com.example.Positive (a)", "to be bool[N, 4, H, 4], found it declared as f32"),
        ("t = com.example.Unknown (a) b = com.example.Swish (t)", "to have a known rank"),
    ],
)
def test_a_node_that_does_not_fit_stays_opaque(body, why, tmp_path):
    model = model_of("(float[N,4,H,4] a) => (float[N,4,H,4] b)", body, **WEIGHTS)
    log = reaxis("opt", saved(model, tmp_path), *WITH_RULES)
    assert re.search(r"warning: .*`b` stays opaque: the rule at .*version1.rules:\d+", log), log
    assert why in log
    assert "custom(" not in log


def test_extents_that_may_differ_do_not_fit(tmp_path):
    model = model_of(
        "(float[N,3,4] x, float[M,3,4] skip) => (float[N,3,4] y)",
        "y = com.microsoft.SkipLayerNormalization (x, skip, v)",
        v=(4,),
    )
    assert "stays opaque" not in reaxis("opt", saved(model, tmp_path))
    assert "to be [N, 3, 4], found [M, 3, 4]" in reaxis("opt", saved(model, tmp_path), "--verbose")


def test_a_type_that_the_opset_cannot_transpose_does_not_fit(tmp_path):
    model = model_of("(int4[2,4] x) => (int4[2,4] y)", "y = com.example.Swish (x)")
    assert "expected opset 21 or newer" in reaxis("opt", saved(model, tmp_path), *WITH_RULES)


def test_a_rule_without_a_node_is_noted_and_explain_suggests_one(tmp_path):
    source = saved(between_convs("b = com.example.Swish (a)"), tmp_path)
    (tmp_path / "typo.rules").write_text("reaxis op-rules 1\n\ncom.example.Swihs: (...) -> (...)")
    log = reaxis("explain", source, "--to", "NHWC", "--op-rules", "typo.rules", cwd=tmp_path)
    assert "no node needs the rule for com.example.Swihs (typo.rules:3)" in log
    assert "--op-rules" in log
    assert "--op-rules" not in reaxis("explain", source, "--to", "NHWC", *WITH_RULES)


def test_ops_lists_the_rules_of_every_file_as_they_are_written(tmp_path):
    more = tmp_path / "more rules.txt"
    more.write_bytes(b"\xef\xbb\xbfreaxis op-rules 1\r\n\tmy-domain.ns::Op :(...)->(...) // Ours")
    listed = reaxis("ops", *WITH_RULES, "--op-rules", more)
    assert f"my-domain.ns::Op\n    A custom op with rules from {more}:2." in listed
    written = re.sub(r"\n +", " ", RULES.read_text())
    rules = re.findall(r"^com\.\S+: (.*)", written, re.MULTILINE)
    assert len(rules) == 15
    for rule in rules:
        assert f"axis rule: {rule}\n" in listed


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_rule_has_its_line_with_any_line_ends(newline, tmp_path):
    text = "reaxis op-rules 1\nv.A: opaque\n// Ours\n\nv.B: (...) -> (...)\n"
    (tmp_path / "own.rules").write_text(text, newline=newline)
    assert "own.rules:5." in reaxis("ops", "v.B", "--op-rules", "own.rules", cwd=tmp_path)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_mistake_in_a_file_is_pointed_at(newline, tmp_path):
    (tmp_path / "bad.rules").write_text(
        "reaxis op-rules 1\nv.Op: (...) => (...)\n", newline=newline
    )
    assert reaxis("opt", "none.onnx", "--op-rules", "bad.rules", code=1, cwd=tmp_path) == (
        "error: bad.rules:2:13: expected ',' or '->', found \"=\"\n"
        "v.Op: (...) => (...)\n"
        "            ^\n"
    )


def test_the_manual_shows_valid_rules(tmp_path):
    page = (TESTS.parent / "docs/guide/op-rules.md").read_text()
    (example,) = re.findall(r"```\n(reaxis op-rules.*?)```", page, re.DOTALL)
    rows = re.findall(r"^\|.*`([^`]* -> [^`]*)` \|$", page, re.MULTILINE)
    assert len(rows) > 5
    (tmp_path / "page.rules").write_text(example + "".join(f"v.Op: {row}\n" for row in rows))
    reaxis("ops", "--op-rules", tmp_path / "page.rules")
