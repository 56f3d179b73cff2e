"""`reaxis test`, its CMake function, and the dumps that show what a pass did."""

import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from onnx_support import REAXIS, TESTS, reaxis

CASE = """// passes: dce
graph(%x: f32[2]) {
  %unread = neg(%x)
  %y = relu(%x)
  return %y
}
"""
BLOCK = """
// expected:
// graph(%x: f32[2]) {
//   %y = relu(%x) : f32[2]
//   return %y
// }
"""
STALE = CASE + BLOCK.replace("relu", "abs")
ODD_NAME = '-it\'s <a> "b" & $(touch ran) `touch ran` $<0:é>.rx'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def test_a_folder_runs_each_case_once_and_goes_on_after_a_failure():
    put("ir/a.rx", "graph() { return %y }")
    put("ir/b/c.RX", CASE + BLOCK)
    put("ir/d.rx", STALE)
    for ignored in ("ir/._a.rx", "ir/.git/a.rx", "ir/notes.txt"):
        put(ignored, "?")
    log = reaxis("test", "ir", "./ir/b/c.RX", code=1)
    assert "FAILED ir/a.rx: ir/a.rx:1:18: this value is not defined" in log
    assert "-  %y = abs(%x) : f32[2]\n+  %y = relu(%x) : f32[2]\n" in log
    assert "1 passed, 2 failed" in log
    assert Path("ir/d.rx").read_text() == STALE


def test_a_new_case_fails_until_it_is_blessed():
    put("a.rx", CASE)
    reaxis("test", "a.rx", code=1)
    assert "1 passed, 0 failed, 1 blessed" in reaxis("test", "a.rx", "--bless")
    assert Path("a.rx").read_text() == CASE + BLOCK
    assert "0 blessed" in reaxis("test", "a.rx", "--bless")


def test_a_wrong_value_is_not_blessed():
    wrong = "// value: y = f32[2] [7, 7]\n" + STALE
    put("a.rx", wrong)
    assert "does not have its stated value" in reaxis("test", "a.rx", "--bless", code=1)
    assert Path("a.rx").read_text() == wrong


def test_the_command_that_blesses_keeps_a_name_as_text():
    put(ODD_NAME, STALE)
    (command,) = re.findall(r"run: (.*)", reaxis("test", "--", ODD_NAME, code=1))
    subprocess.run(command, shell=True, check=True)
    assert os.listdir() == [ODD_NAME]
    assert Path(ODD_NAME).read_text() == CASE + BLOCK


def test_junit_has_every_case_and_its_failure():
    put("ir/good.rx", CASE + BLOCK)
    put(f"ir/{ODD_NAME}", STALE)
    Path("ir/z.rx").write_bytes(b"graph \x01\xff\xef\xbf\xbf ]]>")
    reaxis("test", "ir", "--junit", "results.xml", code=1)
    (suite,) = ElementTree.parse("results.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")
    assert [(case.get("name"), len(case)) for case in suite] == [
        (ODD_NAME, 1),
        ("good.rx", 0),
        ("z.rx", 1),
    ]
    assert "+  %y = relu(%x)" in suite[0][0].text


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \t\n").rstrip(),
        lambda text: text.replace("// ", "//"),
        lambda text: text.replace("// ", "  //   "),
    ],
)
def test_a_case_may_be_saved_in_any_way(saved):
    put("a.rx", saved(CASE + BLOCK))
    assert "0 blessed" in reaxis("test", "a.rx", "--bless")
    put("a.rx", saved(STALE))
    reaxis("test", "a.rx", code=1)


def test_blessing_keeps_windows_line_ends():
    put("a.rx", STALE.replace("\n", "\r\n"))
    reaxis("test", "a.rx", "--bless")
    assert Path("a.rx").read_bytes().decode() == (CASE + BLOCK).replace("\n", "\r\n")


def test_a_block_of_the_first_release_passes_and_can_be_respelled():
    old = (TESTS / "data" / "released" / "expected_ir.rx").read_text()
    put("a.rx", old.replace("//   return %2", "//   return %1"))
    reaxis("test", "a.rx", code=1)
    put("a.rx", old)
    reaxis("test", "a.rx")
    assert "1 blessed" in reaxis("test", "a.rx", "--bless")
    assert "stop = [end, end, 2, end]" in Path("a.rx").read_text()
    reaxis("test", "a.rx")


def test_a_case_finds_the_files_beside_it():
    put("ir/npu.json", reaxis("targets", "xnnpack"))
    put("ir/a.rx", "// passes: check{target=npu.json}\n" + CASE + BLOCK)
    reaxis("test", "ir")


@pytest.mark.parametrize(
    ("arguments", "message", "code"),
    [
        ("none", "none: there is no such file or folder", 1),
        ("empty", "empty: expected a folder with .rx files", 1),
        ("--junit a.rx a.rx", "found the test a.rx", 2),
        ("a.rx --junit empty", "found a folder", 1),
    ],
)
def test_a_wrong_path_is_an_error(arguments, message, code):
    put("a.rx", CASE + BLOCK)
    Path("empty").mkdir()
    assert message in reaxis("test", *arguments.split(), code=code)
    assert Path("a.rx").read_text() == CASE + BLOCK


def test_ctest_runs_and_blesses_a_folder():
    put("my [ir]/good.rx", CASE + BLOCK)
    put(f"my [ir]/sub/{ODD_NAME}", STALE)
    put(
        "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.25)
        project(user NONE)
        enable_testing()
        add_executable(reaxis::program IMPORTED)
        set_target_properties(reaxis::program PROPERTIES IMPORTED_LOCATION [[{REAXIS}]])
        include([[{TESTS.parent}/frontends/package/reaxis-ir-tests.cmake]])
        reaxis_add_ir_tests(mine "my [ir]")""",
    )

    def run(command):
        return subprocess.run(command.split(), capture_output=True, text=True).stdout

    assert "written to" in run("cmake -S . -B build -G Ninja")
    assert "1 tests failed out of 2" in run("ctest --test-dir build")
    put("my [ir]/sub/new.rx", CASE)
    assert "2 blessed" in run("cmake --build build --target mine_bless")
    assert "0 tests failed out of 3" in run("ctest --test-dir build -L mine")
    assert not list(Path().rglob("ran"))


def test_a_diff_shows_only_the_passes_that_change_something():
    put("a.rx", CASE)
    log = reaxis("opt", "a.rx", "-p", "simplify,dce,dce", "--print-ir-diff", "-o", "b.rx")
    assert re.findall("IR (.*) -----", log) == ["changed by dce"]
    assert re.findall("^[-+].*", log, re.MULTILINE) == ["-  %unread = neg(%x) : f32[2]"]
    only = ["--print-ir-diff", "--print-ir-after=simplify"]
    assert "-----" not in reaxis("opt", "a.rx", "-p", "simplify,dce", *only)


def test_a_folder_of_dumps_has_the_last_run_and_keeps_other_files():
    put("a.rx", CASE)
    put("dumps/007-mine.rx", CASE)
    reaxis("opt", "a.rx", "-p", "simplify,narrow,dce", "--print-ir-dir", "dumps")
    reaxis("opt", "a.rx", "-p", "dce", "--print-ir-dir", "dumps")
    assert sorted(os.listdir("dumps")) == ["000-input.rx", "001-dce.rx", "007-mine.rx"]
    assert "neg(" in reaxis("opt", "dumps/000-input.rx")
    assert "neg(" not in reaxis("opt", "dumps/001-dce.rx")
    put("dumps/001-dce.rx", CASE)
    assert "001-dce.rx" in reaxis("opt", "a.rx", "-p", "dce", "--print-ir-dir", "dumps", code=1)
    assert Path("dumps/001-dce.rx").read_text() == CASE
