"""Makes the fuzzers' first inputs from the models that the other tests use."""

import contextlib
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import onnx

TESTS = Path(__file__).resolve().parents[1]
FORMATS = ["rx", "onnx", "tflite"]
MAX_BYTES = 8192
OP = re.compile(r"%\S+ = (\w+)")
VALUE = re.compile(r"%\w+")


def samples(path: Path) -> Iterator[str]:
    """A graph for each node of a file of samples, with only the inputs and nodes that it needs."""
    text = re.sub(r"//.*", "", path.read_text())
    header, body = text.split(") {\n", 1)
    inputs = re.split(r",\s+(?=%)", header.split("(", 1)[1])
    nodes = re.split(r"\n  (?=%|return)", body)[:-1]
    for position, node in enumerate(nodes):
        needed, kept = set(VALUE.findall(node)), [node]
        for earlier in reversed(nodes[:position]):
            if needed & set(VALUE.findall(earlier.split("=")[0])):
                needed |= set(VALUE.findall(earlier))
                kept.insert(0, earlier)
        ports = ", ".join(port for port in inputs if port.split(":")[0] in needed)
        graph = f"graph({ports}) {{ {' '.join(kept)} return {node.split('=')[0]}}}"
        yield graph
        yield re.sub(r"\b[a-d]\b", lambda symbol: str("abcd".index(symbol[0]) + 2), graph)


def tflite_sources(reaxis: Path) -> Iterator[bytes]:
    """Models with the operators that Reaxis reads but never writes."""
    with tempfile.TemporaryDirectory() as folder:
        names = ["read", "read_ops", "read_types", "state"]
        tests = [TESTS / f"e2e/tflite/test_tflite_{name}.py" for name in names]
        command = [sys.executable, "-m", "pytest", f"--basetemp={folder}", *map(str, tests)]
        subprocess.run(command, env=os.environ | {"REAXIS": str(reaxis)}, check=True)
        yield from (path.read_bytes() for path in Path(folder).glob("*/source.tflite"))


def sources(reaxis: Path) -> Iterator[tuple[str, bytes]]:
    for path in [*TESTS.glob("ir/**/*.rx"), *TESTS.parent.glob("examples/**/*.rx")]:
        yield "rx", re.sub(r"(?m)^//.*\n", "", path.read_text()).encode()
    for name in ["core/eval/op_samples.rx", "passes/layout/form_samples.rx"]:
        yield from (("rx", graph.encode()) for graph in samples(TESTS / name))
    yield from (("tflite", path.read_bytes()) for path in TESTS.glob("data/*/*.tflite"))
    for path in TESTS.glob("data/*/*.onnxtxt"):
        yield "onnx", onnx.parser.parse_model(path.read_text()).SerializeToString()
    for path in Path(onnx.__file__).parent.glob("backend/test/data/*/*/model.onnx"):
        if "expanded" not in path.parent.name:
            yield "onnx", path.read_bytes()
    yield from (("tflite", model) for model in tflite_sources(reaxis))


def write_models(folder: Path, reaxis: Path) -> None:
    """Fills a subfolder for each format with every source that can be written in it."""
    for name in FORMATS:
        (folder / name).mkdir(parents=True)
    for own, contents in sources(reaxis):
        if len(contents) > MAX_BYTES:
            continue
        stem = hashlib.sha1(contents).hexdigest()
        source = folder / own / f"{stem}.{own}"
        source.write_bytes(contents)
        for name in FORMATS:
            output = folder / name / f"{stem}-nhwc.{name}"
            with contextlib.suppress(subprocess.CalledProcessError):
                command = [str(reaxis), "convert", str(source), "--to=NHWC", f"-o{output}"]
                subprocess.run(command, capture_output=True, check=True)


def check_every_op_has_a_seed(folder: Path, reaxis: Path) -> None:
    listing = subprocess.run([reaxis, "ops"], capture_output=True, text=True, check=True).stdout
    missing = set(re.findall(r"(?m)^(\w+)\(", listing))
    for path in (folder / "rx").iterdir():
        missing -= set(OP.findall(path.read_text()[:MAX_BYTES]))
    if missing:
        sys.exit(f"no seed has these ops, so add a case in tests/ir: {', '.join(sorted(missing))}")


def text_dictionary(seeds: Path) -> str:
    """The attribute names and keywords of the text seeds, in libFuzzer's format."""
    words = {"elided", "floordiv(n, 2)", "min(n, 3)", "max(n, 1)", " <= 8", "[*]", "_, ", "dims["}
    for path in (seeds / "rx").iterdir():
        words |= set(re.findall(r'\b[a-z_]+ = (?:"\w+"|[\w.]+|\[)', path.read_text()))
    return "".join('"{}"\n'.format(word.replace('"', r"\"")) for word in sorted(words)[:4000])
