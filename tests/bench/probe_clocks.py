"""The time that a back end takes over each of some small models, in nanoseconds."""

import functools
import itertools
import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime as ort
from ai_edge_litert.interpreter import Interpreter

NPU_JUDGE = Path(__file__).parent.parent / "judge" / "npu.py"
# Vela's default system for each, and its clock in GHz.
ACCELERATORS = {"ethos-u85": ("ethos-u85-256", 1.0), "ethos-u55": ("ethos-u55-128", 0.5)}
SWEEPS, ROUNDS = 7, 8
# So many models take turns. Each then finds its weights and the memory of its result out of the
# nearest caches, as an operator of a real model does.
IN_TURN = 8


@dataclass
class Runner:
    prepare: Callable[[], object]
    run: Callable[[], object]


def noise(shape: list[int]) -> np.ndarray:
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)


def in_litert(model: Path) -> Runner:
    """The operands are written anew, as the operator before would have just done."""
    interpreter = Interpreter(str(model), num_threads=1)
    interpreter.allocate_tensors()
    inputs = {port["index"]: noise(port["shape"]) for port in interpreter.get_input_details()}
    return Runner(
        lambda: [*itertools.starmap(interpreter.set_tensor, inputs.items())], interpreter.invoke
    )


def in_onnx_runtime(model: Path) -> Runner:
    """It runs twice, since a call takes longer than a small operator while its code is cold."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    session = ort.InferenceSession(model, options)
    binding = session.io_binding()
    for port in session.get_inputs():
        binding.bind_cpu_input(port.name, noise(port.shape))
    for port in session.get_outputs():
        binding.bind_ortvalue_output(port.name, ort.OrtValue.ortvalue_from_numpy(noise(port.shape)))
    run = functools.partial(session.run_with_iobinding, binding)
    return Runner(run, run)


def usual_times(runners: list[Runner]) -> np.ndarray:
    times = np.empty((ROUNDS, len(runners)))
    for turn, i in np.ndindex(times.shape):
        runners[i].prepare()
        start = time.perf_counter_ns()
        runners[i].run()
        times[turn, i] = time.perf_counter_ns() - start
    usual: np.ndarray = np.median(times, axis=0)
    return usual


def timed(models: list[Path], idle: Path, yardstick: Path) -> list[float | None]:
    """Less the time of the `idle` model, which is that of the call.

    The speed of a shared machine drifts, so each time is taken relative to the `yardstick` model's.
    """
    load = in_litert if idle.suffix == ".tflite" else in_onnx_runtime
    runners, fixed = [load(model) for model in models], [load(yardstick), load(idle)]
    shares, yards, calls = np.empty((SWEEPS, len(models))), [], []
    for sweep in range(SWEEPS):
        order = np.random.default_rng(sweep).permutation(len(models))
        for group in np.array_split(order, -(-len(models) // IN_TURN)):
            *own, yard, call = usual_times([runners[i] for i in group] + fixed)
            shares[sweep, group] = (np.array(own) - call) / yard
            yards.append(yard)
            calls.append(call)
    times = np.median(shares, axis=0) * np.quantile(yards, 0.1)
    return [float(own) if own > np.median(calls) / 3 else None for own in times]


def estimated_by_vela(models: list[Path], target: str, python: str) -> list[float | None]:
    """None for a model that does not run wholly on the NPU."""
    accelerator, gigahertz = ACCELERATORS[target]
    command = [python, str(NPU_JUDGE), *map(str, models), f"--accelerator={accelerator}"]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    reports = [json.loads(line) for line in lines if line.startswith("{")]
    cycles = {r["model"]: r["cycles"] for r in reports if r.get("cpu_operators") == 0}
    return [cycles[str(m)] / gigahertz if cycles.get(str(m)) else None for m in models]
