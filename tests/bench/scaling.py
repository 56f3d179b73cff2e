"""How time and memory grow with the number of nodes: scaling.py REAXIS [SMALL LARGE]."""

import itertools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import Run, best_of, print_table, run

IMAGE = "f32[1, 8, 6, 10]"
INFER_SHAPES = """import onnx, sys, time
start = time.process_time()
onnx.shape_inference.infer_shapes_path(*sys.argv[1:])
print(time.process_time() - start)"""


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


def views(i: int) -> str:
    return f"""%f{i} = reshape(%v{i}) {{shape = [1, 8, 60]}}
%t{i} = transpose(%f{i}) {{perm = [0, 2, 1]}}
%a{i} = tanh(%t{i})
%b{i} = transpose(%a{i}) {{perm = [0, 2, 1]}}
%v{i + 1} = reshape(%b{i}) {{shape = [1, 8, 6, 10]}}
"""


def permuted_readers(i: int) -> str:
    perm = [0, *list(itertools.permutations([1, 2, 3]))[i % 6]]
    return f"""%t{i} = transpose(%v0) {{perm = {perm}}}
%u{i} = transpose(%v{i}) {{perm = {perm}}}
%a{i} = add(%u{i}, %t{i})
%v{i + 1} = transpose(%a{i}) {{perm = {[perm.index(axis) for axis in range(4)]}}}
"""


def write_graph(path: Path, block: Callable[[int], str], nodes: int) -> None:
    blocks = nodes // block(0).count("\n")
    ends = range(1 if block is wide_concat else blocks, blocks + 1)
    with path.open("w") as file:
        file.write(f"graph(%x: {IMAGE}) {{\n%kernel = constant f32[8, 8, 1, 1] seeded(1)\n")
        file.write("%dense = constant f32[8, 8] seeded(2)\n%v0 = conv(%x, %kernel)\n")
        file.writelines(map(block, range(blocks)))
        file.write(f"%all = concat({', '.join(f'%v{i}' for i in ends)}) {{axis = 2}}\n")
        file.write("%y = conv(%all, %kernel)\nreturn %y\n}\n")


def convert(reaxis: str, block: Callable[[int], str], nodes: int, repeats: int) -> tuple[Run, Run]:
    """Reaxis's conversion, and ONNX's shape inference on the same file."""
    with tempfile.TemporaryDirectory() as folder:
        text, model, result = (Path(folder, name) for name in ("in.rx", "in.onnx", "out.onnx"))
        write_graph(text, block, nodes)
        done = run([reaxis, "opt", text, "-o", model])
        if done.ok:
            done = best_of(repeats, [reaxis, "convert", model, "--to=NHWC", "-o", result], result)
        if not done.ok:
            sys.exit(done.last_line)
        return done, run([sys.executable, "-c", INFER_SHAPES, model, result])


def main(reaxis: str, small: str = "100000", large: str = "1000000") -> None:
    def row(block: Callable[[int], str]) -> list[str]:
        first, _ = convert(reaxis, block, int(small), 3)
        second, peer = convert(reaxis, block, int(large), 1)
        return [
            block.__name__.replace("_", " "),
            f"{second.seconds:.1f}",
            f"{second.processor_seconds / float(peer.last_line):.1f}",
            f"{second.seconds / first.seconds:.1f}",
            f"{second.peak_bytes / 1e6:.0f}",
            f"{second.peak_bytes / first.peak_bytes:.1f}",
        ]

    print_table(
        f"{int(large):,} nodes against {int(small):,}",
        ["graph", "seconds", "÷ shape inference", "time ratio", "peak MB", "memory ratio"],
        map(row, (chain, residual, attention, views, many_readers, permuted_readers, wide_concat)),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
