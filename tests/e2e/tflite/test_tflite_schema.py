"""Our schema against the one that LiteRT was generated from, both as flatc's Python."""

import inspect
import re
import subprocess
from pathlib import Path

import pytest
from ai_edge_litert import schema_py_generated as litert

SCHEMA = Path(__file__).parents[3] / "frontends/tflite/schema.fbs"
FIELD = re.compile(
    r"def (\w+)\(builder, \w+\):\s+builder\.Prepend(\w+)Slot\((\d+), .*, ([^,\n]+)\)"
)


def fields(source):
    """Each field's type, number and default, by table and name."""
    return {name.lower(): rest for name, *rest in FIELD.findall(source)}


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("schema")
    subprocess.run(["flatc", "--python", "-o", folder, SCHEMA], check=True)
    return {path.stem: path.read_text() for path in folder.rglob("*.py")}


def test_fields_have_litert_s_types_numbers_and_defaults(ours):
    mine = fields("\n".join(ours.values()))
    theirs = fields(inspect.getsource(litert))
    assert len(mine) > 150
    assert mine == {name: theirs.get(name) for name in mine}


def test_enums_have_litert_s_values(ours):
    mine = {
        (enum, name): int(value)
        for enum, source in ours.items()
        for name, value in re.findall(r"^    (\w+) = (\d+)$", source, re.MULTILINE)
    }
    assert len(mine) > 250
    assert mine == {(enum, name): getattr(getattr(litert, enum), name, None) for enum, name in mine}
