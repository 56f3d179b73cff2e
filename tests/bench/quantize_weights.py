"""quantize_weights.py SOURCE RESULT: gives a TFLite model int8 weights with ai-edge-quantizer."""

import sys
from pathlib import Path

from ai_edge_quantizer import quantizer, recipe

source, result = map(Path, sys.argv[1:])
tool = quantizer.Quantizer(bytearray(source.read_bytes()), recipe.dynamic_wi8_afp32())
result.write_bytes(tool.quantize().quantized_model)
