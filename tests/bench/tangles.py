"""Time and memory on graphs too tangled to solve exactly: tangles.py REAXIS [NODES...]."""

import filecmp
import math
import random
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import print_table, run

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Family:
    name: str
    shape: Shape
    is_grid: bool
    # The chances that a block has a transpose, a convolution and a concat.
    transposes: float = 0.2
    convolutions: float = 0.2
    concats: float = 0.0


FAMILIES = (
    Family("skip links", (4, 4, 4, 4), False),
    Family("grid", (4, 4, 4, 4), True, convolutions=0.02),
    Family("skip links with concats", (2, 3, 4, 5), False, concats=0.3),
    Family("grid with concats, rank 5", (2, 3, 4, 5, 6), True, concats=0.2),
    Family("skip links, rank 6", (2, 2, 2, 2, 2, 2), False, 0.5, 0),
)


class Tangle:
    """Each block joins two earlier values, and then may transpose or convolve the result."""

    def __init__(self, family: Family, nodes: int) -> None:
        self.family = family
        self.random = random.Random(nodes)
        self.lines: list[str] = []
        self.shapes = {"%x": family.shape}
        blocks = ["%x"]
        width = math.isqrt(nodes // 2)
        while len(self.lines) < nodes:
            back = width if family.is_grid else self.random.randint(2, 60)
            blocks.append(self.block(blocks[-1], blocks[max(len(blocks) - back, 0)]))
        body = "\n".join(self.lines)
        self.text = f"graph(%x: f32{list(family.shape)}) {{\n{body}\nreturn {blocks[-1]}\n}}\n"

    def add(self, op: str, shape: Shape) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {op}")
        self.shapes[name] = shape
        return name

    def transpose(self, value: str, perm: list[int]) -> str:
        shape = tuple(self.shapes[value][axis] for axis in perm)
        return self.add(f"transpose({value}) {{perm = {perm}}}", shape)

    def block(self, near: str, far: str) -> str:
        shape = self.shapes[near]
        rank = len(shape)
        if self.shapes[far] != shape:
            far = self.transpose(far, [self.shapes[far].index(extent) for extent in shape])
        if self.random.random() < self.family.concats:
            axis = self.random.randrange(rank)
            wide = tuple(2 * n if i == axis else n for i, n in enumerate(shape))
            value = self.add(f"concat({near}, {far}) {{axis = {axis}}}", wide)
            bounds = f"start = {[0] * rank}, stop = {list(wide)}"
            steps = [w // n for w, n in zip(wide, shape, strict=True)]
            value = self.add(f"slice({value}) {{{bounds}, step = {steps}}}", shape)
        else:
            value = self.add(f"add({near}, {far})", shape)
        if self.random.random() < self.family.transposes:
            value = self.transpose(value, self.random.sample(range(rank), rank))
        if self.random.random() < self.family.convolutions:
            shape = self.shapes[value]
            kernel = [shape[1], shape[1]] + [1] * (rank - 2)
            weight = self.add(f"constant f32{kernel} seeded({len(self.lines)})", ())
            value = self.add(f"conv({value}, {weight})", shape)
        return value


def row(reaxis: str, family: Family, nodes: int) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        text, model, once, twice = (
            Path(folder, n) for n in ("in.rx", "0.onnx", "1.onnx", "2.onnx")
        )
        text.write_text(Tangle(family, nodes).text)
        runs = [
            run([reaxis, "opt", text, "-o", model]),
            run([reaxis, "convert", model, "--to=NHWC", "-o", once]),
            run([reaxis, "convert", once, "--to=NHWC", "-o", twice]),
        ]
        for done in runs:
            if not done.ok:
                sys.exit(done.last_line)
        return [
            family.name,
            nodes,
            f"{runs[1].processor_seconds:.1f}",
            f"{2 + nodes / 500:.1f}",
            f"{runs[1].peak_bytes / 1e6:.0f}",
            "the same" if filecmp.cmp(once, twice, shallow=False) else "differs",
        ]


def main(reaxis: str, *sizes: str) -> None:
    print_table(
        "Tangled graphs",
        ["graph", "nodes", "processor seconds", "goal", "peak MB", "converted again"],
        (row(reaxis, family, int(n)) for family in FAMILIES for n in sizes or ("200", "5000")),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
