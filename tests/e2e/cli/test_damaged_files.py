"""A model that was cut short or had bytes changed gives a whole result or a message."""

import random
import resource
import subprocess

import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema
from onnx import helper
from onnx_support import REAXIS, TESTS, reaxis, saved

ODD_BYTES = [0, 1, 2, 127, 255]
ODD_CHARACTERS = b'0123456789-?%,[]{}"n '


def without_weights(name):
    """Its weights become inputs, so that the damage hits the structure."""
    model = onnx.load_model_from_string((TESTS / "data" / "corpus" / f"{name}.skel").read_bytes())
    for tensor in [t for t in model.graph.initializer if t.doc_string]:
        model.graph.input.append(helper.make_tensor_value_info(tensor.name, 1, tensor.dims))
        model.graph.initializer.remove(tensor)
    return model


def whole_models(suffix, folder):
    """The test cases that the format can hold, and as often again a real network."""

    def written(model):
        source, result = saved(model, folder), folder / f"whole{suffix}"
        if suffix == ".onnx":
            return source.read_bytes()
        done = subprocess.run([REAXIS, "convert", source, "-o", result], capture_output=True)
        return result.read_bytes() if done.returncode == 0 else None

    cases = [written(path.read_text()) for path in sorted(TESTS.glob("data/cases/*"))]
    names = ["keras_unet_raw", "yolo_style", "segformer_b0_dynamic"]
    networks = [written(without_weights(name)) for name in names]
    assert all(networks)
    return [case for case in cases if case] + 10 * networks


def damaged(whole, rng, replacements):
    if rng.random() < 0.2:
        return whole[: rng.randrange(len(whole))]
    data = bytearray(whole)
    for _ in range(rng.randint(1, 3)):
        data[rng.randrange(len(data))] = rng.choice([*replacements, rng.randrange(256)])
    return data


def assert_whole(path):
    if path.suffix == ".onnx":
        assert onnx.load(path, load_external_data=False).HasField("graph")
    elif path.suffix == ".tflite":
        assert schema.ModelT.InitFromPackedBuf(path.read_bytes()).subgraphs
    else:
        reaxis("opt", path)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


@pytest.mark.parametrize("count", [40, pytest.param(2000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("suffix", [".onnx", ".tflite", ".rx"])
def test_damaged_files_give_a_model_or_a_message(suffix, count, tmp_path, tmp_path_factory):
    models = whole_models(suffix, tmp_path_factory.mktemp("whole"))
    rng = random.Random(count)
    source, result = tmp_path / f"model{suffix}", tmp_path / f"out{suffix}"
    replacements = ODD_CHARACTERS if suffix == ".rx" else ODD_BYTES
    converted = 0
    for trial in range(count):
        source.write_bytes(damaged(rng.choice(models), rng, replacements))
        command = [REAXIS, "convert", source, "--to", "NHWC", "-o", result]
        done = subprocess.run(command, capture_output=True, timeout=10, preexec_fn=cap_memory)
        assert done.returncode in (0, 1), (trial, done.stderr)
        assert b"a bug in Reaxis" not in done.stderr, (trial, done.stderr)
        assert b"out of memory" not in done.stderr, trial
        assert set(tmp_path.iterdir()) == ({source} if done.returncode else {source, result})
        if done.returncode == 0:
            assert_whole(result)
            result.unlink()
            converted += 1
    print(f"{suffix}: {converted} of {count} converted")
    assert 0 < converted < count
