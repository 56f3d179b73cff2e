"""ONNX files as exporters really write them."""

from pathlib import Path

import numpy as np
import onnx
import pytest
import score
from onnx import TensorProto, helper, numpy_helper
from onnx_support import converted, judged, kinds, reaxis, saved
from small_models import info, model_of, noise, two_convs


def to_nhwc(model, folder):
    """Converts and judges a model, and returns the result."""
    source = saved(model, folder)
    result = converted(source, folder, "--to", "NHWC")
    assert judged(source, result, nhwc=True)["transposes"] == 2
    return onnx.load(result)


def same_outputs(source, result, feeds):
    expected, actual = (score.run_onnx(onnx.load(path), feeds) for path in (source, result))
    assert score.difference(expected, actual) < score.TOLERANCE


def old_model():
    model = two_convs(opset=8, ir_version=3)
    model.graph.input.extend(info(w.name, w.dims) for w in model.graph.initializer)
    return model


def test_old_ir_version_loses_its_initializer_inputs_when_raised(tmp_path):
    result = to_nhwc(old_model(), tmp_path)
    assert (result.ir_version, [v.name for v in result.graph.input]) == (8, ["x"])


def test_old_ir_version_stays_without_functions(tmp_path):
    source = saved(old_model(), tmp_path)
    result = converted(source, tmp_path)
    judged(source, result)
    assert onnx.load(result).ir_version == 3
    assert onnx.load(result).graph.input == old_model().graph.input


PACKAGED = Path(onnx.__file__).parent / "backend" / "test" / "data"
PACKAGED_MODELS = [p for p in sorted(PACKAGED.glob("*/*/model.onnx")) if p.parts[-3] != "node"]


def load_tensor(path):
    return numpy_helper.to_array(onnx.load_tensor(path))


@pytest.mark.parametrize("source", PACKAGED_MODELS, ids=lambda path: path.parent.name)
def test_models_in_the_onnx_package(source, tmp_path):
    result = converted(source, tmp_path, "--to", "NHWC")
    onnx.checker.check_model(result)
    model = onnx.load(source)
    constants = {tensor.name for tensor in model.graph.initializer}
    names = [value.name for value in model.graph.input if value.name not in constants]
    data = sorted(source.parent.glob("test_data_set_0/input_*.pb"))
    try:
        feeds = {name: load_tensor(path) for name, path in zip(names, data, strict=True)}
        expected = score.run_onnx(model, feeds)
    except Exception:
        pytest.skip("the result is valid, but ONNX Runtime cannot run the source to compare")
    for name, actual in score.run_onnx(onnx.load(result), feeds).items():
        if actual.dtype == object:
            np.testing.assert_array_equal(actual, expected[name])
        else:
            np.testing.assert_allclose(actual, expected[name], rtol=1e-4, atol=1e-5)


ELEMENT_TYPES = sorted(set(TensorProto.DataType.keys()) - {"UNDEFINED"})


@pytest.mark.parametrize("raw", [False, True], ids=["typed", "raw"])
@pytest.mark.parametrize("name", ELEMENT_TYPES)
def test_every_element_type_is_permuted(name, raw, tmp_path):
    code = TensorProto.DataType.Value(name)
    dtype = helper.tensor_dtype_to_np_dtype(code)
    values = np.random.default_rng(code).integers(0, 4, (3, 5))
    if name.startswith(("INT", "FLOAT", "DOUBLE")) and name != "FLOAT8E8M0":
        values -= 2
    data = values.astype(str).astype(object) if name == "STRING" else values.astype(dtype)
    if raw:
        tensor = numpy_helper.from_array(data, "c")
    else:
        tensor = helper.make_tensor("c", code, data.shape, data.flatten())
        data = numpy_helper.to_array(tensor)
    node = helper.make_node("Transpose", ["c"], ["y"], perm=[1, 0])
    model = model_of([node], [], [info("y", [5, 3], code)], [tensor], 25, 13)
    result = onnx.load(converted(saved(model, tmp_path), tmp_path))
    onnx.checker.check_model(result)
    if name == "STRING":
        assert result.graph == model.graph
    else:
        actual = numpy_helper.to_array(result.graph.initializer[0])
        assert (actual.dtype, actual.shape) == (data.dtype, (5, 3))
        assert actual.tobytes() == data.T.tobytes()


def sparse(name):
    values = numpy_helper.from_array(np.float32([2, 3]), name)
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64([1, 5])), [6])


@pytest.mark.parametrize(
    "attribute",
    [
        {"value": numpy_helper.from_array(noise(6), "inner")},
        {"value_float": 1.5},
        {"value_floats": [1.0, 2, 3, 4, 5, 6]},
        {"value_int": 3},
        {"value_ints": [1, 2, 3, 4, 5, 6]},
        {"value_string": "2.5"},
        {"value_strings": list("123456")},
        {"sparse_value": sparse("inner")},
    ],
    ids=lambda attribute: next(iter(attribute)),
)
def test_constant_in_every_form(attribute, tmp_path):
    model = two_convs()
    model.graph.node[-1].output[0] = "z"
    model.graph.node.extend(
        [
            helper.make_node("Constant", [], ["c"], **attribute),
            helper.make_node("Cast", ["c"], ["f"], to=TensorProto.FLOAT),
            helper.make_node("Add", ["z", "f"], ["y"]),
        ]
    )
    to_nhwc(model, tmp_path)


def test_sparse_initializer(tmp_path):
    model = two_convs()
    model.graph.node[-1].output[0] = "z"
    model.graph.node.append(helper.make_node("Add", ["z", "s"], ["y"]))
    model.graph.sparse_initializer.append(sparse("s"))
    assert list(to_nhwc(model, tmp_path).graph.sparse_initializer) == [sparse("s")]


def test_value_info_follows_the_layout(tmp_path):
    result = to_nhwc(onnx.shape_inference.infer_shapes(two_convs()), tmp_path)
    assert list(result.graph.value_info)[:2] == [info(name, [2, 6, 7, 16]) for name in "ab"]
    onnx.checker.check_model(result, full_check=True)


def test_stale_value_info(tmp_path):
    model = two_convs()
    model.graph.value_info.extend([info("a", [7, 7]), info("b", ["n"] * 4), info("gone", [1])])
    onnx.checker.check_model(to_nhwc(model, tmp_path), full_check=True)


def test_stale_rank_of_an_opaque_result(tmp_path):
    model = two_convs()
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    model.graph.node[1].domain, model.graph.node[1].op_type = "com.microsoft", "Trilu"
    model.graph.value_info.append(info("b", [7, 7]))
    source = saved(model, tmp_path)
    judged(source, converted(source, tmp_path, "--to", "NHWC"), nhwc=True)


def test_unsorted_nodes(tmp_path):
    model = two_convs()
    model.graph.node.reverse()
    names = [node.name for node in to_nhwc(model, tmp_path).graph.node if node.name]
    assert names == ["first", "middle", "last"]


def test_empty_optional_inputs_and_unnamed_nodes(tmp_path):
    model = two_convs()
    model.graph.initializer.append(numpy_helper.from_array(np.float32(0.5), "high"))
    model.graph.node[0].input.append("")
    model.graph.node[1].CopyFrom(helper.make_node("Clip", ["a", "", "high"], ["b"]))
    for node in model.graph.node:
        node.ClearField("name")
    assert not any(node.name for node in to_nhwc(model, tmp_path).graph.node)


@pytest.mark.parametrize("suffix", ["入力 ✓", 'a "b" \\c', "scope/op:0", "{}%s\n"])
def test_odd_names(suffix, tmp_path):
    model = two_convs()
    graph = model.graph
    for item in [*graph.node, *graph.input, *graph.output, *graph.initializer]:
        item.name += suffix
    for names in [names for node in graph.node for names in (node.input, node.output)]:
        names[:] = [name + suffix for name in names]
    source = saved(model, tmp_path)
    result = converted(source, tmp_path, "--to", "NHWC")
    same_outputs(source, result, {"x" + suffix: noise(2, 3, 8, 9)})
    assert {node.name for node in graph.node} < {n.name for n in onnx.load(result).graph.node}


@pytest.mark.parametrize("extent", [-1, None, "?", "-1", "None", "same"])
def test_placeholder_extents_are_not_taken_to_be_equal(extent, tmp_path):
    nodes = [
        helper.make_node("Conv", ["x", "w0"], ["a"]),
        helper.make_node("Shape", ["x"], ["y"]),
    ]
    ports = [info("x", [extent, 3, extent, extent])]
    outputs = [info("a", [extent, 16, extent, extent]), info("y", [4], TensorProto.INT64)]
    source = saved(model_of(nodes, ports, outputs, two_convs().graph.initializer[:1]), tmp_path)
    result = converted(source, tmp_path, "--to", "NHWC")
    same_outputs(source, result, {"x": noise(2, 3, 8, 9)})
    reaxis("opt", source, "-o", tmp_path / "text.rx")
    through_text = converted(tmp_path / "text.rx", tmp_path, name="through_text.onnx")
    for graph in (onnx.load(result).graph, onnx.load(through_text).graph):
        assert (list(graph.input), list(graph.output)) == (ports, outputs)


def test_input_of_unknown_rank(tmp_path):
    model = two_convs()
    model.graph.input[0].CopyFrom(info("x", None))
    source = saved(model, tmp_path)
    result = converted(source, tmp_path, "--to", "NHWC")
    same_outputs(source, result, {"x": noise(2, 3, 8, 9)})
    assert kinds(result) == ["Transpose", "Conv2d", "Relu", "Conv2d", "Transpose"]
    assert onnx.load(result).graph.input == model.graph.input


def test_sequences(tmp_path):
    model = two_convs()
    model.graph.initializer.append(numpy_helper.from_array(np.int64(1), "one"))
    model.graph.node[2].input[0] = "picked"
    model.graph.node.insert(2, helper.make_node("SequenceConstruct", ["a", "b"], ["both"]))
    model.graph.node.insert(3, helper.make_node("SequenceAt", ["both", "one"], ["picked"]))
    source = saved(model, tmp_path)
    judged(source, converted(source, tmp_path, "--to", "NHWC"), nhwc=True)

    model.graph.output.append(helper.make_tensor_sequence_value_info("both", 1, None))
    result = converted(saved(model, tmp_path), tmp_path, "--to", "NHWC")
    assert onnx.load(result).graph.output == model.graph.output


def test_newer_opset_passes_through_with_a_warning(tmp_path):
    model, result = two_convs(opset=99), tmp_path / "out.onnx"
    assert "opset 99" in reaxis("convert", saved(model, tmp_path), "--to", "NHWC", "-o", result)
    assert onnx.load(result) == model


def test_either_case_of_extension_and_layout(tmp_path):
    source, result = tmp_path / "MODEL.ONNX", tmp_path / "OUT.Onnx"
    source.write_bytes(two_convs().SerializeToString())
    reaxis("convert", source, "--to", "nhwc", "-o", result)
    assert b"reaxis.nhwc" in result.read_bytes()
