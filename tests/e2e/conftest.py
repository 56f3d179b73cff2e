"""Fixtures that the end-to-end tests share."""

import os
from pathlib import Path

import fill
import onnx
import pytest

CORPUS = Path(__file__).parents[1] / "data" / "corpus"


@pytest.fixture(scope="session")
def corpus_model(tmp_path_factory):
    """Gives the path of a runnable corpus model by name. REAXIS_CORPUS names a folder to keep."""
    folder = Path(os.environ.get("REAXIS_CORPUS") or tmp_path_factory.mktemp("corpus"))

    def path_of(name):
        path = folder / f"{name}.onnx"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            onnx.save(fill.fill(CORPUS / f"{name}.skel"), path)
        return path

    return path_of
