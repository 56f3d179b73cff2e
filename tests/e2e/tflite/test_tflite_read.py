"""Reading TFLite beyond single operators: patterns, weights, and what is kept."""

import io
import struct
import zipfile

import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from onnx_support import kinds, reaxis
from tflite_source import (
    Info,
    Net,
    assert_close,
    assert_converts,
    constant,
    converted,
    fed,
    metadata,
    operator_names,
    run,
    unpack,
)

RNG = np.random.default_rng(0)
UNIT_STRIDE = {"stride_h": 1, "stride_w": 1}


def weights(*shape):
    return np.asarray(RNG.standard_normal(shape), np.float32)


def conv(net, x, kernel, count, **options):
    return net.op("CONV_2D", x, kernel, weights(count), **UNIT_STRIDE, **options)


def small_cnn():
    net = Net()
    x = conv(net, fed(weights(1, 6, 5, 3)), weights(8, 3, 3, 3), 8)
    x = net.op("PAD", net.op("RELU", x), [[0, 0], [1, 1], [1, 1], [0, 0]])
    return net.returning(conv(net, x, weights(4, 3, 3, 8), 4, padding="VALID"))


def test_a_cnn_has_transposes_only_at_its_ends_or_none(tmp_path):
    net = small_cnn()
    source = net.save(tmp_path)
    path, _ = assert_converts(source, net.feeds.values())
    assert kinds(path) == ["Transpose", "Conv", "Relu", "Conv", "Transpose"]

    path = converted(source, ".onnx", "--input-layout", "NCHW", "--output-layout", "NCHW")
    assert kinds(path) == ["Conv", "Relu", "Conv"]
    (x,) = net.feeds.values()
    (y,) = run(source, [x])
    assert_close(run(path, [x.transpose(0, 3, 1, 2)]), [y.transpose(0, 3, 1, 2)])


@pytest.mark.parametrize(
    ("padding", "between", "dilates"),
    [("VALID", "RELU", True), ("SAME", "RELU", False), ("VALID", "SOFTMAX", False)],
)
def test_space_to_batch_around_a_convolution_is_a_dilation(padding, between, dilates, tmp_path):
    net = Net()
    x = net.op("SPACE_TO_BATCH_ND", fed(weights(2, 7, 8, 3)), [2, 3], [[2, 3], [3, 4]])
    x = conv(net, x, weights(4, 3, 3, 3), 4, padding=padding)
    x = net.op(between, x, **({"beta": 1.0} if between == "SOFTMAX" else {}))
    net.returning(net.op("BATCH_TO_SPACE_ND", x, [2, 3], [[0, 1], [0, 1]]))
    path, _ = assert_converts(net.save(tmp_path), net.feeds.values())
    (node,) = (node for node in onnx.load(path).graph.node if node.op_type == "Conv")
    lists = {attribute.name: list(attribute.ints) for attribute in node.attribute}
    if dilates:
        assert (lists["dilations"], lists["pads"]) == ([2, 3], [2, 3, 2, 3])
        assert sorted(kinds(path)) == ["Conv", "Relu", "Transpose", "Transpose"]
    else:
        assert "dilations" not in lists


def test_a_sequence_is_dilated_too(tmp_path):
    net = Net()
    x = net.op("SPACE_TO_BATCH_ND", fed(weights(2, 9, 3)), [2], [[4, 1]])
    x = conv(net, net.op("EXPAND_DIMS", x, 1), weights(4, 1, 3, 3), 4, padding="VALID")
    net.returning(net.op("BATCH_TO_SPACE_ND", net.op("RESHAPE", x, [4, 5, 4]), [2], [[0, 1]]))
    _, path = assert_converts(net.save(tmp_path), net.feeds.values())
    assert set(operator_names(path)) <= {"RESHAPE", "PAD", "CONV_2D"}


@pytest.mark.parametrize(("pads", "crops"), [([2, 4], [0, 2]), ([0, 0], [0, 0])])
def test_a_dilation_of_codes_is_one_convolution(pads, crops, tmp_path):
    net = Net()
    image, codes = (weights(1, 8, 6, 3) * 20).astype(np.int8), Info("int8", scale=0.05, zero=3)
    x = net.tensor(fed(image, scale=0.05, zero=3, dynamic=(1, 2)))
    x = net.op("SPACE_TO_BATCH_ND", x, [2, 2], [pads, pads], out=codes)
    kernel = constant((weights(4, 3, 3, 3) * 20).astype(np.int8), scale=0.002)
    bias = constant(np.arange(4, dtype=np.int32), scale=0.0001)
    x = net.op("CONV_2D", x, kernel, bias, out=codes, padding="VALID", **UNIT_STRIDE)
    net.returning(net.op("BATCH_TO_SPACE_ND", x, [2, 2], [crops, crops], out=codes))
    path, _ = assert_converts(net.save(tmp_path), net.feeds.values(), steps=1)
    assert [kind for kind in kinds(path) if "Linear" not in kind] == [
        "Transpose",
        "Conv",
        "Transpose",
    ]


def dilated_by_shape(net, x, block):
    """As TensorFlow writes it for dynamic extents: padded to whole blocks, and cropped again."""
    shape = net.op("SHAPE", x, out="int32", out_type="INT32")
    size = net.op("STRIDED_SLICE", shape, [1], [3], [1], out="int32")
    rest = net.op("FLOOR_MOD", net.op("ADD", size, 2 * block, out="int32"), block, out="int32")
    extra = net.op("FLOOR_MOD", net.op("SUB", block, rest, out="int32"), block, out="int32")
    crops = net.op("PACK", [0, 0], extra, values_count=2, axis=1, out="int32")
    x = net.op("SPACE_TO_BATCH_ND", x, [block, block], net.op("ADD", crops, block, out="int32"))
    x = conv(net, x, weights(3, 3, 3, 3) / 4, 3, padding="VALID")
    return net.op("BATCH_TO_SPACE_ND", x, [block, block], crops)


def test_dilations_of_dynamic_images_need_no_arithmetic(tmp_path):
    net = Net()
    x = net.tensor(fed(weights(1, 7, 8, 3), dynamic=(0, 1, 2)))
    for block in (2, 3, 4, 2):
        x = net.op("RELU", dilated_by_shape(net, x, block))
    net.returning(x)
    path, _ = assert_converts(net.save(tmp_path), net.feeds.values(), [weights(2, 10, 5, 3)])
    assert kinds(path) == ["Transpose", *["Conv", "Relu"] * 4, "Transpose"]


def test_a_crop_that_follows_from_a_shape(tmp_path):
    net = Net()
    x = net.tensor(fed(weights(2, 7, 3), dynamic=(1,)))
    shape = net.op("SHAPE", x, out="int32", out_type="INT32")
    size = net.op("STRIDED_SLICE", shape, [1], [2], [1], out="int32")
    extra = net.op("FLOOR_MOD", size, 3, out="int32")
    crops = net.op("PACK", [1], extra, values_count=2, axis=1, out="int32")
    net.returning(net.op("BATCH_TO_SPACE_ND", x, [2], crops))
    assert_converts(net.save(tmp_path), net.feeds.values(), [weights(2, 5, 3)])


def test_keras_s_upsampling_is_a_resize(tmp_path):
    net = Net()
    x = conv(net, fed(weights(2, 4, 5, 3)), weights(6, 3, 3, 3), 6)
    x = net.op("TILE", net.op("EXPAND_DIMS", x, 2), [1, 1, 2, 1, 1])
    x = net.op("TILE", net.op("RESHAPE", x, [2, 8, 5, 1, 6]), [1, 1, 1, 3, 1])
    net.returning(conv(net, net.op("RESHAPE", x, [2, 8, 15, 6]), weights(2, 3, 3, 6), 2))
    path, _ = assert_converts(net.save(tmp_path), net.feeds.values())
    # The second resize then becomes part of the convolution after it.
    assert kinds(path) == ["Transpose", "Conv", "Resize", "ConvTranspose", "Transpose"]


def test_frames_that_are_convolved_in_time_become_a_depth(tmp_path):
    net = Net()
    x = net.op("PAD", fed(weights(6, 4, 5, 3)), [[0, 0], [2, 1], [0, 1], [0, 0]])
    x = conv(net, x, weights(4, 3, 2, 3), 4, padding="VALID")
    x = conv(net, net.op("RESHAPE", x, [2, 3, 25, 4]), weights(7, 3, 1, 4), 7)
    pool = {"stride_h": 2, "stride_w": 1, "filter_height": 2, "filter_width": 3}
    net.returning(net.op("MAX_POOL_2D", net.op("RESHAPE", x, [6, 5, 5, 7]), **pool))
    path, _ = assert_converts(net.save(tmp_path), net.feeds.values())
    steps = [kind for kind in kinds(path) if kind != "Reshape"]
    assert steps == ["Transpose", "Conv", "Conv", "MaxPool", "Transpose"]
    assert "Transpose" not in kinds(converted(net.save(tmp_path), ".onnx", "--to", "NHWC"))


def test_extents_that_follow_from_a_shape_stay_dynamic(tmp_path):
    net = Net()
    x = net.tensor(fed(weights(1, 4, 5, 3), dynamic=(1, 2)))
    shape = net.op("SHAPE", x, out="int32", out_type="INT32")
    size = net.op("STRIDED_SLICE", shape, [1], [3], [1], out="int32")
    doubled = net.op("MUL", size, [2, 2], out="int32")
    large = net.op("RESIZE_BILINEAR", x, doubled, half_pixel_centers=True)
    shape = net.op("CONCATENATION", [1], size, [2], out="int32")
    options = {"stride_h": 2, "stride_w": 2}
    small = net.op("CONV_2D", large, weights(2, 3, 3, 3), weights(2), **options)
    odd = net.op("CONV_2D", x, weights(2, 3, 3, 3), weights(2), **options)
    back = net.op("TRANSPOSE_CONV", shape, weights(2, 3, 3, 2), odd, **options)
    net.returning(net.op("ADD", small, back))
    path, _ = assert_converts(net.save(tmp_path), net.feeds.values(), [weights(1, 7, 2, 3)])
    extents = onnx.load(path).graph.input[0].type.tensor_type.shape.dim
    assert [extent.dim_param for extent in extents] == ["", "t0_1", "t0_2", ""]


def test_if(tmp_path):
    net = Net()
    then, otherwise = Net(net), Net(net)
    image = weights(1, 4, 5, 3)
    then.returning(conv(then, fed(image), weights(3, 3, 3, 3), 3))
    otherwise.returning(otherwise.op("NEG", fed(image)))
    branches = {"then_subgraph_index": 1, "else_subgraph_index": 2}
    net.returning(net.op("IF", fed(np.array([True])), fed(image), **branches))
    inputs = [[np.array([flag]), image] for flag in (True, False)]
    assert "If" in kinds(assert_converts(net.save(tmp_path), *inputs)[0])


def test_while_with_a_growing_value_and_an_unchanged_one(tmp_path):
    net = Net()
    condition, body = Net(net), Net(net)

    def state(subgraph):
        parts = (np.array(0, np.int32), np.array(3, np.int32), weights(1, 3), weights(5, 3))
        return [subgraph.tensor(fed(part)) for part in parts]

    count, limit, _, _ = state(condition)
    condition.returning(condition.op("LESS", count, limit, out=Info("bool", shape=())))
    count, limit, rows, table = state(body)
    row = body.op("RESHAPE", body.op("GATHER", table, count), [1, 3])
    body.returning(
        body.op("ADD", count, 1, out="int32"), limit, body.op("CONCATENATION", rows, row), table
    )
    subgraphs = {"cond_subgraph_index": 1, "body_subgraph_index": 2}
    types = ["int32", "int32", "float32", "float32"]
    net.returning(*net.op("WHILE", *state(net), out=types, **subgraphs)[:3])
    inputs = list(net.feeds.values())
    never = [inputs[0], np.array(0, np.int32), *inputs[2:]]
    assert "Loop" in kinds(assert_converts(net.save(tmp_path), inputs, never)[0])


def test_a_composite_is_its_decomposition(tmp_path):
    net = Net()
    inner = Net(net)
    inner.returning(inner.op("TANH", fed(weights(2, 3))))
    options = {"name": "test.tanh", "decomposition_subgraph_index": 1}
    options["composite_attributes"] = [0, 0, 1, 0, 0, 36, 1]  # An empty FlexBuffers map.
    net.returning(net.op("STABLEHLO_COMPOSITE", fed(weights(2, 3)), **options))
    path, kept = assert_converts(net.save(tmp_path), net.feeds.values())
    assert kinds(path) == ["Tanh"]
    assert operator_names(kept) == ["STABLEHLO_COMPOSITE", "TANH"]


def test_float16_weights_are_folded_for_onnx_and_stay_small_in_tflite(tmp_path):
    net = Net()
    kernel = net.op("DEQUANTIZE", weights(128, 3, 3, 128).astype(np.float16))
    net.returning(conv(net, fed(weights(1, 3, 4, 128)), kernel, 128))
    source = net.save(tmp_path)
    path, again = assert_converts(source, net.feeds.values())
    assert kinds(path) == ["Transpose", "Conv", "Transpose"]
    assert again.stat().st_size < 1.01 * source.stat().st_size


@pytest.mark.parametrize("bits", [8, 4])
def test_dynamic_range_weights(bits, tmp_path):
    codes, scales = RNG.integers(-7, 8, (4, 6)).astype(np.int8), [0.1, 0.2, 0.3, 0.4]
    halves = codes.astype(np.uint8).ravel() & 15
    packed = Info("int4", halves[::2] | halves[1::2] << 4, shape=(4, 6), scale=scales)
    net = Net()
    kernel = packed if bits == 4 else constant(codes, scale=scales)
    net.returning(net.op("FULLY_CONNECTED", fed(weights(2, 6)), kernel, None))
    source, (x,) = net.save(tmp_path), net.feeds.values()
    expected = run(source, [x])
    # LiteRT also rounds the input to 8 bits, which ONNX does not.
    actual = run(converted(source, ".onnx"), [x])
    assert_close(actual, expected, 0.02)
    assert_close(actual, [x @ (codes.T * np.float32(scales))])
    assert_close(run(converted(source, ".tflite"), [x]), expected, 0)


def test_tensors_that_share_a_buffer_still_do(tmp_path):
    net, matrix, x = Net(), weights(64, 64), fed(weights(2, 64))
    for _ in range(3):
        shared = net.tensor(matrix)
        net.graph.tensors[shared.number].buffer = 1
        x = net.op("FULLY_CONNECTED", x, shared, None)
    for path in assert_converts(net.returning(x).save(tmp_path), net.feeds.values()):
        assert path.stat().st_size < 1.2 * matrix.nbytes


def test_a_kept_operator_does_not_overwrite_what_a_new_reshape_shares(tmp_path):
    net = Net()
    x = net.tensor(fed(weights(4, 1)))
    column = net.op("ADD", net.op("EXP", x), x)
    row = net.op("TRANSPOSE", column, [1, 0])
    row = net.op("DYNAMIC_UPDATE_SLICE", row, fed(weights(1, 2)), [0, 1], out=Info(shape=(1, 4)))
    net.returning(net.op("NEG", row), net.op("NEG", column))
    assert_converts(net.save(tmp_path), net.feeds.values())


def test_the_options_of_another_operator_are_passed_over(tmp_path):
    net = Net()
    net.returning(net.op("ADD", fed(weights(9)), weights(9), fused_activation_function="RELU"))
    code = net.model.operatorCodes[0]
    code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.MUL
    assert_converts(net.save(tmp_path), net.feeds.values())


def test_a_zero_point_beyond_the_codes_is_kept_or_refused(tmp_path):
    net = Net()
    codes = fed(np.int8([-5, 100]), scale=0.5, zero=128)
    source = net.returning(net.op("DEQUANTIZE", codes)).save(tmp_path)
    assert_close(run(converted(source, ".tflite"), [codes.data]), [np.float32([-66.5, -14])])
    assert "DEQUANTIZE" in reaxis("convert", source, "-o", tmp_path / "m.onnx", code=1)


def sparse_net(indices, shape=(3, 6)):
    """Rows of blocks of 1 by 2, of which three are stored."""

    def level(size=0, segments=None, indices=None):
        entry = schema.DimensionMetadataT()
        entry.denseSize = size
        if segments:
            entry.format = schema.DimensionType.SPARSE_CSR
            entry.arraySegments, entry.arrayIndices = schema.Int32VectorT(), schema.Uint8VectorT()
            entry.arraySegmentsType = schema.SparseIndexVector.Int32Vector
            entry.arrayIndicesType = schema.SparseIndexVector.Uint8Vector
            entry.arraySegments.values, entry.arrayIndices.values = segments, indices
        return entry

    net = Net()
    stored = net.tensor(constant(weights(6), shape=shape))
    sparsity = net.graph.tensors[stored.number].sparsity = schema.SparsityParametersT()
    sparsity.traversalOrder, sparsity.blockMap = [0, 1, 2], [1]
    sparsity.dimMetadata = [level(3), level(0, [0, 2, 2, 3], indices), level(2)]
    return net.returning(net.op("ADD", fed(weights(3, 6)), net.op("DENSIFY", stored)))


def test_sparse_weights(tmp_path):
    net = sparse_net([0, 2, 1])
    assert_converts(net.save(tmp_path), net.feeds.values())


def test_custom_and_unknown_operators_are_kept_for_tflite_and_refused_for_onnx(tmp_path):
    net = Net()
    image = Info(shape=(1, 4, 5, 3))
    x = net.op("TRANSPOSE", fed(weights(1, 4, 5, 3)), [0, 3, 1, 2])
    x = net.op("TRANSPOSE", x, [0, 2, 3, 1])
    codes = Info("int8", shape=(7,), scale=0.5, zero=-3)
    x, codes = net.op("CUSTOM", x, None, [1, 2], out=[image, codes], custom=("Warp", b"\0\1\xff"))
    x = net.op("NEG", x, out=image)
    net.model.operatorCodes[-1].builtinCode, net.model.operatorCodes[-1].version = 999, 4
    source = net.returning(x, codes).save(tmp_path)

    text = converted(source, ".rx")
    for path in (converted(source, ".tflite"), converted(text, ".tflite", name="from_text")):
        assert operator_names(path) == ["Warp", 999]
        model = unpack(path)
        warp, unknown = model.subgraphs[0].operators
        tensors = model.subgraphs[0].tensors
        assert bytes(warp.customOptions) == b"\0\1\xff"
        assert warp.inputs[1] == -1
        assert bytes(model.buffers[tensors[warp.inputs[2]].buffer].data) == struct.pack("<2i", 1, 2)
        parameters = tensors[warp.outputs[1]].quantization
        assert (list(parameters.scale), list(parameters.zeroPoint)) == ([0.5], [-3])
        assert model.operatorCodes[unknown.opcodeIndex].version == 4

    message = reaxis("convert", source, "-o", tmp_path / "refused.onnx", code=1)
    assert "BUILTIN_999 `" in message
    assert "Warp `" in message
    assert not (tmp_path / "refused.onnx").exists()


def test_mediapipe_s_transposed_convolution(tmp_path):
    net = Net()
    custom = ("Convolution2DTransposeBias", struct.pack("<3i", 1, 2, 2))
    operands = (fed(weights(1, 4, 6, 3)), weights(2, 2, 2, 3), weights(2))
    net.returning(net.op("CUSTOM", *operands, out=Info(shape=(1, 8, 12, 2)), custom=custom))
    source, inputs = net.save(tmp_path), list(net.feeds.values())
    expected = run(source, inputs, OpResolverType.AUTO)  # Only XNNPACK has it.
    assert_close(run(converted(source, ".onnx"), inputs), expected)
    assert operator_names(converted(source, ".tflite")) == [custom[0]]


def test_kept_operators_keep_their_options_subgraphs_and_state(tmp_path):
    net = Net()
    combine = Net(net)
    scalar = Info(shape=())
    combine.returning(combine.op("STABLEHLO_MAXIMUM", fed(weights()), fed(weights()), out=scalar))
    window = {"window_dimensions": [1, 2], "window_strides": [1, 2], "body_subgraph_index": 1}
    window |= {"base_dilations": [1, 1], "window_dilations": [1, 1], "padding": [0, 0, 1, 0]}
    x = net.op(
        "STABLEHLO_REDUCE_WINDOW", fed(weights(2, 5)), weights(), out=Info(shape=(2, 3)), **window
    )
    state = Info(shape=(2, 4), variable=True)
    cell = (weights(4, 3), weights(4, 4), weights(4), state)
    net.returning(net.op("RNN", x, *cell, out=Info(shape=(2, 4)), fused_activation_function="TANH"))
    source, inputs = net.save(tmp_path), list(net.feeds.values())
    assert_close(run(converted(source, ".tflite"), inputs), run(source, inputs), 0)
    message = reaxis("convert", source, "-o", tmp_path / "m.onnx", code=1)
    assert "STABLEHLO_REDUCE_WINDOW `" in message


def test_a_variable_is_still_shared_by_two_signatures(tmp_path):
    add = Net()
    peek, start = Net(add), Net(add)
    pair = Info(shape=(2,))

    def handle(net):
        if net is not start:
            net.op("CALL_ONCE", out=[], init_subgraph_index=start.number)
        return net.op("VAR_HANDLE", out=Info("resource", shape=()), shared_name="total")

    start.op("ASSIGN_VARIABLE", handle(start), np.float32([1, 2]), out=[])
    total = handle(add)
    before = add.op("READ_VARIABLE", total, out=pair)
    add.op("ASSIGN_VARIABLE", total, add.op("ADD", before, fed(weights(2))), out=[])
    add.returning(before).sign("add", ["x"], ["y"])
    now = peek.op("READ_VARIABLE", handle(peek), out=pair)
    peek.returning(peek.op("MUL", now, fed(weights(2)))).sign("peek", ["x"], ["y"])

    source = add.save(tmp_path)
    for path in (source, converted(source, ".tflite")):
        interpreter = Interpreter(str(path))
        results = [
            interpreter.get_signature_runner(key)(x=np.float32([10, 20]))["y"].tolist()
            for key in ("add", "add", "peek")
        ]
        assert results == [[1, 2], [11, 22], [210, 840]]


def test_several_signatures(tmp_path):
    first = small_cnn().sign("encode", ["image"], ["features"])
    second = Net(first)
    x = second.tensor(fed(weights(2, 3), dynamic=(0,)))
    second.returning(second.op("TANH", x), second.op("EXP", x)).sign("decode", ["x"], ["x", "y"])
    source = first.save(tmp_path)
    inputs = [*first.feeds.values(), weights(4, 3)]

    def results(path):
        interpreter = Interpreter(str(path))
        assert list(interpreter.get_signature_list()) == ["encode", "decode"]
        features = interpreter.get_signature_runner("encode")(image=inputs[0])["features"]
        decoded = interpreter.get_signature_runner("decode")(x=inputs[1])
        return [features, decoded["x"], decoded["y"]]

    expected = results(source)
    assert_close(results(converted(source, ".tflite")), expected)
    path = converted(source, ".onnx")
    assert [value.name for value in onnx.load(path).graph.input] == ["encode/image", "decode/x"]
    assert_close(run(path, inputs), expected)

    path = converted(source, ".onnx", "--signature", "decode")
    assert [value.name for value in onnx.load(path).graph.input] == ["x"]
    assert_close(run(path, inputs[1:]), expected[1:])
    assert "the signatures are: encode, decode" in reaxis("opt", source, "--signature", "z", code=1)


def test_signatures_share_their_weights_in_the_result_too(tmp_path):
    first = Net()
    matrix = weights(64, 64)
    for key, net in (("one", first), ("two", Net(first))):
        shared = net.tensor(matrix)
        net.graph.tensors[shared.number].buffer = 1
        net.returning(net.op("FULLY_CONNECTED", fed(weights(2, 64)), shared, None))
        net.sign(key, ["x"], ["y"])
    assert converted(first.save(tmp_path), ".tflite").stat().st_size < 1.2 * matrix.nbytes


@pytest.mark.parametrize("counts_from_model", [True, False])
def test_metadata_names_and_appended_files_are_kept(counts_from_model, tmp_path):
    net = small_cnn().sign("classify", ["image"], ["scores"])
    net.model.description = "A small one"
    for name in ("TFLITE_METADATA", "OfflineMemoryAllocation"):
        net.describe(name, b"\0abc")
    source = net.save(tmp_path)
    files = {"labels.txt": b"cat\ndog\n", "vocabulary": bytes(range(256))}
    joined = io.BytesIO()
    with zipfile.ZipFile(source if counts_from_model else joined, "a") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    source.write_bytes(source.read_bytes() + joined.getvalue())

    _, path = assert_converts(source, net.feeds.values())
    model, data = unpack(path), path.read_bytes()
    assert model.description == b"A small one"
    assert metadata(path).keys() == {"TFLITE_METADATA", "min_runtime_version"}
    assert metadata(path)["TFLITE_METADATA"] == b"\0abc"
    before, after = Interpreter(str(source)), Interpreter(str(path))
    assert after.get_signature_list() == before.get_signature_list()
    assert after.get_output_details()[0]["name"] == before.get_output_details()[0]["name"]
    with zipfile.ZipFile(path) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files
    (directory,) = struct.unpack("<I", data[-6:-2])
    assert data[directory : directory + 4] == b"PK\1\2"


def test_the_other_commands_take_tflite(tmp_path):
    net = small_cnn()
    source = net.save(tmp_path)
    assert 'conv(%t0, %t1, %t2) {layout = "NHWC", kernel_layout = "OHWI"' in reaxis("opt", source)
    assert "f32[1, 6, 5, 4]" in reaxis("run", source)
    reaxis("check", source, converted(source, ".onnx", "--verify"))
    reaxis("explain", source)
    reaxis("opt", source, "-o", tmp_path / "same.tflite")
    inputs = list(net.feeds.values())
    assert_close(run(tmp_path / "same.tflite", inputs), run(source, inputs))
