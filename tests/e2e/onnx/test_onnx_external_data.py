"""Weights in a second file: where they may lie, and how they are written."""

import resource

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnx_support import judged, reaxis, saved
from small_models import info, model_of, refusal, two_convs, with_external_data


def test_external_data_stays_external(tmp_path):
    source, result = with_external_data(tmp_path / "in"), tmp_path / "out.onnx"
    for _ in range(2):
        reaxis("convert", source, "--to", "NHWC", "-o", result)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out.onnx", "out.onnx.data"]
    assert result.stat().st_size < 1200
    judged(source, result, nhwc=True)


def test_new_external_data_leaves_the_previous_whole(tmp_path):
    source, result = with_external_data(tmp_path / "in"), tmp_path / "out.onnx"
    reaxis("convert", source, "--to", "NHWC", "-o", result)
    previous = tmp_path / "previous.onnx"
    previous.write_bytes(result.read_bytes())
    assert "out.onnx.1.data" in reaxis("convert", result, "--to", "NCHW", "-o", result)
    judged(source, result)
    judged(source, previous, nhwc=True)


@pytest.mark.parametrize("name", ["b..c.onnx", "..b.onnx", "b...onnx"])
def test_a_name_may_have_two_dots_in_a_row(name, tmp_path):
    source = with_external_data(tmp_path / "in")
    reaxis("convert", source, "--to", "NHWC", "--verify", "-o", tmp_path / name)
    onnx.checker.check_model(tmp_path / name)
    judged(source, tmp_path / name, nhwc=True)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"location": "../in/weights.bin"}, "inside the model's folder"),
        ({"location": "{folder}/weights.bin"}, "inside the model's folder"),
        ({"location": "missing.bin"}, "No such file"),
        ({"location": "."}, "not a regular file"),
        ({"offset": "2000"}, "found a file of 3008 bytes"),
        ({"offset": str(2**63 - 1)}, "found a file of 3008 bytes"),
        ({"offset": "-4"}, "found '-4'"),
        ({"length": "8"}, "expected 1728 bytes"),
    ],
)
def test_external_data_is_confined(changes, expected, tmp_path):
    folder = tmp_path / "in"
    changes = {key: value.format(folder=folder) for key, value in changes.items()}
    message = refusal(with_external_data(folder, **changes), tmp_path)
    assert expected in message
    assert "`w0`" in message


def test_links_out_of_the_folder_need_a_flag(tmp_path):
    source = with_external_data(tmp_path / "in")
    link = source.with_name("weights.bin")
    link.symlink_to(link.rename(source.with_name("inside.bin")))
    reaxis("convert", source, "-o", tmp_path / "inside.onnx")
    link.unlink()
    link.symlink_to(source.with_name("inside.bin").rename(tmp_path / "blob"))
    assert "--allow-external-links" in refusal(source, tmp_path)
    reaxis("convert", source, "-o", tmp_path / "out.onnx", "--allow-external-links")
    judged(saved(two_convs(), tmp_path), tmp_path / "out.onnx")


@pytest.mark.slow
def test_a_model_that_outgrows_two_gigabytes_gets_external_data(tmp_path):
    # One weight in two layouts doubles the size.
    rows, columns = 17_000, 16_001
    nodes = [helper.make_node("Transpose", ["w"], ["t"])]
    nodes += [helper.make_node("Unknown", [name], [f"{name}2"], domain="own") for name in "wt"]
    model = model_of(nodes, [], [info("w2", [1]), info("t2", [1])])
    model.graph.initializer.add(name="w", data_type=1, dims=[rows, columns])
    model.graph.initializer[0].raw_data = np.arange(rows * columns, dtype=np.int32).tobytes()
    source, result = saved(model, tmp_path), tmp_path / "out.onnx"
    del model
    reaxis("convert", source, "-o", result)
    transposed = onnx.load(result, load_external_data=False).graph.initializer[1]
    place = onnx.external_data_helper.ExternalDataInfo(transposed)
    data = np.memmap(tmp_path / place.location, np.int32, "r", place.offset, (columns, rows))
    assert data[16_000, 16_999] == rows * columns - 1
    assert data[3, 5] == 5 * columns + 3
    for path in tmp_path.iterdir():
        path.unlink()


@pytest.mark.slow
def test_six_gigabytes_convert_with_a_small_heap(tmp_path):
    count, shape = 24, [4096, 4096, 2, 2]
    size = 4 * int(np.prod(shape))
    nodes = [helper.make_node("Conv", [f"v{i}", f"w{i}"], [f"v{i + 1}"]) for i in range(count)]
    model = model_of(nodes, [info("v0", [1, 4096, 25, 25])], [info(f"v{count}", [1, 4096, 1, 1])])
    for i in range(count):
        tensor = model.graph.initializer.add(name=f"w{i}", data_type=1, dims=shape)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="weights.bin")
        tensor.external_data.add(key="offset", value=str(i * size))
    with (tmp_path / "weights.bin").open("wb") as weights:
        weights.seek((count - 1) * size + 4)  # Element [0, 0, 0, 1] of the last kernel.
        weights.write(np.float32(7).tobytes())
        weights.truncate(count * size)

    def cap_heap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    source, result = saved(model, tmp_path), tmp_path / "out.onnx"
    reaxis("convert", source, "--to", "NHWC", "-o", result, preexec_fn=cap_heap)
    data = tmp_path / "out.onnx.data"
    assert np.memmap(data, np.float32, "r", (count - 1) * size, (4096, 2, 2, 4096))[0, 0, 1, 0] == 7
    data.unlink()
