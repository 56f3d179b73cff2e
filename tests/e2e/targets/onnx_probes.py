"""ONNX's node tests, in other opsets and element types too, to probe ONNX Runtime's providers."""

import copy
from pathlib import Path

import onnx
from onnx import TensorProto

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
OPSETS = range(9, 27)
USUAL_OPSET = 18
TYPES = ["FLOAT16", "BFLOAT16", "DOUBLE", "BOOL", "INT8", "UINT8", "INT16", "UINT16", "INT32"]
TYPES += ["UINT32", "INT64", "UINT64"]


def with_constant_lists(folder):
    """Exporters give axes, sizes and the like as constants, where the tests have inputs."""
    model = onnx.load(folder / "model.onnx")
    inputs = list(model.graph.input)
    for number, port in enumerate(inputs):
        tensor = port.type.tensor_type
        is_list = tensor.elem_type == TensorProto.INT64 and len(tensor.shape.dim) <= 1
        if number > 0 and (is_list or port.name in ("scales", "roi")):
            data = onnx.load_tensor(folder / f"test_data_set_0/input_{number}.pb")
            data.name = port.name
            model.graph.initializer.append(data)
            model.graph.input.remove(port)
    model.ir_version = 10
    return model


def in_opset(model, opset):
    model = copy.deepcopy(model)
    model.opset_import[0].version = opset
    return model


def in_type(model, name):
    model = copy.deepcopy(model)
    old = model.graph.input[0].type.tensor_type.elem_type
    for port in [*model.graph.input, *model.graph.output]:
        if port.type.tensor_type.elem_type == old:
            port.type.tensor_type.elem_type = TensorProto.DataType.Value(name)
    return model


def is_valid(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def save_probes(folder):
    """Each file is named after its operator, its test and what was varied."""
    varied = set()
    for case in sorted(NODE_TESTS.iterdir()):
        graph = onnx.load(case / "model.onnx").graph
        ports = [*graph.input, *graph.output]
        if len(graph.node) != 1 or graph.node[0].domain or "expanded" in case.name:
            continue
        if not graph.input or not all(port.type.HasField("tensor_type") for port in ports):
            continue
        model, kind = with_constant_lists(case), graph.node[0].op_type
        variants = {"as_is": model, f"opset{USUAL_OPSET}": in_opset(model, USUAL_OPSET)}
        if kind not in varied:
            varied.add(kind)
            variants |= {f"opset{opset}": in_opset(model, opset) for opset in OPSETS}
            for opset in (13, USUAL_OPSET, model.opset_import[0].version):
                variants |= {f"{t}{opset}": in_type(in_opset(model, opset), t) for t in TYPES}
        for name, variant in variants.items():
            if is_valid(variant):
                onnx.save(variant, folder / f"{kind}.{case.name}.{name}.onnx")
