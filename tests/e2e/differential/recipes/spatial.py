"""Convolutions, pools and resampling."""

import math

import numpy as np

from ..builder import require
from .products import weights

COORDINATES = [None, "asymmetric", "align_corners", "pytorch_half_pixel", "half_pixel_symmetric"]


def window(b, x, dilates=True):
    """The attributes of a sliding window that mostly fits x."""
    require(3 <= x.rank <= 5)
    kernel = [b.pick(1, 2, 3, 3, b.between(1, 5)) for _ in x.shape[2:]]
    kernel = [min(size, extent + 1) for size, extent in zip(kernel, x.least[2:], strict=True)]
    found = {"kernel_shape": kernel}
    if b.chance(0.5):
        found["strides"] = [b.pick(1, 2, 2, 3) for _ in kernel]
    if b.chance(0.2):
        # Where the stride is wider than the kernel, ONNX Runtime's SAME shifts the window.
        strides = found.get("strides", kernel)
        fits = all(stride <= size for stride, size in zip(strides, kernel, strict=True))
        return found | {"auto_pad": b.pick("SAME_UPPER", "SAME_LOWER") if fits else "VALID"}
    if dilates and b.chance(0.2):
        found["dilations"] = [b.pick(1, 2, 2, 3) for _ in kernel]
    if b.chance(0.7):
        uneven = b.chance(0.4)
        found["pads"] = [b.between(0, size - 1) if uneven else size // 2 for size in kernel * 2]
    return found


def require_window_fits(x, attributes):
    """ONNX Runtime's pools give one element even where no window fits."""
    axes = x.rank - 2
    pads, dilations = attributes.get("pads", [0] * 2 * axes), attributes.get("dilations")
    if not attributes.get("auto_pad", "").startswith("SAME"):
        for k, size in enumerate(attributes["kernel_shape"]):
            reach = (size - 1) * (dilations[k] if dilations else 1) + 1
            require(reach <= x.least[2 + k] + pads[k] + pads[axes + k])


def grouping(b, x):
    """The groups, and the channels that each reads and writes."""
    channels = x.shape[1]
    require(channels)
    groups = b.pick(1, 1, channels, b.pick(*(d for d in range(1, 7) if channels % d == 0)))
    return groups, channels // groups, b.pick(1, 2, 3, 4, 8) if groups == 1 else b.pick(1, 1, 2)


def convolution(b, x):
    attributes = window(b, x)
    groups, reads, writes = grouping(b, x)
    kernel = attributes.pop("kernel_shape") if b.chance(0.3) else attributes["kernel_shape"]
    w = weights(b, x, [groups * writes, reads, *kernel], reads * math.prod(kernel))
    bias = b.noise([groups * writes], x.dtype) if b.chance(0.6) else None
    return b.add("Conv", x, w, bias, group=groups, **attributes)


def transposed_convolution(b, x):
    attributes = window(b, x)
    groups, reads, writes = grouping(b, x)
    if "strides" in attributes and "auto_pad" not in attributes and b.chance(0.4):
        attributes["output_padding"] = [b.between(0, s - 1) for s in attributes["strides"]]
    elif "pads" not in attributes and "auto_pad" not in attributes and b.chance(0.3):
        require(None not in x.shape[2:])
        strides = attributes.get("strides", [1] * (x.rank - 2))
        attributes["output_shape"] = [e * s for e, s in zip(x.shape[2:], strides, strict=True)]
    w = weights(b, x, [groups * reads, writes, *attributes["kernel_shape"]], 2 * reads)
    bias = b.noise([groups * writes], x.dtype) if b.chance(0.6) else None
    return b.add("ConvTranspose", x, w, bias, group=groups, **attributes)


def pool(b, x, op=None):
    op = op or b.pick("MaxPool", "MaxPool", "MaxPool", "AveragePool", "AveragePool", "LpPool")
    attributes = window(b, x, dilates=op == "MaxPool" or b.opset >= 19)
    require_window_fits(x, attributes)
    if "auto_pad" not in attributes and b.chance(0.3):
        attributes["ceil_mode"] = 1
    if op == "MaxPool":
        return b.move(op, x, results=2 if b.chance(0.03) else 1, **attributes)
    if op == "LpPool":
        return b.add(op, x, p=b.pick(1, 2), **attributes)
    return b.add(op, x, gain=1, count_include_pad=b.pick(0, 1), **attributes)


def global_pool(b, x):
    require(x.rank > 2)
    if b.chance(0.1):
        return b.add("GlobalLpPool", x, p=b.pick(1, 2))
    return b.add(b.pick("GlobalAveragePool", "GlobalAveragePool", "GlobalMaxPool"), x, gain=1)


def resize(b, x):
    require(x.rank > 1 and x.dtype == np.float32)
    mode = b.pick("nearest", "nearest", "linear", "linear", "cubic")
    axes = range(1, 3) if x.rank == 4 and b.chance(0.2) else range(min(2, x.rank - 2), x.rank)
    # Powers of two keep coordinates exact, so a nearest resize has no near ties.
    factors = (2, 2, 1, 4, 0.5) if mode == "nearest" and None in x.shape else (2, 2, 1, 3, 1.5, 0.5)
    scales = np.float32([b.pick(*factors) if axis in axes else 1 for axis in range(x.rank)])
    if b.opset < 11:
        require(mode != "cubic" and scales.min() >= 1)
        return b.add("Resize" if b.opset == 10 else "Upsample", x, scales, mode=mode)
    options = {"mode": mode, "coordinate_transformation_mode": b.pick(None, *COORDINATES)}
    require(b.opset >= 19 or options["coordinate_transformation_mode"] != COORDINATES[-1])
    if mode == "nearest":
        options["nearest_mode"] = b.pick(None, "floor", "ceil", "round_prefer_ceil")
    if mode == "cubic":
        options |= {"cubic_coeff_a": b.pick(None, -0.5), "exclude_outside": b.pick(0, 1)}
    if mode != "nearest" and b.opset >= 18 and b.chance(0.1):
        options["antialias"] = 1
    nothing = np.float32([]) if b.opset < 13 else None
    if None not in x.shape and b.chance(0.4):
        sizes = [b.between(1, 2 * e) if axis in axes else e for axis, e in enumerate(x.shape)]
        return b.add("Resize", x, nothing, nothing, sizes, gain=2, **options)
    if mode != "nearest" and b.chance(0.2):
        whole = np.ceil(scales).astype(np.int64)
        sizes = b.add("Mul", b.add("Shape", x, gain=0), whole)
        return b.add("Resize", x, nothing, nothing, sizes, gain=2, **options)
    if b.opset >= 18 and b.chance(0.2):
        listed = b.random.sample(list(axes), len(axes))
        y = b.add("Resize", x, nothing, scales[listed], gain=2, axes=listed, **options)
    else:
        y = b.add("Resize", x, nothing, scales, gain=2, **options)
    # ONNX Runtime copies the data whenever the shape stays, whatever the scales are.
    for before, after in zip(x.samples, y.samples, strict=True):
        pairs = zip(before.shape, after.shape, scales, strict=True)
        require(all(old != new or scale == 1 for old, new, scale in pairs))
    return y


def grid_sample(b, x):
    require(x.rank == 4)
    grid = b.input([x.extents[0], (3, 3), (2, 2), (2, 2)], x.dtype)
    padding = b.pick("zeros", "border", "reflection")
    return b.add("GridSample", x, grid, padding_mode=padding, align_corners=b.pick(0, 1))


WEIGHTS = {
    convolution: 22,
    transposed_convolution: 6,
    pool: 14,
    global_pool: 2,
    resize: 9,
    grid_sample: 0.5,
}
