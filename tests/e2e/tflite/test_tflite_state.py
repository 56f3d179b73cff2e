"""TFLite models with state. As ONNX, fed with their own state, they follow LiteRT run after run."""

import numpy as np
import onnx
import pytest
from ai_edge_litert.interpreter import Interpreter
from differential import runtimes
from onnx_chains import floats
from onnx_support import TESTS, kinds, reaxis
from tflite_source import OWN_KERNELS, Info, Net, assert_close, constant, fed, operator_names

BATCH, STEPS, FEATURES, UNITS = 2, 4, 3, 5


def litert_runs(path, all_inputs):
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OWN_KERNELS)
    interpreter.allocate_tensors()
    for inputs in all_inputs:
        for port, data in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(port["index"], data)
        interpreter.invoke()
        yield [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


def zeros_for(value):
    tensor = value.type.tensor_type
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    return np.zeros([dim.dim_value for dim in tensor.shape.dim], dtype)


def assert_streams(source, folder, pieces, **limits):
    """Returns the ONNX file, which has to have that many pieces of state."""
    rng = np.random.default_rng(0)
    ports = Interpreter(str(source)).get_input_details()
    reach = {np.float32: 1, np.int8: 100}
    all_inputs = [
        [(rng.uniform(-1, 1, p["shape"]) * reach[p["dtype"]]).astype(p["dtype"]) for p in ports]
        for _ in range(6)
    ]
    expected = list(litert_runs(source, all_inputs))
    result, again = folder / "result.onnx", folder / "again.tflite"
    summary = reaxis("convert", source, "-o", result, "--verify")
    graph = onnx.load(result).graph
    states = list(zip(graph.input[len(ports) :], graph.output[len(expected[0]) :], strict=True))
    assert len(states) == pieces
    defaults = {tensor.name for tensor in graph.initializer}
    feeds = {start.name: zeros_for(start) for start, _ in states if start.name not in defaults}
    run = runtimes.load(result, "ONNX Runtime")
    for inputs, outputs in zip(all_inputs, expected, strict=True):
        found = run(feeds | {v.name: x for v, x in zip(graph.input, inputs, strict=False)})
        assert_close(list(found.values())[: len(outputs)], outputs, **limits)
        feeds = {start.name: found[end.name] for start, end in states}
    for start, end in states:
        assert any(f"`{start.name}`" in x and f"`{end.name}`" in x for x in summary.splitlines())
    reaxis("convert", source, "-o", again)
    for found, outputs in zip(litert_runs(again, all_inputs), expected, strict=True):
        assert_close(found, outputs)
    return result


class Weights:
    """Gives other numbers each time."""

    def __init__(self):
        self.count = 0

    def __call__(self, *shape):
        self.count += 1
        return floats(*shape, seed=self.count)


def state(*shape, **rest):
    return Info(shape=shape, variable=True, **rest)


def sequence(time_major, features=FEATURES):
    return fed(floats(*((STEPS, BATCH) if time_major else (BATCH, STEPS)), features))


def gates(w, parts, *shape):
    return [None if "coupled" in parts else w(*shape), w(*shape), w(*shape), w(*shape)]


def lstm_inputs(w, parts):
    """The weights of one direction, and its state."""
    outputs = 3 if "projection" in parts else UNITS
    return [
        *gates(w, parts, UNITS, FEATURES),
        *gates(w, parts, UNITS, outputs),
        *(gates(w, parts, UNITS)[:3] if "peepholes" in parts else [None] * 3),
        *gates(w, parts, UNITS),
        *([w(outputs, UNITS), w(outputs)] if "projection" in parts else [None] * 2),
    ], [state(BATCH, outputs), state(BATCH, UNITS)]


@pytest.mark.parametrize(
    ("parts", "options", "stays"),
    [
        ("", {"time_major": True}, True),
        ("coupled peepholes", {"fused_activation_function": "RELU"}, True),
        ("peepholes", {"cell_clip": 0.4}, False),
        ("projection", {"proj_clip": 0.5, "fused_activation_function": "RELU6"}, False),
        ("norms peepholes", {}, False),
        ("norms coupled", {}, False),
    ],
)
@pytest.mark.parametrize("code", ["LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM"])
def test_lstm(code, parts, options, stays, tmp_path):
    net, w = Net(), Weights()
    options = {"fused_activation_function": "TANH"} | options
    x = sequence(options.get("time_major"))
    if code == "LSTM":
        x = fed(floats(BATCH, FEATURES))
        options.pop("time_major", None)
    weights, states = lstm_inputs(w, parts)
    norms = gates(w, parts, UNITS) if "norms" in parts else [None] * 4
    net.returning(net.op(code, x, *weights, *states, *norms, **options))
    assert ("LSTM" in kinds(assert_streams(net.save(tmp_path), tmp_path, 2))) == stays


@pytest.mark.parametrize("second", ["absent", "weighed", "backwards"])
def test_bidirectional_lstm(second, tmp_path):
    net, w = Net(), Weights()
    merges = second == "absent"
    (forwards, first), (backwards, last) = lstm_inputs(w, ""), lstm_inputs(w, "peepholes")
    x = net.tensor(sequence(True))
    more = [None if merges else sequence(True)]
    more += [w(UNITS, FEATURES) if second == "weighed" else None for _ in range(8)]
    results = net.op(
        "BIDIRECTIONAL_SEQUENCE_LSTM",
        *[x, *forwards, *backwards, *first, *last, *more],
        out=["float32"] * (1 if merges else 2),
        fused_activation_function="TANH",
        merge_outputs=merges,
        time_major=True,
    )
    assert_streams(net.returning(*results).save(tmp_path), tmp_path, 4)


def rnn_inputs(w):
    return [w(UNITS, FEATURES), w(UNITS, UNITS), w(UNITS), state(BATCH, UNITS)]


@pytest.mark.parametrize("activation", ["NONE", "RELU", "RELU_N1_TO_1", "TANH"])
@pytest.mark.parametrize("code", ["RNN", "UNIDIRECTIONAL_SEQUENCE_RNN"])
def test_rnn(code, activation, tmp_path):
    net = Net()
    x = fed(floats(BATCH, FEATURES)) if code == "RNN" else sequence(False)
    net.returning(net.op(code, x, *rnn_inputs(Weights()), fused_activation_function=activation))
    assert_streams(net.save(tmp_path), tmp_path, 1)


@pytest.mark.parametrize("second", ["absent", "weighed", "backwards"])
def test_bidirectional_rnn(second, tmp_path):
    net, w = Net(), Weights()
    x = net.tensor(sequence(True))
    more = [None if second == "absent" else sequence(True)]
    more += [w(UNITS, FEATURES) if second == "weighed" else None for _ in range(2)]
    results = net.op(
        "BIDIRECTIONAL_SEQUENCE_RNN",
        *[x, *rnn_inputs(w), *rnn_inputs(w), *more],
        out=["float32"] * 2,
        fused_activation_function="TANH",
        time_major=True,
    )
    assert_streams(net.returning(*results).save(tmp_path), tmp_path, 2)


def test_svdf(tmp_path):
    net, w = Net(), Weights()
    inputs = [fed(floats(BATCH, FEATURES)), w(6, FEATURES), w(6, 4), w(3), state(BATCH, 24)]
    net.returning(net.op("SVDF", *inputs, rank=2, fused_activation_function="RELU"))
    assert_streams(net.save(tmp_path), tmp_path, 1)


def test_integer_svdf(tmp_path):
    def codes(dtype, reach, scale, *shape):
        return constant((floats(*shape) * reach).astype(dtype), scale=scale)

    net = Net()
    y = net.op(
        "SVDF",
        fed(np.zeros((BATCH, FEATURES), np.int8), scale=0.01, zero=3),
        codes("int8", 127, 0.01, 6, FEATURES),
        codes("int16", 1000, 0.001, 6, 4),
        codes("int32", 1e6, 1e-6, 3),
        state(BATCH, 24, dtype="int16", scale=0.001),
        out=Info("int8", scale=0.03, zero=-5),
        rank=2,
        fused_activation_function="RELU",
    )
    assert_streams(net.returning(y).save(tmp_path), tmp_path, 1, steps=1)


def handle(net, name):
    return net.op("VAR_HANDLE", out=Info("resource", shape=()), container="", shared_name=name)


def test_resource_variables_start_as_they_are_initialised(tmp_path):
    net = Net()
    setup = Net(net)
    for name, start in {"total": floats(3), "gain": floats(3, seed=1)}.items():
        setup.op("ASSIGN_VARIABLE", handle(setup, name), start, out=[])
    net.op("CALL_ONCE", out=[], init_subgraph_index=setup.number)
    x, total, vector = net.tensor(fed(floats(3))), handle(net, "total"), Info(shape=(3,))
    before = net.op("READ_VARIABLE", total, out=vector)
    net.op("ASSIGN_VARIABLE", total, net.op("ADD", before, x, out=vector), out=[])
    after = net.op("READ_VARIABLE", handle(net, "total"), out=vector)
    y = net.op("MUL", after, net.op("READ_VARIABLE", handle(net, "gain"), out=vector))
    assert_streams(net.returning(y).sign("run", ["x"], ["y"]).save(tmp_path), tmp_path, 1)


def test_a_quantized_variable_as_in_a_streaming_convolution(tmp_path):
    def frames(count):
        return Info("int8", shape=(1, count, 3), scale=0.1, zero=-128)

    net = Net()
    setup = Net(net)
    silence = constant(np.full((1, 2, 3), -128, np.int8), scale=0.1, zero=-128)
    setup.op("ASSIGN_VARIABLE", handle(setup, "past"), silence, out=[])
    net.op("CALL_ONCE", out=[], init_subgraph_index=setup.number)
    x = net.tensor(fed(np.zeros((1, 1, 3), np.int8), scale=0.1, zero=-128))
    past = handle(net, "past")
    y = net.op(
        "CONCATENATION", net.op("READ_VARIABLE", past, out=frames(2)), x, axis=1, out=frames(3)
    )
    net.op("ASSIGN_VARIABLE", past, net.op("SLICE", y, [0, 1, 0], [1, 2, 3], out=frames(2)), out=[])
    assert_streams(net.returning(y).save(tmp_path), tmp_path, 1)


def test_an_operator_without_a_translation_keeps_its_state(tmp_path):
    net = Net()
    x = fed(floats(BATCH, FEATURES))
    y = net.op("RNN", x, *rnn_inputs(Weights()), fused_activation_function="SIGN_BIT")
    source = net.returning(y).save(tmp_path)
    assert "RNN" in reaxis("convert", source, "-o", tmp_path / "result.onnx", code=1)
    reaxis("convert", source, "-o", tmp_path / "text.rx")
    reaxis("convert", tmp_path / "text.rx", "-o", tmp_path / "again.tflite")
    assert operator_names(tmp_path / "again.tflite") == ["RNN"]


@pytest.mark.parametrize(
    ("name", "pieces"), [("fused_lstm", 2), ("svdf", 1), ("streaming_state", 1), ("spectrogram", 0)]
)
def test_example_file(name, pieces, tmp_path):
    assert_streams(TESTS / "data" / "gaps" / f"{name}.tflite", tmp_path, pieces)
