"""Whatever goes wrong, the source and the previous output stay whole."""

import contextlib
import ctypes
import itertools
import os
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import onnx
import pytest
from onnx import helper, numpy_helper
from onnx_support import REAXIS, judged, reaxis, saved
from small_models import info, model_of, noise, two_convs, with_external_data


def test_the_source_is_not_changed(tmp_path):
    source = with_external_data(tmp_path / "in")
    before = files_in(source.parent)
    reaxis("convert", source, "--to", "NHWC", "-o", source.with_name("out.onnx"))
    assert {path: path.read_bytes() for path in before} == before


def test_the_source_may_be_the_output(tmp_path):
    path = saved(two_convs(), tmp_path, "both.onnx")
    reaxis("convert", path, "--to", "NHWC", "-o", path)
    judged(saved(two_convs(), tmp_path), path, nhwc=True)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


def obey_permissions():
    """Takes from root, for the next program, its right to write anywhere."""
    pr_capbset_drop, cap_dac_override = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0) == 0


@pytest.mark.parametrize("external", [False, True], ids=["one file", "external data"])
class TestThePreviousOutputStaysWhole:
    @pytest.fixture
    def convert(self, external, tmp_path):
        """Leaves an output, and gives the arguments that would replace it by another."""
        source = with_external_data(tmp_path / "in") if external else saved(two_convs(), tmp_path)
        arguments = ["convert", source, "-o", tmp_path / "out.onnx"]
        reaxis(*arguments)
        return [*arguments, "--to", "NHWC"]

    def test_on_a_full_disk(self, convert, tmp_path):
        before = files_in(tmp_path)
        assert "cannot write" in reaxis(*convert, code=1, preexec_fn=fill_the_disk)
        assert files_in(tmp_path) == before

    def test_in_an_unwritable_folder(self, convert, tmp_path):
        before = files_in(tmp_path)
        tmp_path.chmod(0o500)
        message = reaxis(*convert, code=1, preexec_fn=obey_permissions)
        tmp_path.chmod(0o700)
        assert "Permission denied" in message
        assert files_in(tmp_path) == before


def is_writing(process, folder):
    """Whether it has a file of a megabyte or more open for writing there."""
    with contextlib.suppress(OSError):
        for link in Path(f"/proc/{process.pid}/fd").iterdir():
            is_output = link.lstat().st_mode & stat.S_IWUSR and link.readlink().is_relative_to(
                folder
            )
            if is_output and link.stat().st_size > 1 << 20:
                return True
    return False


def obey_ctrl_c():
    """A shell's background job, as the tests may be, ignores it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextlib.contextmanager
def stopped_while_writing(external, tmp_path, *flags):
    """Gives a conversion in the middle of its writing, and checks that it then leaves nothing."""
    folder = tmp_path / "out"
    folder.mkdir()
    reaxis("convert", with_external_data(tmp_path / "in"), "-o", folder / "out.onnx")
    before = files_in(folder)
    # The source holds one weight and the result forty, so the writing takes a while.
    perms = list(itertools.permutations(range(5)))[1:41]
    nodes = [helper.make_node("Transpose", ["w"], [str(perm)], perm=perm) for perm in perms]
    weight = numpy_helper.from_array(noise(*[16] * 5), "w")
    model = model_of(nodes, [], [info(str(perm), [16] * 5) for perm in perms], [weight])
    onnx.save(model, tmp_path / "large.onnx", save_as_external_data=external, location="large.bin")

    command = [REAXIS, "convert", tmp_path / "large.onnx", "-o", folder / "out.onnx", *flags]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=obey_ctrl_c
    ) as process:
        # It is stopped while it is looked at, so that it cannot finish unseen.
        while process.poll() is None and not is_writing(process, folder):
            process.send_signal(signal.SIGCONT)
            time.sleep(0.001)
            process.send_signal(signal.SIGSTOP)
        try:
            yield process
        finally:
            process.kill()
    assert files_in(folder) == before
    assert set(folder.iterdir()) == set(before)


@pytest.mark.parametrize(
    ("external", "flags", "number"),
    [
        (False, [], signal.SIGKILL),
        (True, [], signal.SIGKILL),
        (False, ["--verify"], signal.SIGINT),
        (True, ["--verify"], signal.SIGTERM),
    ],
)
def test_a_signal_while_writing_leaves_the_folder_as_it_was(external, flags, number, tmp_path):
    with stopped_while_writing(external, tmp_path, *flags) as process:
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == -number


@pytest.mark.parametrize("name", ["large.onnx", "large.bin"])
def test_a_source_that_shrinks_is_an_error(name, tmp_path):
    with stopped_while_writing(name == "large.bin", tmp_path) as process:
        os.truncate(tmp_path / name, 100)
        process.send_signal(signal.SIGCONT)
        assert f"{name}: cannot read: the file changed" in process.stderr.read()
        assert process.wait() == 1
