"""The node tests of the onnx package: each matches in LiteRT, unless it is listed as refused."""

import re

import litert
import numpy as np
import pytest
from score import run_onnx
from test_node_tests import BY_OP_TYPE, NAMES, assert_matches, frozen, load

# Op types of which no test is written.
REFUSED_OP_TYPES = """
    CumProd Det ImageDecoder MelWeightMatrix RegexFullMatch SequenceInsert SequenceMap
    SplitToSequence StringConcat StringNormalizer StringSplit TfIdfVectorizer Unique
"""
REFUSED_TESTS = re.compile(
    r"""
    # Types that TFLite lacks, or cannot compute with.
      cast(like)?_.*(FLOAT8|FLOAT4|INT4|INT2|BFLOAT16).*
    | (de)?quantizelinear_(e4m3fn.*|e5m2|float4e2m1|u?int[24])
    | (add|sub|mul|div|mod|min|max|top_k|equal|(less|greater)(_equal)?)_uint64(_expanded)?
    | bitwise_.*_ui64_.* | bitshift_.*_uint64 | (min|max|mod_mixed_sign)_float64
    | cumsum_(1d|1d_exclusive|1d_reverse.*|2d_axis_.|2d_negative_axis) | reduce_log_sum_exp_.*keep.*
    | einsum_(batch_diagonal|batch_matmul|inner_prod|sum|transpose) | pow_types_int32_float32
    | equal_string.* | identity_(opt|sequence) | if_(opt|seq) | sequence_map_.*
    | loop1._seq.* | optional_get_element_(?!tensor).* | optional_has_element_(?!empty_no_).*
    # Training, and other domains.
    | adagrad.* | adam.* | .*momentum.* | batchnorm_.*_training_mode | training_dropout.*
    | dropout_default_mask.* | ai_onnx_ml_.*
    # Forms of ops that are otherwise written.
    | bitcast_(?!int64).* | maxunpool_export_with_output_shape
    | attention_.*_qk_matmul_(bias|softcap)(_.d_mask(_causal)?)? | scan_sum
    | scatter_elements_with_reduction_(min|max) | scatternd_(min|max|multiply)
    """,
    re.VERBOSE,
)
REFUSED = {name for op_type in REFUSED_OP_TYPES.split() for name in BY_OP_TYPE[op_type]}
REFUSED |= set(filter(REFUSED_TESTS.fullmatch, NAMES))
# These are written, but what they expect is one draw of random numbers.
RANDOM = {name for name in NAMES if name.startswith("bernoulli")}
# `make test` takes one test of each op type that is written, and `make test-slow` all the others.
QUICK = {
    op_type: min(set(names) - REFUSED)
    for op_type, names in BY_OP_TYPE.items()
    if set(names) - REFUSED - RANDOM
}
# Without XNNPACK, ADD clamps the infinite mask that these put out to the largest float.
NEEDS_XNNPACK = re.compile(r"attention_.*_qk_matmul_bias_.d_mask_causal_expanded")


def saturated_product(a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point):
    """QLinearMatMul as its specification defines it."""
    sums = (a.astype(int) - a_zero_point) @ (b.astype(int) - b_zero_point)
    steps = np.rint(sums * a_scale.astype(float) * b_scale / y_scale) + y_zero_point
    return steps.clip(-128, 127).astype(np.int8)


def expected_outputs(name):
    """Six tests are at odds with the specification; docs/reference/conformance.md says how."""
    case = load(name)
    if re.fullmatch(r"qlinearmatmul_.D_int8_.*", name):
        return [saturated_product(**case.inputs)]
    if re.fullmatch(r"resize_downsample_scales_(cubic|linear)_align_corners", name):
        return list(run_onnx(case.model, case.inputs).values())
    return case.outputs


def refusal(name, folder):
    """None if the test as it is, or else with its parameters as constants, is written and right."""
    for case in filter(None, (load(name), frozen(name))):
        path, done = litert.try_convert(case.model, folder)
        if done.returncode == 0:
            for resolver in litert.RESOLVERS[1 if NEEDS_XNNPACK.fullmatch(name) else 0 :]:
                found = litert.run(path, case.inputs, resolver)
                actual = [found[value.name] for value in case.model.graph.output]
                assert_matches(actual, expected_outputs(name)[: len(actual)])
            return None
        assert done.returncode == 1, done.stderr
    return done.stderr


def test_the_list_leaves_as_many_as_the_manual_says():
    assert (len(QUICK), len(NAMES) - len(REFUSED | RANDOM)) == (172, 1315)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name in QUICK.values() else [pytest.mark.slow])
        for name in NAMES
        if name not in REFUSED | RANDOM
    ],
)
def test_matches(name, tmp_path):
    assert refusal(name, tmp_path) is None


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(REFUSED))
def test_is_refused_with_a_reason(name, tmp_path):
    reason = refusal(name, tmp_path)
    assert reason is not None, "it is written now, so take it off the list"
    assert re.search(r"as TFLite:\n  .+: .+", reason), reason
