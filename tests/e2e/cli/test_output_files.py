"""Every kind of output, at a path that is a link, a pipe, a device or read-only."""

import os
import subprocess
from pathlib import Path

import pytest
from onnx_support import judged, reaxis, saved
from small_models import two_convs, with_external_data

# The file's name, and the arguments that come before its path.
OUTPUTS = {
    "onnx": ("out.onnx", ["convert", "-o"]),
    "verified": ("out.onnx", ["convert", "--verify", "-o"]),
    "tflite": ("out.tflite", ["convert", "--verify", "-o"]),
    "text": ("out.rx", ["opt", "-o"]),
    "picture": ("out.dot", ["opt", "-o"]),
    "report": ("out.html", ["explain", "--report"]),
    "array": ("out.npy", ["run", "-o"]),
}


@pytest.mark.parametrize("kind", OUTPUTS)
class TestAnOutput:
    @pytest.fixture(autouse=True)
    def prepare(self, kind, tmp_path):
        name, (command, *flags) = OUTPUTS[kind]
        self.arguments = [command, saved(two_convs(), tmp_path), *flags, tmp_path / name]
        self.path = tmp_path / name
        reaxis(*self.arguments)
        self.expected = self.path.read_bytes()
        self.path.unlink()

    def test_is_written_through_links(self, tmp_path):
        (tmp_path / "store").mkdir()
        self.path.symlink_to("store/link")
        (tmp_path / "store/link").symlink_to("blob")
        blob = tmp_path / "store/blob"
        reaxis(*self.arguments)
        assert blob.read_bytes() == self.expected
        blob.write_text("old")
        blob.chmod(0o600)
        reaxis(*self.arguments)
        assert self.path.is_symlink()
        assert (blob.read_bytes(), blob.stat().st_mode & 0o777) == (self.expected, 0o600)

    def test_is_written_into_a_pipe(self):
        os.mkfifo(self.path)
        with subprocess.Popen(["timeout", "20", "cat", self.path], stdout=subprocess.PIPE) as cat:
            reaxis(*self.arguments, timeout=20)
            assert cat.stdout.read() == self.expected
        assert self.path.is_fifo()

    def test_is_written_into_a_device(self):
        # A terminal of its own, which unlike /dev/null is no loss if it is replaced.
        controller, terminal = os.openpty()
        self.path.symlink_to(os.ttyname(terminal))
        with subprocess.Popen(["cat"], stdin=controller, stdout=subprocess.DEVNULL) as drain:
            try:
                reaxis(*self.arguments, timeout=20)
            finally:
                drain.kill()
        assert self.path.is_symlink()
        assert self.path.is_char_device()
        os.close(controller)
        os.close(terminal)

    def test_is_refused_if_read_only(self):
        self.path.write_text("old")
        self.path.chmod(0o444)
        message = reaxis(*self.arguments, code=1)
        assert f"{self.path}: cannot write: the file is read-only" in message
        assert self.path.read_text() == "old"


@pytest.mark.parametrize("flags", [[], ["--verify"]])
def test_a_linked_model_finds_its_data_by_either_name(flags, tmp_path):
    source, link = with_external_data(tmp_path / "in"), tmp_path / "out.onnx"
    (tmp_path / "store").mkdir()
    (tmp_path / "store/out.onnx.data").write_text("other")
    link.symlink_to("store/real.onnx")
    reaxis("convert", source, "--to", "NHWC", "-o", link, *flags)
    assert link.is_symlink()
    assert (tmp_path / "store/out.onnx.data").read_text() == "other"
    judged(source, link, nhwc=True)
    judged(source, link.resolve(), nhwc=True)


def test_a_read_only_model_gets_no_external_data(tmp_path):
    source, result = with_external_data(tmp_path / "in"), tmp_path / "out.onnx"
    result.touch(0o444)
    assert "read-only" in reaxis("convert", source, "-o", result, code=1)
    assert not list(tmp_path.glob("*.data"))


@pytest.mark.parametrize(
    ("prepare", "code", "expected"),
    [
        (lambda path: path.parent.rmdir(), 1, "No such file"),
        (Path.mkdir, 1, "found a folder"),
        (lambda path: path.touch(0o444), 1, "read-only"),
        (lambda path: path.symlink_to(path), 1, "symbolic links"),
        (lambda path: path.symlink_to("../source.onnx"), 2, "is the same file as"),
        (lambda path: path.symlink_to("../out.onnx"), 2, "is the same file as"),
    ],
)
def test_a_bad_path_for_the_report_stops_the_model_too(prepare, code, expected, tmp_path):
    source, report = saved(two_convs(), tmp_path), tmp_path / "pages/report.html"
    report.parent.mkdir()
    prepare(report)
    result = tmp_path / "out.onnx"
    assert expected in reaxis("convert", source, "-o", result, "--report", report, code=code)
    assert not result.exists()
    assert source.read_bytes() == two_convs().SerializeToString()
