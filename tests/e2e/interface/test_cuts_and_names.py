"""--start-at, --stop-at and --rename. The oracle of a cut is ONNX's own extract_model."""

import numpy as np
import onnx
import onnx.utils
import pytest
from ai_edge_litert.interpreter import Interpreter
from onnx_support import reaxis
from port_models import SUFFIXES, assert_computes, convert, info, model, names, noise, refusal
from tflite_source import Net, fed, metadata, run

BLOCKS = """a = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (x, w) b = Relu (a)
    c = Conv <pads = [1, 1, 1, 1]> (b, v) d = Add (b, c) e = Identity (d) f = Mul (e, gain)
    size = Shape <end = 2> (f) shape = Concat <axis = 0> (size, rest) y = Reshape (f, shape)"""


def blocks(folder, shape="1,3,8,8"):
    inputs = f"float[{shape}] x, float[1] gain"
    return model(folder, inputs, BLOCKS, w=(4, 3, 3, 3), v=(4, 4, 3, 3), rest=[-1])


def flags(starts, stops):
    return [f"--start-at={name}" for name in starts] + [f"--stop-at={name}" for name in stops]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("shape", ["1,3,8,8", "n,3,h,w"])
@pytest.mark.parametrize(
    ("starts", "stops"),
    [("", "db"), ("", "e"), ("a", "d"), ("cb", "e"), (["gain", "e"], ""), (["x", "c"], "d")],
)
def test_a_cut_matches_extract_model(starts, stops, shape, suffix, tmp_path):
    source = blocks(tmp_path, shape)
    inputs, outputs = list(starts or "x"), list(stops or "y")
    onnx.utils.extract_model(source, tmp_path / "part.onnx", inputs, outputs)
    result = convert(source, suffix, *flags(starts, stops), "--verify")
    assert names(result) == [inputs, outputs]
    n, h, w = (1, 4, 4) if shape[0] == "1" else (2, 3, 5)
    shapes = {"x": (n, 3, 2 * h, 2 * w), "gain": (1,)}
    data = [noise(*shapes.get(name, (n, 4, h, w)), seed=ord(name[0])) for name in inputs]
    assert_computes(result, data, run(tmp_path / "part.onnx", data))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--start-at c --stop-at d", "also need `b`; start there too, or further back, at `x`"),
        ("--start-at b", "also need `gain`; start there too\n"),
        ("--start-at d --stop-at b", "also need `b`"),
        ("--stop-at gian", "--stop-at: no value is named `gian`; the nearest names are: gain,"),
        ("--stop-at a,nothing", "no value is named `nothing`"),
        ("--rename x=gain", "`x` and `gain` cannot both be called `gain`"),
        ("--rename x=z --rename y=z", "cannot both be called `z`"),
        ("--rename b=z", "no port is named `b`; the ports are: x, gain, y"),
        ("--rename x", "expected OLD=NEW"),
        ("--rename x=", "expected OLD=NEW"),
    ],
)
def test_bad_requests(arguments, message, tmp_path):
    assert message in refusal(blocks(tmp_path), *arguments.split())


def test_a_cut_says_which_extent_it_lacks(tmp_path):
    nodes = """a = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (x)
        size = Shape (x) y = Resize (a, , , size)"""
    source = model(tmp_path, "float[1,3,h,w] x", nodes)
    assert "Resize `y`: it needs the extent h" in refusal(source, "--start-at", "a")
    result = convert(source, ".onnx", "--start-at", "a", "--input-shape", "x=1x3x4x6")
    data = noise(1, 3, 2, 3)
    assert_computes(result, [data], [data.repeat(2, 2).repeat(2, 3)])


def test_an_input_stays_for_its_extents(tmp_path):
    nodes = "size = Shape (like) a = Expand (x, size) y = Add (a, like)"
    source = model(tmp_path, "float[1] x, float[n] like, float[2] unused", nodes)
    assert names(convert(source, ".onnx", "--stop-at", "a")) == [["x", "like"], ["a"]]


def test_a_value_in_a_branch_is_no_end(tmp_path):
    nodes = """y = If (c) <then_branch = t () => (float[2] p) { p = Neg (x) },
        else_branch = e () => (float[2] q) { q = Abs (x) }>"""
    assert "`p` lies inside If" in refusal(
        model(tmp_path, "float[2] x, bool c", nodes), "--stop-at=p"
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_odd_names(suffix, tmp_path):
    source = model(tmp_path, "float[1,3] x", "a = Neg (x) b = Exp (a) y = Abs (b)")
    proto = onnx.load(source)
    first, second, third = proto.graph.node
    proto.graph.input[0].name = first.input[0] = "in=put:0"
    first.output[0] = second.input[0] = "/m.1/a,b=c"
    second.name = "/m.2/Exp"
    third.input[0] = second.output[0] = "größe"
    onnx.save(proto, source)
    arguments = "--stop-at", "/m.1/a,b=c", "--stop-at", "/m.2/Exp", "--rename", "in=put:0=image"
    result = convert(source, suffix, *arguments, "--mean", "in=put:0=1", "--std", "image=2")
    assert names(result) == [["image"], ["/m.1/a,b=c", "größe"]]
    data = noise(1, 3)
    assert_computes(result, [data], [(1 - data) / 2, np.exp((1 - data) / 2)])
    assert names(convert(source, suffix, "--stop-at", "größe,y"))[1] == ["größe", "y"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_names_can_be_swapped_or_taken_from_an_inner_value(suffix, tmp_path):
    source = model(tmp_path, "float[2] p, float[2] q", "a = Sub (p, q) y = Exp (a)")
    result = convert(source, suffix, "--rename=p=q", "--rename=q=p", "--rename=y=a", "--verify")
    assert names(result) == [["q", "p"], ["a"]]
    p, q = noise(2), noise(2, seed=1)
    assert_computes(result, [p, q], [np.exp(p - q)])


def test_a_renamed_sequence_keeps_its_type(tmp_path):
    source = model(tmp_path, "seq(float[2]) x", "y = SequenceLength (x)")
    (port,) = onnx.load(convert(source, ".onnx", "--rename", "x=list")).graph.input
    assert (port.name, port.type) == ("list", onnx.load(source).graph.input[0].type)


def test_opt_and_check_take_the_flags(tmp_path):
    source = blocks(tmp_path)
    dump = reaxis("opt", source, "--start-at", "b", "--stop-at", "c")
    assert "(%b: f32[1, 4, 4, 4])" in dump and "return %c" in dump and "relu" not in dump
    assert reaxis("opt", source, "--passes", "cut{start-at=b stop-at=c}") == dump
    arguments = "--stop-at", "b", "--input-type", "u8", "--reverse-channels", "x"
    result = convert(source, ".tflite", *arguments)
    assert "matches" in reaxis("check", source, result, *arguments)
    assert "DIFFERS" in reaxis("check", source, result, *arguments[:-2], code=1)
    assert "The cut takes" in reaxis("explain", source, *arguments, "--json")


def test_a_tflite_model_keeps_its_signatures_and_metadata(tmp_path):
    first = Net()
    second = Net(first)
    for net, key in ((first, "one"), (second, "two")):
        x = net.tensor(fed(noise(2)))
        net.returning(net.op("ABS", net.op("NEG", x))).sign(key, ["x"], ["y"])
    first.describe("labels", b"cat\ndog")
    source = first.save(tmp_path)
    renamed = convert(source, ".tflite", "--rename", "two/x=sound", "--rename", "one/y=one/z")
    assert Interpreter(str(renamed)).get_signature_list() == {
        "one": {"inputs": ["x"], "outputs": ["z"]},
        "two": {"inputs": ["sound"], "outputs": ["y"]},
    }
    part = convert(source, ".tflite", "--signature", "two", "--stop-at", "t1", name="part")
    assert Interpreter(str(part)).get_signature_list() == {
        "two": {"inputs": ["x"], "outputs": ["t1"]}
    }
    assert metadata(part)["labels"] == metadata(renamed)["labels"] == b"cat\ndog"
    assert info(part)["operators"] == {"NEG": 1}
