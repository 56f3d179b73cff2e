"""What a conversion keeps, how it spells layouts, and how it treats subgraphs and functions."""

import numpy as np
import onnx
import pytest
import score
from onnx import helper, numpy_helper
from onnx_support import LAYOUTS, converted, judged, kinds, reaxis, saved


def model_of(signature, body, opset=17, functions="", **weights):
    """A model from text syntax. A tuple among `weights` is the shape of noise, a list is int64."""
    domains = '"own" : 1, "com.microsoft" : 1'
    header = f'<ir_version: 10, opset_import: ["" : {opset}, {domains}]>'
    model = onnx.parser.parse_model(f"{header} main {signature} {{ {body} }} {functions}")
    rng = np.random.default_rng(0)
    for name, value in weights.items():
        data = rng.normal(size=value).astype("f") if isinstance(value, tuple) else np.array(value)
        model.graph.initializer.append(numpy_helper.from_array(data, name))
    return model


def check(model, folder, layout, *flags):
    """Converts and judges a model, and returns the result's path and its number of transposes."""
    source = saved(model, folder)
    result = converted(source, folder, "--to", layout, *flags)
    verdict = judged(source, result, layout == "NHWC" and not flags, {"N": 2, "H": 6, "W": 8})
    return result, verdict["transposes"]


def between_convs(body, **options):
    """`body` makes b from a; both are [N, 4, H, W]."""
    signature = "(float[N,3,H,W] x) => (float[N,5,?,?] y)"
    body = f"a = Conv (x, w0) {body} y = Conv (b, w1)"
    return model_of(signature, body, w0=(4, 3, 1, 1), w1=(5, 4, 2, 2), **options)


def test_what_has_no_reason_to_change_stays(tmp_path):
    model = model_of(
        "(float[N,3,6,8] x, float[1] unused) => (float[rows,4] z, float[N,4,6,8] a)",
        """[conv] a = Conv <kernel_shape = [1, 1]> (x, w)
           [sum] b = Sum (a, a)
           [odd] c, "", d = own.Strange <i = 1, f = 0.1, s = "t", l = [1], m = ["u"]> (b, "", a)
           [flatten] e = Flatten <axis = 1> (b)
           [constant] k = Constant <value = float[1] {2}> ()
           [call] f = own.Twice (e, k)
           [last] z = own.Strange (f, d)""",
        functions='<domain: "own", opset_import: ["" : 17]> Twice (p, q) => (r) { r = Mul (p, q) }',
        w=(4, 3, 1, 1),
    )
    model.producer_name, model.model_version, model.doc_string = "maker", 7, "A model."
    helper.set_model_props(model, {"labels": "cat,dog"})
    graph = model.graph
    strange = graph.node[2]
    constant = graph.node[4].attribute[0]
    constant.t.CopyFrom(numpy_helper.from_array(np.float32([2]), "inner"))
    strange.attribute.append(helper.make_attribute("type", graph.input[0].type))
    graph.value_info.append(helper.make_tensor_value_info("d", 1, ["label", 3]))
    graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    for item in [graph, *graph.node, *graph.input, *graph.initializer, *model.functions]:
        item.doc_string = f"About {item.name}."
        item.metadata_props.add(key="origin", value=item.name)
    strange.attribute[0].doc_string = "An attribute."
    result = onnx.load(converted(saved(model, tmp_path), tmp_path))
    for node in [*model.graph.node, *result.graph.node]:
        if node.domain == "":
            node.ClearField("domain")
    assert result.graph == model.graph
    assert result.functions[0].node[0].op_type == "Mul"
    for item in (model, result):
        item.functions[0].node[0].ClearField("domain")
    assert result == model


def test_text_ir_holds_all_of_a_model(tmp_path):
    source = saved(between_convs("b = com.microsoft.FastGelu (a)"), tmp_path)
    reaxis("opt", source, "-o", tmp_path / "direct.onnx")
    reaxis("opt", source, "-o", tmp_path / "model.rx")
    reaxis("opt", tmp_path / "model.rx", "-o", tmp_path / "indirect.onnx")
    assert (tmp_path / "indirect.onnx").read_bytes() == (tmp_path / "direct.onnx").read_bytes()


def test_there_and_back_leaves_nothing(tmp_path):
    model = between_convs("b = MaxPool <kernel_shape = [2, 2]> (a)")
    there, _ = check(model, tmp_path, "NHWC")
    assert [f.name for f in onnx.load(there).functions] == ["Conv2d", "MaxPool2d"]
    back = onnx.load(converted(there, tmp_path, name="back.onnx"))
    assert [node.op_type for node in back.graph.node] == ["Conv", "MaxPool", "Conv"]
    assert (back.functions, back.opset_import) == (model.functions, model.opset_import)
    assert back.graph.initializer == model.graph.initializer


def test_a_channel_softmax_comes_back_without_transposes(tmp_path):
    there, _ = check(between_convs("b = Softmax <axis = 1> (a)"), tmp_path, "NHWC")
    back = onnx.load(converted(there, tmp_path, name="back.onnx"))
    assert [node.op_type for node in back.graph.node] == ["Conv", "Softmax", "Conv"]


def test_an_altered_layout_function_means_what_its_body_says(tmp_path):
    model = model_of("(float[2,3,6,6] x) => (float[2,4,5,5] y)", "y = Conv (x, w)", w=(4, 3, 2, 2))
    altered = onnx.load(check(model, tmp_path, "NHWC")[0])
    altered.functions[0].node[0].attribute[0].ints[:] = [0, 3, 2, 1]
    source = saved(altered, tmp_path)
    judged(source, converted(source, tmp_path, "--to", "NHWC"), nhwc=True)


@pytest.mark.parametrize(
    ("flags", "function", "kernel"),
    [
        (["NHWC", "--layout", "conv=NHWC,HWIO"], "Conv2d_NHWC_HWIO", [2, 3, 8, 16]),
        (["NCHW", "--layout", "conv=NCHW,OHWI"], "Conv2d_OHWI", [16, 2, 3, 8]),
        (["NCHW4c"], "Conv2d_NCHW4c_OIHW4i4o", [4, 2, 2, 3, 4, 4]),
    ],
)
def test_other_layouts(flags, function, kernel, tmp_path):
    model = model_of(
        "(float[N,8,H,W] x) => (float[N,8,?,?] y)",
        """a = Conv (x, w0, bias)
           b = AveragePool <kernel_shape = [2, 2]> (a)
           y = ConvTranspose (b, w1)""",
        w0=(16, 8, 2, 3),
        bias=(16,),
        w1=(16, 8, 2, 2),
    )
    path, _ = check(model, tmp_path, *flags)
    result = onnx.load(path)
    assert {f.domain for f in result.functions} == {"reaxis.layout"}
    assert result.functions[0].name == function
    assert next(t.dims for t in result.graph.initializer if t.name == "w0") == kernel
    back = converted(path, tmp_path, name="back.onnx")
    assert kinds(back) == ["Conv", "AveragePool", "ConvTranspose"]


def test_onnx_runtime_domain(tmp_path):
    model = between_convs(
        """p = MaxPool <kernel_shape = [2, 2]> (a)
           n = InstanceNormalization (p, scale, bias)
           b = ConvTranspose (n, w2)""",
        scale=(4,),
        bias=(4,),
        w2=(4, 4, 2, 3),
    )
    source = saved(model, tmp_path)
    path = converted(source, tmp_path, "--to", "NHWC", "--target", "onnxruntime")
    result = onnx.load(path)
    domains = [node.domain for node in result.graph.node]
    assert domains == ["", *["com.ms.internal.nhwc"] * 5, ""]
    assert helper.make_opsetid("com.ms.internal.nhwc", 17) in result.opset_import
    assert all(weight in result.graph.initializer for weight in model.graph.initializer)
    assert not result.functions
    back = converted(path, tmp_path, name="back.onnx")
    assert judged(source, back, dims={"N": 2, "H": 6, "W": 8})["transposes"] == 0


def test_port_layouts_and_fixed_extents_reach_the_declared_shapes(tmp_path):
    source, result = saved(between_convs("b = Relu (a)"), tmp_path), tmp_path / "out.onnx"
    flags = ["--input-layout", "x=NHWC", "--output-layout", "y=NHWC", "--dim", "N=2"]
    reaxis("convert", source, "--to", "NHWC", "-o", result, *flags)
    graph = onnx.load(result).graph
    assert graph.input[0] == helper.make_tensor_value_info("x", 1, [2, "H", "W", 3])
    assert graph.output[0] == helper.make_tensor_value_info("y", 1, [2, None, None, 5])
    assert kinds(result) == ["Conv2d", "Relu", "Conv2d"]


def test_frozen_initializers_may_hold_axes(tmp_path):
    model = between_convs(
        "s = ReduceSum (a, axes) u = Squeeze (s, axes) v = Unsqueeze (u, axes) b = Add (a, v)",
        axes=[1],
    )
    frozen = saved(model, tmp_path, "frozen.onnx")
    model.graph.input.append(helper.make_tensor_value_info("axes", onnx.TensorProto.INT64, [1]))
    result = converted(saved(model, tmp_path), tmp_path, "--to", "NHWC", "--freeze-initializers")
    assert judged(frozen, result, True, {"N": 2, "H": 6, "W": 8})["transposes"] == 2


FUNCTIONS = """
<domain: "own", opset_import: ["" : 17, "own" : 1]>
Block <slope: float = 0.3, pads> (x, w, bias) => (y, unread) {
    c = Conv <pads: ints = @pads> (x, w, bias)
    y = own.Leak <alpha: float = @slope> (c)
    unread = Neg (c)
}
<domain: "own", opset_import: ["" : 17]>
Leak <alpha> (x) => (y) { y = LeakyRelu <alpha: float = @alpha> (x) }
"""

BODIES = {
    "loop": """b, all = Loop (three, "", a) <body = body (int64 i, bool go, float[N,4,H,W] s)
                   => (bool more, float[N,4,H,W] t, float[N,4,H,W] u) {
                   more = Identity (go)
                   c = Conv <pads = [1, 1, 1, 1]> (s, w2)
                   t = Add (c, a)
                   u = Identity (t) }>""",
    "growing loop": """b = Loop (three, "", a) <body = body (int64 i, bool go, float[N,4,?,W] s)
                   => (bool more, float[N,4,?,W] t) {
                   more = Identity (go)
                   c = Conv <pads = [1, 1, 1, 1]> (s, w2)
                   t = Concat <axis = 2> (c, s) }>""",
    "if": """total = ReduceSum <keepdims = 0> (x)
             yes = Cast <to = 9> (total)
             b = If (yes) <then_branch = then () => (float[N,4,?,?] t) { t = Conv (a, w2) },
                           else_branch = else () => (float[N,4,?,?] e) { e = Identity (a) }>""",
    "call": """c, u = own.Block <pads = [1, 0, 1, 0]> (a, w2)
               b, v = own.Block <slope = 2.0> (c, w2, "")""",
    "dropout": "b, mask = Dropout (a)",
    "output shape": """s = Resize (a, "", "", sizes)
                       b = ConvTranspose <strides = [2, 3], output_shape = [8, 13]> (s, w2)""",
    "same": 'b = Conv <auto_pad = "SAME_LOWER", strides = [2, 2]> (a, w2)',
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", BODIES)
def test_layouts_pass_through(name, layout, tmp_path):
    weights = {"w2": (4, 4, 3, 3), "three": 3, "sizes": [2, 4, 4, 4]}
    model = between_convs(BODIES[name], functions=FUNCTIONS, **weights)
    if name == "output shape":
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 2
    result, transposes = check(model, tmp_path, layout)
    assert transposes == (2 if layout == "NHWC" else 0)
    assert [f.name for f in onnx.load(result).functions[:2]] == ["Block", "Leak"]
    if name == "call" and layout == "NCHW":
        assert kinds(result) == ["Conv", "Block", "Block", "Conv"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "attributes",
    ["scan_input_directions = [1]", "scan_output_directions = [1]", "scan_input_axes = [0]"],
)
def test_scan(attributes, layout, tmp_path):
    model = model_of(
        "(float[2,4,5,6] first, float[3,2,4,5,6] xs) => (float[2,4,5,6] last, float[3,2,4,5,6] ys)",
        f"""last, ys = Scan (first, xs) <num_scan_inputs = 1, {attributes}, body = body
            (float[2,4,5,6] s, float[2,4,5,6] x) => (float[2,4,5,6] t, float[2,4,5,6] y) {{
            c = Conv (s, w) t = Add (c, x) y = Relu (t) }}>""",
        w=(4, 4, 1, 1),
    )
    check(model, tmp_path, layout)


def test_an_opaque_subgraph_sees_what_it_captures(tmp_path):
    model = between_convs(
        """b = Relu (a)
           sums = Scan (x) <num_scan_inputs = 1, scan_input_axes = [1], body = body
               (float[N,H,W] plane) => (float[4,N,H,W] t) {
               turned = Transpose <perm = [1, 0, 2, 3]> (b) t = Add (turned, plane) }>"""
    )
    model.graph.output.append(helper.make_tensor_value_info("sums", 1, [3, 4, "N", "H", "W"]))
    check(model, tmp_path, "NHWC")


def test_a_branch_that_cannot_run_is_no_error(tmp_path):
    model = between_convs(
        """total = ReduceSum <keepdims = 0> (x)
           never = IsNaN (total)
           b = If (never) <then_branch = then () => (float[N,4,?,?] t) { t = Conv (a, w0) },
                           else_branch = else () => (float[N,4,?,?] e) { e = Neg (a) }>"""
    )
    source = saved(model, tmp_path)
    judged(source, converted(source, tmp_path), dims={"N": 2, "H": 6, "W": 8})


@pytest.mark.parametrize("opset", [9, 11, 13, 18])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_spellings_of_each_opset(opset, layout, tmp_path):
    def listed(kind, name, data):
        if opset < 13:
            return f"{kind} <{name} = {weights[name]}{', axis = 1' * (kind == 'Split')}> ({data})"
        return f"{kind} {'<axis = 1>' * (kind == 'Split')} ({data}, {name})"

    weights = {"split": [1, 3], "axes": [1], "starts": [1], "ends": [-1], "rows": [2]}
    bounds = "<starts = [1], ends = [-1], axes = [2]> (c)", "(c, starts, ends, rows)"
    clip = "<min = -0.5> (s)", "(s, low)"
    body = f"""p, q = {listed("Split", "split", "a")}
               flat = {listed("Squeeze", "axes", "p")}
               soft = Tanh (flat)
               r = {listed("Unsqueeze", "axes", "soft")}
               c = Concat <axis = 1> (q, r)
               s = Slice {bounds[opset >= 10]}
               b = Clip {clip[opset >= 11]}"""
    result, _ = check(between_convs(body, opset=opset, low=(), **weights), tmp_path, layout)
    assert onnx.load(result).opset_import[0].version == opset


@pytest.mark.parametrize(
    ("a", "b", "y"), [("4", "4", ""), ("4", "N,4,3", "N,3"), ("N,3,4", "4", "N,3")]
)
def test_matmul_of_vectors(a, b, y, tmp_path):
    result = f"float[{y}]" if y else "float"
    signature = f"(float[{a}] a, float[{b}] b) => ({result} y)"
    check(model_of(signature, "y = MatMul (a, b)"), tmp_path, "NCHW")


def test_transposes_become_flags_of_gemm(tmp_path):
    body = "t = Transpose (a) p = MatMul (t, b) y = Transpose (p)"
    model = model_of("(float[40,30] a, float[40,50] b) => (float[50,30] y)", body)
    assert kinds(check(model, tmp_path, "NCHW")[0]) == ["Gemm"]


def test_a_computed_shape_stays_right_for_an_empty_batch(tmp_path):
    model = model_of(
        "(float[N,4,H,W] x) => (float[N,4,?] y)",
        """lead = Shape <end = 2> (x) h = Shape <start = 2, end = 3> (x) w = Shape <start = 3> (x)
           area = Mul (h, w) shape = Concat <axis = 0> (lead, area)
           y = Reshape <allowzero = 1> (x, shape)""",
    )
    result = onnx.load(check(model, tmp_path, "NCHW")[0])
    assert score.run_onnx(result, {"x": np.zeros((0, 4, 2, 3), "f")})["y"].shape == (0, 4, 6)


def test_a_constant_shape_stays_constant(tmp_path):
    signature = "(float[N,4,H,W] x) => (float[N,4,?] y)"
    model = model_of(signature, "y = Reshape (x, shape)", shape=[0, 4, -1])
    assert kinds(check(model, tmp_path, "NCHW")[0]) == ["Reshape"]


def test_outputs_that_are_inputs_constants_or_each_other(tmp_path):
    signature = "(float[2] x) => (float[2] x, float[2] y, float[2] z, float[2] twin, float[3] c)"
    model = model_of(signature, "y = Identity (x) z = Neg (x) twin = Neg (x)", c=(3,))
    check(model, tmp_path, "NCHW")


TEXT_GRAPHS = {
    "flags": """graph(%a: f32[2, 4, 3], %b: f32[5, 4], %c: f32[3]) {
        %y = matmul(%a, %b, %c) {transpose_a = true, transpose_b = true, transpose_result = true,
                                 alpha = 2.0, beta = 0.5}
        return %y }""",
    "clip and mod": """graph(%a: f32[2, 3], %low: f32[3], %b: f32[3]) {
        %c = clip(%a, %low)
        %y = mod(%c, %b)
        return %y }""",
    "integer sum": """graph(%a: i32[4]) { %y = add(%a, %a, %a) return %y }""",
    "newer op": """graph(%a: f32[4]) { %y = gelu(%a) {approximate = true} return %y }""",
    "call": """graph(%a: f32[4]) {
        %y = call(%a) region(%p: f32[4]) { %q = tanh(%p) yield %q }
        return %y }""",
    "loop": """graph(%x: f32[2, 3]) {
        %trips = constant i64[] 3
        %last, %y = loop(%trips, _, %x) region(%i: i64[], %go: bool[], %sum: f32[2, 3]) {
          %next = add(%sum, %x)
          yield %go, %next, %next
        }
        return %y }""",
}


@pytest.mark.parametrize("name", TEXT_GRAPHS)
def test_text_ir_runs_the_same_in_onnx_runtime(name, tmp_path):
    source, result = tmp_path / "graph.rx", tmp_path / "graph.onnx"
    source.write_text(TEXT_GRAPHS[name])
    reaxis("opt", source, "-o", result)
    model = onnx.load(result)
    onnx.checker.check_model(model, full_check=True)
    assert model.opset_import[0].version == (20 if name == "newer op" else 17)
    feeds, flags = score.make_feeds(model, {}), []
    for port, data in feeds.items():
        np.save(tmp_path / f"{port}.npy", data)
        flags += ["--input", f"{port}={tmp_path / port}.npy"]
    reaxis("run", source, *flags, "-o", tmp_path / "y.npy")
    expected = {"y": np.load(tmp_path / "y.npy")}
    assert score.difference(expected, score.run_onnx(model, feeds)) < score.TOLERANCE
