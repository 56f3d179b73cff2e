"""The node tests that ship in the onnx package, against `convert` and against the evaluator.

Each is tried as it is, `frozen` (all inputs but the data are constants, so that they become
attributes) and `moved` (frozen, between transposes that the op is then asked to absorb).
"""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import helper, numpy_helper
from onnx_support import LAYOUTS, converted, reaxis, saved

DATA = Path(onnx.__file__).parent / "backend/test/data/node"
NAMES = sorted(path.name.removeprefix("test_") for path in DATA.iterdir())


def names_by_op_type():
    names = {}
    for name in NAMES:
        nodes = onnx.load(DATA / f"test_{name}" / "model.onnx").graph.node
        if len(nodes) == 1 and nodes[0].domain == "":
            names.setdefault(nodes[0].op_type, []).append(name)
    return names


BY_OP_TYPE = names_by_op_type()
# `make test` takes the first and the last test of each op type, and `make test-slow` the others.
QUICK = {name for names in BY_OP_TYPE.values() for name in (names[0], names[-1])}
CASES = [pytest.param(name, marks=[] if name in QUICK else [pytest.mark.slow]) for name in NAMES]

# Where the evaluator departs from the expected outputs; docs/reference/conformance.md says why.
EVALUATOR_EXCEPTIONS = re.compile(
    r"resize_downsample_scales_(cubic|linear)_align_corners|maxunpool_export_with_output_shape"
    r"|qlinearmatmul_.D_int8_.*|cast(like)?_FLOAT(16)?_to_FLOAT4E2M1.*|cast_e8m0_FLOAT8E8M0_.*"
    r"|bernoulli.*"
)

ort.set_default_logger_severity(4)


@dataclass
class Case:
    model: onnx.ModelProto
    inputs: dict
    outputs: list


def read_value(path, value):
    kind = value.type.WhichOneof("value")
    proto, convert = {
        "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    }[kind]
    return convert(proto.FromString(path.read_bytes()))


def load(name):
    folder = DATA / f"test_{name}"
    model = onnx.load(folder / "model.onnx")
    data = folder / "test_data_set_0"
    inputs = {
        v.name: read_value(data / f"input_{i}.pb", v) for i, v in enumerate(model.graph.input)
    }
    outputs = [read_value(data / f"output_{i}.pb", v) for i, v in enumerate(model.graph.output)]
    return Case(model, inputs, outputs)


def freeze(case, names):
    graph = case.model.graph
    case.model.ir_version = max(case.model.ir_version, 4)
    for name in names:
        graph.initializer.append(numpy_helper.from_array(case.inputs.pop(name), name))
        graph.input.remove(next(value for value in graph.input if value.name == name))
    return case


def frozen(name):
    """None if that would change nothing."""
    case = load(name)
    graph = case.model.graph
    before = case.model.SerializeToString()
    # Models before opset 7, and a norm whose statistics are read, stay opaque.
    for opset in case.model.opset_import:
        opset.version = max(opset.version, 7) if opset.domain == "" else opset.version
    if graph.node[0].op_type == "LayerNormalization":
        del graph.node[0].output[1:], graph.output[1:], case.outputs[1:]
    for i, (input_name, data) in enumerate(list(case.inputs.items())):
        if isinstance(data, np.ndarray) and (i > 0 or data.dtype == np.int64):
            freeze(case, [input_name])
    return None if case.model.SerializeToString() == before else case


def rotation(rank, turn):
    """The last axes turned, as from channels first to last if `turn` is 1."""
    fixed = 1 if rank > 3 else 0
    return [*range(fixed), *np.roll(range(fixed, rank), -turn).tolist()]


def transpose_port(graph, value, data, turn, is_input):
    perm = rotation(data.ndim, turn)
    inner, value.name = value.name, f"{value.name}_moved"
    moved = np.ascontiguousarray(data.transpose(perm))
    value.type.CopyFrom(
        helper.make_tensor_type_proto(value.type.tensor_type.elem_type, moved.shape)
    )
    if is_input:
        back = np.argsort(perm).tolist()
        graph.node.insert(0, helper.make_node("Transpose", [value.name], [inner], perm=back))
    else:
        graph.node.append(helper.make_node("Transpose", [inner], [value.name], perm=perm))
    return moved


def is_movable(data):
    return isinstance(data, np.ndarray) and data.ndim >= 2


def moved(name, turn):
    case = frozen(name) or load(name)
    graph = case.model.graph
    if not graph.input or not is_movable(case.inputs[graph.input[0].name]):
        return None
    data = case.inputs.pop(graph.input[0].name)
    data = transpose_port(graph, graph.input[0], data, turn, is_input=True)
    case.inputs[graph.input[0].name] = data
    for i, value in enumerate(graph.output):
        if is_movable(case.outputs[i]):
            case.outputs[i] = transpose_port(graph, value, case.outputs[i], turn, is_input=False)
    return case


def is_native(data):
    return data.dtype.isbuiltin == 1 and data.dtype.kind in "biuf"


def assert_matches(found, expected):
    if isinstance(expected, list):
        assert len(found) == len(expected)
        for pair in zip(found, expected, strict=True):
            assert_matches(*pair)
    elif expected is None or expected.dtype.kind in "OSU":
        np.testing.assert_array_equal(found, expected)
    else:
        assert found.shape == expected.shape
        assert found.dtype == expected.dtype or not is_native(expected)
        if expected.dtype.kind in "biu":
            np.testing.assert_array_equal(found, expected)
        else:
            coarse = expected.dtype.itemsize <= 2
            np.testing.assert_allclose(
                found.astype(np.float64),
                expected.astype(np.float64),
                rtol=1e-2 if coarse else 1e-3,
                atol=1e-3 if coarse else 1e-6,
            )


def run_in_runtime(model_bytes, inputs):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return ort.InferenceSession(model_bytes, options).run(None, inputs)


def runtime_is_right(case):
    try:
        assert_matches(run_in_runtime(case.model.SerializeToString(), case.inputs), case.outputs)
    except Exception:  # ONNX Runtime has an exception class per status, with no common base.
        return False
    return True


def is_defined(model, folder):
    return not re.search(r"= opaque\b", reaxis("opt", saved(model, folder)))


def check_conversion(case, folder):
    source = saved(case.model, folder)
    results = {converted(source, folder, "--to", layout).read_bytes() for layout in LAYOUTS}
    for result in results:
        onnx.checker.check_model(result)
        assert_matches(run_in_runtime(result, case.inputs), case.outputs)


def check_evaluation(case, folder):
    freeze(case, [name for name, data in case.inputs.items() if not is_native(data)])
    flags = []
    for i, (name, data) in enumerate(case.inputs.items()):
        np.save(folder / f"{i}.npy", data)
        flags += ["--input", f"{name}={folder / f'{i}.npy'}"]
    printed = reaxis("run", saved(case.model, folder), *flags, "-o", folder / "out")
    found = [np.load(path) for path in re.findall(r" in (.*\.npy)$", printed, re.MULTILINE)]
    assert_matches(found, case.outputs)


@pytest.mark.parametrize("name", CASES)
def test_converts(name, tmp_path):
    if not runtime_is_right(load(name)):
        pytest.skip("ONNX Runtime does not run the source correctly")
    check_conversion(load(name), tmp_path)
    if not is_defined((frozen(name) or load(name)).model, tmp_path):
        return
    for case in (frozen(name), moved(name, 1), moved(name, -1)):
        if case and runtime_is_right(case):
            check_conversion(case, tmp_path)


def has_only_numbers(case):
    values = [*case.inputs.values(), *case.outputs]
    return all(isinstance(data, np.ndarray) and data.dtype.kind not in "OSU" for data in values)


@pytest.mark.parametrize("name", CASES)
def test_evaluates(name, tmp_path, request):
    cases = [case for case in (load(name), frozen(name)) if case and has_only_numbers(case)]
    cases = [case for case in cases if is_defined(case.model, tmp_path)]
    if not cases:
        pytest.skip("the model has an opaque op")
    if EVALUATOR_EXCEPTIONS.fullmatch(name):
        request.applymarker(pytest.mark.xfail(strict=True))
    for case in cases:
        check_evaluation(case, tmp_path)


def test_at_least_150_op_types_are_defined(tmp_path):
    defined = [
        op_type
        for op_type, names in BY_OP_TYPE.items()
        if any(is_defined((frozen(name) or load(name)).model, tmp_path) for name in names)
    ]
    print(len(defined), "defined; not:", *sorted(BY_OP_TYPE.keys() - defined))
    assert len(defined) >= 150
