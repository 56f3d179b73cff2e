"""How time and memory grow with the number of nodes: scaling.py REAXIS [SMALL LARGE]."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import Run, best_of, print_table, run

IMAGE = "f32[1, 8, 6, 10]"


def chain(i: int) -> str:
    return f"%v{i + 1} = tanh(%v{i})\n"


def residual(i: int) -> str:
    return f"%c{i} = conv(%v{i}, %kernel)\n%r{i} = relu(%c{i})\n%v{i + 1} = add(%v{i}, %r{i})\n"


def attention(i: int) -> str:
    return f"""%f{i} = reshape(%v{i}) {{shape = [1, 8, 60]}}
%t{i} = transpose(%f{i}) {{perm = [0, 2, 1]}}
%p{i} = matmul(%t{i}, %dense)
%s{i} = reshape(%p{i}) {{shape = [1, 60, 2, 4]}}
%q{i} = transpose(%s{i}) {{perm = [0, 2, 1, 3]}}
%k{i} = transpose(%s{i}) {{perm = [0, 2, 3, 1]}}
%a{i} = matmul(%q{i}, %k{i})
%w{i} = softmax(%a{i}) {{axes = [3]}}
%o{i} = matmul(%w{i}, %q{i})
%b{i} = transpose(%o{i}) {{perm = [0, 1, 3, 2]}}
%i{i} = reshape(%b{i}) {{shape = [1, 8, 6, 10]}}
%v{i + 1} = add(%v{i}, %i{i})
"""


def many_readers(i: int) -> str:
    return f"%v{i + 1} = add(%v{i}, %v0)\n"


def wide_concat(i: int) -> str:
    return f"%v{i + 1} = leaky_relu(%v0) {{alpha = {i}.5}}\n"


def write_graph(path: Path, block: Callable[[int], str], nodes: int) -> None:
    blocks = nodes // block(0).count("\n")
    ends = range(1 if block is wide_concat else blocks, blocks + 1)
    with path.open("w") as file:
        file.write(f"graph(%x: {IMAGE}) {{\n%kernel = constant f32[8, 8, 1, 1] seeded(1)\n")
        file.write("%dense = constant f32[8, 8] seeded(2)\n%v0 = conv(%x, %kernel)\n")
        file.writelines(map(block, range(blocks)))
        file.write(f"%all = concat({', '.join(f'%v{i}' for i in ends)}) {{axis = 2}}\n")
        file.write("%y = conv(%all, %kernel)\nreturn %y\n}\n")


def convert(reaxis: str, block: Callable[[int], str], nodes: int, repeats: int) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        text, model, result = (Path(folder, name) for name in ("in.rx", "in.onnx", "out.onnx"))
        write_graph(text, block, nodes)
        done = run([reaxis, "opt", text, "-o", model])
        if done.ok:
            done = best_of(repeats, [reaxis, "convert", model, "--to=NHWC", "-o", result], result)
    return done if done.ok else sys.exit(done.last_line)


def main(reaxis: str, small: str = "100000", large: str = "1000000") -> None:
    def row(block: Callable[[int], str]) -> list[str]:
        first, second = convert(reaxis, block, int(small), 3), convert(reaxis, block, int(large), 1)
        return [
            block.__name__.replace("_", " "),
            f"{second.seconds:.1f}",
            f"{second.seconds / first.seconds:.1f}",
            f"{second.peak_bytes / 1e6:.0f}",
            f"{second.peak_bytes / first.peak_bytes:.1f}",
        ]

    print_table(
        f"{int(large):,} nodes against {int(small):,}",
        ["graph", "seconds", "time ratio", "peak MB", "memory ratio"],
        map(row, (chain, residual, attention, many_readers, wide_concat)),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
