"""`check` on TFLite files whose inner tensors are marked as dynamic, as onnx2tf writes them."""

import pytest
from probes import broken_limits, real
from tflite_source import Info, Net


@pytest.mark.parametrize(("dynamic", "limits"), [((), set()), ((0,), {"shape"})])
def test_an_extent_is_dynamic_only_if_an_input_can_change_it(dynamic, limits, tmp_path):
    net, marked = Net(), Info(shape=(3, 4), dynamic=(0,))
    rows = net.op("RESHAPE", real(1, 12, dynamic=dynamic), [-1, 4], out=marked)
    path = net.returning(net.op("TANH", rows, out=marked)).save(tmp_path)
    assert broken_limits(path, "litert-gpu") == limits


def test_a_slice_of_a_marked_tensor_stays_dynamic(tmp_path):
    net, marked = Net(), Info(shape=(3, 4), dynamic=(0,))
    rows = net.op("RESHAPE", real(1, 12), [-1, 4], out=marked)
    path = net.returning(net.op("SLICE", rows, [0, 0], [-1, 4], out=marked)).save(tmp_path)
    assert broken_limits(path, "litert-gpu") == {"shape"}
