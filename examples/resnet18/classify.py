"""Runs a TFLite model on camera frames, which are uint8, HWC and BGR, as an app would.

Usage: classify.py MODEL.tflite
"""

import sys

import numpy as np
from ai_edge_litert.interpreter import Interpreter

photos = np.load("photos.npz")
run = Interpreter(sys.argv[1]).get_signature_runner()
for name, frame, expected in zip(photos["names"], photos["frames"], photos["scores"], strict=True):
    scores = run(image=frame[None])["scores"]
    print(f"{name}: class {scores.argmax()}, PyTorch has {expected.argmax()}")
