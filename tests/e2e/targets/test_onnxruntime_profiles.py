"""The profiles of ONNX Runtime's providers, held to the providers themselves."""

import json
import subprocess
import sys

import pytest
from onnx_probes import save_probes
from onnx_support import REAXIS, TESTS, on_webgpu

JUDGE = TESTS / "judge" / "providers.py"
# A profile may refuse what the provider takes, but not many of the probes.
LEAST_AGREEMENT = 0.9


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probes")
    save_probes(folder)
    return folder


def fit_of(path, target):
    command = [REAXIS, "check", path, "--target", target, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["fit"]


def check_agreement(folder, target, taken):
    unknown = folder / "unknown.json"
    unknown.write_text('{"version": 1, "ops": {"opaque": false}}')
    overstated, agreeing = [], []
    for name, is_taken in taken.items():
        fit = fit_of(folder / name, target)
        is_promised = fit["operators"] > 0 and not fit["fallbacks"]
        if is_taken and fit["operators"] > 0:
            agreeing.append(is_promised)
        # The types and attributes of an operator that Reaxis does not know are taken on trust.
        if is_promised and not is_taken and not fit_of(folder / name, unknown)["fallbacks"]:
            overstated.append(name)
    # A layer with the batch first is read as transposes around one that the provider does run.
    assert [name for name in overstated if "batchwise" not in name] == []
    assert sum(agreeing) >= LEAST_AGREEMENT * len(agreeing) > 0


@pytest.mark.slow
def test_cpu_provider(probes):
    verdicts = subprocess.check_output([sys.executable, JUDGE, "CPUExecutionProvider", probes])
    check_agreement(probes, "onnxruntime-cpu", json.loads(verdicts))


@pytest.mark.webgpu
def test_webgpu_provider(probes):
    taken = on_webgpu(JUDGE, "WebGpuExecutionProvider", probes, scratch=probes)
    check_agreement(probes, "onnxruntime-webgpu", taken)
