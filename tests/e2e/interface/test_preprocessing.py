"""--input-type, --output-type, --reverse-channels, --mean and --std on float models."""

import numpy as np
import pytest
from onnx_support import kinds, reaxis
from port_models import (
    MEAN,
    NORMALISE,
    STD,
    SUFFIXES,
    assert_computes,
    convert,
    model,
    noise,
    pixels,
    refusal,
)
from tflite_source import operator_names, run

CAMERA = "--input-layout", "x=NHWC", "--input-type", "u8", "--reverse-channels", "x", *NORMALISE
PADDED = "y = Conv <pads = [1, 1, 1, 1]> (x, w)"
# The nodes and weights of a model, and the TFLite operators that it needs for a camera.
FIRST_LAYERS = {
    "padded": (PADDED, {"w": (4, 3, 3, 3)}, "CAST SUB CONV_2D"),
    "patches": (
        "y = Conv <strides = [2, 2]> (x, w, b)",
        {"w": (4, 3, 2, 2), "b": (4,)},
        "CAST CONV_2D",
    ),
    "two_readers": (
        "a = Conv (x, w) b = Conv <pads = [1, 1, 1, 1]> (x, v) y = Add (a, b)",
        {"w": (4, 3, 1, 1), "v": (4, 3, 3, 3)},
        "CAST SUB CONV_2D CONV_2D ADD",
    ),
    "depthwise": (
        "y = Conv <group = 3> (x, w)",
        {"w": (6, 1, 3, 3)},
        None,
    ),
    "dense": (
        "f = Flatten (x) y = Gemm <transB = 1, alpha = 2.0> (f, w)",
        {"w": (5, 72)},
        "CAST RESHAPE FULLY_CONNECTED",
    ),
    "residual": ("a = Conv (x, w) y = Add (a, x)", {"w": (3, 3, 1, 1)}, None),
    "shared_weights": ("a = Conv (x, w) y = Conv (a, w)", {"w": (3, 3, 1, 1)}, None),
}


def seen(frame):
    return ((frame[..., ::-1] - MEAN) / STD).transpose(0, 3, 1, 2)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", FIRST_LAYERS)
def test_a_camera_frame_goes_in_as_it_is(name, suffix, tmp_path):
    nodes, weights, operators = FIRST_LAYERS[name]
    source = model(tmp_path, "float[1,3,4,6] x", nodes, **weights)
    result = convert(source, suffix, *CAMERA, "--verify")
    frame = pixels(1, 4, 6, 3)
    assert_computes(result, [frame], run(source, [seen(frame)]))
    if operators and suffix == ".tflite":
        assert [op for op in operator_names(result) if op != "TRANSPOSE"] == operators.split()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("origin", SUFFIXES)
def test_a_dynamic_channels_last_source(origin, suffix, tmp_path):
    nodes = "t = Transpose <perm = [0, 3, 1, 2]> (x) y = Conv <pads = [1, 1, 1, 1]> (t, w)"
    plain = model(tmp_path, "float[n,h,w,3] x", nodes, w=(4, 3, 3, 3))
    result = convert(convert(plain, origin, name="first"), suffix, *CAMERA, "--verify")
    frame = pixels(2, 3, 5, 3)
    assert_computes(result, [frame], run(plain, [(frame[..., ::-1] - MEAN) / STD]))
    assert len(operator_names(result) if suffix == ".tflite" else kinds(result)) == 4


@pytest.mark.parametrize(
    "reversal",
    [
        "r = Gather <axis = 1> (x, order)",
        "r = Slice (x, last, beyond, one, last)",
        "b, g, red = Split <axis = 1, num_outputs = 3> (x) r = Concat <axis = 1> (red, g, b)",
    ],
)
def test_exported_preprocessing_folds_without_flags(reversal, tmp_path):
    nodes = f"""{reversal} f = Cast <to = 1> (r) u = Div (f, full) s = Sub (u, mean)
        d = Div (s, std) y = Conv (d, w)"""
    lists = {"order": [2, 1, 0], "last": [-1], "beyond": [-9], "one": [1], "full": np.float32(255)}
    numbers = {"mean": MEAN[:, None, None] / 255, "std": STD[:, None, None] / 255}
    source = model(tmp_path, "uint8[1,3,4,6] x", nodes, w=(4, 3, 3, 3), **lists, **numbers)
    result = convert(source, ".onnx")
    assert kinds(result) == ["Cast", "Conv"]
    assert_computes(result, [pixels(1, 3, 4, 6)], run(source, [pixels(1, 3, 4, 6)]))
    assert convert(result, ".onnx", name="again").read_bytes() == result.read_bytes()
    assert "Sub" in kinds(convert(source, ".onnx", "--no-forms"))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_several_inputs_and_outputs(suffix, tmp_path):
    nodes = "a = Conv (x, w) y = Mul (a, gain) z = Gather (table, ids)"
    inputs = "float[1,3,4,6] x, float[1] gain, int64[2] ids"
    source = model(tmp_path, inputs, nodes, "y z", w=(4, 3, 1, 1), table=(9, 2))
    arguments = """--input-type=x=UINT8 --input-type=ids=int32 --std=x=255 --mean=gain=-1.5
        --output-type=z=float16"""
    result = convert(source, suffix, *arguments.split(), "--verify")
    x, gain, ids = pixels(1, 3, 4, 6), noise(1), np.int32([8, 0])
    y, z = run(source, [x / np.float32(255), gain + 1.5, ids.astype(np.int64)])
    assert_computes(result, [x, gain, ids], [y, z.astype(np.float16)])
    assert "--mean: expected the name of an input, one of: x, gain, ids" in refusal(
        source, "--mean=1"
    )
    assert "the model takes it as i64" in refusal(source, "--mean=ids=1")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_float_output_is_clipped_and_cast(suffix, tmp_path):
    result = convert(
        model(tmp_path, "float[5] x", "y = Neg (x)"), suffix, "--output-type", "u8", "--verify"
    )
    assert_computes(
        result, [-np.float32([-7, 0.9, 17.6, 255, 1e9])], [np.uint8([0, 0, 17, 255, 255])]
    )


def test_a_large_mean_stays_out_of_the_bias(tmp_path):
    source = model(tmp_path, "float[1,2] x", "y = MatMul (x, w)", w=(2, 3))
    result = convert(source, ".onnx", "--mean", "[1e6, 2]", "--std", "(1,4)", "--verify")
    assert_computes(result, [np.float32([[1e6 + 1, 4]])], run(source, [np.float32([[1, 0.5]])]))


def test_a_type_that_the_port_has_changes_nothing(tmp_path):
    source = model(tmp_path, "float[1,3,4,6] x", PADDED, w=(4, 3, 3, 3))
    result = convert(source, ".tflite", *CAMERA)
    again = convert(result, ".tflite", "--input-type", "u8", "--output-type", "f32", name="again")
    assert again.read_bytes() == convert(result, ".tflite", name="plain").read_bytes()


def test_the_passes_do_what_the_flags_do(tmp_path):
    source = model(tmp_path, "float[1,3,4,6] x", PADDED, w=(4, 3, 3, 3))
    flags = """--input-shape x=2x3x4x6 --rename x=a --input-type u8 --reverse-channels a
        --mean 1,2,3 --std 2 --output-type f16"""
    passes = """resize-inputs{shape=x=2x3x4x6}, rename{port=x=a},
        preprocess{type=a=u8 reverse=a mean=a=1,2,3 std=a=2}, retype-outputs{type=y=f16}"""
    assert reaxis("opt", source, *flags.split()) == reaxis("opt", source, "-p", passes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--std x=1,0,1", "--std: input `x`: expected a std that f32 can divide by, found 0"),
        ("--std 1e-60", "expected a std that f32 can divide by"),
        ("--mean 1e60", "expected a mean that f32 holds"),
        ("--mean 1,2", "expected one number or 3, for the channels of f32[1, 3, 4, 6], found 2"),
        ("--mean x=nan", "--mean: expected [NAME=]A,B,C"),
        ("--mean 1,,3", "--mean: expected [NAME=]A,B,C"),
        ("--mean x=", "--mean: expected [NAME=]A,B,C"),
        ("--mean 1 --mean x=2", "'x' is given twice"),
        ("--mean X=1", "--mean: no input is named `X`; the inputs are: x"),
        ("--input-type x=u4", "--input-type: expected [NAME=]TYPE"),
        ("--input-type x", "--input-type: expected [NAME=]TYPE"),
        ("--output-type x=u8", "--output-type: no output is named `x`"),
        ("--reverse-channels y", "--reverse-channels: no input is named `y`"),
    ],
)
def test_bad_requests(arguments, message, tmp_path):
    source = model(tmp_path, "float[1,3,4,6] x", PADDED, w=(4, 3, 3, 3))
    assert message in refusal(source, *arguments.split())


def test_channels_that_nothing_shows_are_not_guessed(tmp_path):
    source = model(tmp_path, "float[1,3,5,3] x", "y = Relu (x)")
    assert "no op shows which axis" in refusal(source, "--reverse-channels", "x")
    source = model(tmp_path, "float[4,5,3] x", "y = Neg (x)")
    data = noise(4, 5, 3)
    assert_computes(convert(source, ".onnx", "--reverse-channels", "x"), [data], [-data[..., ::-1]])
