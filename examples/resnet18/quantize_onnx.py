"""Makes resnet18.qdq.onnx with ONNX Runtime's quantizer. Give a real model hundreds of samples."""

from types import SimpleNamespace

import numpy as np
from onnxruntime.quantization import quantize_static

samples = ({"image": image[None]} for image in np.load("photos.npz")["images"])
reader = SimpleNamespace(get_next=lambda: next(samples, None))
quantize_static("resnet18.onnx", "resnet18.qdq.onnx", reader, per_channel=True)
