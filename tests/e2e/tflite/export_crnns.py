"""Exports CRNNs for text recognition with seeded weights: export_crnns.py FOLDER."""

import sys
from pathlib import Path

import torch
from torch import nn


class Crnn(nn.Module):
    """Convolutions that leave one row of a line 32 pixels high, and two bidirectional layers."""

    def __init__(self, layer, units=256):
        super().__init__()
        blocks, before = [], 1
        for channels, pool in ((32, 2), (64, 2), (128, (2, 1)), (128, (2, 1))):
            convolution = nn.Conv2d(before, channels, 3, padding=1)
            nn.init.kaiming_normal_(convolution.weight)
            blocks += [convolution, nn.BatchNorm2d(channels), nn.ReLU(), nn.MaxPool2d(pool)]
            before = channels
        self.features = nn.Sequential(*blocks, nn.Conv2d(before, 256, 2), nn.ReLU())
        self.layers = layer(256, units, num_layers=2, bidirectional=True)
        self.letters = nn.Linear(2 * units, 37)

    def forward(self, x):
        return self.letters(self.layers(self.features(x).squeeze(2).permute(2, 0, 1))[0])


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, layer in (("lstm", nn.LSTM), ("gru", nn.GRU)):
        torch.manual_seed(0)
        model = Crnn(layer).eval()
        for suffix, axes in (("", None), ("_dynamic", {"x": {0: "batch", 3: "width"}})):
            torch.onnx.export(
                model,
                (torch.zeros(1, 1, 32, 128),),
                folder / f"crnn_{name}{suffix}.onnx",
                input_names=["x"],
                output_names=["y"],
                dynamic_axes=axes,
                opset_version=17,
                dynamo=False,
            )
