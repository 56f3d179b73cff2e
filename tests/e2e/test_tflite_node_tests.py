"""The node tests of the onnx package: each either matches in LiteRT or is refused with a reason."""

import re

import litert
import numpy as np
import pytest
from score import run_onnx
from test_node_tests import BY_OP_TYPE, NAMES, assert_matches, frozen, load

# `make test` takes the first test of each op type, and `make test-slow` all of them.
FIRSTS = [names[0] for names in BY_OP_TYPE.values()]
# Without XNNPACK, ADD clamps the infinite mask that these put out to the largest float.
NEEDS_XNNPACK = re.compile(r"attention_.*_qk_matmul_bias_.d_mask_causal_expanded")


def saturated_product(a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point):
    """QLinearMatMul as its specification defines it."""
    sums = (a.astype(int) - a_zero_point) @ (b.astype(int) - b_zero_point)
    steps = np.rint(sums * a_scale.astype(float) * b_scale / y_scale) + y_zero_point
    return steps.clip(-128, 127).astype(np.int8)


def expected_outputs(name):
    """Six tests are at odds with the specification; docs/conformance.md says how."""
    case = load(name)
    if re.fullmatch(r"qlinearmatmul_.D_int8_.*", name):
        return [saturated_product(**case.inputs)]
    if re.fullmatch(r"resize_downsample_scales_(cubic|linear)_align_corners", name):
        return list(run_onnx(case.model, case.inputs).values())
    return case.outputs


def converts(name, folder):
    """Whether the test as it is, or else with its parameters as constants, is written."""
    for case in filter(None, (load(name), frozen(name))):
        path, done = litert.try_convert(case.model, folder)
        if done.returncode == 0:
            for resolver in litert.RESOLVERS[1 if NEEDS_XNNPACK.fullmatch(name) else 0 :]:
                found = litert.run(path, case.inputs, resolver)
                actual = [found[value.name] for value in case.model.graph.output]
                assert_matches(actual, expected_outputs(name)[: len(actual)])
            return True
        assert done.returncode == 1, done.stderr
        assert re.search(r"as TFLite:\n  .+: .+", done.stderr), done.stderr
    return False


@pytest.mark.parametrize("name", FIRSTS)
def test_matches_or_is_refused(name, tmp_path):
    converts(name, tmp_path)


@pytest.mark.slow
def test_none_is_wrong_and_most_op_types_convert(tmp_path):
    written, wrong = set(), {}
    for name in NAMES:
        try:
            if converts(name, tmp_path):
                written.add(name)
        except (AssertionError, RuntimeError, ValueError) as error:
            wrong[name] = " ".join(str(error).split())[:300]
    missing = sorted(op_type for op_type, names in BY_OP_TYPE.items() if written.isdisjoint(names))
    print(
        f"{len(written)} of {len(NAMES)} tests;",
        len(BY_OP_TYPE) - len(missing),
        "op types; not:",
        *missing,
    )
    assert wrong == {}
    assert len(BY_OP_TYPE) - len(missing) >= 110
