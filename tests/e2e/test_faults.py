"""Each model in tests/data/faults is right in each chain of formats, as the runtimes judge it."""

import re

import numpy as np
import onnx
import pytest
import score
from ai_edge_litert.interpreter import Interpreter
from differential import runtimes
from onnx_support import TESTS, reaxis, saved
from tflite_source import unpack

FAULTS = TESTS / "data" / "faults"
# It holds a custom operator for an accelerator, which no runtime here can run.
COMPILED = FAULTS / "npu_scratch_operand.tflite"
# Only a size settles the rank of a value in these.
NEEDS_SIZES = {"if_squeezes_or_not"}
# An integer kernel rounds twice, so it may be off by one step of the output, which is this large.
STEPS = {
    "qdq_attention_product_float": 0.06,
    "qdq_matmul_turned_float": 0.03,
    "requantize_int32": 1,
}
CHAINS = {
    "nhwc": ["onnx --to NHWC", "onnx --to NCHW"],
    "tflite": ["tflite", "tflite", "onnx"],
    "text": ["rx --to NHWC", "onnx"],
    "text_then_tflite": ["rx", "tflite"],
}


def onnx_example(path, folder):
    """The source, the sizes of its dynamic extents, inputs, and the outputs for those."""
    text = path.read_text()
    line = re.search(r"# dims:(.*)", text)
    sizes = {k: int(v) for k, v in re.findall(r"(\w+)=(\d+)", line[1] if line else "")}
    feeds = score.make_feeds(score.load(path), sizes)
    # An op in ONNX Runtime's own domain means what the standard one does.
    standard = score.load(path)
    for node in standard.graph.node:
        node.domain = ""
    return saved(text, folder), sizes, feeds, score.run_onnx(standard, feeds)


def run_by_tensor_names(interpreter, feeds):
    """For a TFLite model without a signature."""
    for port in interpreter.get_input_details():
        interpreter.set_tensor(port["index"], feeds[port["name"]])
    interpreter.invoke()
    ports = interpreter.get_output_details()
    return {port["name"]: interpreter.get_tensor(port["index"]) for port in ports}


def run(path, runtime, feeds):
    if runtime in runtimes.LITERT:
        interpreter = Interpreter(str(path), experimental_op_resolver_type=runtimes.LITERT[runtime])
        # The extents that the file declares have to work too.
        interpreter.allocate_tensors()
        if not interpreter.get_signature_list():
            return run_by_tensor_names(interpreter, feeds)
    return runtimes.load(path, runtime)(feeds)


def tflite_example(path, _folder):
    rng = np.random.default_rng(0)
    feeds = {
        port["name"]: rng.integers(-20000, 20000, port["shape"]).astype(port["dtype"])
        for port in Interpreter(str(path)).get_input_details()
    }
    return path, {}, feeds, run(path, "LiteRT's kernels", feeds)


def same_dilated_example(path, folder):
    """ONNX Runtime has no SAME with dilations, so the oracle is that convolution with its pads."""
    kernel = re.search(r"%w = .*", path.read_text())[0]
    reaxis("run", "-", "-o", folder / "w.npy", input=f"graph() {{\n{kernel}\nreturn %w\n}}")
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> g (float[1,2,7,8] x) => (float[1,2,7,8] y)'
        "{ y = Conv <dilations = [2, 2], pads = [2, 2, 2, 2]> (x, w) }"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.load(folder / "w.npy"), "w"))
    feeds = score.make_feeds(model, {})
    return path, {}, feeds, score.run_onnx(model, feeds)


EXAMPLES = {".onnxtxt": onnx_example, ".tflite": tflite_example, ".rx": same_dilated_example}


@pytest.mark.parametrize("chain", CHAINS)
@pytest.mark.parametrize("fault", sorted(set(FAULTS.iterdir()) - {COMPILED}), ids=lambda p: p.stem)
def test_every_file_on_the_way_is_right(fault, chain, tmp_path):
    path, sizes, feeds, expected = EXAMPLES[fault.suffix](fault, tmp_path)
    fixed = [f"--dim={k}={v}" for k, v in sizes.items()] if fault.stem in NEEDS_SIZES else []
    for number, hop in enumerate(CHAINS[chain]):
        extension, *flags = hop.split()
        source, path = path, tmp_path / f"hop{number}.{extension}"
        reaxis("convert", source, "-o", path, *flags, *(fixed if number == 0 else []))
        for runtime in runtimes.runtimes_of(path):
            actual = run(path, runtime, feeds)
            assert actual.keys() == expected.keys()
            for name, want in expected.items():
                how = runtimes.difference(actual[name], want, STEPS.get(fault.stem, 0))
                assert not how, f"on {runtime}, {name} of {path.name} {how}"


def test_a_compiled_model_keeps_its_operator(tmp_path):
    def described(path):
        model = unpack(path)
        (graph,) = model.subgraphs
        return [
            (
                model.operatorCodes[op.opcodeIndex].customCode,
                [(graph.tensors[k].name, list(graph.tensors[k].shape)) for k in ports],
            )
            for op in graph.operators
            for ports in (op.inputs, op.outputs)
        ]

    reaxis("convert", COMPILED, "-o", tmp_path / "again.tflite")
    assert described(tmp_path / "again.tflite") == described(COMPILED)
