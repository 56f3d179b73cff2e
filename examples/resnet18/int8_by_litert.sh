#!/bin/sh
# Converts the float model for an Ethos-U, and then quantizes it. Run export.py first.
set -e
here=$(dirname "$0")

# The quantizer wants an input of floats, so the type is changed last.
reaxis convert resnet18.onnx -o pixels.tflite --target ethos-u55 --strict --input-layout NHWC \
  --reverse-channels image --mean 123.7,116.3,103.5 --std 58.4,57.1,57.4
python "$here/quantize_tflite.py"
# With a std, the bytes are pixels. Otherwise they would have the scale that the quantizer chose.
reaxis convert int8.tflite -o by_litert.tflite --target ethos-u55 --strict --input-type u8 --std 1
python "$here/classify.py" by_litert.tflite
vela by_litert.tflite --accelerator-config ethos-u55-128 --output-dir compiled
