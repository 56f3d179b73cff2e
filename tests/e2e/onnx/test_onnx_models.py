"""Whole models through `convert`, judged by ONNX Runtime."""

import csv

import pytest
from onnx_support import LAYOUTS, TESTS, converted, judged, saved

CASES = sorted((TESTS / "data" / "cases").glob("*.onnxtxt"))
with (TESTS / "data" / "corpus" / "moved_bytes.tsv").open() as table:
    PEERS = {row["model"]: row for row in csv.DictReader(table, delimiter="\t")}
QUICK = {"keras_unet_raw", "segformer_b0_dynamic", "shufflenet_v2", "style_transfer"}
CORPUS = [pytest.param(name, marks=[] if name in QUICK else pytest.mark.slow) for name in PEERS]


def best_peer(name, layout):
    """The fewest bytes that another tool leaves."""
    figures = [
        figure
        for column, figure in PEERS[name].items()
        if column.startswith(layout.lower()) and not column.endswith("estimate")
    ]
    return min(int(figure) for figure in figures if figure != "fails")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_case(case, layout, tmp_path):
    result = converted(saved(case.read_text(), tmp_path), tmp_path, "--to", layout)
    judged(case, result, layout == "NHWC")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", CORPUS)
def test_corpus(name, layout, corpus_model, tmp_path):
    source = corpus_model(name)
    result = converted(source, tmp_path, "--to", layout)
    assert judged(source, result, layout == "NHWC")["moved"] <= best_peer(name, layout)
    result.unlink()
