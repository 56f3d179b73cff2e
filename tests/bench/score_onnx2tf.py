"""Judge a model that onnx2tf wrote: score_onnx2tf.py SOURCE.onnx RESULT.tflite.

As score.py, but outputs may be renamed, and one that is left channels last is charged a transpose.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "judge"))
import score


def matches(expected: np.ndarray, actual: np.ndarray) -> bool:
    return score.difference({"": expected}, {"": actual}) <= score.TFLITE_TOLERANCE


def verdict(source: Path, result: Path) -> dict[str, Any]:
    model = score.load(source)
    feeds = score.make_feeds(model, score.DEFAULT_DIMS)
    outputs, (transposes, moved, stand_ins) = score.run_tflite(result, feeds)
    for name, expected in score.run_onnx(model, feeds).items():
        if any(matches(expected, actual) for actual in outputs.values()):
            continue
        last = np.moveaxis(expected, 1, -1) if expected.ndim > 2 else expected
        if not any(matches(last, actual) for actual in outputs.values()):
            return {"ok": False, "faults": [f"no output equals {name}"]}
        transposes, moved = transposes + 1, moved + expected.nbytes
    growth = stand_ins - score.onnx_movement(model, feeds)[2]
    moved += growth if growth > score.SHAPE_ARITHMETIC_BYTES else 0
    return {"ok": True, "transposes": transposes, "moved": moved}


if __name__ == "__main__":
    print(json.dumps(verdict(Path(sys.argv[1]), Path(sys.argv[2]))))
