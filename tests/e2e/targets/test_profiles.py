"""Target profiles: their files, their formulas, and what they do to a conversion."""

import json
import re
from pathlib import Path

import jsonschema
import litert
import numpy as np
import onnx
import pytest
from differential import runtimes
from onnx_support import TESTS, kinds, reaxis, saved

BUILT_IN = [
    "ethos-u55",
    "ethos-u85",
    "litert-gpu",
    "onnx-accelerator",
    "onnxruntime-cpu",
    "onnxruntime-webgpu",
    "xnnpack",
]
CHAIN = """graph(%x: f32[n, 8]) {
  %a = exp(%x)
  %b = sin(%a)
  %c = exp(%b)
  %d = sin(%c)
  %y = add(%a, %d)
  return %y
}"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("chain.rx").write_text(CHAIN)


def profile(path="own.json", **fields):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps({"version": 1} | fields))
    return path


def model(text):
    Path("model.rx").write_text(text)
    return "model.rx"


def fit(*arguments, code=0):
    return json.JSONDecoder().raw_decode(reaxis(*arguments, "--json", code=code))[0]["fit"]


def left(target, source="chain.rx"):
    """Each operator of the converted model that falls back, with the limit that it breaks."""
    found = fit("convert", source, "-o", "out.rx", "--target", target)
    return [(entry["name"], entry["limit"]) for entry in found["fallbacks"]]


def schema():
    return jsonschema.Draft202012Validator(json.loads(reaxis("targets", "--schema")))


def test_pad_channels_is_a_flag():
    schema().validate({"version": 1, "pad_channels": True})
    assert not schema().is_valid({"version": 1, "pad_channels": 16})
    command = ["convert", "chain.rx", "-o", "out.rx", "--target", profile(pad_channels=16)]
    assert "pad_channels: expected true or false, found 16" in reaxis(*command, code=2)


def test_targets_lists_the_built_in_profiles():
    assert [line.split()[0] for line in reaxis("targets").splitlines()] == BUILT_IN
    assert "did you mean 'ethos-u85'" in reaxis("targets", "ethosu85", code=2)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_printed_profile_fits_the_schema_and_works_as_a_file(name):
    text = reaxis("targets", name)
    schema().validate(json.loads(text))
    Path(f"{name}.json").write_text(text)
    suffix = ".onnx" if name.startswith("onnx") else ".tflite"
    by_name = fit("convert", "chain.rx", "-o", f"a{suffix}", "--target", name)
    assert fit("convert", "chain.rx", "-o", f"b{suffix}", "--target", f"{name}.json") == by_name
    assert Path(f"a{suffix}").read_bytes() == Path(f"b{suffix}").read_bytes()


def test_the_example_in_the_manual_is_valid():
    page = (TESTS.parent / "docs/reference/targets.md").read_text()
    text = re.search(r"```json\n(.*?)```", page, re.DOTALL)[1]
    schema().validate(json.loads(text))
    Path("example.json").write_text(text)
    source = model("graph(%x: f32[1, 8]) { %y = tanh(%x) return %y }")
    reaxis("convert", source, "-o", "plain.tflite", "--target", "tflite")
    found = fit("check", "plain.tflite", "--target", "example.json", code=1)
    assert (found["target"], found["fallbacks"][0]["op"]) == ("my-npu", "TANH")


# The fields, the message, and whether the schema can tell too.
FAULTS = [
    ({"version": 2}, "reads profiles of version 1, not 2", True),
    ({"static_shape": True}, "unknown field 'static_shape'; did you mean 'static_shapes'?", True),
    ({"other_ops": "no"}, 'other_ops: expected true or false, found "no"', True),
    ({"format": "tf-lite"}, "format: unknown format 'tf-lite'; did you mean 'tflite'?", True),
    ({"ops": {"exp": {"maxrank": 4}}}, "ops: exp: unknown field 'maxrank'; did you mean", True),
    ({"ops": {"exp": {"max_rank": -1}}}, "ops: exp: max_rank: expected a whole number", True),
    ({"ops": {"exp": {"types": ["f33"]}}}, "ops: exp: types: unknown type 'f33'", True),
    ({"ops": {"conv": {"layouts": {"NHWC": 0}}}}, "NHWC: expected a factor above 0", True),
    ({"ops": {"exp": {"layouts": {"NHWC": 1}}}}, "only a spatial op", False),
    ({"ops": {"sofmax": True}}, "unknown op 'sofmax'; did you mean 'softmax'?", False),
    ({"format": "tflite", "ops": {"conv": True}}, "unknown op 'conv'", False),
    ({"ops": {"exp": {"price": "byte * 2"}}}, "did you mean 'bytes'?", False),
    ({"ops": {"exp": {"price": "2 *"}}}, "ops: exp: price: ", False),
    ({"ops": {"exp": {"require": {"a": {}}}}}, "require: a: expected the field 'that'", False),
    ({"extends": "xnnpak"}, "extends: unknown target 'xnnpak'; did you mean 'xnnpack'?", False),
    ({"extends": "own.json"}, "own.json extends itself", False),
    ({"extends": "missing.json"}, "cannot read missing.json", False),
    ({"extends": "."}, "it is a folder", False),
    ({"extends": "x" * 300 + ".json"}, "cannot read xxx", False),
]


@pytest.mark.parametrize(("fields", "message", "in_schema"), FAULTS)
def test_a_bad_profile_is_refused_with_its_place(fields, message, in_schema):
    error = reaxis("convert", "chain.rx", "-o", "out.rx", "--target", profile(**fields), code=2)
    assert "own.json: " in error
    assert message in error
    assert not Path("out.rx").exists()
    assert schema().is_valid({"version": 1} | fields) != in_schema


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{}", 'expected the field "version": 1'),
        ('{"version": 1,\n "ops": {"exp": true,}}', "line 2"),
        ('{"version": 1, "ops": {"exp": true, "exp": false}}', '"exp" is given twice'),
    ],
)
def test_bad_json_is_refused(text, message):
    Path("own.json").write_text(text)
    assert message in reaxis("check", "chain.rx", "--target", "own.json", code=2)


def test_a_profile_from_a_windows_editor_means_the_same():
    text = '\ufeff{\r\n  "version": 1, // a comment\r\n  "ops": {"sin": false}\r\n}\r\n'
    Path("own.json").write_bytes(text.encode())
    assert left("own.json") == [("b", "op"), ("d", "op")]


@pytest.mark.parametrize(("name", "shown"), [(" my\n\tnpu\x1b\0", "my npu"), ("", "own")])
def test_a_name_and_a_reason_stay_within_their_lines(name, shown):
    rule = {"require": {"own": {"that": False, "reason": "too\r\nslow\x1b"}}}
    report = reaxis("check", "chain.rx", "--target", profile(name=name, ops={"add": rule}), code=1)
    assert report.startswith(f"{shown} runs 4 of 5")
    assert "too slow\n" in report


def test_extends_merges_field_by_field_relative_to_the_file():
    rule = {"types": ["f16"], "max_rank": 1.0}
    profile("family/base.json", ops={"exp": rule, "sin": False})
    assert {limit for _, limit in left("family/base.json")} == {"type", "op"}
    child = profile(
        "family/child.json", extends="base.json", ops={"exp": {"types": None}, "sin": True}
    )
    found = fit("check", "chain.rx", "--target", child, code=1)
    assert [(entry["name"], entry["limit"]) for entry in found["fallbacks"]] == [
        ("a", "rank"),
        ("c", "rank"),
    ]


PYTHON_FORMULAS = [
    "7 // 2 + 7 % 4 * 2 - -1",
    "-7 // 2",
    "-7 % 3",
    "7 / 2",
    "2 - 3 - 4",
    "1 if 1 < 2 < 2 else 5",
    "3 if not 1 == 2 and 1 in [2] or 4 not in [3] else 6",
    "[4, 5, 6][-1] + sum([1, 2, 3, 4][1:-1]) + len([1, 2, 3][:2])",
    "sum(x * x for x in range(5) if x != 2)",
    "sorted([3, 1, 2])[0] + min(4, 9) + max([2, 8]) + abs(-3)",
    "1 if all(x > 0 for x in []) and not any([0 > 1]) else 0",
]
# For the convolution below.
OWN_FORMULAS = {
    "shape(out)": [1, 4, 3, 2],
    "strides": [2, 3],
    "multiply_adds": 24 * 3 * 2 * 2,
    "bytes": 4 * (108 + 24),
    "[rank(1), size(0), operands, results]": [4, 108, 3, 1],
    "run_length([2, 3, 4, 5], [1, 0, 2, 3])": 20,
    "merged_shape([2, 1, 3, 4], [2, 3, 1, 0])": [2, 12],
    "merged_perm([2, 1, 3, 4], [2, 3, 1, 0])": [1, 0],
}


def holds(condition, extent=1):
    source = model(f"""graph(%x: f32[{extent}, 3, 6, 6]) {{
      %k = constant f32[4, 3, 2, 2] seeded(1)
      %y = conv(%x, %k) {{strides = [2, 3]}}
      return %y }}""")
    target = profile(ops={"conv": {"require": {"own": {"that": condition}}}})
    return not fit("explain", source, "--target", target)["fallbacks"]


@pytest.mark.parametrize(
    ("formula", "value"), [*((f, eval(f)) for f in PYTHON_FORMULAS), *OWN_FORMULAS.items()]
)
def test_formula(formula, value):
    assert holds(f"({formula}) == {value}")
    assert not holds(f"({formula}) != {value}")


def test_a_condition_on_something_unknown_does_not_hold():
    assert holds("shape(0)[1] == 3 and not has(2)", extent="n")
    assert not holds("shape(0)[0] == 1", extent="n")
    assert not holds("shape(0)[0] != 1", extent="n")
    assert not holds("values(0)[0] > 0")


def test_nested_comparisons_compute_each_side_once():
    assert holds("0 < (" * 60 + "1" + ") < 2" * 60)


@pytest.mark.parametrize(
    "formula",
    [
        "sum(sum(x for x in range(50000)) for y in range(50000))",
        "len(" + "[x + x for x in " * 60 + "[[1]]" + "]" * 60 + ")",
    ],
    ids=["time", "memory"],
)
def test_a_formula_that_would_not_end_is_refused(formula):
    target = profile(ops={"exp": {"require": {"own": {"that": formula}}}})
    assert "at most 100000 steps" in reaxis("check", "chain.rx", "--target", target, code=1)


def test_a_formula_may_read_every_element_of_a_large_constant():
    source = model("""graph(%x: f32[200000]) {
      %w = constant f32[200000] seeded(1)
      %y = add(%x, %w)
      return %y }""")
    target = profile(ops={"add": {"require": {"own": {"that": "all(w < 99 for w in values(1))"}}}})
    assert fit("check", source, "--target", target)["fallbacks"] == []


@pytest.mark.parametrize(("price", "time"), [("1e308 * 10", 1e18), ("1e-300", 0)])
def test_prices_stay_within_a_range(price, time):
    source = model("graph(%x: f32[4]) { %y = exp(%x) return %y }")
    target = profile(timed=True, every_op={"price": price})
    assert fit("check", source, "--target", target)["nanoseconds"] == time


def test_preferences_that_lead_in_a_circle_come_to_an_end():
    """The one merges all axes, and the other gives the operand four again."""
    source = model("graph(%x: f32[2, 3, 4, 5]) { %y = exp(%x) return %y }")
    never = {"that": False}
    target = profile(format="onnx", ops={"exp": {"prefer": {"rank": never, "broadcast": never}}})
    reaxis("convert", source, "-o", "out.onnx", "--target", target, "--verify")
    assert kinds("out.onnx").count("Exp") == 1


def test_pricing_a_convolution_makes_no_bias_of_gigabytes():
    source = model("""graph(%x: f32[1, 2, 5, 6], %k: f32[2147483647, 2, 3, 3]) {
      %y = conv(%x, %k)
      return %y }""")
    error = reaxis("convert", source, "-o", "out.tflite", "--target", "ethos-u55", code=1)
    assert "at most 4194304 channels" in error


def test_the_summary_lists_what_falls_back_and_counts_partitions():
    target = profile(ops={"sin": False})
    summary = reaxis("convert", "chain.rx", "-o", "out.onnx", "--target", target)
    assert "own runs 3 of 5 operators, in 3 partitions" in summary
    assert "2 x sin, first `b`: " in summary
    assert reaxis("check", "out.onnx", "--target", target, code=1).startswith("own runs 3 of 5")
    assert reaxis("check", "out.onnx", "--target", profile()) == "own runs all 5 operators\n"


@pytest.mark.parametrize("format", ["onnx", "tflite"])
def test_strict_writes_nothing_and_names_the_flag_that_helps(format):
    target, output = profile(format=format, static_shapes=True), Path(f"out.{format}")
    output.write_text("previous")
    command = ["convert", "chain.rx", "-o", output, "--target", target]
    assert "`--dim n=SIZE` would help 5 of them" in reaxis(*command, "--strict", code=1)
    assert output.read_text() == "previous"
    assert fit(*command)["fallbacks"][0]["flags"] == ["--dim", "n=SIZE"]
    assert "runs all 5 operators" in reaxis(*command, "--strict", "--dim", "n=2")


def test_fixed_sizes_help_arithmetic_on_extents_and_nothing_else():
    source = model("""graph(%x: f32[n, m, 4]) {
      %r = reshape(%x) {shape = [m, n, 4]}
      %y = sin(%r)
      return %y }""")
    target = profile(format="tflite", other_ops=False)
    found = fit("convert", source, "-o", "out.tflite", "--target", target)["fallbacks"]
    helped = {entry["op"] for entry in found if entry["flags"]}
    assert {"SHAPE", "RESHAPE"} <= helped == {entry["op"] for entry in found} - {"SIN"}


def test_explain_and_its_page_judge_in_the_format_of_the_target():
    target = profile(format="tflite", ops={"SIN": False})
    assert "2 x SIN" in reaxis("explain", "chain.rx", "--target", target, "--report", "page.html")
    assert "2 x SIN" in Path("page.html").read_text()
    assert sorted(path.name for path in Path().iterdir()) == ["chain.rx", "own.json", "page.html"]


def test_a_root_of_zero_stays_zero_without_a_kernel_for_roots():
    source = model("""graph(%x: f32[2, 2]) {
      %y = reduce(%x) {kind = "l2", axes = [1]}
      return %y }""")
    reaxis("convert", source, "-o", "out.tflite", "--target", "ethos-u85", "--strict")
    run = runtimes.load(Path("out.tflite"), "XNNPACK")
    np.testing.assert_allclose(run({"x": np.float32([[0, 0], [3, 4]])})["y"], [0, 5], 1e-5, 1e-9)


SOFTSIGN = "graph(%x: f32[4, 8]) { %y = softsign(%x) return %y }"


@pytest.mark.parametrize(
    ("fields", "is_replaced"),
    [
        ({"ops": {"softsign": False}}, True),
        ({"ops": {"softsign": False, "abs": False}}, False),
        ({"ops": {"softsign": False}, "fallback_price": 1}, False),
    ],
)
def test_an_op_is_replaced_only_by_parts_that_run_and_cost_no_more(fields, is_replaced):
    reaxis("convert", model(SOFTSIGN), "-o", "out.rx", "--target", profile(**fields), "--verify")
    assert ("softsign(" not in Path("out.rx").read_text()) == is_replaced


@pytest.mark.parametrize(("opset", "expected"), [(10, ["IsNaN"]), (11, ["Equal", "Not"])])
def test_parts_are_taken_only_in_an_opset_that_has_their_types(opset, expected):
    text = f'<ir_version: 7, opset_import: ["" : {opset}]> g (float[4] x) => (bool[4] y)'
    source = saved(text + "{ y = IsNaN (x) }", Path())
    reaxis("convert", source, "-o", "out.onnx", "--target", profile(ops={"is_nan": False}))
    onnx.checker.check_model("out.onnx", full_check=True)
    assert kinds("out.onnx") == expected


def test_opt_hands_its_target_to_the_passes():
    target = profile("with space.json", ops={"softsign": False})
    assert "abs(" in reaxis("opt", model(SOFTSIGN), "--target", target, "-p", "legalize,check")
    own = f"legalize{{target={profile()}}}"
    assert "softsign(" in reaxis("opt", "model.rx", "--target", target, "-p", own)
    assert "softsign" in reaxis("opt", "model.rx", "--target", target, "-p", "check", code=1)


def layouts_of_convolutions(*flags):
    source = model("""graph(%x: f32[1, 8, 8, 8]) {
      %point = constant f32[8, 8, 1, 1] seeded(1)
      %wide = constant f32[8, 8, 3, 3] seeded(2)
      %a = conv(%x, %point)
      %b = conv(%a, %wide) {pads = [1, 1, 1, 1]}
      %c = conv(%b, %wide) {pads = [1, 1, 1, 1]}
      %y = conv(%c, %point)
      return %y }""")
    reaxis("convert", source, "-o", "out.rx", "--verify", *flags)
    lines = re.findall(r"= conv\(.*", Path("out.rx").read_text())
    return ["NHWC" if '"NHWC"' in line else "NCHW" for line in lines]


@pytest.mark.parametrize(
    ("transpose", "expected"),
    [(30, ["NCHW", "NHWC", "NHWC", "NCHW"]), (300, ["NCHW"] * 4)],
)
def test_auto_mixes_layouts_by_their_prices(transpose, expected):
    """Channels last, a wide convolution saves 200 and a pointwise one loses 50."""
    price = "(100 if size(1) > 64 else 150) if layout == 'NHWC' else (300 if size(1) > 64 else 100)"
    target = profile(
        ops={
            "conv": {"layouts": {"NCHW": 1, "NHWC": 1}, "price": price},
            "transpose": {"price": transpose},
        }
    )
    assert layouts_of_convolutions("--target", target, "--to", "auto") == expected
    assert layouts_of_convolutions("--target", target, "--to", "NHWC") == ["NHWC"] * 4


def test_an_op_gets_the_only_layout_that_the_profile_offers():
    target = profile(ops={"conv": {"layouts": {"NHWC": 1}}})
    assert layouts_of_convolutions("--target", target, "--strict") == ["NHWC"] * 4
    found = fit("check", "model.rx", "--target", target, code=1)
    assert found["fallbacks"][0]["flags"] == ["--to", "auto"]
    assert "--input-layout x=NHWC" in reaxis("explain", "model.rx", "--target", target)


@pytest.mark.parametrize("underscore", ["_", r"\u005f"])
@pytest.mark.parametrize(("cheap", "transposes"), [("NHWC", 2), ("NCHW", 4)])
def test_a_price_sees_the_layout_though_all_extents_are_equal(cheap, transposes, underscore):
    source = model("""graph(%x: f32[1, 8, 8, 8]) {
      %k = constant f32[8, 8, 1, 1] seeded(1)
      %a = conv(%x, %k)
      %b = tanh(%a)
      %y = conv(%b, %k)
      return %y }""")
    target = profile(ops={"tanh": {"price": f"1 if layout_of(0) == '{cheap}' else 1000000"}})
    Path(target).write_text(Path(target).read_text().replace("_", underscore))
    summary = reaxis("convert", source, "-o", "out.rx", "--target", target, "--to", "NHWC")
    assert f"transposes:  0 -> {transposes}" in summary


@pytest.mark.parametrize("underscore", ["_", r"\u005f"])
def test_a_condition_sees_what_made_an_operand(underscore):
    source = model("graph(%x: f32[4]) { %a = exp(%x) %y = abs(%a) return %y }")
    rule = {"prefer": {"quantizer": {"that": "made_by(0) != 'EXP'"}}}
    target = profile(format="tflite", ops={"ABS": rule})
    Path(target).write_text(Path(target).read_text().replace("_", underscore))
    reaxis("convert", source, "-o", "out.tflite", "--target", target)
    assert "MAXIMUM" in litert.codes(Path("out.tflite"))


@pytest.mark.parametrize("target", ["xnnpack", "litert-gpu", "ethos-u85", "ethos-u55"])
def test_a_copy_that_guards_shared_memory_stays_on_the_back_end(target):
    source = model("""graph(%x: f32[1, 4, 6, 8], %c: f32[1, 6, 4, 8]) {
      %a = tanh(%x)
      %m = add(%a, %x)
      %r = reshape(%m) {shape = [1, 6, 4, 8]}
      %s = mul(%r, %c)
      %t = tanh(%s)
      %y = tanh(%m)
      return %t, %y
    }""")
    assert fit("convert", source, "-o", "out.tflite", "--target", target)["fallbacks"] == []
    assert "SLICE" in litert.codes(Path("out.tflite"))
    x, c = np.random.default_rng(0).standard_normal((2, 192), np.float32)
    feeds = {"x": x.reshape(1, 4, 6, 8), "c": c.reshape(1, 6, 4, 8)}
    for resolver in litert.RESOLVERS:
        y = litert.run(Path("out.tflite"), feeds, resolver)["y"]
        np.testing.assert_allclose(y.ravel(), np.tanh(np.tanh(x) + x), atol=1e-5)
