"""The cases in tests/ir/ops, written in each format and compared there with the evaluator."""

import re

import numpy as np
import pytest
from differential import runtimes
from onnx_support import REAXIS, TESTS, reaxis

CASES = sorted((TESTS / "ir" / "ops").glob("*.rx"))
# The ops that a format refuses in the form that their case has.
REFUSED = {
    ".onnx": set(),
    ".tflite": {"bit_cast", "det"},
}
# Its runtime is a vendor's.
CUSTOM = "custom"
TYPES = {"f": "float", "i": "int", "u": "uint"}


class Case:
    def __init__(self, path):
        text = path.read_text()
        self.sizes = [
            {name: int(size) for name, size in re.findall(r"(\w+)=(\d+)", line)}
            for line in re.findall(r"// sizes:(.*)", text)
        ] or [{}]
        self.body, _, returned = re.sub(r"//.*", "", text).rpartition("return")
        ops = {}
        for results, op, operands in re.findall(r"(%[%\w, ]+) = (\w+)\((.*?)\)", self.body):
            needed = {op}.union(*(ops.get(name, ()) for name in re.findall(r"\w+", operands)))
            ops |= dict.fromkeys(re.findall(r"\w+", results), needed)
        # For each output, the ops that it depends on.
        self.outputs = {name: ops[name] for name in re.findall(r"%(\w+)", returned)}

    def feeds(self, sizes):
        """Floats in [-1, 1), and integers that are 0 or 1, so that they serve as indices."""
        rng = np.random.default_rng(0)
        feeds = {}
        for name, kind, bits, extents in re.findall(r"%(\w+): ([a-z]+)(\d*)\[(.*?)\]", self.body):
            shape = [sizes.get(extent) or int(extent) for extent in re.findall(r"\w+", extents)]
            data = rng.uniform(-1, 1, shape) if kind == "f" else rng.integers(0, 2, shape)
            feeds[name] = data.astype(TYPES.get(kind, kind) + bits)
        return feeds

    def saved(self, outputs, folder):
        path = folder / "case.rx"
        path.write_text(f"{self.body} return {', '.join(f'%{name}' for name in outputs)} }}")
        return path


@pytest.mark.parametrize("suffix", REFUSED)
@pytest.mark.parametrize("path", [p for p in CASES if p.stem != CUSTOM], ids=lambda p: p.stem)
def test_runs_as_it_is_evaluated(path, suffix, tmp_path):
    case = Case(path)
    result = tmp_path / f"case{suffix}"
    refused = [name for name, ops in case.outputs.items() if ops & REFUSED[suffix]]
    for name in refused:
        source = case.saved([name], tmp_path)
        assert re.search("ONNX|TFLite", reaxis("convert", source, "-o", result, code=1))
    written = [name for name in case.outputs if name not in refused]
    if not written:
        return
    source = case.saved(written, tmp_path)
    reaxis("convert", source, "-o", result)
    for sizes in case.sizes:
        feeds = case.feeds(sizes)
        expected = runtimes.evaluator(REAXIS, source)(feeds)
        for runtime in runtimes.runtimes_of(result):
            found = runtimes.load(result, runtime)(feeds)
            for name in written:
                # An integer kernel may round to the next code.
                slack = 1 if any(op.startswith("qlinear_") for op in case.outputs[name]) else 0
                difference = runtimes.difference(found[name], expected[name], slack)
                assert not difference, f"{name} in {runtime}"
