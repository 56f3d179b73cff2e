"""Running Reaxis on ONNX models, and judging what it writes."""

import json
import os
import subprocess
from pathlib import Path

import onnx
import score
from vulkan import driver_variables

TESTS = Path(__file__).parents[1]
REAXIS = Path(os.environ.get("REAXIS", TESTS.parent / "build" / "reaxis")).resolve()
LAYOUTS = ["NHWC", "NCHW"]


def reaxis(*arguments, code=0, **options):
    """Runs the program, and returns what it wrote to standard output and standard error."""
    command = [REAXIS, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == code, done.stderr
    return done.stdout + done.stderr


def saved(model, folder, name="source.onnx"):
    """Saves a model, or one in ONNX's text syntax."""
    path = folder / name
    onnx.save(onnx.parser.parse_model(model) if isinstance(model, str) else model, path)
    return path


def converted(source, folder, *flags, name="converted.onnx"):
    """Converts a file, and checks that converting the result again changes nothing."""
    result, again = folder / name, folder / f"again.{name}"
    reaxis("convert", source, "-o", result, *flags)
    reaxis("convert", result, "-o", again, *flags)
    assert again.read_bytes() == result.read_bytes(), "a second conversion changed the file"
    again.unlink()
    return result


def judged(source, result, nhwc=False, dims=None):
    """The judge's verdict, which has to be good."""
    verdict = score.score(source, result, nhwc, dims)
    assert verdict["ok"], verdict
    return verdict


def on_webgpu(*command, scratch):
    """The JSON that a judge prints, with the runtime and the driver of `make test-webgpu`."""
    driver = driver_variables(scratch)
    python = Path(os.environ["REAXIS_WEBGPU_VENV"]) / "bin" / "python"
    done = subprocess.run(
        [python, *command], capture_output=True, text=True, env=os.environ | driver
    )
    assert done.stdout, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def kinds(path):
    return [node.op_type for node in onnx.load(path).graph.node]
