"""Folding keeps only the constants that are still read."""

import resource

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx_support import reaxis, saved
from small_models import info, model_of
from tflite_source import Net, fed

LINKS, SIZE = 800, 1 << 16


def cap_heap():
    """All links together would take 200 MB."""
    resource.setrlimit(resource.RLIMIT_DATA, (120 << 20, 120 << 20))


def test_a_chain_of_constants_needs_the_memory_of_a_few(tmp_path):
    nodes = [helper.make_node("Concat", [f"c{i}"], [f"c{i + 1}"], axis=0) for i in range(LINKS)]
    # A link that is read again later has to stay.
    nodes += [helper.make_node("Add", [f"c{LINKS}", "c7"], ["sum"])]
    nodes += [helper.make_node("Mul", ["x", "sum"], ["y"])]
    start = np.arange(SIZE, dtype=np.float32)
    ports = [info("x", [SIZE])], [info("y", [SIZE])]
    source = saved(model_of(nodes, *ports, [numpy_helper.from_array(start, "c0")]), tmp_path)
    reaxis("convert", source, "-o", tmp_path / "out.onnx", preexec_fn=cap_heap)
    (folded,) = onnx.load(tmp_path / "out.onnx").graph.initializer
    np.testing.assert_array_equal(numpy_helper.to_array(folded), 2 * start)


def test_so_does_one_that_the_tflite_reader_starts_to_fold(tmp_path):
    net, start = Net(), np.arange(SIZE, dtype=np.float32)
    link = start
    for _ in range(LINKS + 1):
        link = net.op("REVERSE_V2", link, [0])
    source = net.returning(net.op("MUL", fed(start), link)).save(tmp_path)
    reaxis("convert", source, "-o", tmp_path / "out.onnx", preexec_fn=cap_heap)
    (folded,) = onnx.load(tmp_path / "out.onnx").graph.initializer
    np.testing.assert_array_equal(numpy_helper.to_array(folded), start[::-1])
