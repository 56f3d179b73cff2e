"""The flags that choose models of the corpus, and those models with their weights filled in."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from measure import run

TESTS = Path(__file__).parent.parent
SKELETONS = {path.stem: path for path in sorted((TESTS / "data" / "corpus").glob("*.skel"))}


def corpus_parser(
    description: str | None, models: Sequence[str] = tuple(SKELETONS)
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--reaxis", default="build/reaxis")
    parser.add_argument("--corpus", type=Path, default="build/corpus", help="for filled models")
    parser.add_argument("--models", nargs="+", choices=models, default=models)
    return parser


def chosen_models(args: argparse.Namespace) -> Iterator[Path]:
    """Each is filled when it is first needed."""
    for model in args.models:
        source = args.corpus / f"{model}.onnx"
        if not source.exists():
            run([sys.executable, TESTS / "judge" / "fill.py", args.corpus, SKELETONS[model]])
        yield source
