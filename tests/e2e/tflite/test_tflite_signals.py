"""Fourier transforms, windows and random numbers in both formats."""

import litert
import numpy as np
import pytest
from differential import runtimes
from onnx_chains import assert_right_everywhere, floats, model_of
from onnx_support import REAXIS, converted, kinds, reaxis, saved
from tflite_source import Net, assert_converts, fed


def complex_numbers(parts):
    return parts[..., 0] + 1j * parts[..., 1] if parts.shape[-1] == 2 else parts[..., 0]


# ONNX Runtime is imprecise at lengths that are no power of 2, so NumPy is the oracle here. 1,200 is
# taken in two steps, and the prime 1,031 with a basis that is computed at run time.
@pytest.mark.parametrize(("samples", "length"), [(6, 9), (12, 8), ("n", 0), (700, 1200), (1031, 0)])
@pytest.mark.parametrize("function", ["fft", "ifft", "rfft", "irfft"])
def test_dft(function, samples, length, tmp_path):
    parts = 1 if function == "rfft" else 2
    attributes = f"inverse = {int(function[0] == 'i')}, onesided = {int('r' in function)}"
    model = model_of(
        f"(float[2,{samples},3,{parts}] x) => (float[2,?,3,?] y)",
        f"y = DFT <axis = 1, {attributes}> (x{', length' if length else ''})",
        **({"length": length} if length else {}),
    )
    x = floats(2, 10 if samples == "n" else samples, 3, parts)
    bins = getattr(np.fft, function)(complex_numbers(x), length or None, axis=1)
    expected = np.stack([bins] if function == "irfft" else [bins.real, bins.imag], -1)
    path = litert.convert(model, tmp_path)
    runs = [runtimes.load(path, "XNNPACK"), runtimes.evaluator(REAXIS, tmp_path / "source.onnx")]
    for run in runs[: 2 if x.shape[1] < 100 else 1]:
        litert.assert_matches(run({"x": x}), {"y": expected.astype(np.float32)})


@pytest.mark.parametrize("opset", [17, 20])
def test_dft_keeps_its_operator_and_follows_a_layout(opset, tmp_path):
    call = "DFT <axis = 2> (t)" if opset == 17 else "DFT (t)"
    model = model_of(
        "(float[2,8,3,2] x) => (float[2,8,3,2] y)",
        f"t = Transpose <perm = [0,2,1,3]> (x) f = {call} y = Transpose <perm = [0,2,1,3]> (f)",
        opset,
    )
    again, _ = assert_right_everywhere(model, tmp_path, {"x": floats(2, 8, 3, 2)})
    assert kinds(again) == ["DFT"]


@pytest.mark.parametrize(
    ("length", "window"), [(16, "constant"), (16, "input"), (8, "absent"), (2048, "constant")]
)
def test_stft(length, window, tmp_path):
    taper = floats(length)
    second = f", float[{length}] window" if window == "input" else ""
    operands = '"", length' if window == "absent" else "window"
    constants = {"constant": {"window": taper}, "input": {}, "absent": {"length": length}}[window]
    model = model_of(
        f"(float[2,n,1] x{second}) => (float[2,?,?,2] y)",
        f"y = STFT (x, step, {operands})",
        step=length // 2 - 1,
        **constants,
    )
    extra = {"window": taper} if window == "input" else {}
    runs = [{"x": floats(2, n, 1)} | extra for n in (length, 2 * length + 3)]
    again, tflite = assert_right_everywhere(model, tmp_path, *runs)
    assert kinds(again) == ["STFT"]
    assert tflite.stat().st_size < 200_000


@pytest.mark.parametrize(("length", "phase"), [(20, np.pi), (16, -np.pi)])
def test_the_phase_of_a_negative_real_bin(length, phase, tmp_path):
    """With the atan2 that PyTorch exports. ONNX Runtime gives the first bin the same phases."""
    model = model_of(
        f"(float[1,{length},1] x) => (float[1,1,?,1] y)",
        """s = STFT (x, length, "", length) re, im = Split <axis = 3> (s)
           q = Div (im, re) a = Atan (q) up = Add (a, pi) down = Sub (a, pi)
           above = Greater (im, zero) turned = Where (above, up, down)
           left = Less (re, zero) y = Where (left, turned, a)""",
        length=length,
        pi=np.float32(np.pi),
        zero=np.float32(0),
    )
    feeds = {"x": np.resize(np.float32([-3, 1]), (1, length, 1))}
    path, source = litert.convert(model, tmp_path), tmp_path / "source.onnx"
    assert runtimes.load(source, "ONNX Runtime")(feeds)["y"].flat[0] == pytest.approx(phase)
    for run in (runtimes.load(path, "XNNPACK"), runtimes.evaluator(REAXIS, source)):
        np.testing.assert_allclose(run(feeds)["y"].flat[[0, -1]], phase, rtol=1e-6)


@pytest.mark.parametrize("kind", ["Hann", "Hamming", "Blackman"])
def test_a_window_of_dynamic_size(kind, tmp_path):
    model = model_of(
        "(float[n] x) => (float[n] y)",
        f"n = Size (x) w = {kind}Window <periodic = 0> (n) y = Mul (x, w)",
    )
    assert_right_everywhere(model, tmp_path, {"x": floats(9)}, {"x": floats(4)})


@pytest.mark.parametrize("lengths", [[4, 8], [1, 16], [2, 4]])
def test_reads_rfft2d(lengths, tmp_path):
    net = Net()
    bins = net.op("RFFT2D", fed(floats(2, 3, 8)), lengths, out="complex64")
    rows = net.op("RESHAPE", bins, [2, -1], out="complex64")
    net.returning(*(net.op(code, rows) for code in ("REAL", "IMAG", "COMPLEX_ABS")))
    as_onnx, _ = assert_converts(net.save(tmp_path), net.feeds.values())
    assert "DFT" in kinds(as_onnx)


COUNT = 20_000
# The call, and the mean and the deviation of what it draws.
DISTRIBUTIONS = {
    "RandomNormal": (f"<shape = [1, {COUNT}], mean = 3.0, scale = 2.0> ()", 3, 2),
    "RandomNormalLike": ("(x)", 0, 1),
    "RandomUniform": (f"<shape = [1, {COUNT}]> ()", 0.5, 12**-0.5),
    "RandomUniformLike": ("<low = -4.0, high = 2.0> (x)", -1, 6 * 12**-0.5),
    "Bernoulli": ("(x)", 0.2, 0.4),
    "Multinomial": (f"<sample_size = {COUNT}> (logits)", 0.8, 0.4),
}


@pytest.mark.parametrize("kind", DISTRIBUTIONS)
def test_random_ops_draw_anew_from_their_distribution(kind, tmp_path):
    call, mean, deviation = DISTRIBUTIONS[kind]
    dtype = "int32" if kind == "Multinomial" else "float"
    model = model_of(
        f"(float[1,n] x) => ({dtype}[1,?] a, {dtype}[1,?] b)",
        f"a = {kind} {call} b = {kind} {call}",
        logits=np.log(np.float32([[0.2, 0.8]])),
    )
    source, tflite, back = saved(model, tmp_path), tmp_path / "lite.tflite", tmp_path / "back.onnx"
    again = converted(source, tmp_path)
    assert kinds(again).count(kind) == 2
    reaxis("convert", source, "-o", tflite, "--verify")
    reaxis("convert", tflite, "-o", back, "--verify")
    feeds = {"x": np.full((1, COUNT), 0.2, np.float32)}
    # ONNX Runtime's Bernoulli gives 1 with the probability 1 - x, unlike the standard's text.
    for path in (tflite, back) if kind == "Bernoulli" else (again, tflite, back):
        run = runtimes.load(path, runtimes.runtimes_of(path)[-1])
        first, second = run(feeds), run(feeds)
        assert not np.array_equal(first["a"], first["b"])
        assert not np.array_equal(first["a"], second["a"])
        for draws in (first["a"], runtimes.evaluator(REAXIS, path)(feeds)["a"]):
            assert draws.shape == (1, COUNT)
            # Each is seven standard errors or more.
            assert draws.mean() == pytest.approx(mean, abs=0.05 * deviation)
            assert draws.std() == pytest.approx(deviation, rel=0.05)


def test_a_seed_gives_the_same_numbers_after_each_load(tmp_path):
    model = model_of("() => (float[8] y)", "y = RandomUniform <shape = [8], seed = 0.0> ()")
    path = litert.convert(model, tmp_path)
    np.testing.assert_array_equal(litert.run(path, {})["y"], litert.run(path, {})["y"])
