"""Writes resnet18.onnx, and photos.npz with camera frames and PyTorch's class for each."""

import numpy as np
import skimage
import timm
import torch

PHOTOS = ["astronaut", "chelsea", "coffee", "hubble_deep_field", "immunohistochemistry", "rocket"]
MEAN, STD = [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]
SIDE = 224


def centre_of(name: str) -> np.ndarray:
    photo = getattr(skimage.data, name)()
    side = min(photo.shape[:2])
    top, left = ((extent - side) // 2 for extent in photo.shape[:2])
    square = photo[top : top + side, left : left + side]
    return np.asarray(skimage.img_as_ubyte(skimage.transform.resize(square, (SIDE, SIDE))))


model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
rgb = np.stack([centre_of(name) for name in PHOTOS])
images = ((rgb - MEAN) / STD).astype(np.float32).transpose(0, 3, 1, 2)
with torch.no_grad():
    scores = model(torch.from_numpy(images)).numpy()
torch.onnx.export(
    model,
    (torch.from_numpy(images[:1]),),
    "resnet18.onnx",
    input_names=["image"],
    output_names=["scores"],
    external_data=False,
)
np.savez("photos.npz", names=PHOTOS, frames=rgb[..., ::-1], images=images, scores=scores)
