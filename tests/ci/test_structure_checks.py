"""CI's checks of the sources' structure, each on a small tree with a planted fault."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / ".ci"


def plant(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def run(script: str, *arguments: Path) -> tuple[int, str]:
    command = [sys.executable, str(SCRIPTS / script), *map(str, arguments)]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    return result.returncode, result.stdout


@pytest.mark.parametrize(
    ("source", "header", "allowed"),
    [
        ("core/ops/a.cpp", "core/ir/b.h", True),
        ("core/ir/a.cpp", "core/ops/b.h", False),
        ("core/eval/a.h", "passes/manager/b.h", False),
        ("core/eval/a.cpp", "passes/include/reaxis/pass.h", False),
        ("frontends/onnx/ops/a.cpp", "frontends/onnx/b.h", True),
        ("frontends/onnx/a.cpp", "frontends/tflite/b.h", False),
        ("frontends/tflite/a.cpp", "frontends/onnx/b.h", False),
        ("frontends/onnx/a.cpp", "frontends/include/reaxis/text.h", False),
        ("frontends/driver/a.cpp", "frontends/include/reaxis/text.h", True),
        ("frontends/cli/a.cpp", "tests/support/b.h", False),
    ],
)
def test_an_include_goes_down(tmp_path: Path, source: str, header: str, allowed: bool) -> None:
    plant(tmp_path, {source: f'#include "{header.split("include/")[-1]}"\n', header: ""})
    code, output = run("folder_order.py", tmp_path)
    assert code == (0 if allowed else 1)
    assert (f"{source}: includes {header}" in output) != allowed


def test_a_new_folder_needs_a_place(tmp_path: Path) -> None:
    plant(tmp_path, {"passes/new/a.cpp": ""})
    code, output = run("folder_order.py", tmp_path)
    assert code == 1
    assert "passes/new has no place in the order" in output


@pytest.mark.parametrize("name", ["b.cpp", "b.h"])
def test_an_include_that_only_a_neighbour_has_is_missed(tmp_path: Path, name: str) -> None:
    unit = tmp_path / "unit.cpp"
    entry = {"file": str(unit), "command": f"c++ -Werror -o unit.o -c {unit}"}
    plant(
        tmp_path,
        {
            "compile_commands.json": json.dumps([entry]),
            "unit.cpp": f'#include "a.h"\n#include "{name}"\n',
            "a.h": "#pragma once\nstruct Needed {};\n",
            name: '#include "a.h"\nNeeded b;\n',
        },
    )
    assert run("compile_alone.py", tmp_path, tmp_path / name)[0] == 0
    plant(tmp_path, {name: "Needed b;\n"})
    code, output = run("compile_alone.py", tmp_path, tmp_path / name)
    assert code == 1
    assert "Needed" in output
