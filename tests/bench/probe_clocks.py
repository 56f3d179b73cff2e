"""The time that a back end takes over each of some small models, in nanoseconds."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime as ort
from ai_edge_litert.interpreter import Interpreter

NPU_JUDGE = Path(__file__).parent.parent / "judge" / "npu.py"
# Vela's default system for each, and its clock in GHz.
ACCELERATORS = {"ethos-u85": ("ethos-u85-256", 1.0), "ethos-u55": ("ethos-u55-128", 0.5)}
ROUNDS, RUNS = 25, 3

Run = Callable[[], object]


def noise(shape: list[int]) -> np.ndarray:
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)


def in_litert(model: Path) -> Run:
    interpreter = Interpreter(str(model), num_threads=1)
    interpreter.allocate_tensors()
    for port in interpreter.get_input_details():
        interpreter.set_tensor(port["index"], noise(port["shape"]))
    run: Run = interpreter.invoke
    return run


def in_onnx_runtime(model: Path) -> Run:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    session = ort.InferenceSession(model, options)
    binding = session.io_binding()
    for port in session.get_inputs():
        binding.bind_cpu_input(port.name, noise(port.shape))
    for port in session.get_outputs():
        binding.bind_ortvalue_output(port.name, ort.OrtValue.ortvalue_from_numpy(noise(port.shape)))
    return lambda: session.run_with_iobinding(binding)


def least_times(runs: list[Run]) -> list[float]:
    """The models take turns, so that a busy moment does not fall on one of them alone."""
    least = [float("inf")] * len(runs)
    for _ in range(ROUNDS):
        for i, run in enumerate(runs):
            for _ in range(RUNS):
                start = time.perf_counter_ns()
                run()
                least[i] = min(least[i], time.perf_counter_ns() - start)
    return least


def timed(models: list[Path], idle: Path) -> list[float | None]:
    """Less the time of the `idle` model, which is that of the call."""
    load = in_litert if idle.suffix == ".tflite" else in_onnx_runtime
    *times, call = least_times([load(model) for model in [*models, idle]])
    return [own - call if own > 1.2 * call else None for own in times]


def estimated_by_vela(models: list[Path], target: str, python: str) -> list[float | None]:
    """None for a model that does not run wholly on the NPU."""
    accelerator, gigahertz = ACCELERATORS[target]
    command = [python, str(NPU_JUDGE), *map(str, models), f"--accelerator={accelerator}"]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    reports = [json.loads(line) for line in lines if line.startswith("{")]
    cycles = {r["model"]: r["cycles"] for r in reports if r.get("cpu_operators") == 0}
    return [cycles[str(m)] / gigahertz if cycles.get(str(m)) else None for m in models]
