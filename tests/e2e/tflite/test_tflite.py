"""Small models, written as TFLite and compared in LiteRT with their source in ONNX Runtime."""

from pathlib import Path

import litert
import numpy as np
import onnx
import pytest
from ai_edge_litert.interpreter import Interpreter
from litert import build, noise
from onnx_support import reaxis, saved
from score import run_onnx

LINES = Path(__file__).with_name("tflite_ops.txt").read_text().splitlines()
ROWS = {f"line{i + 1}": line for i, line in enumerate(LINES) if line and line[0] != "#"}
SIZES = [{"N": 1, "M": 3, "H": 6, "W": 9}, {"N": 2, "M": 2, "H": 7, "W": 8}]


def assert_same(model, path, tolerance=1e-5):
    for seed, sizes in enumerate(SIZES):
        feeds = {value.name: noise(value, sizes, seed) for value in model.graph.input}
        for resolver in litert.RESOLVERS:
            actual = litert.run(path, feeds, resolver)
            litert.assert_matches(actual, run_onnx(model, feeds), tolerance)


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_matches_its_source(row, tmp_path):
    inputs, nodes, *expected = row.split("|")
    model = build(inputs, nodes)
    path = litert.convert(model, tmp_path)
    assert_same(model, path)
    if expected:
        written = [code for code in litert.codes(path) if code not in ("TRANSPOSE", "RESHAPE")]
        assert written == expected[0].split()


def test_a_volume_keeps_its_operator_where_no_back_end_asks_for_planes(tmp_path):
    model = build(
        "float[2,3,4,5,6] x, float[4,3,2,3,2] w",
        "y = Conv <pads=[1,0,1,0,2,1], strides=[2,1,3]> (x, w)",
    )
    path = litert.convert(model, tmp_path, "--target", "tflite")
    assert_same(model, path)
    assert "CONV_3D" in litert.codes(path)


@pytest.mark.parametrize(
    ("inputs", "nodes"),
    [
        ("float[3,4] x, int64[3,2] i, float[3,2] u", "y = ScatterElements (x, i, u)"),
        ("float[3,N] x, int32[3,N] i, float[3,N] u", "y = ScatterElements <axis=1> (x, i, u)"),
        (
            "float[2,3,2] x, int32[5,2] k, float[5,2] u",
            "i = Cast <to=7> (k); y = ScatterND (x, i, u)",
        ),
    ],
)
def test_verify_gives_a_scatter_distinct_indices(inputs, nodes, tmp_path):
    litert.convert(build(inputs, nodes), tmp_path, "--verify")


def test_a_group_norm_of_rank_2_with_one_channel_in_each_group_gives_its_bias(tmp_path):
    model = build(
        "float[2,3] x, float[3] s, float[3] b", "y = GroupNormalization <num_groups=3> (x, s, b)"
    )
    model.opset_import[0].version = 21
    model.graph.output[0].CopyFrom(onnx.helper.make_value_info("y", model.graph.input[0].type))
    feeds = {value.name: noise(value, {}, 0) for value in model.graph.input}
    actual = litert.run(litert.convert(model, tmp_path), feeds)
    litert.assert_matches(actual, {"y": np.tile(feeds["b"], (2, 1))})


def test_a_quantized_op_is_refused_for_its_own_reason(tmp_path):
    model = build(
        "int8[3] q, int64[1,1] i, float[1] u",
        "s = Constant <value_float=0.5> (); x = DequantizeLinear (q, s);"
        'y = ScatterND <reduction="mul"> (x, i, u)',
    )
    assert "cannot scatter with 'mul'" in litert.try_convert(model, tmp_path)[1].stderr


def test_signature_keeps_names_types_and_dynamic_extents(tmp_path):
    model = build("float[N,3,H,8] x, int32[2] unused", "y = Relu (x)")
    model.graph.input[0].name = model.graph.node[0].input[0] = "image:0"
    model.graph.output[0].name = model.graph.node[0].output[0] = "head/out:1"
    interpreter = Interpreter(str(litert.convert(model, tmp_path)))
    assert list(interpreter.get_signature_list()) == ["serving_default"]
    runner = interpreter.get_signature_runner()
    ports = runner.get_input_details() | runner.get_output_details()
    assert {
        name: (port["dtype"], list(port["shape_signature"])) for name, port in ports.items()
    } == {
        "image:0": (np.float32, [-1, 3, -1, 8]),
        "unused": (np.int32, [2]),
        "head/out:1": (np.float32, [-1, 3, -1, 8]),
    }


def test_many_dynamic_extents_start_at_sizes_that_fit_in_memory(tmp_path):
    model = build("float[N,5,M,H,W,W] x", "y = Relu (x)")
    path = litert.convert(model, tmp_path)
    (port,) = Interpreter(str(path)).get_input_details()
    assert 4 * np.prod(port["shape"], dtype=float) <= 128 << 20
    assert_same(model, path)


def test_layout_flags_remove_the_transposes_at_the_ports(tmp_path):
    model = build("float[1,3,5,6] x, float[4,3,2,2] w", "y = Conv (x, w)")
    path = litert.convert(model, tmp_path, "--input-layout", "NHWC", "--output-layout", "NHWC")
    assert litert.codes(path) == ["CONV_2D"]
    x = noise(model.graph.input[0], {}, 0)
    expected = run_onnx(model, {"x": x})["y"].transpose(0, 2, 3, 1)
    litert.assert_matches(litert.run(path, {"x": x.transpose(0, 2, 3, 1)}), {"y": expected})


def test_float16_weights_halve_the_file(tmp_path):
    model = build("float[1,64,5,6] x, float[96,64,3,3] w, float[96] wb", "y = Conv (x, w, wb)")
    whole = litert.convert(model, tmp_path).stat().st_size
    path = litert.convert(model, tmp_path, "--weights", "float16")
    assert path.stat().st_size < 0.51 * whole
    assert_same(model, path, tolerance=1e-3)


def test_float16_keeps_weights_that_would_overflow(tmp_path):
    model = build(
        "float[99] x, float[99] w",
        "k = Constant <value_float=1e6> (); m = Mul (w, k); y = Add (x, m)",
    )
    assert_same(model, litert.convert(model, tmp_path, "--weights", "float16"))


def test_a_weight_with_several_readers_is_stored_once(tmp_path):
    model = build("float[2,64] x, float[64,64] w", "a = MatMul (x, w); y = MatMul (a, w)")
    path = litert.convert(model, tmp_path)
    assert path.stat().st_size < 1.2 * 64 * 64 * 4
    assert_same(model, path)


def test_a_run_of_factors_folds_into_one_weight(tmp_path):
    steps = "".join(f"c{i + 1} = Mul (c{i}, {'hd'[i % 2]});" for i in range(41))
    model = build(
        "float[2,3] x, float[3,4] w",
        "h = Constant <value_float=0.5> (); d = Constant <value_float=2.0> ();"
        f"c0 = MatMul (x, w); {steps} y = Relu (c41)",
    )
    path = litert.convert(model, tmp_path)
    assert litert.codes(path) == ["FULLY_CONNECTED"]
    assert_same(model, path)


def test_a_source_in_a_blocked_layout(tmp_path):
    model = build(
        "float[1,8,5,4] x, float[12,8,2,3] w, float[12,1,1] ws",
        "c = Conv (x, w); m = Mul (c, ws); y = AveragePool <kernel_shape=[2,2]> (m)",
    )
    blocked = tmp_path / "blocked.rx"
    reaxis("convert", saved(model, tmp_path), "--to", "NCHW4c", "-o", blocked)
    assert "NCHW4c" in blocked.read_text()
    assert_same(model, litert.convert(blocked, tmp_path))


def test_refusal_lists_every_op_and_writes_nothing(tmp_path):
    model = build(
        "float[1,1,4,4] x, double[3] d",
        "[fine] a = Relu (x); [first] b = other.Mystery (a); [second] z = Exp (d);"
        "[third] i = Det (x)",
    )
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in "bi")
    _, done = litert.try_convert(model, tmp_path)
    assert done.returncode == 1
    assert "Mystery `first`: Reaxis knows neither what it computes" in done.stderr
    assert "Exp `second`: TFLite has it for f32, not for f64" in done.stderr
    assert "Det `third`: TFLite has no built-in operator" in done.stderr
    assert "fine" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["source.onnx"]


def test_refusal_names_each_op_of_the_source_once(tmp_path):
    model = build(
        "double[1,2,3,4] x, double[2,2,1,1] w, float[3] f",
        "[conv] c = Conv (x, w); [one] a = Softplus (c); [two] y = Softplus (a);"
        "[unknown] m = other.Mystery (f); [after] z = Relu (m)",
    )
    _, done = litert.try_convert(model, tmp_path)
    assert [line.split(":")[0].strip() for line in done.stderr.splitlines()[1:]] == [
        "Conv `conv`",
        "Softplus `one` and 1 more",
        "Mystery `unknown`",
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--to", "NCHW"], "only in NHWC"), (["--weights", "int3"], "unknown type 'int3'")],
)
def test_refuses_flags_that_tflite_cannot_meet(flags, message, tmp_path):
    model = build("float[1,3,5,6] x, float[4,3,2,2] w", "y = Conv (x, w)")
    path, done = litert.try_convert(model, tmp_path, *flags)
    assert message in done.stderr
    assert not path.exists()


@pytest.mark.parametrize(("height", "new_height"), [(2**31 - 1, 3), (3, 2**31 - 1)])
def test_refuses_to_list_the_rows_of_a_vast_resize(height, new_height, tmp_path):
    model = build(
        f"float[1,2,{height},4] x",
        f'sizes = Constant <value_ints=[1,2,{new_height},4]> (); y = Resize (x, "", "", sizes)',
    )
    _, done = litert.try_convert(model, tmp_path)
    assert f"at most 4194304, found {height} and {new_height}" in done.stderr


def test_refuses_steps_along_an_axis_that_overflows_the_kernel(tmp_path):
    model = build(
        f"int8[{2**30 + 2}] x",
        f"start = Constant <value_ints=[0]> (); stop = Constant <value_ints=[{2**31}]> ();"
        "step = Constant <value_ints=[2]> (); y = Slice (x, start, stop, start, step)",
    )
    path, done = litert.try_convert(model, tmp_path)
    assert f"at most {2**30 - 1} for a slice with steps, found {2**30 + 2}" in done.stderr
    assert not path.exists()


@pytest.mark.slow
def test_weights_beyond_2_gb_are_appended(tmp_path):
    rows, columns = 300_000, 1000
    model = build("int64[2] i", "y = Gather (wa, i); z = Gather (wb, i)")
    for value in model.graph.output:
        value.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    for mark, name in enumerate(["wa", "wb"], start=1):
        table = np.memmap(tmp_path / name, np.float32, "w+", shape=(rows, columns))
        table[0], table[-1] = mark, -mark
        table.flush()
        tensor = model.graph.initializer.add(name=name, dims=table.shape)
        tensor.data_type, tensor.data_location = tensor.FLOAT, tensor.EXTERNAL
        tensor.external_data.add(key="location", value=name)
    path = litert.convert(model, tmp_path)
    assert path.stat().st_size > 2**31
    ends = np.repeat(np.float32([[1], [-1]]), columns, axis=1)
    litert.assert_matches(litert.run(path, {"i": np.int64([0, -1])}), {"y": ends, "z": 2 * ends})
    path.unlink()
