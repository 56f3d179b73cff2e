#!/usr/bin/env python3
"""Judge ONNX models on a provider of ONNX Runtime: providers.py PROVIDER FOLDER.

Prints one JSON line that says for each .onnx file in the folder whether the provider has a kernel
for every node. The models are not run.
"""

import json
import sys
from pathlib import Path

import onnxruntime as ort

CPU = "CPUExecutionProvider"


def takes(path: Path, provider: str) -> bool:
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    if provider != CPU:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    try:
        session = ort.InferenceSession(path, options, [provider], enable_fallback=False)
    except Exception:  # the runtime's errors have no other base in common
        return False
    return bool(session.get_providers()[0] == provider)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    models = sorted(Path(sys.argv[2]).glob("*.onnx"))
    print(json.dumps({path.name: takes(path, sys.argv[1]) for path in models}))
