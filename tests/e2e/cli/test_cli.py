"""The command line: flags, exit codes, messages, and what happens to files."""

import os
import pty
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx_support import LAYOUTS, REAXIS, TESTS

ROOT = TESTS.parent
COMMANDS = ["convert", "info", "check", "explain", "opt", "run", "test", "reduce", "ops", "targets"]

MODEL = """graph(%x: f32[n, 3, 6, w]) {
  %k = constant f32[4, 3, 1, 1] seeded(1)
  %unread = neg(%x)
  %y = conv(%x, %k)
  return %y
}"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.rx").write_text(MODEL)


def reaxis(arguments, code=0, **options):
    words = arguments.split() if isinstance(arguments, str) else arguments
    run = subprocess.run([REAXIS, *words], capture_output=True, text=True, timeout=600, **options)
    assert run.returncode == code, run.stderr
    return run


def files():
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


def dumps(flags):
    run = reaxis(f"opt m.rx --passes=fold-constants,dce {flags}")
    return re.findall(r"// -+ IR (.*) -----", run.stderr)


def on_terminal(arguments, **environment):
    ours, theirs = pty.openpty()
    subprocess.run([REAXIS, *arguments.split()], stderr=theirs, env=environment, timeout=60)
    os.write(theirs, b".")
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    return shown


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    assert f"Example:\n  reaxis {command} " in reaxis(f"{command} --help").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_every_flag(command):
    flags = set(re.findall(r"--[a-z-]+", reaxis(f"{command} --help").stdout))
    manual = "".join(page.read_text() for page in ROOT.glob("docs/**/*.md"))
    assert flags <= set(re.findall(r"--[a-z-]+", manual))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Usage: reaxis"),
        ("frobnicate", "frobnicate"),
        ("convert m.rx", "--output is required"),
        ("convert m.rx -o out.txt", "out.txt: expected a name that ends in one of .onnx"),
        ("convert m.rx -o o.rx --to NHCX", "--to: expected a layout such as NCHW"),
        ("convert m.rx -o o.rx --layout relu=NHWC", "conv, conv_integer"),
        ("convert m.rx -o o.rx --layout conv=NHWC,HWXY", "--layout: expected a layout"),
        ("convert m.rx -o o.rx --input-layout z=NHWC", "no input is named `z`; the inputs are: x"),
        ("convert m.rx -o o.rx --output-layout z=NHWC", "the outputs are: y"),
        ("convert m.rx -o o.rx --dim batch=1", "the names are: n, w"),
        ("convert m.rx -o o.rx --assume batch=1", "the names are: n, w"),
        ("convert m.rx -o o.rx --dim n=-1", "expected NAME=SIZE"),
        ("convert m.rx -o o.rx --dim n=1 --dim n=2", "'n' is given twice"),
        ("convert m.rx -o o.rx --input-shape x=1x3x", "expected NAME=SHAPE"),
        ("convert m.rx -o o.rx --input-shape x=1x4x6", "fits f32[n, 3, 6, w], found [1, 4, 6]"),
        ("convert m.rx -o o.rx --input-shape x=1x3x6x6 --dim n=2", "cannot be both 2 and 1"),
        ("convert m.rx -o o.onnx --target tensorrt", "onnxruntime-cpu, onnxruntime-webgpu"),
        ("convert m.rx -o - --verify", "expected an output file"),
        ("opt", "expected a model"),
        ("opt m.rx --passes=dec", "unknown pass 'dec'; the passes are: convert-layout"),
        ("opt m.rx --passes=convert-layout{to=X}", "expected a layout"),
        ("opt m.rx --print-ir-after=dec", "unknown pass 'dec'"),
        ("run m.rx --input z=a.npy", "the inputs are: x"),
        ("check m.rx m.rx --rtol -1", "--rtol"),
        ("ops rleu", "unknown op 'rleu'"),
    ],
)
def test_bad_usage_exits_with_2_and_writes_nothing(arguments, message):
    before = files()
    assert message in reaxis(arguments, code=2).stderr
    assert files() == before


def test_convert_ends_with_a_summary():
    # 2 * (3 + 4) * 6 * 5 floats go through the two transposes.
    assert reaxis("convert m.rx --to nhwc -o out.RX --assume n=2 --assume w=5").stdout == (
        "wrote out.RX in NHWC\ntransposes:  0 -> 2\nbytes moved: 0 B -> 1.7 kB\n"
    )
    assert "%x: f32[n, 3, 6, w]" in Path("out.RX").read_text()


def test_convert_passes_layouts_on():
    run = reaxis("convert m.rx -o - --layout Conv=nhwc,hwio --input-layout AUTO")
    assert '{layout = "NHWC", kernel_layout = "HWIO"}' in run.stdout
    assert "note: Input `x` is now NHWC" in run.stderr


@pytest.mark.parametrize("flags", ["--dim n=2 --dim w=5", "--input-shape x=2x3x6x5"])
def test_fixed_extents_reach_the_declared_shapes(flags):
    reaxis("convert m.rx -o dynamic.onnx")
    reaxis(f"convert dynamic.onnx -o fixed.ONNX --to NHWC --verify {flags}")
    graph = onnx.load("fixed.ONNX", format="protobuf").graph
    ports = [*graph.input, *graph.output]
    shapes = [[dim.dim_value for dim in port.type.tensor_type.shape.dim] for port in ports]
    assert shapes == [[2, 3, 6, 5], [2, 4, 6, 5]]


def test_freezing_turns_defaults_into_constants():
    Path("m.rx").write_text("graph(%k: i8[n] default i8[2] [1, 2]) { %y = neg(%k) return %y }")
    assert "%k: i8[n] default" in reaxis("convert m.rx -o -").stdout
    frozen = reaxis("convert m.rx -o - --freeze-initializers").stdout
    assert "graph() {\n  %y = constant i8[2] [-1, -2]" in frozen


def test_opt_is_a_filter():
    once = reaxis("opt - -p dce -o -", input=MODEL).stdout
    assert "unread" not in once
    assert reaxis("opt - -o -", input=once).stdout == once
    assert reaxis("opt -", input="graph(", code=1).stderr.startswith("error: -:1:7: expected")


def test_dump_flags_pick_their_passes():
    assert dumps("") == []
    assert dumps("--print-ir-before=dce") == ["before dce"]
    assert dumps("--print-ir-after=dce,fold-constants") == ["after fold-constants", "after dce"]
    assert dumps("--print-ir-before-all") == ["before fold-constants", "before dce"]
    assert dumps("--print-ir-after-all") == ["after fold-constants", "after dce"]
    assert dumps("--print-ir-after-change") == ["after dce"]
    assert dumps("--print-ir-after-change --print-ir-after=fold-constants") == []


def test_passes_are_listed_and_timed():
    assert re.search(r"convert-layout .*\n    to=", reaxis("opt --list-passes").stdout)
    run = reaxis("convert m.rx -o o.rx --timing --print-ir-after=convert-layout")
    assert "IR after convert-layout" in run.stderr
    assert re.search(r"ms  convert-layout\n(.*\n)*.*ms  all passes\n$", run.stderr)


def test_the_rgba_example():
    assert reaxis(["run", ROOT / "examples/rgba.rx"]).stdout == (
        "image: i8[pixels: 3, rgba: 4] [[1, 1, 1, 0], [5, 5, 5, 0], [9, 9, 9, 0]]\n"
    )


@pytest.mark.parametrize(
    ("dtype", "array"),
    [
        ("f32", np.arange(24, dtype="f4").reshape(2, 3, 4)),
        ("f64", np.asfortranarray(np.arange(24.0).reshape(2, 3, 4))),
        ("f16", np.array([0.5], "f2")),
        ("i64", np.array(-7)),
        ("bool", np.array([[True, False]])),
        ("u8", np.zeros((0, 3), "u1")),
    ],
)
def test_npy_files_go_in_and_out(dtype, array):
    np.save("in.npy", array)
    reaxis("run - --input in.npy -o out.npy", input=f"graph(%x: {dtype}[*]) {{ return %x }}")
    np.testing.assert_array_equal(np.load("out.npy"), array, strict=True)


def test_run_fits_noise_to_the_given_inputs_and_keeps_outputs_in_their_folder():
    text = 'graph(%a: f32[n], %b: f32[n]) { %c = add(%a, %b) return %c as "../c", %b as "..:c" }'
    np.save("a.npy", np.array([10, 20, 30], "f4"))
    reaxis("run - --input a=a.npy -o out", input=text)
    noise = np.load("out/___c-1.npy")
    np.testing.assert_allclose(np.load("out/___c.npy"), noise + np.array([10, 20, 30]), rtol=1e-6)
    assert reaxis("run m.rx").stdout == reaxis("run m.rx").stdout
    assert reaxis("run m.rx").stdout != reaxis("run m.rx --seed 1").stdout


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-1], "expected 24 bytes"),
        (lambda data: data[:40], "the file ends inside its header"),
        (lambda data: data[1:], "not a .npy file"),
        (lambda data: data.replace(b"<f8", b">f8"), "expected little-endian numbers"),
    ],
)
def test_a_bad_npy_file_is_named(damage, message):
    np.save("a.npy", np.zeros(3))
    Path("a.npy").write_bytes(damage(Path("a.npy").read_bytes()))
    assert f"a.npy: {message}" in reaxis("run m.rx --input a.npy", code=1).stderr


@pytest.mark.parametrize("name", ["missing", "folder", "pipe", "empty", "cut", "text"])
def test_a_bad_model_gets_one_line_and_no_output(name):
    reaxis("convert m.rx -o whole.onnx")
    os.mkdir("folder.onnx")
    os.mkfifo("pipe.onnx")
    Path("empty.onnx").touch()
    Path("cut.onnx").write_bytes(Path("whole.onnx").read_bytes()[:90])
    Path("text.onnx").write_text("<html>Not found</html>")
    before = files()
    run = reaxis(f"convert {name}.onnx -o out.onnx", code=1)
    assert re.fullmatch(rf"error: {name}\.onnx: .+\n", run.stderr)
    assert run.stderr.count(".onnx") == 1
    assert files() == before


def test_names_from_a_model_cannot_steer_a_terminal():
    text = r'graph(%"\x1b[2J": f32[2]) { return }'
    assert "\x1b" not in reaxis("opt -", input=text).stdout
    assert "\x1b" not in reaxis("run - --input a=b", input=text, code=2).stderr


@pytest.mark.parametrize("flags", ["", "--verify"])
@pytest.mark.parametrize("name", ["m.rx", "m.onnx", "m.tflite"])
class TestNothingIsLost:
    @pytest.fixture(autouse=True)
    def model(self, folder, name):
        reaxis(f"convert m.rx -o {name}")

    def test_a_file_can_replace_itself_and_stays_private(self, name, flags):
        Path(name).chmod(0o600)
        names = files().keys()
        reaxis(f"convert {name} -o {name} --to NHWC {flags}")
        assert 'layout = "NHWC"' in reaxis(f"opt {name}").stdout
        assert Path(name).stat().st_mode & 0o777 == 0o600
        assert files().keys() == names

    def test_a_failed_write_leaves_the_previous_file(self, name, flags):
        def fill_the_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        before = files()
        run = reaxis(f"convert m.rx -o {name} --to NHWC {flags}", code=1, preexec_fn=fill_the_disk)
        assert run.stderr == f"error: {name}: cannot write: File too large\n"
        assert files() == before

    def test_an_output_that_cannot_be_made_is_named(self, name, flags):
        os.makedirs(f"taken/{name}")
        before = files()
        for output in [f"nowhere/{name}", f"taken/{name}"]:
            run = reaxis(f"convert m.rx -o {output} {flags}", code=1)
            assert run.stderr.startswith(f"error: {output}: cannot write: ")
        assert files() == before


def test_a_verified_output_spares_the_external_data_of_its_source():
    Path("m.rx").write_text(MODEL.replace("4, 3, 1, 1", "64, 3, 3, 3"))
    reaxis("convert m.rx -o whole.onnx")
    onnx.save(onnx.load("whole.onnx"), "m.onnx", save_as_external_data=True, location="m.onnx.data")
    weights = Path("m.onnx.data").read_bytes()
    reaxis("convert m.onnx -o m.onnx --to NHWC --verify")
    assert Path("m.onnx.data").read_bytes() == weights
    assert sorted(map(str, files())) == [
        "m.onnx",
        "m.onnx.1.data",
        "m.onnx.data",
        "m.rx",
        "whole.onnx",
    ]
    reaxis("check whole.onnx m.onnx")


def test_progress_and_colour_are_for_terminals():
    assert reaxis("convert m.rx -o o.rx").stderr == ""
    assert "\r\x1b[Kconvert-layout" in on_terminal("convert m.rx -o o.rx")
    assert re.search(r"\x1b\[\d+merror", on_terminal("opt missing.rx"))
    assert not re.search(r"\x1b\[\d*m", on_terminal("opt missing.rx", NO_COLOR="1"))


# Equal extents, so that no shape gives a fault away.
SQUARE_MODEL = """graph(%x: f32[1, 4, 4, 4]) {
  %k = constant f32[4, 4, 1, 1] [1, 2, 0, 0, 0, 1, 3, 0, 0, 0, 1, 4, -5, 0, 0, 1]
  %first = conv(%x, %k)
  %padded = pad(%first) {low = [0, 0, 1, 0], high = [0, 0, 0, 1]}
  %active = tanh(%padded)
  %tiled = tile(%active) {repeats = [1, 1, 2, 1]}
  %pooled = max_pool(%tiled) {window = [2, 2]}
  %y = reduce(%pooled) {kind = "sum_square", axes = [2, 3]}
  return %y
}"""


@pytest.mark.parametrize(
    ("right", "wrong", "node"),
    [
        ("repeats = [1, 2, 1, 1]", "repeats = [1, 1, 2, 1]", "tile `tiled`"),
        ("[0, 1, 0, 0], high = [0, 0, 1, 0]", "[0, 0, 1, 0], high = [0, 1, 0, 0]", "pad `padded`"),
        ('"OHWI"', '"IHWO"', "conv `first`"),
    ],
)
def test_check_names_the_node_with_a_planted_fault(right, wrong, node):
    Path("a.rx").write_text(SQUARE_MODEL)
    reaxis("convert a.rx --to NHWC -o b.rx")
    assert re.fullmatch(r"y: largest error \S+, matches\n", reaxis("check a.rx b.rx").stdout)
    text = re.sub(r" : f32.*", "", Path("b.rx").read_text())
    assert right in text
    Path("b.rx").write_text(text.replace(right, wrong))
    run = reaxis("check a.rx b.rx", code=1)
    assert "DIFFERS" in run.stdout
    assert f"made by {node}" in run.stderr


def test_check_sees_through_blocked_layouts():
    Path("a.rx").write_text(SQUARE_MODEL)
    reaxis("convert a.rx --to NCHW2c -o b.rx")
    Path("b.rx").write_text(Path("b.rx").read_text().replace("max_pool", "average_pool"))
    assert "made by max_pool `pooled`" in reaxis("check a.rx b.rx", code=1).stderr


def test_check_follows_tolerances():
    for name, value in [("a", 100), ("b", 101), ("nan", "nan")]:
        Path(f"{name}.rx").write_text(f"graph() {{ %y = constant f32[] {value} return %y }}")
    assert "largest error 1, DIFFERS" in reaxis("check a.rx b.rx", code=1).stdout
    reaxis("check a.rx b.rx --atol 1.1")
    reaxis("check a.rx b.rx --rtol 0.011")
    reaxis("check a.rx b.rx --rtol 0.009", code=1)
    reaxis("check a.rx nan.rx --atol 1e30", code=1)
    assert "no finite element" in reaxis("check nan.rx nan.rx").stdout


def test_check_and_verify_allow_for_changed_ports():
    Path("a.rx").write_text(MODEL.replace("n, 3, 6, w", "1, 3, 3, 3"))
    ports = "--input-layout NHWC --output-layout y=NHWC"
    assert "verified:" in reaxis(f"convert a.rx --to NHWC -o b.onnx --verify {ports}").stdout
    reaxis(f"check a.rx b.onnx {ports}")
    reaxis("check a.rx b.onnx", code=1)


def test_what_cannot_be_evaluated_is_not_called_a_success():
    Path("a.rx").write_text('graph(%x: f32[2]) { %y = opaque(%x) from {kind = "Odd"} return %y }')
    before = files()
    for arguments in ["check a.rx a.rx", "convert a.rx -o m.rx --verify"]:
        run = reaxis(arguments, code=1)
        assert "Odd `y`: the op has no definition" in run.stderr
        assert run.stdout == ""
    assert files() == before


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", sorted(path.stem for path in TESTS.glob("data/corpus/*.skel")))
def test_every_corpus_conversion_verifies(name, layout, corpus_model):
    run = reaxis(["convert", corpus_model(name), "--to", layout, "-o", "out.onnx", "--verify"])
    assert "verified:" in run.stdout
    os.remove("out.onnx")


@pytest.mark.parametrize("extension", ["onnx", "tflite"])
def test_watching_a_conversion_does_not_change_it(extension, corpus_model):
    """Only a graph that nobody watches is renumbered to save memory."""
    command = ["convert", corpus_model("yolo_style"), "--to=NHWC", "-o", f"out.{extension}"]
    written = []
    for flags in ([], ["--timing"], ["--json"]):
        reaxis(command + flags)
        written.append(Path(f"out.{extension}").read_bytes())
    assert len(set(written)) == 1


def test_an_output_is_whole_when_only_some_threads_can_start():
    def leave_room_for_two_stacks():
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_AS, (5 << 29, 5 << 29))

    Path("m.rx").write_text("graph() {\n%k = constant f32[6000000] seeded(1)\nreturn %k\n}")
    reaxis("opt m.rx -o source.onnx")
    reaxis("convert source.onnx -o free.onnx")
    for _ in range(30):
        reaxis("convert source.onnx -o limited.onnx", preexec_fn=leave_room_for_two_stacks)
        is_same = Path("limited.onnx").read_bytes() == Path("free.onnx").read_bytes()
        assert is_same


def test_an_op_that_is_written_as_nothing_leaves_its_operand_to_other_readers():
    Path("m.rx").write_text("""graph(%x: f32[n, 3], %y: i64[2]) {
      %0 = dims() {values = [n, 3]}
      %1 = add(%0, %0)
      %2 = slice(%1)
      %3 = flip(%y) {axes = [0]}
      %4 = add(%1, %3)
      return %2 as a, %4 as b
    }""")
    reaxis("opt m.rx -o m.onnx")
    inputs = {"x": np.zeros((5, 3), np.float32), "y": np.array([100, 200])}
    a, b = onnxruntime.InferenceSession("m.onnx").run(None, inputs)
    assert (a.tolist(), b.tolist()) == ([10, 6], [210, 106])
