"""What the command shows of a conversion's steps, and says when the last one refuses."""

import re

import pytest
from onnx_support import reaxis


def convert(folder, inputs, nodes, *flags, code=0):
    (folder / "m.rx").write_text(f"graph({inputs}) {{ {nodes} return %y }}")
    return reaxis("convert", folder / "m.rx", "-o", folder / "m.tflite", *flags, code=code)


def test_the_lowering_for_tflite_can_be_dumped_as_one_step(tmp_path):
    flags = ["--print-ir-before=lower-for-tflite", "--print-ir-after=lower-for-tflite"]
    nodes = "%s = softsign(%x) %y = max_pool(%s) {window = [2, 2]}"
    log = convert(tmp_path, "%x: f32[1, 3, 4, 5]", nodes, *flags)
    _, first, before, second, after = re.split(r"// -+ IR (.*) -----", log)
    assert (first, second) == ("before lower-for-tflite", "after lower-for-tflite")
    assert "softsign(" in before
    assert "softsign(" not in after
    assert "div(" in after
    assert 'layout = "NCHW"' in after


def test_every_step_up_to_the_writer_is_dumped(tmp_path):
    nodes = "%s = add(%x, %x) %y = relu(%s)"
    log = convert(tmp_path, "%x: f32[3]", nodes, "--print-ir-after-all")
    steps = re.findall(r"// -+ IR after (.*) -----", log)
    assert steps.index("legalize") < steps.index("convert-layout") < steps.index("fuse-activations")
    assert steps[-1] == "check"
    assert "fused()" in log.split("IR after check")[1]


# Its scale depends on the number of features.
ATTENTION = """%t = transpose(%x) {perm = [0, 2, 3, 1]} %a = attention(%t, %t, %t)
    %r = transpose(%a) {perm = [0, 3, 1, 2]}"""
REFUSALS = {
    "all": (f"{ATTENTION} %y = neg(%r)", "all can be written once --dim fixes the sizes of: h"),
    "some": (f"{ATTENTION} %y = det(%r)", "1 of them can be written once --dim fixes"),
    "none": ("%y = det(%x)", None),
}


@pytest.mark.parametrize("helps", REFUSALS)
def test_a_refusal_suggests_fixed_sizes_only_where_they_help(helps, tmp_path):
    nodes, hint = REFUSALS[helps]
    inputs = "%x: f32[1, h, 3, 3]"
    log = convert(tmp_path, inputs, nodes, code=1)
    assert "cannot write" in log
    assert hint in log if hint else "--dim" not in log
    assert [path.name for path in tmp_path.iterdir()] == ["m.rx"]
    fixed = convert(tmp_path, inputs, nodes, "--dim=h=4", code=0 if helps == "all" else 1)
    assert "--dim" not in fixed


def test_further_passes_run_before_and_after_the_choice_of_layouts(tmp_path):
    flags = ["--before-layout=narrow", "--after-layout=infer-shapes,narrow", "--print-ir-after-all"]
    log = convert(tmp_path, "%x: f32[3]", "%y = relu(%x)", *flags)
    steps = re.findall(r"// -+ IR after (narrow|infer-shapes|convert-layout) ", log)
    assert steps == ["narrow", "convert-layout", "infer-shapes", "narrow"]
    log = convert(tmp_path, "%x: f32[3]", "%y = relu(%x)", "--after-layout=nonsense", code=2)
    assert "--after-layout: " in log
