"""Fixtures for the tests of what `make wheel` and `make package` deliver."""

import subprocess
from pathlib import Path

import fill
import onnx
import pytest
import score


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def unet(root, tmp_path_factory):
    """A small corpus model. In NCHW it needs transposes of 368,256 bytes, and in NHWC none."""
    path = tmp_path_factory.mktemp("model") / "unet.onnx"
    onnx.save(fill.fill(root / "tests/data/corpus/keras_unet.skel"), path)
    return path


@pytest.fixture
def run(tmp_path):
    """Runs a command outside the checkout, and returns its output."""

    def run_command(*command, code=0):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    return run_command


@pytest.fixture
def assert_nhwc(unet):
    """Asserts that a file is the U-Net in NHWC, with no transpose left."""

    def assert_converted(result):
        verdict = score.score(unet, result, nhwc=True)
        assert (verdict["ok"], verdict["moved"]) == (True, 0)

    return assert_converted


@pytest.fixture
def prefix(root, run, tmp_path):
    """The unpacked tarball."""
    (tarball,) = root.glob("build/packages/*.tar.gz")
    (tmp_path / "prefix").mkdir()
    run("tar", "-xf", tarball, "--strip-components=1", "-C", "prefix")
    return tmp_path / "prefix"


@pytest.fixture
def cmake(run, tmp_path):
    """Configures and builds a CMake project, and returns the folder of its programs."""

    def build(source, *flags):
        run("cmake", "-S", source, "-B", "project-build", "-G", "Ninja", *flags)
        run("cmake", "--build", "project-build")
        return tmp_path / "project-build"

    return build
