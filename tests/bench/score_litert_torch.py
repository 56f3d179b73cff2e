"""Judge a model that litert-torch wrote: score_litert_torch.py SOURCE.onnx RESULT.tflite.

As score.py, but the weights are not the source's. So the values are held to those of the PyTorch
module, which peers.py leaves in RESULT.npz, and only the shapes to the source's.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "judge"))
import score


def verdict(source: Path, result: Path) -> dict[str, Any]:
    model = score.load(source)
    feeds = score.make_feeds(model, score.DEFAULT_DIMS)
    sample, *outputs = np.load(result.with_suffix(".npz")).values()
    source_ports = [*feeds.values(), *score.run_onnx(model, feeds).values()]
    if [port.shape for port in (sample, *outputs)] != [port.shape for port in source_ports]:
        return {"ok": False, "faults": ["the module's shapes are not the source's"]}

    actual, (transposes, moved, stand_ins) = score.run_tflite(result, {"args_0": sample})
    error = score.difference({f"output_{i}": output for i, output in enumerate(outputs)}, actual)
    growth = stand_ins - score.onnx_movement(model, feeds)[2]
    moved += growth if growth > score.SHAPE_ARITHMETIC_BYTES else 0
    ok = error <= score.TFLITE_TOLERANCE
    return {"ok": ok, "transposes": transposes, "moved": moved, "error": error}


if __name__ == "__main__":
    print(json.dumps(verdict(Path(sys.argv[1]), Path(sys.argv[2]))))
