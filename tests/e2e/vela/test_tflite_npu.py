"""Models that Arm's Vela compiled, whose custom operator has scratch memory and fixed addresses."""

import subprocess

import numpy as np
import pytest
from onnx_support import TESTS, reaxis
from test_tflite_read_ops import ALIKE, KERNEL, RESULT, code_bias, codes, window
from tflite_source import Info, Net, converted, metadata, operator_names, unpack

VELA = TESTS.parent / "build/venv-devices/bin/vela"
PLAN = "OfflineMemoryAllocation"


def operators_with_memory(path):
    """For each operator, the shape, the contents and the planned address of each tensor."""
    model = unpack(path)
    (graph,) = model.subgraphs
    addresses = [-1] * len(graph.tensors)
    if PLAN in metadata(path):
        version, subgraphs, count, *addresses = np.frombuffer(metadata(path)[PLAN], np.int32)
        assert (version, subgraphs, count, len(addresses)) == (0, 1, *[len(graph.tensors)] * 2)

    def memory(number):
        tensor = graph.tensors[number]
        data = model.buffers[tensor.buffer].data
        return list(tensor.shape), b"" if data is None else bytes(data), addresses[number]

    return [
        (name, [memory(number) for number in (*op.inputs, *op.outputs) if number >= 0])
        for name, op in zip(operator_names(path), graph.operators, strict=True)
    ]


def assert_keeps_its_memory(source):
    before = operators_with_memory(source)
    assert operators_with_memory(converted(source, ".tflite")) == before
    text = converted(source, ".rx")
    assert operators_with_memory(converted(text, ".tflite", name="from_text")) == before
    assert "ethos-u" in reaxis("convert", source, "-o", source.with_suffix(".onnx"), code=1)
    return before


def planned(addresses):
    """Two runs of the NPU share their scratch tensor. The transposes between them would cancel."""
    net = Net()
    scratch = net.tensor(Info("uint8", shape=(512,)))
    image = Info("int8", shape=(1, 4, 4, 3), scale=0.1)

    def npu(x):
        commands = np.arange(32, dtype=np.uint8)
        return net.op("CUSTOM", commands, scratch, x, out=image, custom=("ethos-u", b"\1\4\1"))

    x = npu(codes(1, 4, 4, 3))
    for _ in range(2):
        x = net.op("TRANSPOSE", x, [0, 2, 1, 3], out=image)
    net.describe(PLAN, np.array([0, 1, len(addresses), *addresses], np.int32).tobytes())
    return net.returning(npu(x))


ADDRESSES = [0, -1, 64, 128, -1, 192, -1, 64, -1, 256]


def test_a_scratch_operand_needs_no_writer(tmp_path):
    source = tmp_path / "source.tflite"
    source.write_bytes((TESTS / "data/faults/npu_scratch_operand.tflite").read_bytes())
    assert_keeps_its_memory(source)


def test_a_memory_plan_keeps_all_operators_and_addresses(tmp_path):
    assert len(assert_keeps_its_memory(planned(ADDRESSES).save(tmp_path))) == 4


def test_new_layouts_of_the_ports_are_left_to_the_runtime(tmp_path):
    source = planned(ADDRESSES).save(tmp_path)
    flags = ["--input-layout", "t2=NHWC"]
    first, *rest = operators_with_memory(converted(source, ".tflite", *flags))
    assert rest == operators_with_memory(source)
    assert (first[0], [address for *_, address in first[1]]) == ("TRANSPOSE", [-1, -1, 64])


def test_a_plan_for_other_tensors_is_refused(tmp_path):
    source = planned(ADDRESSES[1:]).save(tmp_path)
    assert PLAN in reaxis("convert", source, "-o", tmp_path / "out.tflite", code=1)


@pytest.mark.tflite_tools
@pytest.mark.parametrize("accelerator", ["ethos-u55-128", "ethos-u65-256", "ethos-u85-256"])
def test_what_vela_writes(accelerator, tmp_path):
    def like(info, *shape):
        return Info(info.dtype, shape=shape, scale=info.scale, zero=info.zero)

    net, shape = Net(), (1, 6, 5, 5)
    operands = codes(1, 6, 5, 4), KERNEL, code_bias(KERNEL)
    x = net.op("CONV_2D", *operands, out=like(RESULT, *shape), **window(1, 1))
    y = net.op("SIN", net.op("DEQUANTIZE", x, out=Info(shape=shape)), out=Info(shape=shape))
    y = net.op("QUANTIZE", y, out=like(ALIKE, *shape))
    source = net.returning(net.op("ADD", x, y, out=like(RESULT, *shape))).save(tmp_path)
    flags = ["--accelerator-config", accelerator, "--output-dir", tmp_path]
    subprocess.run([VELA, source, *flags], check=True)
    compiled = tmp_path / "source_vela.tflite"
    assert PLAN in metadata(compiled)
    assert [name for name, _ in assert_keeps_its_memory(compiled)].count("ethos-u") == 2
