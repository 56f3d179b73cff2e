"""The installed wheel. ONNX and ONNX Runtime share the process, as they do for users."""

import _thread
import functools
import operator
import re
import signal
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
import reaxis
import score

TILE = """graph(%x: f32[n, 3, 4, 5]) {
  %p = max_pool(%x) {window = [2, 2]}
  %y = tile(%p) {repeats = [1, 2, 1, 1]}
  return %y
}"""
# What every manylinux system has.
BASE_LIBRARIES = r"linux-vdso|ld-linux|lib(c|m|z|dl|pthread|gcc_s|stdc\+\+)\.so"


@pytest.fixture
def tile(tmp_path):
    reaxis.Graph.parse(TILE).save(tmp_path / "tile.rx")
    return tmp_path / "tile.rx"


def test_wheel_works_alone_in_a_new_environment(root, run, unet, tmp_path):
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", "--no-index", *root.glob("build/wheels/*.whl"))
    run("env/bin/reaxis", "convert", unet, "--to", "NHWC", "-o", "out.onnx")
    assert score.score(unet, tmp_path / "out.onnx", nhwc=True)["ok"]
    assert run("env/bin/reaxis", "--version") == f"reaxis {reaxis.__version__}\n"
    run("env/bin/reaxis", "convert", "--nonsense", code=2)
    (module,) = tmp_path.glob("env/lib/*/site-packages/reaxis/_native*.so")
    for line in run("ldd", module).splitlines():
        assert "reaxis.libs" in line or re.search(BASE_LIBRARIES, line), line


def test_verify_takes_arrays(unet):
    port = onnx.load(unet).graph.input[0]
    shape = [dim.dim_value or 1 for dim in port.type.tensor_type.shape.dim]
    assert reaxis.convert(unet, verify=True, input={port.name: np.ones(shape, np.float32)})
    with pytest.raises(reaxis.UsageError, match=r"^input: .*expected a shape that fits"):
        reaxis.convert(unet, verify=True, input={port.name: np.ones(3, np.float32)})


def test_every_kind_of_model_gives_the_same_result(unet, tmp_path):
    result = tmp_path / "out.onnx"
    summary = reaxis.convert(unet, result, to="NCHW", verify=True)
    verdict = score.score(unet, result)
    assert verdict["ok"]
    assert summary.after == reaxis.Movement(verdict["transposes"], 368256)
    assert summary.largest_error < 1e-4
    assert reaxis.convert(str(unet), to="NCHW") == result.read_bytes()
    assert reaxis.convert(unet.read_bytes(), to="NCHW") == result.read_bytes()
    assert reaxis.convert(onnx.load(unet), to="NCHW") == onnx.load(result)


def test_options_are_the_flags(tile, run, tmp_path):
    reaxis.convert(
        tile,
        tmp_path / "a.rx",
        layout={"max_pool": "NHWC"},
        input_layout={"x": "NHWC"},
        output_layout="auto",
        input_shape={"x": (2, 3, 4, 5)},
    )
    flags = "--layout max_pool=NHWC --input-layout x=NHWC --output-layout auto"
    flags += " --input-shape x=2x3x4x5"
    run(sys.executable, "-m", "reaxis", "convert", tile, "-o", "b.rx", *flags.split())
    assert "f32[2, 4, 5, 3]" in (tmp_path / "a.rx").read_text()
    assert (tmp_path / "a.rx").read_text() == (tmp_path / "b.rx").read_text()


def test_the_interface_options_are_the_flags(tile, run, tmp_path):
    reaxis.convert(
        tile,
        tmp_path / "a.rx",
        start_at="x",
        stop_at=["p"],
        rename={"x": "image"},
        input_type=np.uint8,
        output_type={"p": np.dtype("float16")},
        reverse_channels=True,
        mean={"image": np.float32([1, 2, 3]).reshape(3, 1, 1)},
        std=255,
    )
    flags = "--start-at x --stop-at p --rename x=image --input-type u8 --output-type p=f16"
    flags += " --reverse-channels image --mean image=1,2,3 --std 255"
    run(sys.executable, "-m", "reaxis", "convert", tile, "-o", "b.rx", *flags.split())
    assert (tmp_path / "a.rx").read_text() == (tmp_path / "b.rx").read_text()
    info = reaxis.info(tmp_path / "a.rx")
    assert info.inputs == [reaxis.Port("image", "u8", ["n", 3, 4, 5], "NCHW", None, False)]
    assert str(info) == run(sys.executable, "-m", "reaxis", "info", "a.rx")


def test_op_rules_hold_only_for_their_own_call(tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17, "v" : 1]>
        main (float[3,4] x) => (float[3,4] y)
        { a = Transpose (x) b = v.Swish (a) y = Transpose <perm = [1, 0]> (b) }""")
    rules = tmp_path / "vendor.rules"
    rules.write_text("reaxis op-rules 1\nv.Swish: (...) -> (...)\n")

    def count_nodes(files):
        return len(reaxis.convert(model, op_rules=files).graph.node)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count_nodes, [rules, [], [str(rules)], []] * 4)) == [1, 3] * 8


def test_external_data_is_never_dropped(unet, tmp_path):
    source = tmp_path / "source.onnx"
    onnx.save(onnx.load(unet), source, save_as_external_data=True, location="source.data")
    result = tmp_path / "result.onnx"
    result.write_bytes(reaxis.convert(source, to="NHWC"))
    (tmp_path / "source.data").unlink()
    assert score.score(unet, result, nhwc=True)["ok"]
    with pytest.raises(reaxis.Error, match="give the model's path"):
        reaxis.convert(source.read_bytes())


def test_models_in_memory_need_no_temporary_file(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    source = reaxis.Graph.parse(TILE).to_bytes("onnx")
    given = {"x": np.ones((2, 3, 4, 5), np.float32)}
    tflite = reaxis.convert(source, format="tflite", verify=True, input=given)
    assert tflite[4:8] == b"TFL3"
    assert reaxis.check(source, tflite, input=given)
    assert reaxis.check_target(tflite, "xnnpack").operators > 0
    assert reaxis.explain(source, to="NHWC").transposes
    assert reaxis.convert(onnx.load_from_string(source), format="tflite") == tflite
    with pytest.raises(reaxis.UsageError, match=r"^input: no input is named `z`"):
        reaxis.check(source, tflite, input={"z": given["x"]})
    with pytest.raises(reaxis.UsageError, match="found both"):
        reaxis.convert(source, tmp_path / "out.onnx", format="tflite")


def test_a_graph_converts_with_further_passes():
    graph = reaxis.Graph.parse(TILE)
    result, summary = graph.convert(to="NHWC", before_layout="infer-shapes{dim=n=2}")
    assert "f32[2, 3, 3, 4]" in str(result)
    assert summary.after == reaxis.Movement(2, 4 * 2 * (3 * 4 * 5 + 3 * 3 * 4))
    assert "NHWC" not in str(graph)
    with pytest.raises(reaxis.UsageError, match=r"^after_layout: "):
        graph.convert(after_layout="nonsense")


def test_explain(tile, tmp_path):
    found = reaxis.explain(tile, to="NHWC", assume={"n": 2}, report=tmp_path / "page.html")
    first = found.transposes[0]
    assert (first.tensor, first.bytes) == ("x", 2 * 3 * 4 * 5 * 4)
    assert list(map(str, first.demands)) == [
        "input `x` is fixed as NCHW",
        "max_pool `p` needs NHWC",
    ]
    saved = reaxis.Movement(1, first.bytes)
    assert reaxis.Suggestion(["--input-layout", "x=NHWC"], saved) in found.suggestions
    assert "optimal among" in str(found)
    assert (tmp_path / "page.html").exists()


def test_check(tile, tmp_path):
    other = tmp_path / "other.rx"
    reaxis.convert(tile, other, to="NHWC", input_layout="NHWC")
    assert reaxis.check(tile, other, input_layout="NHWC", dim={"n": 2})
    other.write_text(TILE.replace("tile(%p)", "tile(%q)").replace("%y =", "%q = abs(%p)\n%y ="))
    ones = np.ones((1, 3, 4, 5), np.float32)
    assert reaxis.check(tile, other, input={"x": ones})
    result = reaxis.check(tile, other, input={"x": -ones})
    assert not result
    assert result.outputs[0].largest_error == 2
    assert reaxis.check(tile, other, input={"x": -ones}, atol=2.5)


def test_decisions(tile, tmp_path):
    summary = reaxis.convert(tile, tmp_path / "out.onnx", to="NHWC")
    pooled = next(place for place in summary.values if place.name == "p")
    assert (pooled.holder, pooled.layout, pooled.perm) == ("p", "acdb", [0, 2, 3, 1])
    assert (summary.ops[0].op, summary.ops[0].layout) == ("max_pool", "NHWC")


def test_forms(tmp_path):
    source, output = (
        Path(__file__).parents[1] / "ir/forms/columns_as_batch.rx",
        tmp_path / "out.tflite",
    )
    summary = reaxis.convert(source, output, dim={"n": 1})
    (form,) = summary.forms
    assert form.form == "columns-as-batch"
    assert 0 < form.saved_nanoseconds < summary.fit.nanoseconds
    assert reaxis.convert(source, output, dim={"n": 1}, no_forms=True).forms == []


def test_pad_channels(tmp_path):
    source = Path(__file__).parents[1] / "ir/layout/padding/copies_and_zeros.rx"
    for pads in (False, True):
        reaxis.convert(source, tmp_path / "out.rx", to="NCHW4c", pad_channels=pads, verify=True)
        assert ("NCHW4c" in (tmp_path / "out.rx").read_text()) == pads


def test_targets(tile, tmp_path):
    profile, output = tmp_path / "own.json", tmp_path / "out.onnx"
    profile.write_text('{"version": 1, "static_shapes": true}')
    with pytest.raises(reaxis.Error, match="not written, because of strict"):
        reaxis.convert(tile, output, target=profile, strict=True)
    fit = reaxis.convert(tile, output, target=profile).fit
    assert [(entry.op, entry.flags) for entry in fit.fallbacks] == [
        ("max_pool", ["--dim", "n=SIZE"]),
        ("tile", ["--dim", "n=SIZE"]),
    ]
    assert not fit
    assert reaxis.check_target(output, profile).operators == 2
    assert reaxis.check_target(output, "onnxruntime-cpu")
    assert reaxis.explain(tile, target=profile, dim={"n": 1}).fit


def test_passes_with_dumps():
    graph, dumps = reaxis.Graph.parse(TILE), {}
    result = graph.run("convert-layout{to=NHWC},dce", lambda name, g: dumps.update({name: str(g)}))
    assert list(dumps) == ["convert-layout", "dce"]
    assert 'layout = "NHWC"' in dumps["dce"]
    assert str(reaxis.Graph.parse(result.to_text())) == dumps["dce"]
    assert "NHWC" not in str(graph)
    with pytest.raises(ZeroDivisionError):
        graph.run("dce", lambda *_: 1 / 0)


def test_errors_are_exceptions(tile, tmp_path):
    with pytest.raises(reaxis.Error, match=r"^model\.onnx: "):
        reaxis.convert(b"not a model")
    with pytest.raises(reaxis.Error, match="missing"):
        reaxis.convert(tmp_path / "missing\udcff.onnx")
    with pytest.raises(reaxis.UsageError, match=r"^to: ") as caught:
        reaxis.convert(tile, to="NHWX")
    assert isinstance(caught.value, ValueError)
    with pytest.raises(reaxis.UsageError, match="nonsense"):
        reaxis.Graph.load(tile).run("nonsense")
    with pytest.raises(TypeError, match="'dims'; the options are"):
        reaxis.convert(tile, dims={"n": 1})


def test_other_threads_run_during_a_call(unet):
    """With no switch by the clock, only a call that releases the GIL lets the main thread in."""
    graph, calling = reaxis.Graph.load(unet), []

    def work():
        calling.append(True)
        for _ in range(200):
            if calling:
                graph.run("convert-layout{to=NHWC}")
        calling.clear()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=work)
        thread.start()
        got_in = bool(calling)
        calling.clear()
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert got_in


def test_ctrl_c_leaves_no_output(unet, tmp_path):
    """No Python code runs between the two calls, so only the conversion can notice the signal."""
    flags = reaxis._options.to_flags({}, reaxis._options.ConvertOptions)
    arguments = str(unet), str(tmp_path / "out.onnx"), flags, True, [], None
    calls = [_thread.interrupt_main, functools.partial(reaxis._native.convert, *arguments)]
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        list(map(operator.call, calls))
    signal.signal(signal.SIGINT, handler)
    assert not list(tmp_path.iterdir())


def test_a_graph_outlives_its_file(unet, tmp_path):
    copy = tmp_path / "copy.onnx"
    copy.write_bytes(unet.read_bytes())
    graph = reaxis.Graph.load(copy)
    copy.write_bytes(b"")
    graph.save(tmp_path / "saved.onnx")
    assert score.score(unet, tmp_path / "saved.onnx")["ok"]


def test_threads_convert_at_once(unet):
    with ThreadPoolExecutor(4) as pool:
        results = set(pool.map(lambda _: reaxis.convert(unet, to="NHWC"), range(8)))
    assert results == {reaxis.convert(unet, to="NHWC")}


def test_types_reach_users(run, tmp_path):
    (tmp_path / "user.py").write_text("""import onnx, reaxis
model: onnx.ModelProto = reaxis.convert(onnx.load("a.onnx"), to="NHWC")
data: bytes = reaxis.convert("a.onnx", dim={"n": 1})
count: int = reaxis.convert(data, "b.onnx").after.transposes
reaxis.explain(model, to=3)
""")
    errors = re.findall(
        r"user.py:(\d+): error", run(sys.executable, "-m", "mypy", "user.py", code=1)
    )
    assert errors == ["5"]
