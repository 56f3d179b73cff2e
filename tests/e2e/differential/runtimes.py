"""Running a file on the runtimes, each on one thread, and comparing what they give."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from ai_edge_litert.interpreter import Interpreter, OpResolverType

# Relative to an output's largest magnitude, or to 1 if that is more.
TOLERANCE = 1e-4
LITERT = {
    "LiteRT's kernels": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "XNNPACK": OpResolverType.AUTO,
}

ort.set_default_logger_severity(4)


def onnx_session(model):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    # Otherwise sums of 8-bit products saturate at 16 bits on some processors.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return ort.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=False
    )


def make_weights_unsigned(graph):
    """Without VNNI and graph optimizations, MatMulInteger saturates on signed weights even so."""
    signed = {t.name: t for t in graph.initializer if t.data_type == onnx.TensorProto.INT8}
    for index, node in enumerate(graph.node):
        operands = [*node.input, "", ""][:4]
        if node.op_type != "MatMulInteger" or not all(n in signed for n in operands[1::2] if n):
            continue
        for i in (1, 3):
            codes = onnx.numpy_helper.to_array(signed[operands[i]]) if operands[i] else np.int8(0)
            operands[i] = f"unsigned_{index}_{i}"
            shifted = np.asarray(codes.astype(np.int16) + 128).astype(np.uint8)
            graph.initializer.append(onnx.numpy_helper.from_array(shifted, operands[i]))
        node.input[:] = operands


def load(path, runtime):
    """A function from the inputs to the outputs, both by name."""
    if runtime in LITERT:
        interpreter = Interpreter(
            str(path), experimental_op_resolver_type=LITERT[runtime], num_threads=1
        )
        runner = interpreter.get_signature_runner()
        return lambda feeds: runner(**feeds)
    model = onnx.load(path)
    onnx.checker.check_model(model)
    make_weights_unsigned(model.graph)
    session = onnx_session(model)
    names = [output.name for output in session.get_outputs()]
    return lambda feeds: dict(zip(names, session.run(None, feeds), strict=True))


def evaluator(program, path):
    """Like `load`, for the evaluator behind `reaxis run` and `--verify`."""

    def run(feeds):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            command = [program, "run", path, "-o", folder / "outputs"]
            for port, data in feeds.items():
                np.save(folder / f"{port}.npy", data)
                command.append(f"--input={port}={folder / port}.npy")
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                raise RuntimeError(done.stderr)
            return {output.stem: np.load(output) for output in (folder / "outputs").iterdir()}

    return run


def runtimes_of(path):
    return {".onnx": ["ONNX Runtime"], ".tflite": list(LITERT), ".rx": []}[path.suffix]


def difference(actual, expected, slack=0.0):
    """Says how an array is wrong, or gives None. NaNs and infinities must match exactly."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"is {actual.dtype}{list(actual.shape)}, not {expected.dtype}{list(expected.shape)}"
    right = actual == expected
    if right.all():
        return None
    if expected.dtype.kind == "f":
        slack += TOLERANCE * float(np.abs(expected[np.isfinite(expected)]).max(initial=1))
    if slack:
        right = np.isclose(actual.astype(float), expected.astype(float), 0, slack, equal_nan=True)
    if right.all():
        return None
    at = tuple(np.argwhere(~right)[0].tolist())
    return (
        f"differs in {np.sum(~right)} of {right.size} elements, "
        f"first at {list(at)}: {actual[at]} for {expected[at]}"
    )
