"""The expected-IR cases of litert-gpu on the accelerator itself, for `make test-gpu`."""

import pytest
from gpu_judge import is_taken, reports
from onnx_support import TESTS, reaxis

pytestmark = pytest.mark.gpu

CASES = sorted((TESTS / "ir/targets/litert-gpu").glob("*.rx"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_only_the_conversion_for_the_gpu_is_whole_and_right_there(case, tmp_path):
    plain, suited = tmp_path / "plain.tflite", tmp_path / "suited.tflite"
    reaxis("convert", case, "-o", plain, "--target", "tflite")
    reaxis("convert", case, "-o", suited, "--target", "litert-gpu", "--strict", "--verify")
    before, after = reports([plain, suited])
    assert not is_taken(before)
    assert is_taken(after), after
