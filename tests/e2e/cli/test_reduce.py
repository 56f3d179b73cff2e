"""`reaxis reduce`, and the failures that suggest it."""

import os
import re
import signal
import subprocess
from pathlib import Path

import onnx
import pytest
from onnx_support import REAXIS, reaxis

# In half precision the weights are 1000, so the difference loses them.
MODEL = """graph(%x: f32[n, 20, 6, 6]) {
  %a = relu(%x)
  %b = sigmoid(%a)
  %w = constant f32[20, 20, 1, 1] 1000.2
  %v = constant f32[20, 20, 1, 1] 1000
  %c = conv(%b, %w)
  %d = conv(%b, %v)
  %e = sub(%c, %d)
  %f = abs(%e)
  %y = max_pool(%f) {window = [2, 2]}
  return %y
}"""
LOSSY = ["--weights", "float16", "--verify"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in ("work", "temporary files"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary files"))
    Path("m.rx").write_text(MODEL)
    yield
    assert os.listdir(tmp_path / "temporary files") == []


def ops(path):
    return sorted(re.findall(r"= (\w+)\(", reaxis("opt", path)))


def reduce(test, *flags, output="small.rx", code=0):
    return reaxis("reduce", "m.rx", "--test", test, "-o", output, *flags, code=code)


def test_a_failed_verification_suggests_a_command_that_works():
    name = 'it\'s "a" $(touch ran) `touch ran` $1'
    Path(f"-{name}.rx").write_text(MODEL.replace("[n,", '["$(touch ran) \'",'))
    Path("small.rx").write_text("mine")
    flags = [*LOSSY, "--assume", "$(touch ran) '=2", "--print-ir-dir", "dumps"]
    log = reaxis("convert", "-o", f"{name}.tflite", *flags, "--", f"-{name}.rx", code=1)
    dumps = {path: path.read_text() for path in Path("dumps").iterdir()}
    assert any(path.name.endswith("-check.rx") for path in dumps)

    shown = subprocess.check_output(log.split("run:\n")[1], shell=True, text=True)
    assert "differs from the source" in shown
    assert "reduce " not in shown
    assert set(os.listdir()) == {"m.rx", f"-{name}.rx", "dumps", "small.rx", "small2.rx"}
    assert dumps == {path: path.read_text() for path in Path("dumps").iterdir()}
    assert ops("small2.rx") == ["conv", "conv", "sub"]
    assert "differs" in reaxis("convert", "small2.rx", "-o", "out.tflite", *LOSSY, code=1)


def test_other_failures_suggest_nothing():
    Path("kept.rx").write_text("graph(%x: f32[2]) { %y = opaque(%x) : f32[2] return %y }")
    log = reaxis("convert", "kept.rx", "-o", "out.rx", "--verify", code=1)
    assert "cannot run the source" in log
    assert "reduce" not in log


def test_the_model_is_the_last_argument_unless_the_command_places_it():
    assert "ops:  7 -> 1" in reduce("! grep -q sigmoid")
    assert ops("small.rx") == ["sigmoid"]
    reduce('! cat "$1" | grep -q max_pool')
    assert ops("small.rx") == ["max_pool"]


def test_the_command_gets_the_format_of_the_output():
    reduce("! grep -q MaxPool", output="small.onnx")
    onnx.checker.check_model("small.onnx", full_check=True)
    assert [node.op_type for node in onnx.load("small.onnx").graph.node] == ["MaxPool"]


@pytest.mark.parametrize(
    ("test", "flags"),
    [
        ('grep -q sigmoid "$1" && exit 3; exit 4', []),
        ('grep -q sigmoid "$1" && kill -KILL $$; exit 1', []),
        ('grep -q sigmoid "$1" && echo this >&2; exit 1', ["--match", "this"]),
        ('grep -q sigmoid "$1" && sleep 600; exit 1', ["--timeout", "0.5"]),
    ],
)
def test_only_the_same_failure_counts(test, flags):
    Path("m.rx").write_text("graph(%x: f32[]) { %a = sigmoid(%x) %y = neg(%a) return %y }")
    reduce(test, *flags)
    assert ops("small.rx") == ["sigmoid"]


def test_a_command_that_always_fails_gets_a_note():
    assert "it fails without any op" in reduce("false")


@pytest.mark.parametrize(
    ("test", "flags", "output", "message", "code"),
    [
        ("true", [], "small.rx", "but it succeeds", 1),
        ("true", [], "small.onnx", "give -o FILE.rx", 1),
        ("false", ["--match", "x"], "small.rx", "lacks the text of --match", 1),
        ("./no-such-program", [], "small.rx", "cannot run the command", 1),
        (" ", [], "small.rx", "expected a command", 2),
        ("false", [], "./m.rx", "would be lost", 2),
        ("false", [], "small.dot", "expected a model file", 2),
    ],
)
def test_a_reduction_that_cannot_start_writes_nothing(test, flags, output, message, code):
    assert message in reduce(test, *flags, output=output, code=code)
    assert os.listdir() == ["m.rx"]
    assert Path("m.rx").read_text() == MODEL


def test_an_interrupt_keeps_the_smallest_model_so_far():
    os.mkfifo("../waiting")
    test = 'grep -q max_pool "$1" || test ! -e first || { echo > ../waiting; sleep 600; }; '
    command = [REAXIS, "reduce", "m.rx", "-o", "small.rx", "--test", test + "touch first; exit 1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        Path("../waiting").read_text()
        run.send_signal(signal.SIGTERM)
        assert "small.rx holds the smallest model so far: interrupted" in run.stderr.read()
    assert run.returncode == 1
    assert "max_pool" in ops("small.rx")
