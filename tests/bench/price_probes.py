"""Graphs of one kind of op each, in text IR, at seeded sizes like those in real networks.

They come in families, and a profile's rates are named after the family that measures them.
"""

import math
import random
from collections.abc import Callable, Iterator, Sequence

Shape = Sequence[int]
CHANNELS = [16, 24, 32, 48, 58, 64, 96, 128, 160, 192, 256, 384, 512]
SIDES = [7, 8, 12, 14, 16, 24, 28, 32, 48, 56, 64]
MOST_ELEMENTS = 400_000
MOST_MULTIPLY_ADDS = 60_000_000


class TooLargeError(Exception):
    """The sizes that were drawn would take too long to measure."""


def type_of(shape: Shape) -> str:
    if math.prod(shape) > MOST_ELEMENTS:
        raise TooLargeError
    return f"f32{list(shape)}"


def graph(
    ops: str | list[str], inputs: list[Shape], attributes: str = "", weights: Shape = ()
) -> str:
    """The ops may mention the inputs %a, %b and so on, and the weights %w."""
    names = "abcdefgh"[: len(inputs)]
    arguments = ", ".join(f"%{n}: {type_of(s)}" for n, s in zip(names, inputs, strict=True))
    lines = [f"%w = constant() {{value = {type_of(weights)} seeded(1)}}"] if weights else []
    lines += [f"{op} {{{attributes}}}" for op in ([ops] if isinstance(ops, str) else ops)]
    lines += [f"return {lines[-1].partition(' =')[0]}"]
    return f"graph({arguments}) {{\n  " + "\n  ".join(lines) + "\n}\n"


class Probes:
    """Each public method draws one graph of the family that it is named after."""

    def __init__(self, is_channels_last: bool, seed: int) -> None:
        self.is_channels_last = is_channels_last
        self.pick = random.Random(seed).choice

    def _ordered(self, first: int, channels: int, height: int, width: int) -> list[int]:
        if self.is_channels_last:
            return [first, height, width, channels]
        return [first, channels, height, width]

    def _image(self, channels: int = 0) -> list[int]:
        side = self.pick(SIDES)
        return self._ordered(1, channels or self.pick(CHANNELS), side, side)

    def _layout(self) -> str:
        return f'layout = "{"NHWC" if self.is_channels_last else "NCHW"}"'

    def _conv(self, image: Shape, kernel: Shape, attributes: str) -> str:
        if math.prod(kernel) * image[2] ** 2 > MOST_MULTIPLY_ADDS:
            raise TooLargeError
        layout = "OIHW" if not self.is_channels_last else "IHWO" if kernel[1] == 1 else "OHWI"
        attributes += f', {self._layout()}, kernel_layout = "{layout}"'
        stored = [kernel["OIHW".index(axis)] for axis in layout]
        return graph("%y = conv(%a, %w)", [image], attributes, stored)

    def product(self) -> str:
        """One family, since the choice between the two depends on a small difference.

        ONNX Runtime reorders a lone convolution's operand and result, which it does not do within
        a model. There the two share the rates of the matrix product.
        """
        kinds = [self._matmul, self._matmul] + [self._dense_conv] * self.is_channels_last
        return self.pick(kinds)()

    def _matmul(self) -> str:
        rows = self.pick([16, 49, 64, 197, 256, 784, 3136])
        inner, columns = self.pick(CHANNELS), self.pick(CHANNELS)
        heads, head = self.pick([2, 3, 4, 6, 12]), self.pick([16, 24, 32, 48, 64])
        batch = self.pick([1, 1, 4, 16])
        if batch * rows * inner * max(columns, heads * head) > MOST_MULTIPLY_ADDS:
            raise TooLargeError
        queries, scores = [batch, heads, rows, head], [batch, heads, rows, rows]
        match self.pick(["dense", "dense", "heads", "heads", "scores", "mix", "left"]):
            case "dense":
                return graph("%y = matmul(%a, %w)", [[batch, rows, inner]], "", [inner, columns])
            case "heads":
                weights = [1, heads, inner, head]
                return graph("%y = matmul(%a, %w)", [[batch, 1, rows, inner]], "", weights)
            case "scores":
                type_of(scores)
                flag = self.pick(["transpose_b = true", ""]) if self.is_channels_last else ""
                keys = queries if flag else [batch, heads, head, rows]
                return graph("%y = matmul(%a, %b)", [queries, keys], flag)
            case "mix":
                return graph("%y = matmul(%a, %b)", [scores, queries])
        return graph("%y = matmul(%w, %a)", [[batch, inner, rows]], "", [columns, inner])

    def _dense_conv(self) -> str:
        channels, filters = self.pick([3, *CHANNELS]), self.pick(CHANNELS)
        size, stride = self.pick([(1, 1), (1, 1), (3, 1), (3, 2), (2, 2), (0, 1)])
        if size == 0:
            heads, head = self.pick([2, 3, 4, 6, 12]), self.pick([16, 24, 32, 64])
            rows = self.pick([49, 197, 256])
            image = self._ordered(self.pick([1, 1, 4, 16]), head, heads, rows)
            return self._conv(image, [heads * head, head, heads, 1], "groups = 1")
        attributes = f'strides = [{stride}, {stride}], padding = "same_upper"'
        return self._conv(self._image(channels), [filters, channels, size, size], attributes)

    def depthwise(self) -> str:
        channels = self.pick(CHANNELS)
        kernel = [channels, 1, *self.pick([(3, 3), (3, 3), (5, 5), (7, 7), (4, 3), (1, 31)])]
        dilation = self.pick([1, 1, 2])
        attributes = f'groups = {channels}, dilations = {[dilation] * 2}, padding = "same_upper"'
        return self._conv(self._image(channels), kernel, attributes)

    def deconv(self) -> str:
        channels, filters, size = self.pick(CHANNELS), self.pick(CHANNELS), self.pick([2, 4, 4])
        image = self._image(channels)
        if channels * filters * (size * image[2]) ** 2 > MOST_MULTIPLY_ADDS:
            raise TooLargeError
        layout, kernel = "IOHW", [channels, filters, size, size]
        if self.is_channels_last:
            layout, kernel = "OHWI", [filters, size, size, channels]
        attributes = f"strides = [2, 2], pads = {[size // 2 - 1] * 4}, {self._layout()}"
        attributes += f', kernel_layout = "{layout}"'
        return graph("%y = conv_transpose(%a, %w)", [image], attributes, kernel)

    def arithmetic(self) -> str:
        """A chain, since a runtime lets such an op overwrite what the one before it wrote."""
        shape = self._image()
        other = self.pick([[self.pick([extent, 1]) for extent in shape], []])
        steps = [
            f"%a{i + 1} = {self.pick(kinds)}(%a{i or ''}, {'%w' if other else '%b'})"
            for i, kinds in enumerate([["add", "sub"], ["mul"]] * 3)
        ]
        return graph(steps, [shape] * (1 if other else 2), "", other)

    def function(self) -> str:
        return graph(f"%y = {self.pick(['sigmoid', 'tanh', 'gelu'])}(%a)", [self._image()])

    def softmax(self) -> str:
        rows = self.pick([16, 49, 197, 256])
        return graph("%y = softmax(%a)", [[self.pick([1, 4, 16]), rows, rows]], "axes = [2]")

    def reduce(self) -> str:
        shape = [1, self.pick(SIDES) ** 2, self.pick(CHANNELS)]
        attributes = f'kind = "mean", axes = [{self.pick([1, 2])}], keep_dims = true'
        return graph("%y = reduce(%a)", [shape], attributes)

    def resize(self) -> str:
        factor, image = self.pick([2, 2, 4, 8]), self._image(self.pick([1, 3, 21, *CHANNELS]))
        scales = [float(scale) for scale in self._ordered(1, 1, factor, factor)]
        type_of([*image, factor, factor])
        return graph("%y = resize(%a)", [image], f'mode = "linear", scales = {scales}')

    def transpose(self) -> str:
        rows, few = self.pick(SIDES) ** 2, self.pick([2, 3, 4, 6, 12])
        channels, head = self.pick(CHANNELS), self.pick([4, 8, 16, 24, 32, 64])
        windows = self.pick([2, 4, 8])
        shape, perm = self.pick(
            [
                ([1, rows, channels], [0, 2, 1]),
                ([1, channels, rows], [0, 2, 1]),
                ([1, 3, 4 * rows], [0, 2, 1]),
                ([rows, few, channels], [0, 2, 1]),
                ([rows, channels, few], [0, 2, 1]),
                ([1, rows, few, head], [0, 2, 1, 3]),
                ([1, few, rows, head], [0, 2, 1, 3]),
                ([1, rows, few, head], [0, 2, 3, 1]),
                ([windows, 7, windows, 7 * channels], [0, 2, 1, 3]),
            ]
        )
        return graph("%y = transpose(%a)", [shape], f"perm = {perm}")

    def _rows(self) -> list[int]:
        return [self.pick([7, 56, 196, 784, 3136]), self.pick([2, 4, 8, *CHANNELS, 2048, 8192])]

    def slice(self) -> str:
        rows, length = self._rows()
        return graph("%y = slice(%a)", [[rows, 2 * length]], f"start = [0, {length}]")

    def concat(self) -> str:
        count = self.pick([2, 2, 3, 4])
        operands = ", ".join(f"%{name}" for name in "abcd"[:count])
        return graph(f"%y = concat({operands})", [self._rows()] * count, "axis = 1")

    def split(self) -> str:
        (rows, length), count = self._rows(), self.pick([2, 3])
        results = ", ".join(f"%y{i}" for i in range(count))
        attributes = f"axis = 1, sizes = {[length] * count}"
        return graph(f"{results} = split(%a)", [[rows, count * length]], attributes)


FAMILIES = [name for name in vars(Probes) if not name.startswith("_")]


def draw(family: str, is_channels_last: bool, seed: int) -> Iterator[str]:
    """Graphs of that family, without end."""
    create: Callable[[], str] = getattr(Probes(is_channels_last, seed), family)
    while True:
        try:
            yield create()
        except TooLargeError:
            continue
