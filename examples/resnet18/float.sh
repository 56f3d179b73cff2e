#!/bin/sh
# A float model that takes a camera frame as it is. Run export.py first.
set -e
here=$(dirname "$0")

reaxis convert resnet18.onnx -o float.tflite --input-layout NHWC --input-type image=u8 \
  --reverse-channels image --mean image=123.7,116.3,103.5 --std image=58.4,57.1,57.4 --verify
python "$here/classify.py" float.tflite
