#!/bin/sh
# Quantizes the ONNX model, and then converts it for an Ethos-U. Run export.py first.
set -e
here=$(dirname "$0")

python "$here/quantize_onnx.py"
reaxis convert resnet18.qdq.onnx -o by_onnxruntime.tflite --target ethos-u55 --strict \
  --input-layout NHWC --input-type u8 --output-type i8 \
  --reverse-channels image --mean 123.7,116.3,103.5 --std 58.4,57.1,57.4
python "$here/classify.py" by_onnxruntime.tflite
vela by_onnxruntime.tflite --accelerator-config ethos-u55-128 --output-dir compiled
