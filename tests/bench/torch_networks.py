"""The two PyTorch networks of the corpus that come from no library."""

# The linters run without PyTorch.
# mypy: allow-subclassing-any

import torch
from torch import Tensor, nn


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def style_transfer() -> nn.Module:
    def normalized(before: int, after: int, kernel: int = 3, stride: int = 1) -> list[nn.Module]:
        return [
            nn.ReflectionPad2d(kernel // 2),
            nn.Conv2d(before, after, kernel, stride),
            nn.InstanceNorm2d(after, affine=True),
        ]

    return nn.Sequential(
        *(*normalized(3, 16, kernel=9), nn.ReLU()),
        *(*normalized(16, 32, stride=2), nn.ReLU()),
        *(*normalized(32, 64, stride=2), nn.ReLU()),
        *(Residual(*normalized(64, 64), nn.ReLU(), *normalized(64, 64)) for _ in range(3)),
        nn.Upsample(scale_factor=2),
        *(*normalized(64, 32), nn.ReLU()),
        nn.ConvTranspose2d(32, 16, 3, stride=2, padding=1, output_padding=1),
        nn.ReflectionPad2d(4),
        nn.Conv2d(16, 3, 9),
    )


def conv(before: int, after: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.SiLU())


class SplitBlock(nn.Module):
    """Half of the channels go through a residual block."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        half = after // 2
        self.enter, self.leave = conv(before, after), conv(3 * half, after)
        self.block = Residual(conv(half, half, 3), conv(half, half, 3))

    def forward(self, x: Tensor) -> Tensor:
        kept, changed = self.enter(x).chunk(2, 1)
        return self.leave(torch.cat([kept, changed, self.block(changed)], 1))


class YoloStyle(nn.Module):
    """A detector with three scales, which predicts each side of a box as a distribution."""

    SIDES, BINS, CLASSES = 4, 16, 20

    def __init__(self) -> None:
        super().__init__()

        def stage(before: int) -> nn.Module:
            after = 2 * before
            return nn.Sequential(conv(before, after, 3, stride=2), SplitBlock(after, after))

        def head(before: int) -> nn.Module:
            predictions = self.SIDES * self.BINS + self.CLASSES
            return nn.Sequential(conv(before, 64, 3), nn.Conv2d(64, predictions, 1))

        self.fine = nn.Sequential(conv(3, 16, 3, stride=2), stage(16), stage(32))
        self.middle, self.coarse = stage(64), stage(128)
        self.pool, self.merge_pools = nn.MaxPool2d(5, 1, 2), conv(3 * 256, 256)
        self.upsample = nn.Upsample(scale_factor=2)
        self.merge_middle, self.merge_fine = SplitBlock(256 + 128, 128), SplitBlock(128 + 64, 64)
        self.heads = nn.ModuleList(map(head, (64, 128, 256)))
        self.expectation = nn.Conv2d(self.BINS, 1, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        fine = self.fine(x)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        pooled = self.pool(coarse)
        coarse = self.merge_pools(torch.cat([coarse, pooled, self.pool(pooled)], 1))
        middle = self.merge_middle(torch.cat([self.upsample(coarse), middle], 1))
        fine = self.merge_fine(torch.cat([self.upsample(middle), fine], 1))

        scales = zip(self.heads, (fine, middle, coarse), strict=True)
        anchors = torch.cat([head(features).flatten(2) for head, features in scales], 2)
        boxes, classes = anchors.split([self.SIDES * self.BINS, self.CLASSES], 1)
        bins = boxes.unflatten(1, (self.SIDES, self.BINS)).transpose(1, 2).softmax(1)
        return torch.cat([self.expectation(bins).squeeze(1), classes.sigmoid()], 1)
