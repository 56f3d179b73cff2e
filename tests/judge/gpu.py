#!/usr/bin/env python3
"""Judge TFLite models on LiteRT's GPU accelerator: gpu.py MODEL.tflite... [--compile-only].

Prints one line of JSON for each: whether the GPU takes every operator, those it refuses, and the
largest difference from the CPU's outputs, over the largest output.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from ai_edge_litert import compiled_model as litert
from ai_edge_litert.interpreter import Interpreter, OpResolverType

Report = dict[str, Any]

SPLIT = re.compile(r"(\d+|No) operations will run on the GPU, and (?:the remaining|all) (\d+)")
REFUSAL = re.compile(r"^([A-Z][A-Z_0-9]+: .*?)(?:\. .*)?$", re.MULTILINE)
TOLERANCE = 1e-3
NEXT_MODEL = "\nNEXT MODEL\n"


def sample(noise: np.random.Generator, detail: dict[str, Any]) -> np.ndarray:
    """Integers are small enough to serve as indices."""
    is_float = np.issubdtype(detail["dtype"], np.floating)
    shape = detail["shape"]
    values = noise.uniform(-1, 1, shape) if is_float else noise.integers(0, 2, shape)
    return np.asarray(values, detail["dtype"])


def difference(got: np.ndarray, want: np.ndarray) -> float:
    """Shaders need not give NaN or an infinity, so only the CPU's finite elements count."""
    counts = np.isfinite(want)
    got, want = got[counts].astype(np.float64), want[counts].astype(np.float64)
    return float(np.abs(got - want).max(initial=0) / (np.abs(want).max(initial=0) or 1))


def largest_error(path: str, model: Any) -> float:
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(path, num_threads=1, experimental_op_resolver_type=kernels)
    key = next(iter(interpreter.get_signature_list()))
    reference = interpreter.get_signature_runner(key)
    noise = np.random.default_rng(0)
    feeds = {name: sample(noise, port) for name, port in reference.get_input_details().items()}
    expected = reference(**feeds)
    inputs = {name: model.create_input_buffer_by_name(key, name) for name in feeds}
    outputs = {name: model.create_output_buffer_by_name(key, name) for name in expected}
    for name, buffer in inputs.items():
        buffer.write(feeds[name])
    model.run_by_name(key, inputs, outputs)
    errors = [
        difference(outputs[name].read(want.size, want.dtype.type), want.ravel())
        for name, want in expected.items()
    ]
    return float(np.max(errors))


def measure(path: str, compile_only: bool) -> Report:
    options = litert.Options(
        hardware_accelerators=litert.HardwareAccelerator.GPU | litert.HardwareAccelerator.CPU,
        gpu_options=litert.GpuOptions(enforce_f32=True),
        cpu_options=litert.CpuOptions(num_threads=1),
    )
    try:
        model = litert.CompiledModel.from_file(path, options=options)
        return {} if compile_only else {"largest_error": largest_error(path, model)}
    except (RuntimeError, ValueError) as error:
        return {"error": [str(error)]}


def report_of(log: str) -> Report:
    """Only the log tells what the GPU took: is_fully_accelerated() also counts XNNPACK's share."""
    split = SPLIT.search(log)
    refusals = log[: split.start()].rpartition("not supported by GPU delegate:")[2] if split else ""
    measured = re.search(r"^MEASURED (.*)", log, re.MULTILINE)
    report: Report = json.loads(measured[1]) if measured else {"error": ["the runtime crashed"]}
    if "error" in report:
        report["error"] += [line for line in log.splitlines() if re.match(r"ERROR|[EF]\d+ ", line)]
    invalid = re.search(r"Validation error: .*", log)
    # A weight may be too large for the driver, which matters only to a run.
    if invalid and ("largest_error" in report or "maximum storage buffer" not in invalid.group()):
        report["error"] = [invalid.group()]
    return {
        "all_on_gpu": not ("error" in report or split) and "Initializing WebGPU" in log,
        "gpu_and_cpu_operators": split and [int(n.replace("No", "0")) for n in split.groups()],
        "refused": Counter(REFUSAL.findall(refusals)),
        **report,
    }


def reports_of(models: list[str], flags: list[str]) -> Iterator[Report]:
    """One process serves many models, and another takes over after a crash."""
    while models:
        command = [sys.executable, __file__, "--child", *flags, *models]
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
        )
        start, *logs = done.stdout.decode(errors="replace").split(NEXT_MODEL)
        if not logs:
            sys.exit(start)
        yield from map(report_of, logs)
        models = models[len(logs) :]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--compile-only", action="store_true")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        for path in args.models:
            print(NEXT_MODEL, flush=True)
            print("\nMEASURED", json.dumps(measure(path, args.compile_only)), flush=True)
        return 0

    failed = False
    for report in reports_of(args.models, ["--compile-only"] * args.compile_only):
        print(json.dumps(report), flush=True)
        failed |= "error" in report or not report.get("largest_error", 0) <= TOLERANCE
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
