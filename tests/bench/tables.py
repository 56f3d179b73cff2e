"""Print the tables of docs/reference/benchmarks.md from what run.py recorded.

Usage: tables.py RECORD.jsonl
"""

import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

from measure import print_table

NCHW, NHWC, TFLITE = "Reaxis NCHW", "Reaxis NHWC", "Reaxis TFLite"
# Each of Reaxis's conversions, and the peers that do the same job.
GROUPS = {
    NCHW: ["onnxruntime", "onnxslim", "onnxsim", "tf2onnx"],
    NHWC: ["tvm"],
    TFLITE: ["onnx2tf"],
}


@dataclass
class Result:
    """One tool on one model."""

    fault: str = ""
    seconds: float = 0
    peak_bytes: int = 0
    transposes: int = 0
    moved: int = 0
    latency: float | None = None
    version: str = ""
    # Of a second conversion in the same process.
    warm_seconds: float = 0


@dataclass
class Measurement:
    model: str
    file_bytes: int
    copy_seconds: float
    results: dict[str, Result]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(line: str) -> "Measurement":
        fields = json.loads(line)
        results = {tool: Result(**result) for tool, result in fields.pop("results").items()}
        return Measurement(**fields, results=results)


def mean_text(ratios: Iterable[float | None], digits: int) -> str:
    known = [ratio for ratio in ratios if ratio]
    return f"{geometric_mean(known):.{digits}f}" if known else ""


def summary_row(measurements: list[Measurement], tool: str, own: str) -> list[str]:
    """Over the models that both tools convert rightly."""
    pairs = [(m.results[tool], m.results[own]) for m in measurements]
    version = max(theirs.version for theirs, _ in pairs)
    pairs = [(theirs, ours) for theirs, ours in pairs if not (theirs.fault or ours.fault)]
    return [
        f"{tool} {version}" if version else f"**{tool}**",
        f"{len(pairs)}",
        f"{sum(theirs.transposes for theirs, _ in pairs)}",
        f"{sum(theirs.moved for theirs, _ in pairs) / 1e6:.1f}",
        f"{sum(ours.moved for _, ours in pairs) / 1e6:.1f}",
        mean_text((theirs.seconds / ours.seconds for theirs, ours in pairs), 1),
        mean_text((theirs.peak_bytes / ours.peak_bytes for theirs, ours in pairs), 1),
        mean_text((theirs.latency for theirs, _ in pairs), 2),
    ]


def print_by_model(
    title: str, measurements: list[Measurement], tools: list[str], cell: Callable[[Result], str]
) -> None:
    rows = (
        [m.model, *(m.results[tool].fault or cell(m.results[tool]) for tool in tools)]
        for m in measurements
    )
    print_table(title, ["model", *tools], rows)


def print_costs(measurements: list[Measurement]) -> None:
    """Times are those of converting to NHWC, and memory is the most of the three conversions."""

    def ratios(m: Measurement) -> list[float | None]:
        runtime = m.results.get("onnxruntime", Result())
        others = (m.copy_seconds, runtime.seconds, runtime.warm_seconds)
        peak = max(m.results[own].peak_bytes for own in GROUPS)
        times = [m.results[NHWC].seconds / other if other else None for other in others]
        return [*times, peak / (1.5 * m.file_bytes + 50e6)]

    rows = [
        [
            m.model,
            f"{m.file_bytes / 1e6:.0f}",
            f"{m.results[NHWC].seconds * 1e3:.0f}",
            *(mean_text([ratio], 2) for ratio in ratios(m)),
        ]
        for m in measurements
    ]
    columns = zip(*map(ratios, measurements), strict=True)
    rows.append(["geometric mean", "", "", *(mean_text(column, 2) for column in columns)])
    header = ["model", "file MB", "ms", "÷ cp", "÷ onnxruntime", "÷ its second run", "memory"]
    print_table("Time and memory", header, rows)


def print_tables(record: Path) -> None:
    measurements = [Measurement.from_json(line) for line in record.read_text().splitlines()]
    measured = measurements[0].results
    own_of = {t: own for own, peers in GROUPS.items() for t in (own, *peers) if t in measured}
    print_table(
        "Summary",
        ["tool", "right", "transposes", "MB moved", "Reaxis's MB", "time", "memory", "latency"],
        (summary_row(measurements, tool, own) for tool, own in own_of.items()),
    )
    print_by_model(
        "Megabytes moved (transposes)",
        measurements,
        list(own_of),
        lambda result: f"{result.moved / 1e6:.2f} ({result.transposes})",
    )
    print_by_model(
        "Latency",
        measurements,
        [tool for tool, own in own_of.items() if own == NCHW or tool == TFLITE],
        lambda result: f"{result.latency:.2f}" if result.latency else "",
    )
    print_costs(measurements)


if __name__ == "__main__":
    print_tables(Path(sys.argv[1]))
