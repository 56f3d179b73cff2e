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
    TFLITE: ["onnx2tf", "litert-torch"],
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
    # Otherwise only time and memory are known, and a wrong result has no fault.
    judged: bool = True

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


def faultless(
    measurements: list[Measurement], tool: str, own: str
) -> dict[str, tuple[Result, Result]]:
    """Their result and ours, for each model on which both ran without a fault."""
    return {
        m.model: (m.results[tool], m.results[own])
        for m in measurements
        if tool in m.results and not (m.results[tool].fault or m.results[own].fault)
    }


def summary_row(measurements: list[Measurement], tool: str, own: str) -> dict[str, str]:
    version = max(m.results[tool].version for m in measurements)
    name = f"**{tool}**" if tool == own else f"{tool} {version}"
    pairs = faultless(measurements, tool, own).values()
    costs = {
        "time": mean_text((theirs.seconds / ours.seconds for theirs, ours in pairs), 1),
        "memory": mean_text((theirs.peak_bytes / ours.peak_bytes for theirs, ours in pairs), 1),
    }
    if not measurements[0].judged:
        return {"tool": name, "converted": f"{len(pairs)}", **costs}
    return {
        "tool": name,
        "right": f"{len(pairs)}",
        "transposes": f"{sum(theirs.transposes for theirs, _ in pairs)}",
        "MB moved": f"{sum(theirs.moved for theirs, _ in pairs) / 1e6:.1f}",
        "Reaxis's MB": f"{sum(ours.moved for _, ours in pairs) / 1e6:.1f}",
        **costs,
        "latency": mean_text((theirs.latency for theirs, _ in pairs), 2),
    }


def print_time_ratios(measurements: list[Measurement]) -> None:
    """The worst model is the one on which Reaxis compares least well."""
    rows = []

    def add(title: str, ratios: dict[str, float], worst: Callable[..., str], digits: int) -> None:
        if ratios:
            model = worst(ratios, key=ratios.get)
            mean = mean_text(ratios.values(), digits)
            rows.append([title, len(ratios), mean, f"{ratios[model]:.{digits}f} ({model})"])

    for own in (NHWC, NCHW):
        pairs = faultless(measurements, "onnxruntime", own).items()
        ratios = {model: ours.seconds / theirs.warm_seconds for model, (theirs, ours) in pairs}
        add(f"{own} ÷ a warm onnxruntime", ratios, max, 2)
    for peer in GROUPS[TFLITE]:
        pairs = faultless(measurements, peer, TFLITE).items()
        ratios = {model: theirs.seconds / ours.seconds for model, (theirs, ours) in pairs}
        add(f"{peer} ÷ {TFLITE}", ratios, min, 1)
    print_table("Time to convert", ["ratio", "models", "geometric mean", "worst model"], rows)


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
    summary = [summary_row(measurements, tool, own) for tool, own in own_of.items()]
    print_table("Summary", list(summary[0]), (list(row.values()) for row in summary))
    print_time_ratios(measurements)
    if measurements[0].judged:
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
    print_by_model(
        "Seconds to TFLite (peak MB)",
        measurements,
        [tool for tool, own in own_of.items() if own == TFLITE],
        lambda result: f"{result.seconds:.3f} ({result.peak_bytes / 1e6:.0f})",
    )
    print_costs(measurements)


if __name__ == "__main__":
    print_tables(Path(sys.argv[1]))
