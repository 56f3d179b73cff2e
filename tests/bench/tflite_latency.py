"""Latency against onnx2tf's model: tflite_latency.py SECONDS REAXIS SOURCE.onnx THEIRS.tflite.

Both get the same static input shapes and the same input and output layouts, and run in LiteRT with
XNNPACK on one thread. Prints the median ratio of processor time over runs that take turns.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from ai_edge_litert.interpreter import Interpreter
from measure import Command
from peers import static_shapes

MIN_ROUNDS = 9


def loaded(path: Path) -> Interpreter:
    interpreter = Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    for port in interpreter.get_input_details():
        noise = np.random.default_rng(0).standard_normal(port["shape"])
        interpreter.set_tensor(port["index"], noise.astype(port["dtype"]))
    interpreter.invoke()
    return interpreter


def output_shapes(interpreter: Interpreter) -> dict[str, list[int]]:
    return {port["name"]: list(port["shape"]) for port in interpreter.get_output_details()}


def make_ours(reaxis: str, source: str, theirs: Interpreter) -> Interpreter:
    shapes = [
        f"--input-shape={name}={','.join(map(str, shape))}"
        for name, shape in static_shapes(onnx.load(source)).items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "ours.tflite"
        command: Command = [reaxis, "convert", source, "-o", result, *shapes]
        subprocess.run(command, check=True, capture_output=True)
        ours = loaded(result)
        moved = [
            f"--output-layout={name}=NHWC"
            for name, shape in output_shapes(ours).items()
            if shape not in output_shapes(theirs).values()
        ]
        if not moved:
            return ours
        subprocess.run([*command, *moved], check=True, capture_output=True)
        return loaded(result)


def median_ratio(seconds: float, ours: Interpreter, theirs: Interpreter) -> float:
    times: dict[Interpreter, list[float]] = {ours: [], theirs: []}
    end = time.thread_time() + seconds
    while len(times[ours]) < MIN_ROUNDS or time.thread_time() < end:
        # Strictly in turn, so that neither finds its weights in the cache more often.
        for interpreter in (ours, theirs):
            start = time.thread_time()
            interpreter.invoke()
            times[interpreter].append(time.thread_time() - start)
    return statistics.median(a / b for a, b in zip(times[ours], times[theirs], strict=True))


def main(seconds: str, reaxis: str, source: str, their_file: str) -> None:
    theirs = loaded(Path(their_file))
    print(median_ratio(float(seconds), make_ours(reaxis, source, theirs), theirs))


if __name__ == "__main__":
    main(*sys.argv[1:])
