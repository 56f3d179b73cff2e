"""Time Reaxis's results against litert-torch's, and compare what forms gain with the prediction."""

import argparse
import csv
import lzma
import statistics
import tempfile
from pathlib import Path

import latency
import numpy as np
import onnx
import tflite_latency
from ai_edge_litert.tools import flatbuffer_utils
from corpus import TESTS, chosen_models, corpus_parser
from measure import print_table
from peers import static_shapes
from targets import ACCELERATORS, JUDGES, report_of

PEERS = TESTS / "data" / "peers"
TARGETS = ["xnnpack", "ethos-u85", "onnxruntime-cpu"]
# Two loads of one file differ by several percent, with the places that their buffers get.
LOADS, SECONDS_PER_LOAD = 5, 0.6


def with_weights(packed: Path, folder: Path) -> Path:
    """In a stored file, the word "fill" stands for each large weight."""
    stored = bytearray(lzma.decompress(packed.read_bytes()))
    model = flatbuffer_utils.read_model_from_bytearray(stored)
    random = np.random.default_rng(0)
    for tensor in model.subgraphs[0].tensors:
        buffer = model.buffers[tensor.buffer]
        if buffer.data is not None and bytes(buffer.data) == b"fill":
            bound = np.sqrt(3 / np.prod(tensor.shape[1:]))
            buffer.data = (
                random.uniform(-bound, bound, tensor.shape).astype("f4").ravel().view("u1")
            )
    path = folder / packed.stem
    flatbuffer_utils.write_model(model, str(path))
    return path


def litert_ratio(ours: Path, other: Path) -> float:
    return statistics.median(
        tflite_latency.median_ratio(SECONDS_PER_LOAD, *map(tflite_latency.loaded, (ours, other)))
        for _ in range(LOADS)
    )


def onnx_runtime_ratio(ours: Path, other: Path) -> float:
    return statistics.median(
        latency.ratios(SECONDS_PER_LOAD, [str(other), str(ours)])[0] for _ in range(LOADS)
    )


class Trial:
    """One model, with static shapes."""

    def __init__(self, source: Path, args: argparse.Namespace, folder: Path) -> None:
        self.source, self.args, self.folder = source, args, folder
        shapes = static_shapes(onnx.load(source)).items()
        self.shapes = [f"--input-shape={name}={'x'.join(map(str, s))}" for name, s in shapes]

    def converted(self, target: str, *flags: str) -> tuple[Path, float]:
        """The file, and the time that Reaxis estimates for it."""
        extension = "onnx" if target == "onnxruntime-cpu" else "tflite"
        path = self.folder / f"{target}{''.join(flags)}.{extension}"
        command = [self.args.reaxis, "convert", self.source, "-o", path, f"--target={target}"]
        summary = report_of([*command, "--json", *self.shapes, *flags])
        return path, summary["fit"]["nanoseconds"]

    def cycles(self, path: Path, target: str) -> int:
        flag = f"--accelerator={ACCELERATORS[target]}"
        report = report_of([self.args.devices_python, JUDGES / "npu.py", path, flag])
        if report.get("cpu_operators") != 0:
            raise SystemExit(f"{self.source.stem} does not run wholly on {target}: {report}")
        return int(report["cycles"])

    def ratios(self, target: str) -> list[float | None]:
        """Over the peer's time; and over that without forms, as predicted and as measured."""
        ours, estimate = self.converted(target)
        plain, plain_estimate = self.converted(target, "--no-forms")
        predicted = estimate / plain_estimate
        has_forms = ours.read_bytes() != plain.read_bytes()
        if target in ACCELERATORS:
            cycles, theirs = self.cycles(ours, target), recorded_cycles(self.source.stem)
            measured = cycles / self.cycles(plain, target) if has_forms else 1
            return [cycles / theirs if theirs else None, predicted, measured]
        if target == "xnnpack":
            ratio = litert_ratio
            peer = with_weights(PEERS / f"{self.source.stem}.tflite.xz", self.folder)
        else:
            ratio, peer = onnx_runtime_ratio, self.source
        return [ratio(ours, peer), predicted, ratio(ours, plain) if has_forms else 1]


def recorded_cycles(model: str) -> int | None:
    """Vela's estimate for litert-torch's file, which is the same on every machine."""
    rows = csv.DictReader((PEERS / "litert_torch.tsv").read_text().splitlines(), delimiter="\t")
    cycles = next(row["u85_cycles"] for row in rows if row["model"] == model)
    return int(cycles) if cycles.isdigit() else None


def print_ratios(target: str, rows: dict[str, list[float | None]]) -> None:
    columns = zip(*rows.values(), strict=True)
    means: list[float | None] = [
        statistics.geometric_mean(filter(None, column)) for column in columns
    ]
    peer = "the source" if target == "onnxruntime-cpu" else "litert-torch"
    print_table(
        f"Time on {target}",
        ["model", f"over {peer}", "over `--no-forms`, predicted", "measured"],
        (
            [name, *(f"{ratio:.2f}" if ratio else "" for ratio in row)]
            for name, row in (rows | {"geometric mean": means}).items()
        ),
    )


def main() -> None:
    models = sorted(path.name.removesuffix(".tflite.xz") for path in PEERS.glob("*.xz"))
    parser = corpus_parser(__doc__, models)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--devices-python", default="build/venv-devices/bin/python")
    args = parser.parse_args()

    for target in args.targets:
        rows = {}
        for source in chosen_models(args):
            with tempfile.TemporaryDirectory() as folder:
                rows[source.stem] = Trial(source, args, Path(folder)).ratios(target)
        print_ratios(target, rows)


if __name__ == "__main__":
    main()
