"""LSTM, GRU and RNN in both formats, and the spelling that each target gets."""

import json

import litert
import numpy as np
import pytest
from onnx_chains import assert_right_everywhere, assert_runs_alike, floats, model_of
from onnx_support import kinds, reaxis, saved
from tflite_source import operator_names

GATES = {"LSTM": 4, "GRU": 3, "RNN": 1}
FUSED = "UNIDIRECTIONAL_SEQUENCE_LSTM"
BOTH = 'direction = "bidirectional"'


def layer(kind, attributes="", given="B", steps=5, batch=2, features=3, units=4):
    """A model, and a function that gives its inputs. `given` has the optional operands."""
    ways = 2 if BOTH in attributes else 1
    rows = GATES[kind] * units
    optional = ["B", "lengths", "h", "c", "P"][: 5 if kind == "LSTM" else 3]
    operands = ", ".join(name if name in given.split() else '""' for name in optional)
    results = ["y", "hn", "cn"][: 3 if kind == "LSTM" else 2]
    state = f"float[{ways},{batch},{units}]"
    inputs = {"lengths": f"int32[{batch}]", "h": state, "c": state}
    inputs = {name: inputs[name] for name in given.split() if name in inputs}
    constants = {"B": floats(ways, 2 * rows), "P": floats(ways, 3 * units)}
    attributes = ", ".join(filter(None, [f"hidden_size = {units}", attributes]))
    model = model_of(
        f"(float[{steps},{batch},{features}] x{''.join(f', {t} {n}' for n, t in inputs.items())})"
        f" => (float[{steps},{ways},{batch},{units}] y"
        f"{''.join(f', {state} {name}' for name in results[1:])})",
        f"{', '.join(results)} = {kind} <{attributes}> (x, W, R, {operands})",
        W=floats(ways, rows, features),
        R=floats(ways, rows, units, seed=1) / np.float32(np.sqrt(units)),
        **{name: data for name, data in constants.items() if name in given.split()},
    )

    def feeds(steps=steps, batch=batch):
        data = {
            "lengths": np.resize(np.array([steps - 2, steps, 0], np.int32), batch),
            "h": floats(ways, batch, units),
            "c": floats(ways, batch, units, seed=1),
        }
        return {"x": floats(steps, batch, features)} | {name: data[name] for name in inputs}

    return model, feeds


def forcing(spelling, folder):
    """The flags for a target whose prices leave only that spelling."""
    prices = {"WHILE": "1e12", FUSED: "1e12"} | {spelling: "0"}
    prices.pop("unrolled", None)
    profile = {"version": 1, "extends": "xnnpack", "fallback_prices": prices}
    if spelling != "unrolled":
        profile["ops"] = {"SLICE": {"price": "1e6"}}
    (folder / "prices.json").write_text(json.dumps(profile))
    return ["--target", folder / "prices.json"]


def spelling_of(path):
    return next((name for name in ("WHILE", FUSED) if name in operator_names(path)), "unrolled")


VARIANTS = [
    ("LSTM", "", ""),
    ("LSTM", BOTH, "B lengths h c P"),
    ("LSTM", 'direction = "reverse", input_forget = 1, clip = 0.5', "B c"),
    (
        "LSTM",
        'activations = ["HardSigmoid", "Softsign", "ScaledTanh"], '
        "activation_alpha = [0.3, 1.5], activation_beta = [0.4, 0.7]",
        "B",
    ),
    ("GRU", BOTH, "B lengths h"),
    ("GRU", f"{BOTH}, linear_before_reset = 1, clip = 0.7", "B h"),
    ("GRU", f'{BOTH}, activations = ["Sigmoid", "LeakyRelu", "HardSigmoid", "Elu"]', ""),
    ("RNN", f'{BOTH}, activations = ["Relu", "Tanh"]', "B lengths h"),
    (
        "RNN",
        f'{BOTH}, activations = ["Affine", "ThresholdedRelu"], '
        "activation_alpha = [0.5, 0.2], activation_beta = [0.1, 0.0]",
        "B",
    ),
    ("RNN", 'activations = ["Softplus"], clip = 1.0', "h"),
]


@pytest.mark.parametrize("spelling", ["WHILE", "unrolled"])
@pytest.mark.parametrize(("kind", "attributes", "given"), VARIANTS)
def test_each_variant_in_each_spelling(kind, attributes, given, spelling, tmp_path):
    model, feeds = layer(kind, attributes, given, batch=3)
    flags = forcing(spelling, tmp_path)
    again, tflite = assert_right_everywhere(model, tmp_path, feeds(), flags=flags)
    assert kinds(again) == [kind]
    assert spelling_of(tflite) == spelling


@pytest.mark.parametrize("steps", [5, "T"])
@pytest.mark.parametrize(("attributes", "given"), [("", ""), (BOTH, "B h c")])
def test_the_fused_operator_starts_afresh_in_each_run(attributes, given, steps, tmp_path):
    model, feeds = layer("LSTM", attributes, given, steps)
    runs = [feeds(5)] if steps == 5 else [feeds(7), feeds(1)]
    _, tflite = assert_right_everywhere(model, tmp_path, *runs, flags=forcing(FUSED, tmp_path))
    assert spelling_of(tflite) == FUSED
    reaxis("convert", tflite, "-o", tmp_path / "twice.tflite")
    assert_runs_alike(tmp_path / "source.onnx", tmp_path / "twice.tflite", *runs)


@pytest.mark.parametrize(("kind", "given"), [("LSTM", "B"), ("GRU", "B lengths h"), ("RNN", "h")])
def test_dynamic_steps_and_batch(kind, given, tmp_path):
    model, feeds = layer(kind, BOTH, given, "T", "N")
    assert_right_everywhere(model, tmp_path, feeds(6, 3), feeds(3, 1), feeds(70, 2))


def test_a_state_that_fixes_the_batch_settles_a_squeeze(tmp_path):
    model = model_of(
        "(float[5,n,3] x, float[1,1,4] h) => (float[4] y)",
        'all, last = GRU <hidden_size = 4> (x, W, R, "", "", h) s = Squeeze (last) y = Tanh (s)',
        W=floats(1, 12, 3),
        R=floats(1, 12, 4),
    )
    result = litert.convert(model, tmp_path)
    assert_runs_alike(
        tmp_path / "source.onnx", result, {"x": floats(5, 1, 3), "h": floats(1, 1, 4)}
    )


def test_weights_that_are_inputs(tmp_path):
    model = model_of(
        "(float[4,1,3] x, float[1,8,3] W, float[1,8,2] R) => (float[4,1,1,2] y)",
        "y = LSTM <hidden_size = 2> (x, W, R)",
    )
    feeds = {"x": floats(4, 1, 3), "W": floats(1, 8, 3), "R": floats(1, 8, 2)}
    assert_right_everywhere(model, tmp_path, feeds)


@pytest.mark.parametrize(
    ("target", "steps", "units", "spelling"),
    [
        ("xnnpack", 16, 16, "unrolled"),
        ("xnnpack", 16, 128, "unrolled"),
        ("xnnpack", 64, 128, "WHILE"),
        ("xnnpack", 26, 256, "WHILE"),
        ("xnnpack", 1000, 128, "WHILE"),
        ("xnnpack", 300, 16, FUSED),
        ("litert-gpu", 8, 256, "unrolled"),
        ("ethos-u85", 8, 256, "unrolled"),
    ],
)
def test_the_target_picks_the_spelling(target, steps, units, spelling, tmp_path):
    model, _ = layer("LSTM", steps=steps, batch=1, features=units, units=units)
    assert spelling_of(litert.convert(model, tmp_path, "--target", target)) == spelling


@pytest.mark.parametrize("target", ["litert-gpu", "ethos-u55", "ethos-u85"])
@pytest.mark.parametrize("kind", ["LSTM", "GRU"])
def test_an_accelerator_takes_a_short_layer_whole(kind, target, tmp_path):
    model, feeds = layer(kind, BOTH, "B h", batch=1)
    source, result = saved(model, tmp_path), tmp_path / "result.tflite"
    assert "fall back" not in reaxis("convert", source, "-o", result, "--target", target)
    assert_runs_alike(source, result, feeds())


def test_a_loop_leaves_the_inputs_product_outside(tmp_path):
    model, _ = layer("GRU", "linear_before_reset = 1", steps="T")
    path = litert.convert(model, tmp_path)
    assert litert.codes(path).count("FULLY_CONNECTED") == 1
    assert operator_names(path).count("FULLY_CONNECTED") == 2


@pytest.mark.parametrize("spelling", [FUSED, "WHILE", "unrolled"])
def test_a_layer_inside_a_loop(spelling, tmp_path):
    model = model_of(
        "(float[5,2,3] x, float[1,2,4] h) => (float[1,2,4] y)",
        """y = Loop (three, "", h) <body = step (int64 i, bool on, float[1,2,4] s)
             => (bool more, float[1,2,4] next) { more = Identity (on)
             all, hn, cn = LSTM <hidden_size = 4> (x, W, R, "", "", s, s) next = Add (hn, cn) }>""",
        W=floats(1, 16, 3),
        R=floats(1, 16, 4),
        three=3,
    )
    feeds = {"x": floats(5, 2, 3), "h": floats(1, 2, 4)}
    assert_right_everywhere(model, tmp_path, feeds, flags=forcing(spelling, tmp_path))
