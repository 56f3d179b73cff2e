"""Files that are no ONNX models, or no valid ones, are refused in one line."""

import pickle
import zipfile

import onnx
import pytest
from onnx import helper
from onnx_support import reaxis, saved
from small_models import info, refusal, two_convs


def torch_checkpoint(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({}))
    return path.read_bytes()


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (lambda _: b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"),
        (torch_checkpoint, "PyTorch checkpoint"),
        (lambda _: pickle.dumps({}, protocol=2), "PyTorch checkpoint"),
        (lambda _: b"\n\x10\n\x01x\x12\x0bPlaceholder", "TensorFlow graph"),
        (lambda _: b"", "empty"),
    ],
)
@pytest.mark.parametrize("name", ["model.onnx", "model.tflite", "model.rx", "model.pt"])
def test_other_files_are_told_apart(name, contents, expected, tmp_path):
    source = tmp_path / name
    source.write_bytes(contents(source))
    assert expected in refusal(source, tmp_path).partition("looks like")[2]


@pytest.mark.parametrize(
    ("name", "contents", "expected"),
    [
        ("model.onnx", b"Dear reader,", "no ONNX model"),
        ("model.onnx", two_convs().SerializeToString()[:900], "cut short"),
        ("model.tflite", two_convs().SerializeToString(), "looks like an ONNX model"),
        ("model.bin", two_convs().SerializeToString(), ".tflite; the file looks like an ONNX"),
    ],
    ids=["text", "cut", "another format's name", "no format's name"],
)
def test_contents_that_do_not_fit_the_name(name, contents, expected, tmp_path):
    (tmp_path / name).write_bytes(contents)
    assert expected in refusal(tmp_path / name, tmp_path)


def test_missing_file(tmp_path):
    assert "No such file" in refusal(tmp_path / "model.onnx", tmp_path)


def with_middle(kind, inputs=("a",), outputs=("b",), **attributes):
    model = two_convs()
    model.graph.node[1].CopyFrom(helper.make_node(kind, inputs, outputs, "middle", **attributes))
    return model


def with_kernel_shape(*dims):
    model = two_convs()
    model.graph.initializer[0].dims[:] = dims
    return model


def with_input_shape(*dims):
    model = two_convs()
    model.graph.input[0].CopyFrom(info("x", dims))
    return model


def with_kernel_as_input(*dims):
    model = two_convs()
    model.graph.input.append(info("w0", dims))
    return model


def nested_ifs(depth):
    """As bytes, because Protobuf's own parser gives up at about this depth."""

    def field(number, payload):
        size, header = len(payload), bytes([number << 3 | 2])
        while size > 127:
            header, size = header + bytes([size & 127 | 128]), size >> 7
        return header + bytes([size]) + payload

    graph = b""
    for _ in range(depth):
        attribute = field(1, b"then_branch") + field(6, graph)
        graph = field(1, field(4, b"If") + field(5, attribute))
    return b"\x08\x08" + field(7, graph)


def doubling_functions(levels):
    text = '<ir_version: 8, opset_import: ["" : 17, "f" : 1]> m (float[2] x) => (float[2] y)'
    text += "{ y = f.F0 (x) }"
    for i in range(levels):
        body = f"t = f.F{i + 1} (a) b = f.F{i + 1} (t)" if i + 1 < levels else "b = Relu (a)"
        text += f'<domain: "f", opset_import: ["" : 17, "f" : 1]> F{i} (a) => (b) {{ {body} }}'
    return onnx.parser.parse_model(text)


BAD_MODELS = {
    "default": (with_kernel_as_input(16, 3, 5, 5), ["`w0`", "default of type f32[16, 3, 5, 5]"]),
    "cycle": (with_middle("Add", ["a", "y"]), ["`last`", "cycle"]),
    "undefined": (with_middle("Relu", ["nowhere"]), ["`middle`", "`nowhere` is not defined"]),
    "twice": (with_middle("Split", outputs=["b", "a"]), ["`middle`", "`a` is defined twice"]),
    "perm": (with_middle("Transpose", perm=[0, 1, 1, 2]), ["`middle`", "found [0, 1, 1, 2]"]),
    "axis": (with_middle("Concat", axis=4), ["`middle`", "rank-4 value, found 4"]),
    "attribute": (with_middle("Concat", axis="1"), ["`middle`", "integer, found a string"]),
    "data": (with_kernel_shape(16, 3, 3, 4), ["`w0`", "expected 2304 bytes", "found 1728"]),
    "negative": (with_kernel_shape(-16, 3, 3, -3), ["`w0`", "found [-16, 3, 3, -3]"]),
    "overflow": (with_kernel_shape(2**40, 2**40, 3, 3), ["`w0`", "overflow"]),
    "input overflow": (with_input_shape(2**40, 3, 2**40, 9), ["`x`", "overflow"]),
    "channels": (with_input_shape(2, 4, 8, 9), ["`first`", "to be 3, found 4"]),
    "rank": (with_input_shape(*[1] * 33), ["`x`", "at most 32, found 33"]),
    "nesting": (nested_ifs(1000), ["nest deeper than 32"]),
}


@pytest.mark.parametrize("name", BAD_MODELS)
def test_bad_model(name, tmp_path):
    model, expected = BAD_MODELS[name]
    source = tmp_path / "model.onnx"
    source.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    message = refusal(source, tmp_path)
    assert [part for part in expected if part not in message] == [], message


def test_functions_that_would_expand_without_end_stay_calls(tmp_path):
    model, result = doubling_functions(30), tmp_path / "out.onnx"
    reaxis("convert", saved(model, tmp_path), "-o", result, timeout=60)
    assert onnx.load(result).graph.node == model.graph.node


def test_an_opset_edited_in_text_is_refused(tmp_path):
    model, text = two_convs(), tmp_path / "model.rx"
    opset = model.opset_import[0].version
    reaxis("opt", saved(model, tmp_path), "-o", text)
    text.write_text(text.read_text().replace(f'"onnx.opset" = {opset}', '"onnx.opset" = 11'))
    message = reaxis("convert", text, "-o", tmp_path / "out.onnx", code=1)
    assert f"to be the source model's {opset}, found 11" in message


@pytest.mark.parametrize(
    ("field", "valid"),
    [
        ("c00c ff01", True),  # Field 200 in each wire type: a varint,
        ("c10c 0000000000000000", True),  # 64 bits,
        ("c20c 02 3a00", True),  # bytes,
        ("c30c 3a01ff c40c", True),  # a group, whose field 7 is not the model's graph,
        ("c50c 00000000", True),  # and 32 bits.
        ("c20c 03 3a00", False),
        ("c30c 3a01ff", False),
        ("c40c", False),
        ("c60c 00", False),
        ("00 00", False),
    ],
)
def test_unknown_fields_are_skipped_if_they_are_whole(field, valid, tmp_path):
    source = tmp_path / "model.onnx"
    source.write_bytes(two_convs().SerializeToString() + bytes.fromhex(field))
    if valid:
        assert "conv(" in reaxis("opt", source)
    else:
        assert "cut short, damaged" in refusal(source, tmp_path)
