"""The first seeds of the differential test, and faults that it has to find."""

import os
import signal
from contextlib import closing

import pytest
from differential.campaign import campaign
from differential.chains import chains_of, judge
from differential.generate import generate
from differential.worker import Crash, Worker
from onnx_support import REAXIS, kinds

SEEDS = range(400)


def planted(folder, script):
    """A program in Reaxis's place. To convert, it gets the source as $2 and the result as $4."""
    path = folder / "planted"
    path.write_text(f"#!/bin/bash\nexport LC_ALL=C\n{script}\n")
    path.chmod(0o755)
    return path


def test_random_graphs_keep_their_values(tmp_path):
    results = campaign(REAXIS, SEEDS, tmp_path, os.cpu_count())
    findings = [(seed, finding) for seed, found in results for finding in found]
    failures = [f"seed {seed}: {finding}" for seed, finding in findings if finding.kind != "limit"]
    assert not failures, "\n".join([*failures, f"The graphs are in {tmp_path}."])
    assert len(findings) < 0.15 * len(SEEDS), "too many graphs are refused to test much"


@pytest.fixture
def subtracting(tmp_path):
    """Reaxis with a fault: it takes each Add of an ONNX file for a Sub."""
    edit = r"""[[ $2 == *.onnx ]] && sed -i 's/"\x03Add/"\x03Sub/g' "$2" """
    return planted(tmp_path, f'{edit}\nexec "{REAXIS}" "$@"')


@pytest.fixture(scope="module")
def seed_that_adds():
    """The first graph that ends in an exact Add, has more than that, and converts to TFLite."""
    for seed in SEEDS:
        case = generate(seed)
        *others, last = case.steps
        adds = last.node.op_type == "Add" and not last.results[0].slack
        if adds and others and judge(REAXIS, case, ("tflite",)) is None:
            return seed
    raise LookupError


@pytest.mark.parametrize(
    ("hop", "runtime"),
    [("onnx", "ONNX Runtime"), ("tflite", "LiteRT's kernels"), ("rx", "the evaluator")],
)
def test_a_wrong_value_is_found_in_each_format(subtracting, seed_that_adds, hop, runtime):
    assert judge(subtracting, generate(seed_that_adds), (hop,)).kind == f"wrong on {runtime}"


def test_a_failing_graph_is_shrunk_and_saved(subtracting, seed_that_adds, tmp_path):
    ((seed, findings),) = campaign(subtracting, [seed_that_adds], tmp_path, 1)
    assert len(findings) == len(chains_of(seed))
    assert kinds(tmp_path / f"{seed}_0.onnx") == kinds(tmp_path / f"{seed}_1.onnx") == ["Add"]


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ('sed s/Add/Odd/g "$2" >"$4"', "fails on ONNX Runtime"),
        ("printf 'error: cannot write 1 part as TFLite:\\n  Add: no' >&2; exit 1", "refused"),
        (
            "printf 'error: cannot write 1 part as TFLite:\\n  Add: not for f64' >&2; exit 1",
            "limit",
        ),
        ("kill -KILL $$", "refused"),
    ],
)
def test_only_a_listed_refusal_is_no_failure(seed_that_adds, tmp_path, script, kind):
    assert judge(planted(tmp_path, script), generate(seed_that_adds), ("onnx",)).kind == kind


def test_a_worker_outlives_a_crash():
    with closing(Worker()) as worker:
        with pytest.raises(Crash):
            worker.call(signal.raise_signal, signal.SIGKILL)
        assert worker.call(abs, -3) == 3
