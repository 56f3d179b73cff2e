"""Makes int8.tflite with ai-edge-quantizer. Give a real model hundreds of samples."""

import numpy as np
from ai_edge_quantizer import quantizer, recipe

samples = [{"image": frame[None].astype(np.float32)} for frame in np.load("photos.npz")["frames"]]
tool = quantizer.Quantizer("pixels.tflite", recipe.static_wi8_ai8())
ranges = tool.calibrate({"serving_default": samples})
tool.quantize(ranges).export_model("int8.tflite", overwrite=True)
