"""Matrix products."""

from ..builder import require


def weights(b, x, shape, summed):
    """A constant or an input, whose products with x stay near x's size."""
    require(None not in shape and summed)
    if b.chance(0.15):
        return b.variable([b.noise(shape, x.dtype, summed**-0.5) for _ in x.samples])
    return b.constant(b.noise(shape, x.dtype, summed**-0.5))


def is_worth_trying(b, x):
    """TFLite refuses products of integers, and with them the rest of the graph."""
    return x.dtype.kind == "f" or b.chance(0.1)


def matmul(b, x):
    require(x.rank > 0 and is_worth_trying(b, x))
    form, width = b.between(0, 5), b.between(1, 6)
    if form == 0 and x.rank > 1:
        turned = b.move("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
        return b.add("MatMul", *b.random.sample([x, turned], 2))
    batch = [b.pick(1, extent or 1) for extent in x.shape[b.between(0, x.rank) : -2]]
    if form == 1 and x.rank > 1:
        return b.add("MatMul", weights(b, x, [*batch, width, x.shape[-2]], x.shape[-2]), x)
    depth = x.shape[-1]
    shape = b.pick([depth, width], [depth, width], [*batch, depth, width], [depth])
    product = b.add("MatMul", x, weights(b, x, shape, depth))
    return b.add("Add", product, b.noise(shape[-1:], x.dtype)) if b.chance(0.4) else product


def gemm(b, x):
    if x.rank != 2:
        x = b.move("Flatten", x, axis=b.between(0, x.rank))
    turn_x, turn_w, width = b.pick(0, 0, 1), b.pick(0, 1), b.between(1, 6)
    depth, rows = x.shape[1 - turn_x], x.shape[turn_x] or 1
    w = weights(b, x, [width, depth] if turn_w else [depth, width], depth)
    addend = b.noise(b.pick([width], [width], [], [1, width], [rows, 1], [rows, width]), x.dtype)
    factors = {"alpha": b.pick(None, None, 0.5, -2.0), "beta": b.pick(None, None, 0.0, 1.5)}
    addend = b.pick(addend, addend, None)
    return b.add("Gemm", x, w, addend, transA=turn_x, transB=turn_w, **factors)


def einsum(b, x):
    require(0 < x.rank < 6 and is_worth_trying(b, x))
    left = "abcde"[: x.rank]
    extents = dict(zip(left, x.extents, strict=True)) | {"z": (b.between(1, 4),) * 2}
    terms, operands = [left], [x]
    if b.chance(0.75):
        terms.append("".join(b.random.sample([*extents], b.between(1, min(3, len(extents))))))
        other = b.input([extents[letter] for letter in terms[1]], x.dtype)
        operands.append(other if None in other.shape or b.chance(0.5) else other.samples[0])
    letters = sorted(set("".join(terms)))
    result = b.random.sample(letters, max(0, len(letters) - b.pick(0, 1, 1, 2)))
    return b.add("Einsum", *operands, equation=f"{','.join(terms)}->{''.join(result)}")


WEIGHTS = {matmul: 6, gemm: 2, einsum: 2}
