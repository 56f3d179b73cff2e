"""Taking a graph through a chain of formats, and judging each file on the way."""

import random
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import onnx

from . import runtimes
from .case import SAMPLES
from .limits import is_documented

# A hop is the extension of the file to write, and the flags. FIX stands for the flags that fix the
# dynamic extents, and TURN for those that make every port of four axes channels last.
ONNX_CHAINS = [
    ("onnx --to NHWC",),
    ("onnx --to NHWC", "onnx --to NCHW"),
    ("onnx --to NCHW",),
    ("rx --to NHWC", "onnx"),
    ("rx --to NCHW", "onnx --to NHWC"),
    ("onnx --to NCHW2c", "onnx"),
    ("onnx --to NHWC TURN", "onnx"),
    ("onnx --to NHWC FIX",),
]
TFLITE_CHAINS = [
    ("tflite",),
    ("tflite", "tflite", "onnx"),
    ("tflite", "tflite", "onnx"),
    ("tflite FIX", "onnx"),
    ("tflite TURN", "onnx"),
    ("tflite", "tflite TURN"),
    ("tflite", "onnx --to NHWC"),
    ("rx --to NHWC", "tflite"),
    ("onnx --to NHWC", "tflite"),
]
# An accelerator's file is judged on the CPU, which must get the same values from it.
TARGET_CHAINS = [
    ("tflite --target litert-gpu FIX",),
    ("tflite --target ethos-u55 FIX",),
    ("tflite --target ethos-u85 FIX",),
    ("tflite --target litert-gpu",),
    ("tflite --target ethos-u55",),
    ("tflite FIX", "tflite --target ethos-u55"),
    ("onnx --target onnxruntime-webgpu", "onnx"),
]


@dataclass(frozen=True)
class Finding:
    # "limit" is a documented refusal. The others are failures.
    kind: str
    # The hops up to the one that showed it.
    chain: tuple[str, ...]
    detail: str

    def __str__(self):
        return f"{self.kind} after {' > '.join(self.chain)}: {self.detail}"


def chains_of(seed):
    choose = random.Random(f"chains {seed}").choice
    return [choose(ONNX_CHAINS), choose(TFLITE_CHAINS), choose(TARGET_CHAINS)]


def flags_of(case, word):
    if word == "FIX":
        shapes = {v.name: map(str, v.samples[0].shape) for v in case.inputs if None in v.shape}
        return [f"--input-shape={name}={'x'.join(shape)}" for name, shape in shapes.items()]
    if word == "TURN":
        ports = {"input": case.inputs, "output": case.outputs}
        return [f"--{k}-layout={v.name}=NHWC" for k in ports for v in ports[k] if v.rank == 4]
    return [word]


def convert(program, case, source, hop, result):
    """The path of the result, and the finished command."""
    extension, *words = hop.split()
    path = result.with_suffix(f".{extension}")
    flags = [flag for word in words for flag in flags_of(case, word)]
    command = [program, "convert", source, "-o", path, *flags]
    return path, subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)


def judges_of(program, path):
    """By each runtime's name, a function that loads the file there."""
    if path.suffix == ".rx" and "opaque(" not in path.read_text():
        return {"the evaluator": partial(runtimes.evaluator, program, path)}
    return {name: partial(runtimes.load, path, name) for name in runtimes.runtimes_of(path)}


def fault_of(case, runtime, load, samples, turned):
    """The kind of failure and its details, or None."""

    def at_port(value, k):
        data = value.samples[k]
        return (data.transpose(0, 2, 3, 1) if value.name in turned else data).copy()

    try:
        run = load()
        results = [run({value.name: at_port(value, k) for value in case.inputs}) for k in samples]
    except Exception as error:  # The runtimes' errors have no closer base class.
        return f"fails on {runtime}", str(error).strip()
    for k, result in enumerate(results):
        if result.keys() != {value.name for value in case.outputs}:
            return f"wrong on {runtime}", f"the outputs are {sorted(result)}"
        for value in case.outputs:
            if how := runtimes.difference(result[value.name], at_port(value, k), value.slack):
                return f"wrong on {runtime}", f"{value.name} of sample {k} {how}"
    return None


def judge(program, case, chain):
    """The first finding on the way, or None."""
    samples, turned = range(SAMPLES), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "source.onnx"
        onnx.save(case.model(), path)
        for count, hop in enumerate(chain, 1):
            path, done = convert(program, case, path, hop, Path(folder) / f"hop{count}")
            if done.returncode != 0:
                error = done.stderr[max(0, done.stderr.find("error:")) :].replace(f"{folder}/", "")
                kind = "limit" if done.returncode == 1 and is_documented(error) else "refused"
                return Finding(kind, chain[:count], error.strip() or f"exit {done.returncode}")
            if "FIX" in hop:
                samples = range(1)
            # A port that Reaxis finds to be channels last already stays as it is.
            turned += re.findall(r"put `(\w+)` is now NHWC", done.stdout + done.stderr)
            # The CPU provider cannot load this dialect, so the next hop shows its faults.
            if "webgpu" in hop:
                continue
            for runtime, load in judges_of(program, path).items():
                if fault := fault_of(case, runtime, load, samples, turned):
                    return Finding(fault[0], chain[:count], fault[1])
    return None
