"""Dynamic extents: computed shapes, long formulas, fixed sizes, and sizes at which a graph runs."""

import litert
import numpy as np
import onnx
import pytest
import score
from ai_edge_litert.interpreter import Interpreter
from onnx_support import TESTS, kinds, reaxis, saved


def fault(name):
    return (TESTS / "data" / "faults" / f"{name}.onnxtxt").read_text()


def model(inputs, nodes, constants="", result="float y"):
    parsed = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : 17]> g ({inputs}) => ({result}) '
        f"{f'<{constants}>' if constants else ''} {{ {nodes.replace(';', ' ')} }}"
    )
    parsed.graph.output[0].type.tensor_type.ClearField("shape")
    return parsed


def floats(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def weights(name, *shape):
    return f"float{list(shape)} {name} = {{{', '.join(map(str, floats(*shape).flat))}}}"


def run(path, feeds):
    is_tflite = path.suffix == ".tflite"
    return litert.run(path, feeds) if is_tflite else score.run_onnx(onnx.load(path), feeds)


def assert_right_in_every_chain(source, feeds, *flags):
    """ONNX Runtime's results for the source are the oracle. Returns the first TFLite file."""
    folder = source.parent
    steps = [
        (source, "nhwc.onnx", "--to", "NHWC", *flags),
        (source, "first.tflite", *flags),
        ("first.tflite", "second.tflite"),
        ("first.tflite", "back.onnx"),
        (source, "text.rx", *flags),
        ("text.rx", "text.onnx"),
    ]
    for start, end, *more in steps:
        reaxis("convert", folder / start, "-o", folder / end, *more)
        for feed in feeds if end != "text.rx" else []:
            litert.assert_matches(run(folder / end, feed), run(source, feed))
    return folder / "first.tflite"


def test_a_computed_zero_copies_the_extent(tmp_path):
    source = saved(fault("reshape_runtime_zero"), tmp_path)
    assert run(source, {"x": floats(2, 3, 4)})["y"].shape == (2, 12)
    assert_right_in_every_chain(source, [{"x": floats(n, 3, 4)} for n in (2, 3, 4)])
    assert "y: f32[2, 12]" in reaxis("run", source, "--dim", "N=2")


@pytest.mark.parametrize(
    ("entry", "rest", "allow_zero", "sizes"),
    [
        ("Div (n, four)", -1, 0, [2, 4, 8]),
        ("Div (n, four)", 4, 0, [1, 3]),
        ("Mod (n, four)", -1, 0, [1, 2, 8]),
        ("Sub (n, four)", 2, 0, [3]),
        ("Sub (n, four)", 2, 1, [3]),
    ],
)
def test_a_computed_entry_may_be_zero_or_minus_one(entry, rest, allow_zero, sizes, tmp_path):
    nodes = f"""n = Shape <end = 1> (x); rows = {entry}; shape = Concat <axis = 0> (rows, rest);
        y = Reshape <allowzero = {allow_zero}> (x, shape)"""
    constants = f"int64[1] four = {{4}}, int64[1] rest = {{{rest}}}"
    source = saved(model("float[N,4] x", nodes, constants), tmp_path)
    assert_right_in_every_chain(source, [{"x": floats(n, 4)} for n in sizes])


def test_a_reshape_into_blocks_keeps_its_extents(tmp_path):
    nodes = """n = Shape <end = 1> (x); rows = Div (n, two);
        shape = Concat <axis = 0> (rows, two, three); y = Reshape (x, shape)"""
    source = saved(
        model("float[N,3] x", nodes, "int64[1] two = {2}, int64[1] three = {3}"), tmp_path
    )
    assert "f32[floordiv(N, 2), 2, 3]" in reaxis("opt", source)


def test_an_extent_that_is_zero_copies_nothing(tmp_path):
    source = tmp_path / "m.rx"
    source.write_text("graph(%x: f32[n, 3]) { %y = reshape(%x) {shape = [3, n]} return %y }")
    assert "y: f32[3, 0]" in reaxis("run", source, "--dim", "n=0")
    assert "f32[3, 0]" in reaxis("opt", source, "-p", "infer-shapes{dim=n=0}")


def test_three_pools_that_round_up(tmp_path):
    source = saved(fault("tflite_long_extent_internal_error"), tmp_path)
    assert_right_in_every_chain(source, [{"x": floats(1, 1, n)} for n in (40, 57)])


@pytest.mark.parametrize("axes", [1, 2])
@pytest.mark.parametrize("pool", ["MaxPool", "AveragePool"])
def test_extents_that_outgrow_their_formulas(pool, axes, tmp_path):
    window = f"<kernel_shape = {[3] * axes}, strides = {[2] * axes}, ceil_mode = 1>"
    nodes = " ".join(f"{b} = {pool} {window} ({a})" for a, b in zip("xabc", "abcy", strict=True))
    source = saved(model(f"float[1,2,{','.join('HW'[:axes])}] x", nodes), tmp_path)
    assert_right_in_every_chain(source, [{"x": floats(1, 2, *[70, 93][:axes])}])


@pytest.mark.parametrize("flags", [("--dim", "T=4"), ("--input-shape", "x=1x3x4")])
def test_a_fixed_size_settles_a_branch_and_a_rank(flags, tmp_path):
    source = saved(fault("if_squeezes_or_not"), tmp_path)
    assert_right_in_every_chain(source, [{"x": floats(1, 3, 4)}], *flags, "--verify")
    assert "If" not in kinds(tmp_path / "nhwc.onnx")


def test_a_branch_that_a_size_makes_dead_need_not_suit_it(tmp_path):
    source = saved(fault("if_squeezes_or_not"), tmp_path)
    assert_right_in_every_chain(source, [{"x": floats(1, 3, 6)}], "--dim", "T=6")


def test_a_branch_that_cannot_run_at_a_size_is_dropped_with_a_warning(tmp_path):
    nodes = """y = If (c) <then_branch = a () => (float[?] p) { p = Add (x, w) },
        else_branch = b () => (float[?] q) { q = Neg (x) }>"""
    source = saved(model("float[N] x, bool c", nodes, weights("w", 3)), tmp_path)
    result = tmp_path / "out.onnx"
    assert "always takes its else branch" in reaxis("convert", source, "-o", result, "--dim", "N=5")
    np.testing.assert_array_equal(
        run(result, {"x": floats(5), "c": np.array(False)})["y"], -floats(5)
    )


def test_a_recurrent_op_with_the_wrong_rank_marks_its_branch_as_dead(tmp_path):
    nodes = """n = Shape <start = -1> (x); single = Equal (n, one);
        s = If (single) <then_branch = a () => (float[1,1,2] p) { p = Squeeze (x, last) },
        else_branch = b () => (float[1,1,2,?] q) { q = Identity (x) }>
        y = If (c) <then_branch = d () => (float[1,1,1,2] r) {
            r = RNN <hidden_size = 2> (s, w, w) },
        else_branch = e () => (float[1,1,2,?] t) { t = Neg (x) }>"""
    constants = f"{weights('w', 1, 2, 2)}, int64[1] one = {{1}}, int64[1] last = {{-1}}"
    source = saved(model("float[1,1,2,T] x, bool c", nodes, constants), tmp_path)
    for size, condition in [(1, True), (3, False)]:
        reaxis("convert", source, "-o", tmp_path / "out.onnx", "--dim", f"T={size}")
        feeds = {"x": floats(1, 1, 2, size), "c": np.array(condition)}
        litert.assert_matches(run(tmp_path / "out.onnx", feeds), run(source, feeds))


def test_an_input_shape_gives_a_rank_to_all_that_follows(tmp_path):
    unranked = model("float[1] x", "a = Relu (x); b = Flatten (a); y = Softmax (b)")
    unranked.graph.input[0].type.tensor_type.ClearField("shape")
    feeds = [{"x": floats(2, 3, 4)}]
    flags = "--input-shape", "x=2x3x4", "--verify"
    assert_right_in_every_chain(saved(unranked, tmp_path), feeds, *flags)


def test_an_extent_that_the_graph_fixes_is_static_in_tflite(tmp_path):
    source = saved(fault("tflite_conv_dynamic_channels"), tmp_path)
    result = assert_right_in_every_chain(source, [{"x": floats(1, 2, 3, 4)}], "--verify")
    assert litert.input_shapes(result) == [[1, 2, 3, 4]]


PICKY = {
    "only one height": (fault("default_extent_does_not_fit"), (1, 1, 2, 7), [1, 1, -1, -1]),
    "a long window": (fault("default_extent_too_small"), (1, 1, 1280), [1, 1, -1]),
    "a dense layer": (
        model(
            "float[N,1,H,W] x",
            "a = Conv (x, k); b = Flatten (a); y = MatMul (b, w)",
            f"{weights('k', 2, 1, 3, 3)}, {weights('w', 70, 2)}",
        ),
        (2, 1, 7, 9),
        [-1, 1, -1, -1],
    ),
    "a broadcast": (
        model("float[N,L] x", "y = Add (x, w)", weights("w", 1500)),
        (2, 1),
        [-1, -1],
    ),
    "channels that a reshape leaves": (
        model(
            "float[N,C,4,4] x",
            "a = Reshape (x, shape); y = Conv (a, k)",
            f"{weights('k', 3, 2, 3, 3)}, int64[4] shape = {{0, -1, 8, 4}}",
        ),
        (2, 4, 4, 4),
        [-1, -1, 4, 4],
    ),
    "whole blocks": (
        model("float[1,1,H,W] x", "y = SpaceToDepth <blocksize = 5> (x)"),
        (1, 1, 10, 15),
        [1, 1, -1, -1],
    ),
}


@pytest.mark.parametrize("name", PICKY)
def test_declared_and_verified_sizes_suit_the_graph(name, tmp_path):
    source, shape, signature = PICKY[name]
    feeds = [{"x": floats(*shape)}]
    result = assert_right_in_every_chain(saved(source, tmp_path), feeds, "--verify")
    assert litert.input_shapes(result) == [signature]
    for resolver in litert.RESOLVERS:
        interpreter = Interpreter(str(result), experimental_op_resolver_type=resolver)
        interpreter.allocate_tensors()
        interpreter.invoke()
        assert all(port["shape"].all() for port in interpreter.get_output_details())


def test_noise_stays_within_a_small_table(tmp_path):
    source = saved(fault("verify_token_types"), tmp_path)
    assert "largest error 0" in reaxis("convert", source, "-o", tmp_path / "m.tflite", "--verify")
    assert "matches" in reaxis("check", source, tmp_path / "m.tflite")


@pytest.mark.parametrize(
    ("inputs", "nodes"),
    [
        ("int64[9] x", "i = Mul (x, x); y = Gather (w, i)"),
        ("float[N] x", "n = Size (x); i = Range (zero, n, one); y = Gather (w, i)"),
        ("float[9] x", "a = Log (x); y = ReduceSum (a)"),
    ],
)
def test_verify_tries_other_noise_until_the_source_runs(inputs, nodes, tmp_path):
    constants = f"{weights('w', 5)}, int64 zero = {{0}}, int64 one = {{1}}"
    source = saved(model(inputs, nodes, constants), tmp_path)
    assert "verified:" in reaxis("convert", source, "-o", tmp_path / "m.onnx", "--verify")


def test_verify_takes_data_where_no_noise_fits(tmp_path):
    constants = f"{weights('w', 5)}, int64 base = {{100}}"
    nodes = "a = Abs (x); i = Sub (a, base); y = Gather (w, i)"
    source, result = saved(model("int64[N] x", nodes, constants), tmp_path), tmp_path / "m.onnx"
    message = reaxis("convert", source, "-o", result, "--verify", code=1)
    assert "cannot run the source on these inputs" in message
    assert all(flag in message for flag in ["--input", "--assume", "--dim"])
    assert not result.exists()

    data = tmp_path / "a=b.npy"
    np.save(data, np.array([100, 104]))
    for value in [data, f"x={data}"]:
        assert "verified:" in reaxis("convert", source, "-o", result, "--verify", "--input", value)
    command = "convert", source, "-o", result, "--input"
    assert "only --verify" in reaxis(*command, data, code=2)
    assert "no input is named `z`" in reaxis(*command, f"z={data}", "--verify", code=2)
    assert "both 3 and 2" in reaxis(*command, data, "--verify", "--dim", "N=3", code=2)


def test_verify_says_when_the_result_differs(tmp_path):
    """Float16 weights lose the small difference between two large ones."""
    changed = model("float[1,64] x", "y = MatMul (x, w)")
    large = np.tile(np.float32([[1000.2], [-1000]]), (32, 32))
    changed.graph.initializer.append(onnx.numpy_helper.from_array(large, "w"))
    np.save(tmp_path / "x.npy", np.ones((1, 64), np.float32))
    flags = "--weights", "float16", "--verify", "--input", tmp_path / "x.npy"
    message = reaxis(
        "convert", saved(changed, tmp_path), "-o", tmp_path / "m.tflite", *flags, code=1
    )
    assert "the result differs from the source" in message
