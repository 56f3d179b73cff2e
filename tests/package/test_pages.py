"""Runs what the pages show, as they show it. .ci/readme-commands runs the README's `make` lines."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import score

ROOT = Path(__file__).parents[2]
PROJECT = """cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
add_executable(my_tool main.cpp)
"""


def blocks(language, *pages):
    """The fenced blocks of a language, of which each page must have some."""
    found = []
    for page in pages:
        text = (ROOT / page).read_text(encoding="utf-8")
        codes = re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
        assert codes, f"{page} has no {language} block"
        found += codes
    return found


@pytest.fixture(autouse=True)
def checkout(unet, tmp_path, monkeypatch):
    """A folder with what the pages take for granted."""
    monkeypatch.setenv("PATH", str(ROOT / "build"), prepend=os.pathsep)
    for folder in ("build", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    for name in ("model.onnx", "from_keras.onnx"):
        shutil.copy(unet, tmp_path / name)


def test_readme_commands(run, unet, assert_nhwc, tmp_path):
    lines = "".join(blocks("sh", "README.md")).splitlines()
    run("sh", "-ec", "\n".join(line for line in lines if not line.startswith("make ")))
    assert_nhwc(tmp_path / "model.nhwc.onnx")
    assert score.score(unet, tmp_path / "clean.onnx")["ok"]
    assert score.score(unet, tmp_path / "model.tflite")["ok"]


def test_guide_commands(run, unet, tmp_path):
    run("sh", "-ec", "".join(blocks("sh", "docs/guide/convert.md")))
    assert score.score(unet, tmp_path / "back.onnx")["ok"]


@pytest.mark.parametrize(
    "page", ["README.md", "docs/guide/explain.md", "docs/internals/example.md"]
)
def test_commands_print_what_is_shown(page, run):
    for session in re.split(r"^\$ ", "".join(blocks("console", page)), flags=re.MULTILINE)[1:]:
        command, _, shown = session.partition("\n")
        assert run("sh", "-ec", command).rstrip() == shown.rstrip(), command


@pytest.mark.parametrize("page", ["README.md", "docs/guide/python.md"])
def test_python(page, run, assert_nhwc, tmp_path):
    run(sys.executable, "-c", "".join(blocks("python", page)))
    assert_nhwc(tmp_path / "model.nhwc.onnx")


@pytest.mark.parametrize("page", ["README.md", "docs/guide/cpp.md"])
def test_cpp(page, prefix, cmake, run, assert_nhwc, tmp_path):
    (lines,) = [code for code in blocks("cmake", "docs/guide/cpp.md") if "find_package" in code]
    (tmp_path / "CMakeLists.txt").write_text(PROJECT + lines)
    for program in blocks("cpp", page):
        (tmp_path / "main.cpp").write_text(program)
        run(cmake(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}") / "my_tool")
    assert_nhwc(tmp_path / "model.nhwc.onnx")
