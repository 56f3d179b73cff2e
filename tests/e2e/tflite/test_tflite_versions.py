"""Operator versions and the oldest runtime, which tell an old runtime to refuse a file."""

import subprocess

import litert
import pytest
from onnx_support import TESTS, saved
from test_node_tests import NAMES, frozen, load
from test_tflite import ROWS
from test_tflite_read_ops import QUANTIZED, one_operator, real
from tflite_source import CODES, Net, converted, metadata, save, unpack

TENSORFLOW_PYTHON = TESTS.parent / "build/venv-tensorflow/bin/python"
FAULT = TESTS / "data/faults/operator_versions.onnxtxt"
# Versions that came after TensorFlow 2.18: a PAD of booleans.
NEWER = {("PAD", 5), ("PADV2", 5)}


def versions(path):
    """The highest version of each operator."""
    codes = sorted(unpack(path).operatorCodes or (), key=lambda code: code.version)
    return {CODES[max(c.builtinCode, c.deprecatedBuiltinCode)]: c.version for c in codes}


def oldest_runtime(path):
    return metadata(path)["min_runtime_version"]


def test_types_ranks_and_options_raise_versions(tmp_path):
    """The values are those of TensorFlow 2.18's exporter."""
    path = litert.convert(saved(FAULT.read_text(), tmp_path), tmp_path, "--target", "tflite")
    raised = {code: version for code, version in versions(path).items() if version > 1}
    assert raised == {
        "ADD": 4,
        "BROADCAST_TO": 3,
        "CAST": 5,
        "DEPTH_TO_SPACE": 2,
        "GATHER": 3,
        "GATHER_ND": 5,
        "MUL": 5,
        "RANGE": 2,
        "RESIZE_NEAREST_NEIGHBOR": 3,
        "SPLIT": 3,
        "STRIDED_SLICE": 3,
        "SUB": 4,
        "TILE": 3,
        "TRANSPOSE": 6,
    }
    assert oldest_runtime(path) == b"2.16.0".ljust(16, b"\0")


def test_the_oldest_runtime_counts_kept_operators_and_not_what_the_source_said(tmp_path):
    net = Net()
    net.returning(net.op("ATAN2", net.op("GELU", real(3)), real(3)))
    net.describe("min_runtime_version", b"1.5.0")
    path = converted(net.save(tmp_path), ".tflite")
    assert len(unpack(path).metadata) == 1
    assert oldest_runtime(path).rstrip(b"\0") == b"2.10.0"


def onnx_models():
    yield "fault", FAULT.read_text()
    for name, row in ROWS.items():
        yield name, litert.build(*row.split("|")[:2])
    for name in NAMES:
        if "expanded" not in name:
            yield name, (frozen(name) or load(name)).model


@pytest.mark.tflite_tools
def test_tensorflow_gives_the_same(tmp_path):
    ours, blank = tmp_path / "ours", tmp_path / "blank"
    ours.mkdir()
    blank.mkdir()
    for name, model in onnx_models():
        path, done = litert.try_convert(saved(model, tmp_path), tmp_path)
        if done.returncode == 0:
            path.rename(ours / f"{name}.tflite")
    for number, (code, inputs, options) in enumerate(entry.values for entry in QUANTIZED):
        # The others are kept as they are, with the source's versions.
        types = {getattr(operand, "dtype", "") for operand in inputs}
        if code not in ("BATCH_MATMUL", "CAST") and types.isdisjoint({"uint8", "int16"}):
            source = one_operator(code, inputs, options).save(tmp_path)
            converted(source, ".tflite").rename(ours / f"quantized{number}.tflite")
    for path in ours.iterdir():
        model = unpack(path)
        model.metadata = []
        for code in model.operatorCodes or ():
            code.version = 1
        save(model, blank / path.name)
    subprocess.run([TENSORFLOW_PYTHON, TESTS / "bench/export_again.py", blank], check=True)

    compared, differences = set(), {}
    for result in blank.glob("*.theirs"):
        path = ours / f"{result.stem}.tflite"
        mine, theirs = versions(path), versions(result)
        # TensorFlow folds and replaces a few operators.
        shared = {code for code in mine.keys() & theirs.keys() if (code, mine[code]) not in NEWER}
        compared |= {(code, mine[code]) for code in shared}
        found = [(code, mine[code], theirs[code]) for code in shared if mine[code] != theirs[code]]
        if mine == theirs and oldest_runtime(path) != oldest_runtime(result):
            found.append((oldest_runtime(path), oldest_runtime(result)))
        if found:
            differences[result.stem] = found
    print(len(list(blank.glob("*.theirs"))), "files;", len(compared), "versions of operators")
    assert differences == {}
    assert {code for path in ours.iterdir() for code in versions(path)} == dict(compared).keys()
