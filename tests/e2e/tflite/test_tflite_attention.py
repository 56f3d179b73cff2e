"""Attention and rotary embeddings, ONNX's and ONNX Runtime's, and that runtime's fused ops."""

import numpy as np
import onnx
import pytest
from onnx_chains import assert_right_everywhere, assert_runs_alike, floats, model_of
from onnx_support import converted, kinds, reaxis, saved

I32 = np.int32


def with_contrib_ops(signature, nodes, opset=17, **constants):
    model = model_of(signature, nodes.replace("ms.", "com.microsoft."), opset, **constants)
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    return model


def assert_kept_and_right(model, folder, *feeds):
    again, _ = assert_right_everywhere(model, folder, *feeds)
    assert kinds(again) == [node.op_type for node in model.graph.node]
    assert_runs_alike(folder / "source.onnx", folder / "text.rx", feeds[0])
    # Text IR keeps such a node too.
    reaxis("convert", folder / "text.rx", "-o", folder / "from_text.onnx")
    assert kinds(folder / "from_text.onnx") == kinds(again)


def tokens(width, *names, batch=2, length=3):
    return {name: floats(batch, length, width, seed=i) * 2 for i, name in enumerate(names)}


@pytest.mark.parametrize("attributes", ["", ", is_causal = 1, softcap = 0.5, scale = 0.7"])
def test_attention_with_a_cache_and_a_row_that_is_masked_whole(attributes, tmp_path):
    model = model_of(
        "(float[B,S,16] q, float[B,S,8] k, float[B,S,8] v, bool[B,1,S,T] mask, float[B,2,P,4] pk,"
        " float[B,2,P,4] pv) => (float[B,S,16] y, float[B,2,T,4] nk, float[B,2,T,4] nv)",
        f"y, nk, nv = Attention <q_num_heads = 4, kv_num_heads = 2{attributes}>"
        "(q, k, v, mask, pk, pv)",
        opset=23,
    )
    feeds = []
    for length, past in [(3, 2), (1, 5)]:
        mask = floats(2, 1, length, length + past) > -0.5
        mask[1, 0, 0] = False
        cache = {"pk": floats(2, 2, past, 4), "pv": floats(2, 2, past, 4, seed=1), "mask": mask}
        feeds.append(tokens(16, "q", length=length) | tokens(8, "k", "v", length=length) | cache)
    assert_kept_and_right(model, tmp_path, *feeds)


@pytest.mark.parametrize("causal", [0, 1])
def test_attention_over_the_used_part_of_a_cache(causal, tmp_path):
    model = model_of(
        "(float[2,2,2,4] q, float[2,2,6,4] k, int64[2] used) => (float[2,2,2,4] y)",
        f'y = Attention <is_causal = {causal}> (q, k, k, "", "", "", used)',
        opset=24,
    )
    feeds = {"q": floats(2, 2, 2, 4), "k": floats(2, 2, 6, 4), "used": np.array([5, 2])}
    assert_kept_and_right(model, tmp_path, feeds)


def test_the_transposes_that_split_heads_dissolve_in_onnx(tmp_path):
    model = model_of(
        "(float[2,5,12] x) => (float[2,5,12] y)",
        "split = Reshape (x, heads) h = Transpose <perm = [0, 2, 1, 3]> (split)"
        "r = RotaryEmbedding (h, cosines, sines) a = Attention (r, r, h)"
        "t = Transpose <perm = [0, 2, 1, 3]> (a) y = Reshape (t, joined)",
        opset=23,
        heads=[2, 5, 3, 4],
        joined=[2, 5, 12],
        cosines=floats(2, 5, 2),
        sines=floats(2, 5, 2, seed=1),
    )
    source = saved(model, tmp_path)
    result = converted(source, tmp_path)
    assert kinds(result) == ["RotaryEmbedding", "Attention"]
    assert_runs_alike(source, result, {"x": floats(2, 5, 12)})


PADDING_MASKS = {
    "B": np.array([5, 2], I32),
    "B,T": np.array([[1, 1, 1, 1, 1], [0, 1, 1, 0, 0]], I32),
    "B,S,T": (floats(2, 3, 5) > -0.5).astype(I32),
}


@pytest.mark.parametrize("mask", PADDING_MASKS)
def test_multi_head_attention_across_sequences(mask, tmp_path):
    model = with_contrib_ops(
        f"(float[B,S,8] q, float[B,T,8] k, float[B,T,12] v, int32[{mask}] mask,"
        " float[1,2,S,T] offsets) => (float[B,S,12] y)",
        "y = ms.MultiHeadAttention <num_heads = 2> (q, k, v, bias, mask, offsets)",
        bias=floats(28),
    )
    feeds = tokens(8, "q") | tokens(8, "k", length=5) | tokens(12, "v", length=5)
    feeds |= {"mask": PADDING_MASKS[mask], "offsets": floats(1, 2, 3, 5)}
    assert_kept_and_right(model, tmp_path, feeds)


def test_multi_head_attention_with_a_past_or_with_keys_in_heads(tmp_path):
    model = with_contrib_ops(
        "(float[B,S,8] q, float[B,S,8] k, float[B,2,P,4] past)"
        " => (float[B,S,8] y, float[B,2,?,4] nk, float[B,2,?,4] nv, float[B,S,8] z)",
        "y, nk, nv = ms.MultiHeadAttention <num_heads = 2, unidirectional = 1, scale = 0.3>"
        '(q, k, q, bias, "", "", past, past)'
        "z = ms.MultiHeadAttention <num_heads = 2> (q, past, past, bias)",
        bias=floats(24),
    )
    assert_kept_and_right(model, tmp_path, tokens(8, "q", "k") | {"past": floats(2, 2, 4, 4)})


def test_packed_attention_with_a_past(tmp_path):
    model = with_contrib_ops(
        "(float[B,S,6] x, int32[B,T] mask, float[2,B,2,P,4] past)"
        " => (float[B,S,8] y, float[2,B,2,T,4] present)",
        "y, present = ms.Attention <num_heads = 2, unidirectional = 1> (x, w, bias, mask, past)",
        w=floats(6, 24),
        bias=floats(24),
    )
    feeds = tokens(6, "x") | {"mask": PADDING_MASKS["B,T"], "past": floats(2, 2, 2, 2, 4)}
    assert_kept_and_right(model, tmp_path, feeds)


def test_a_layer_of_bert_as_the_runtime_fuses_it(tmp_path):
    model = with_contrib_ops(
        "(int32[B,S] words, int32[B,S] segments, int32[B,S] mask)"
        " => (float[B,S,8] y, float[B,S,8] z)",
        "e, lengths = ms.EmbedLayerNormalization <epsilon = 0.01>"
        "(words, segments, table, places, table, gain, shift, mask)"
        "a = ms.Attention <num_heads = 2, qkv_hidden_sizes = [4, 4, 8]> (e, w, bias, lengths)"
        'n, "", "", sum = ms.SkipLayerNormalization (a, e, gain, shift, gain)'
        "g = ms.BiasGelu (n, shift) f = ms.FastGelu (g, gain) q = ms.QuickGelu (f)"
        "y = ms.SkipSimplifiedLayerNormalization <epsilon = 0.1> (q, sum, gain, shift)"
        "z = ms.Gelu (sum)",
        table=floats(9, 8),
        places=floats(7, 8),
        gain=floats(8),
        shift=floats(8, seed=1),
        w=floats(8, 16),
        bias=floats(16),
    )
    words = np.array([[3, 8, 0, 5], [1, 2, 7, 7]], I32)
    feeds = {"words": words, "segments": words % 2, "mask": (words != 7).astype(I32)}
    assert_kept_and_right(model, tmp_path, feeds)
    reaxis("convert", tmp_path / "source.onnx", "-o", tmp_path / "out.tflite", "--verify")


@pytest.mark.parametrize("positions", [np.array([2]), np.array([[0, 1, 2], [5, 3, 3]])], ids=str)
def test_the_runtimes_rotary_embedding(positions, tmp_path):
    model = with_contrib_ops(
        "(float[2,3,16] x, float[2,2,3,8] h) => (float[2,3,16] y, float[2,2,3,8] z)",
        "y = ms.RotaryEmbedding <interleaved = 1> (x, positions, cosines, sines)"
        "z = ms.RotaryEmbedding <rotary_embedding_dim = 4, num_heads = 2>"
        "(h, positions, cosines, sines)",
        positions=positions,
        cosines=floats(6, 2),
        sines=floats(6, 2, seed=1),
    )
    assert_kept_and_right(model, tmp_path, tokens(16, "x") | {"h": floats(2, 2, 3, 8)})


@pytest.mark.parametrize(
    ("operands", "attributes"),
    [
        ("q, k, v", ""),
        ('packed, "", ""', ", do_rotary = 1, softcap = 0.8"),
        ("q, k, v", ", do_rotary = 1, rotary_interleaved = 1, local_window_size = 2, scale = 0.4"),
    ],
)
def test_group_query_attention(operands, attributes, tmp_path):
    model = with_contrib_ops(
        "(float[B,S,64] q, float[B,S,32] k, float[B,S,32] v, float[B,S,128] packed,"
        " float[B,2,P,16] past, int32[B] last, int32 total)"
        " => (float[B,S,64] y, float[B,2,T,16] nk, float[B,2,T,16] nv)",
        f"y, nk, nv = ms.GroupQueryAttention <num_heads = 4, kv_num_heads = 2{attributes}>"
        f"({operands}, past, past, last, total, cosines, sines)",
        cosines=floats(9, 8),
        sines=floats(9, 8, seed=1),
    )
    feeds = []
    # A first prompt, a further one, and a step of sequences with different lengths.
    for length, past, last in [(4, 0, [3, 3]), (3, 2, [4]), (1, 5, [5, 2])]:
        sizes = {"batch": len(last), "length": length}
        feeds.append(
            tokens(64, "q", **sizes)
            | tokens(32, "k", "v", **sizes)
            | tokens(128, "packed", **sizes)
            | {"past": floats(len(last), 2, past, 16), "last": np.array(last, I32)}
            | {"total": np.array(length + past, I32)}
        )
    assert_kept_and_right(model, tmp_path, *feeds)


def test_the_runtimes_rms_norm(tmp_path, monkeypatch):
    # The op lies in the default domain, where ONNX's checker does not know it.
    monkeypatch.setattr(onnx.checker, "check_model", lambda _: None)
    model = model_of(
        "(float[2,3,8] x) => (float[2,3,8] y)",
        "y = SimplifiedLayerNormalization <epsilon = 0.1, axis = -1> (x, gain)",
        gain=floats(8),
    )
    assert_kept_and_right(model, tmp_path, tokens(8, "x"))


@pytest.mark.parametrize(
    "activation",
    [
        "group = 1",
        'activation = "Relu"',
        'activation = "Clip", activation_params = [-0.5, 0.7]',
        'activation = "LeakyRelu", activation_params = [0.3]',
        'activation = "HardSigmoid", activation_params = [0.3, 0.4]',
    ],
)
def test_a_fused_convolution_adds_before_its_activation(activation, tmp_path):
    model = with_contrib_ops(
        "(float[N,3,4,5] x) => (float[N,3,4,5] y)",
        f"y = ms.FusedConv <pads = [1, 1, 1, 1], {activation}> (x, w, bias, x)",
        w=floats(3, 3, 3, 3),
        bias=floats(3),
    )
    assert_kept_and_right(model, tmp_path, {"x": floats(2, 3, 4, 5)})


@pytest.mark.parametrize(
    "activation",
    [
        *(f'"{name}"' for name in ("Sigmoid", "Tanh", "Softplus", "Softsign")),
        *(f'"{name}", activation_alpha = 0.3' for name in ("Elu", "ThresholdedRelu")),
        '"HardSigmoid", activation_alpha = 0.3, activation_beta = 0.4',
    ],
)
def test_a_fused_dense_layer(activation, tmp_path):
    model = with_contrib_ops(
        "(float[N,3] x) => (float[N,4] y)",
        f"y = ms.FusedGemm <transB = 1, beta = 2.0, activation = {activation}> (x, w, bias)",
        w=floats(4, 3),
        bias=floats(4),
    )
    assert_kept_and_right(model, tmp_path, {"x": floats(5, 3)})


def test_fused_products_of_transposed_batches(tmp_path):
    model = with_contrib_ops(
        "(float[5,2,3,4] a, float[2,3,5,4] b) => (float[2,3,5,5] y, float[2,3,4,4] z)",
        "y = ms.FusedMatMul <transBatchA = 1, transB = 1, alpha = 0.5> (a, b)"
        "z = ms.FusedMatMul <transBatchA = 1, transA = 1, transBatchB = 1> (a, a)",
    )
    assert_kept_and_right(model, tmp_path, {"a": floats(5, 2, 3, 4), "b": floats(2, 3, 5, 4)})


def test_the_runtimes_grid_sample(tmp_path):
    model = with_contrib_ops(
        "(float[1,3,4,5] x, float[1,2,6,2] grid) => (float[1,3,2,6] y)",
        'y = ms.GridSample <mode = "bilinear", padding_mode = "border"> (x, grid)',
        opset=13,
    )
    assert_kept_and_right(model, tmp_path, {"x": floats(1, 3, 4, 5), "grid": floats(1, 2, 6, 2)})


def test_a_form_that_is_not_understood_stays_in_onnx_and_is_refused_as_tflite(tmp_path):
    model = with_contrib_ops(
        "(float[2,3,2,3,4] packed) => (float[2,3,8] y)",
        "y = ms.MultiHeadAttention <num_heads = 2> (packed)",
    )
    source = saved(model, tmp_path)
    assert kinds(converted(source, tmp_path)) == ["MultiHeadAttention"]
    assert "MultiHeadAttention" in reaxis("convert", source, "-o", tmp_path / "a.tflite", code=1)
