"""Taking a small ONNX model through both formats, with ONNX Runtime on the source as the judge."""

import numpy as np
import onnx
from differential import runtimes
from onnx_support import REAXIS, converted, reaxis, saved


def model_of(signature, nodes, opset=17, **constants):
    """A model from ONNX's text syntax, with arrays as further initializers."""
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : {opset}]> g {signature} {{ {nodes} }}'
    )
    for name, data in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(data), name))
    return model


def floats(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape).astype(np.float32)


def assert_runs_alike(source, path, *all_feeds):
    """Each runtime is loaded once, so that state which outlives a run would show."""
    oracle = runtimes.load(source, "ONNX Runtime")
    runners = {runtime: runtimes.load(path, runtime) for runtime in runtimes.runtimes_of(path)}
    for runtime, run in (runners or {"the evaluator": runtimes.evaluator(REAXIS, path)}).items():
        for feeds in (*all_feeds, all_feeds[0]):
            found = run(feeds)
            for name, expected in oracle(feeds).items():
                how = runtimes.difference(found[name], expected)
                assert not how, f"on {runtime}, {name} of {path.name} {how}"


def assert_right_everywhere(model, folder, *all_feeds, flags=()):
    """As text IR, ONNX, TFLite and ONNX again. Returns the first ONNX file and the TFLite one."""
    source = saved(model, folder)
    again = converted(source, folder)
    text, tflite, back = (folder / name for name in ("text.rx", "lite.tflite", "back.onnx"))
    reaxis("opt", source, "-o", text)
    reaxis("convert", source, "-o", tflite, *flags)
    reaxis("convert", tflite, "-o", back)
    for path in (again, tflite, back):
        assert_runs_alike(source, path, *all_feeds)
    if "= opaque" not in text.read_text():
        assert_runs_alike(source, text, all_feeds[0])
    return again, tflite
