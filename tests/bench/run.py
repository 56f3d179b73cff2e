"""Measure Reaxis and its peers on the corpus, for the tables of docs/reference/benchmarks.md."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from corpus import TESTS, chosen_models, corpus_parser
from measure import Command, best_of, run
from tables import GROUPS, NCHW, NHWC, TFLITE, Measurement, Result, print_tables

HERE = Path(__file__).parent
REPEATS = 5

# The flags of Reaxis's own conversions.
OWN = {NCHW: ["--to", "NCHW"], NHWC: ["--to", "NHWC"], TFLITE: []}
PEERS = [peer for peers in GROUPS.values() for peer in peers]
# The peers whose files score.py cannot judge as they are.
JUDGES = {"onnx2tf": HERE / "score_onnx2tf.py", "litert-torch": HERE / "score_litert_torch.py"}


class Bench:
    """All tools on one model."""

    def __init__(self, source: Path, args: argparse.Namespace, folder: Path) -> None:
        self.source, self.args, self.folder = source, args, folder

    def file_of(self, tool: str) -> Path:
        extension = "tflite" if tool in (TFLITE, *GROUPS[TFLITE]) else "onnx"
        return self.folder / f"{tool}.{extension}"

    def run_own(self, tool: str) -> Result:
        file = self.file_of(tool)
        command: Command = [self.args.reaxis, "convert", self.source, "-o", file, *OWN[tool]]
        done = best_of(REPEATS, command, file)
        return Result("" if done.ok else "fails", done.seconds, done.peak_bytes)

    def run_peer(self, tool: str) -> Result:
        """ONNX Runtime is quick enough to get the best of as many runs as Reaxis does."""
        if tool == "litert-torch" and self.source.stem.startswith("keras_"):
            return Result("not PyTorch")
        runs = [self.run_peer_once(tool) for _ in range(REPEATS if tool == "onnxruntime" else 1)]
        best = min(runs, key=lambda result: result.seconds)
        best.warm_seconds = min(result.warm_seconds for result in runs)
        return best

    def run_peer_once(self, tool: str) -> Result:
        apart = {"onnx2tf": self.args.onnx2tf_python, "litert-torch": self.args.litert_torch_python}
        python = apart.get(tool, self.args.peers_python)
        command: Command = [python, HERE / "peers.py", tool, self.source, self.file_of(tool)]
        done = run(["timeout", self.args.timeout, *command])
        if not done.ok:
            print(f"  {tool} fails: {done.last_line[:200]}", file=sys.stderr)
            return Result("fails")
        return Result(peak_bytes=done.peak_bytes, **json.loads(done.last_line))

    def judge(self, tool: str, result: Result) -> None:
        script = JUDGES.get(tool, TESTS / "judge" / "score.py")
        flags = ["--nhwc"] if tool == NHWC else []
        line = run([sys.executable, script, self.source, self.file_of(tool), *flags]).last_line
        verdict = json.loads(line) if line.startswith("{") else None
        if verdict and verdict["ok"]:
            result.transposes, result.moved = verdict["transposes"], verdict["moved"]
            return
        print(f"  {tool} is rejected: {line[:200]}", file=sys.stderr)
        result.fault = "differs" if verdict else "invalid"

    def time_results(self, results: dict[str, Result]) -> None:
        right = [tool for tool, result in results.items() if not result.fault]
        timed = [tool for tool in (NCHW, *GROUPS[NCHW]) if tool in right]
        seconds = self.args.latency_seconds
        files = map(self.file_of, timed)
        ratios = run([sys.executable, HERE / "latency.py", seconds, self.source, *files])
        for tool, ratio in zip(timed, json.loads(ratios.last_line), strict=True):
            results[tool].latency = ratio
        if TFLITE in right and "onnx2tf" in right:
            pair: Command = [self.args.reaxis, self.source, self.file_of("onnx2tf")]
            ratio = run([sys.executable, HERE / "tflite_latency.py", seconds, *pair]).last_line
            results[TFLITE].latency = float(ratio)

    def measure(self) -> Measurement:
        copy = self.folder / "copy"
        copying = best_of(REPEATS, ["cp", "--reflink=never", self.source, copy], copy)
        results = {tool: self.run_own(tool) for tool in OWN}
        results |= {tool: self.run_peer(tool) for tool in self.args.peers}
        judged = not self.args.times_only
        if judged:
            for tool, result in results.items():
                if not result.fault and self.file_of(tool).exists():
                    self.judge(tool, result)
            self.time_results(results)
        file_bytes = self.source.stat().st_size
        return Measurement(self.source.stem, file_bytes, copying.seconds, results, judged)


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--peers-python", default=sys.executable)
    parser.add_argument("--onnx2tf-python", default=sys.executable)
    parser.add_argument("--litert-torch-python", default=sys.executable)
    parser.add_argument("--times-only", action="store_true", help="neither judge nor run results")
    parser.add_argument("--latency-seconds", default="3")
    parser.add_argument("--timeout", default="300", help="seconds for a peer on a model")
    parser.add_argument("--record", type=Path, default="build/bench.jsonl", help="for tables.py")
    args = parser.parse_args()

    with args.record.open("w") as record:
        for source in chosen_models(args):
            print(f"measuring {source.stem}", file=sys.stderr)
            with tempfile.TemporaryDirectory() as folder:
                measurement = Bench(source, args, Path(folder)).measure()
            print(measurement.to_json(), file=record, flush=True)
    print_tables(args.record)


if __name__ == "__main__":
    main()
