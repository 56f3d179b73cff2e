"""Run one other tool on one model: peers.py TOOL SOURCE.onnx RESULT.

The last line printed is JSON: the version, and the seconds of loading, converting and saving, which
leave out the start of Python and its imports. A tool that writes no file adds what it moves.
"""

import json
import math
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from measure import run

Report = dict[str, Any]
SKELETONS = Path(__file__).parents[1] / "data" / "corpus"
STATIC_DIMS = {"batch": 1, "height": 192, "width": 256}


def static_shapes(model: onnx.ModelProto) -> dict[str, list[int]]:
    constants = {tensor.name for tensor in model.graph.initializer}
    return {
        value.name: [
            d.dim_value or STATIC_DIMS[d.dim_param] for d in value.type.tensor_type.shape.dim
        ]
        for value in model.graph.input
        if value.name not in constants
    }


def onnxruntime(ort: Any, source: Path, result: Path) -> Report:
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(result)
    options.log_severity_level = 3
    options.add_session_config_entry("session.disable_prepacking", "1")

    def seconds() -> float:
        result.unlink(missing_ok=True)
        start = time.perf_counter()
        session = ort.InferenceSession(source, options, providers=["CPUExecutionProvider"])
        elapsed = time.perf_counter() - start
        del session
        return elapsed

    return {"seconds": seconds(), "warm_seconds": seconds()}


def onnxslim(module: Any, source: Path, result: Path) -> Report:
    onnx.save(module.slim(onnx.load(source)), result)
    return {}


def onnxsim(module: Any, source: Path, result: Path) -> Report:
    onnx.save(module.simplify(onnx.load(source))[0], result)
    return {}


def tf2onnx(module: Any, source: Path, result: Path) -> Report:
    onnx.save(module.GraphUtil.optimize_model_proto(onnx.load(source)), result)
    return {}


def tvm(frontend: Any, source: Path, _result: Path) -> Report:
    relax = import_module("tvm.relax")
    model = onnx.load(source)
    # Only convolutions take a wish; pools and the other ops follow them where they can.
    layouts = {
        f"relax.nn.{op}{len(axes)}d{suffix}": [f"N{axes}C", f"O{axes}I"]
        for op, suffix in (("conv", ""), ("conv", "_transpose"))
        for axes in ("W", "HW", "DHW")
    }
    module = frontend.from_onnx(model, shape_dict=static_shapes(model))
    module = relax.transform.ConvertLayout(layouts)(module)

    # Folding would compile a kernel for each weight; this leaves out just what it would remove.
    function = module["main"]
    run_time = set(function.params)
    transposes = moved = 0
    for binding in (b for block in function.body.blocks for b in block.bindings):
        if not run_time.intersection(relax.analysis.free_vars(binding.value)):
            continue
        run_time.add(binding.var)
        call = binding.value
        if getattr(getattr(call, "op", None), "name", "") != "relax.permute_dims":
            continue
        shape = [int(extent) for extent in call.args[0].ty.shape]
        axes = [int(a) % len(shape) for a in call.attrs.axes or reversed(range(len(shape)))]
        real = [axis for axis in axes if shape[axis] != 1]
        if real != sorted(real):
            transposes += 1
            moved += math.prod(shape) * call.args[0].ty.dtype.dtype.bits // 8
    return {"transposes": transposes, "moved": moved}


def onnx2tf(module: Any, source: Path, result: Path) -> Report:
    """It needs static shapes and a simplified model, and that step is not charged to it."""
    shapes = static_shapes(onnx.load(source))
    listed = [f"{name}:{','.join(map(str, shape))}" for name, shape in shapes.items()]
    with tempfile.TemporaryDirectory() as folder:
        slim = Path(folder) / "slim.onnx"
        if not run([sys.executable, "-m", "onnxslim", source, slim, "--input-shapes", *listed]).ok:
            slim = source
        start = time.perf_counter()
        module.convert(
            input_onnx_file_path=str(slim),
            output_folder_path=folder,
            overwrite_input_shape=listed,
            keep_shape_absolutely_input_names=list(shapes),
            copy_onnx_input_output_names_to_tflite=True,
            not_use_onnxsim=True,
            non_verbose=True,
        )
        seconds = time.perf_counter() - start
        shutil.move(next(Path(folder).glob("*_float32.tflite")), result)
    return {"seconds": seconds}


def litert_torch(litert: Any, source: Path, result: Path) -> Report:
    """It converts the PyTorch module of the source's name, whose values are saved for the judge."""
    torch = import_module("torch")
    # The source's own weights would count towards the peak memory.
    skeleton = onnx.load(SKELETONS / f"{source.stem}.skel")
    (shape,) = static_shapes(skeleton).values()
    module, sample = import_module("torch_models").build(source.stem, skeleton.graph, shape)
    outputs = module(sample)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    np.savez(result.with_suffix(".npz"), sample, *outputs)

    # Its first conversion imports much of PyTorch's compiler and of JAX.
    litert.convert(torch.nn.ReLU().eval(), (torch.zeros(1),))
    start = time.perf_counter()
    litert.convert(module, (sample,)).export(str(result))
    return {"seconds": time.perf_counter() - start}


# The package on PyPI, the module to import, and how to call it.
TOOLS: dict[str, tuple[str, str, Callable[[Any, Path, Path], Report]]] = {
    "onnxruntime": ("onnxruntime", "onnxruntime", onnxruntime),
    "onnxslim": ("onnxslim", "onnxslim", onnxslim),
    "onnxsim": ("onnxsim", "onnxsim", onnxsim),
    "tf2onnx": ("tf2onnx", "tf2onnx.graph", tf2onnx),
    "tvm": ("apache-tvm", "tvm.relax.frontend.onnx", tvm),
    # The package itself would put off its imports until the conversion.
    "onnx2tf": ("onnx2tf", "onnx2tf.onnx2tf", onnx2tf),
    "litert-torch": ("litert-torch", "litert_torch", litert_torch),
}

if __name__ == "__main__":
    package, module_name, convert = TOOLS[sys.argv[1]]
    imported = import_module(module_name)
    start = time.perf_counter()
    report = convert(imported, Path(sys.argv[2]), Path(sys.argv[3]))
    usual = {"seconds": time.perf_counter() - start, "version": metadata.version(package)}
    print("\n" + json.dumps(usual | report))
