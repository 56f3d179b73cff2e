"""Makes the first inputs of the targets that are not for models. inputs.h has their form."""

import hashlib
import io
import json
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from seeds import MAX_BYTES, OP, TESTS

ROOT = TESTS.parent
DIVIDER = "\n-----\n"
# So that a profile has room beside the model.
MAX_MODEL_BYTES = 2000


def tflite_ops(model: Path, reaxis: Path) -> set[str]:
    """They are what falls back from a back end that runs nothing."""
    nothing = model.parents[1] / "nothing.json"
    nothing.write_text('{"version": 1, "format": "tflite", "other_ops": false}')
    command = [str(reaxis), "check", str(model), f"--target={nothing}", "--json"]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    return set(re.findall(r'"op": "([A-Z0-9_]+)"', report))


def excerpt(profile: dict[str, Any], ops: set[str]) -> str:
    """The profile with only the rules and rates for these ops, which is quicker to read."""
    rules: dict[str, Any] = {op: {} for op in sorted(ops)}
    for key, rule in profile.get("ops", {}).items():
        for op in ops & set(re.findall(r"\w+", key)):
            rules[op] = (rules[op] or {}) | rule if isinstance(rule, dict) else rule and {}
    fields = {key: value for key, value in profile.items() if key != "rates"}
    fields |= {"other_ops": True, "ops": rules}
    words = set(re.findall(r"\w+", json.dumps(fields)))
    rates = {name: rate for name, rate in profile.get("rates", {}).items() if name in words}
    return json.dumps(fields | {"rates": rates}, separators=(",", ":"))


def profiles(folder: Path, reaxis: Path) -> Iterator[str]:
    """The profiles take turns with the small models. `folder` has the seeds for models."""
    files = [*ROOT.glob("passes/profile/builtin/*.json"), *ROOT.glob("examples/**/*.json")]
    known = [json.loads(path.read_text()) for path in sorted(files)] + [{"version": 1}]
    models = [path for path in sorted((folder / "rx").iterdir()) if "-" not in path.stem]
    for turn, path in enumerate(models):
        model, profile = path.read_text(), known[turn % len(known)]
        in_tflite = folder / "tflite" / f"{path.stem}-nhwc.tflite"
        speaks_tflite = profile.get("format") == "tflite" or "extends" in profile
        if len(model) > MAX_MODEL_BYTES or (speaks_tflite and not in_tflite.exists()):
            continue
        ops = tflite_ops(in_tflite, reaxis) if speaks_tflite else set(OP.findall(model))
        yield excerpt(profile, ops) + DIVIDER + model


def rule_files() -> Iterator[str]:
    """Each rule alone, on a node between two transposes."""
    for path in [ROOT / "frontends/onnx/built_in.rules", *TESTS.glob("e2e/onnx/*.rules")]:
        for rule in re.findall(r"(?m)^com\.\S+:\s+(.*(?:\n .*)*)", path.read_text()):
            attributes = "{axis = 1}" if " at axis" in rule else ""
            for operands in ["%t", "%t, %t", "%t, %c", "%t, %s, %s", "%t, %c, %c"]:
                yield f"""reaxis op-rules 1\nmy.Op: {rule}{DIVIDER}
graph(%x: f32[n, 4, 4, 4], %c: f32[4], %s: f32[]) {{
  %t = transpose(%x) {{perm = [0, 2, 3, 1]}}
  %o = opaque({operands}) {attributes} : f32[n, 4, 4, 4] from {{domain = "my", kind = "Op"}}
  %y = transpose(%o) {{perm = [0, 3, 1, 2]}}
  return %y
}}"""


def cases() -> Iterator[str]:
    for path in TESTS.glob("ir/**/*.rx"):
        text = path.read_text().split("// expected:")[0]
        if "// passes:" in text:
            yield re.sub(r"(?m)^//(?! [a-z-]+:).*\n", "", text)


def arrays() -> Iterator[bytes]:
    for code in "?bBhHiIqQefdFD":
        block = np.arange(6).astype(code).reshape(1, 2, 3)
        for array, version in [(block, 1), (block.T, 1), (block[0, 0, 1, ...], 2), (block[:0], 3)]:
            file = io.BytesIO()
            np.lib.format.write_array(file, array, (version, 0))
            yield file.getvalue()


def write_all(folder: Path, inputs: Iterable[str | bytes]) -> None:
    folder.mkdir()
    for each in inputs:
        contents = each.encode() if isinstance(each, str) else each
        if len(contents) <= MAX_BYTES:
            (folder / hashlib.sha1(contents).hexdigest()).write_bytes(contents)


def write(folder: Path, reaxis: Path) -> None:
    """Adds to a folder that has the seeds for models."""
    write_all(folder / "profile", profiles(folder, reaxis))
    write_all(folder / "other", [*rule_files(), *cases(), *arrays()])
