"""Latency of ONNX models against the first: latency.py SECONDS SOURCE.onnx OTHER.onnx...

ONNX Runtime runs them in turn on one thread, with all its optimizations. Prints a JSON list: the
median ratio of paired runs, for each other model.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import onnxruntime as ort

sys.path.append(str(Path(__file__).parents[1] / "judge"))
import score

MIN_ROUNDS = 9


def session_of(path: str) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    return ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def ratios(seconds: float, paths: list[str]) -> list[float]:
    feeds = score.make_feeds(score.load(Path(paths[0])), score.DEFAULT_DIMS)
    sessions = [session_of(path) for path in paths]
    times: list[list[float]] = [[] for _ in paths]
    order = list(range(len(paths)))
    end = time.monotonic() + seconds
    while len(times[0]) < MIN_ROUNDS or time.monotonic() < end:
        order.reverse()
        for i in order:
            # The first run brings the weights back into the cache.
            sessions[i].run(None, feeds)
            start = time.thread_time()
            sessions[i].run(None, feeds)
            times[i].append(time.thread_time() - start)
    return [
        statistics.median(b / a for a, b in zip(times[0], other, strict=True))
        for other in times[1:]
    ]


if __name__ == "__main__":
    print(json.dumps(ratios(float(sys.argv[1]), sys.argv[2:])))
