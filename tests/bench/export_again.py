"""export_again.py FOLDER: passes each TFLite file through TensorFlow's own exporter.

That works out the operators' versions and the oldest runtime afresh. The result of NAME.tflite is
NAME.theirs, and there is none for a file that TensorFlow cannot read.
"""

import sys
from pathlib import Path

from tensorflow.lite.python import convert

for path in sorted(Path(sys.argv[1]).glob("*.tflite")):
    try:
        path.with_suffix(".theirs").write_bytes(convert.mlir_sparsify(path.read_bytes()))
    except Exception as error:
        print(path.name, error)
