"""What `--json` says of each value is true of the written file, by ONNX Runtime."""

import json

import numpy as np
import onnx
import pytest
import score
from fill import fill
from onnx_support import TESTS, reaxis, saved


def values_in(path, names, feeds):
    model = onnx.load(path)
    known = {output.name for output in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in set(names) - known)
    return score.run_onnx(model, feeds)


def compared_places(source, result, *flags):
    summary = json.loads(reaxis("convert", source, "-o", result, "--json", *flags))
    model = onnx.load(source)
    computed = {name for node in model.graph.node for name in node.output}
    places = [p for p in summary["values"] if p["holder"] and p["name"] in computed]
    places = [p for p in places if all(isinstance(extent, int) for extent in p["shape"])]
    feeds = score.make_feeds(model, score.DEFAULT_DIMS)
    before = values_in(source, [p["name"] for p in places], feeds)
    after = values_in(result, [p["holder"] for p in places], feeds)
    for place in places:
        expected = before[place["name"]].reshape(place["shape"]).transpose(place["perm"])
        scale = np.abs(expected.astype(float)).max(initial=0)
        np.testing.assert_allclose(
            after[place["holder"]].ravel(), expected.ravel(), atol=1e-4 * scale, err_msg=str(place)
        )
    return {place["name"]: place["layout"] for place in places}, summary["ops"]


@pytest.mark.parametrize(("layout", "order"), [("NHWC", "acdb"), ("NCHW4c", "abcd4b")])
def test_values_and_ops(layout, order, tmp_path):
    text = """<ir_version: 9, opset_import: ["": 18]>
    g (float[2,8,5,6] x) => (float[2,160] y) {
      pooled = MaxPool <kernel_shape = [2, 2]> (x)
      active = Tanh (pooled)
      again = MaxPool <kernel_shape = [2, 2], pads = [0, 0, 1, 1]> (active)
      y = Flatten (again)
    }"""
    layouts, ops = compared_places(saved(text, tmp_path), tmp_path / "out.onnx", "--to", layout)
    assert layouts == {"pooled": order, "active": order, "again": order, "y": "ab"}
    assert [op["layout"] for op in ops] == [layout, order, layout]


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("name", ["deit_tiny", "keras_unet_raw", "segformer_b0", "shufflenet_v2"])
def test_whole_models(name, layout, tmp_path):
    source = tmp_path / "source.onnx"
    onnx.save(fill(TESTS / "data" / "corpus" / f"{name}.skel"), source)
    layouts, _ = compared_places(source, tmp_path / "out.onnx", "--to", layout, *static(source))
    assert len(layouts) > 20


def static(source):
    inputs = onnx.load(source).graph.input
    symbols = {d.dim_param for value in inputs for d in value.type.tensor_type.shape.dim} - {""}
    return [f"--dim={name}={score.DEFAULT_DIMS[name]}" for name in symbols]
