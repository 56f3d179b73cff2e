"""Whole models with static shapes, and their QDQ versions from ONNX Runtime's quantizer."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

TOKENS = 128
PATCHES, PATCH, WIDTH, HEADS, LAYERS = 16, 14, 384, 6, 12


def from_hub(repository, path):
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(repository, path))


def minilm():
    model = onnx.load(from_hub("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    for value in (*model.graph.input, *model.graph.output):
        batch, length, *_ = value.type.tensor_type.shape.dim
        batch.dim_value, length.dim_value = 1, TOKENS
    return model


def read_safetensors(path):
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    entries = json.loads(data[8:start])
    entries.pop("__metadata__", None)
    body = memoryview(data)[start:]
    return {
        name: np.frombuffer(body[slice(*entry["data_offsets"])], np.float32).reshape(entry["shape"])
        for name, entry in entries.items()
    }


class Dinov2:
    """DINOv2-small has no ONNX file on the hub, so this writes the ops that PyTorch would export.

    The image is 224 pixels wide, and gets the top left corner of the position embeddings.
    """

    def __init__(self):
        self.weights = read_safetensors(from_hub("facebook/dinov2-small", "model.safetensors"))
        self.nodes, self.constants = [], []

    def op(self, kind, *inputs, **attributes):
        names = []
        for value in inputs:
            if not isinstance(value, str):
                data = np.asarray(value, np.float32 if isinstance(value, float) else None)
                self.constants.append(numpy_helper.from_array(data, f"w{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        name = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], name, **attributes))
        return name

    def parameters(self, name):
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def dense(self, x, name):
        weight, bias = self.parameters(name)
        return self.op("Add", bias, self.op("MatMul", x, weight.T))

    def norm(self, x, name):
        return self.op("LayerNormalization", x, *self.parameters(name), epsilon=1e-6)

    def attention(self, x, name):
        def heads(part, perm):
            whole = self.dense(x, f"{name}.attention.{part}")
            return self.op("Transpose", self.op("Reshape", whole, [1, -1, HEADS, 64]), perm=perm)

        scores = self.op("MatMul", heads("query", [0, 2, 1, 3]), heads("key", [0, 2, 3, 1]))
        shares = self.op("Softmax", self.op("Div", scores, 8.0), axis=-1)
        mixed = self.op("MatMul", shares, heads("value", [0, 2, 1, 3]))
        merged = self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), [1, -1, WIDTH])
        return self.dense(merged, f"{name}.output.dense")

    def mlp(self, x, name):
        x = self.dense(x, f"{name}.fc1")
        gate = self.op("Add", self.op("Erf", self.op("Div", x, 2**0.5)), 1.0)
        return self.dense(self.op("Mul", self.op("Mul", x, gate), 0.5), f"{name}.fc2")

    def tokens(self):
        kernel = self.parameters("embeddings.patch_embeddings.projection")
        x = self.op("Conv", "image", *kernel, strides=[PATCH, PATCH])
        x = self.op("Transpose", self.op("Reshape", x, [1, WIDTH, -1]), perm=[0, 2, 1])
        x = self.op("Concat", self.weights["embeddings.cls_token"], x, axis=1)
        places = self.weights["embeddings.position_embeddings"]
        corner = places[:, 1:].reshape(37, 37, WIDTH)[:PATCHES, :PATCHES].reshape(1, -1, WIDTH)
        return self.op("Add", x, np.concatenate([places[:, :1], corner], 1))

    def model(self):
        x = self.tokens()
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            for number, block in enumerate((self.attention, self.mlp), 1):
                y = block(self.norm(x, f"{layer}.norm{number}"), f"{layer}.{block.__name__}")
                scale = self.weights[f"{layer}.layer_scale{number}.lambda1"]
                x = self.op("Add", self.op("Mul", y, scale), x)
        side, real = PATCHES * PATCH, onnx.TensorProto.FLOAT
        image = helper.make_tensor_value_info("image", real, [1, 3, side, side])
        shape = [1, 1 + PATCHES**2, WIDTH]
        features = helper.make_tensor_value_info(self.norm(x, "layernorm"), real, shape)
        graph = helper.make_graph(self.nodes, "dinov2", [image], [features], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def sample(model, seed):
    rng, feeds = np.random.default_rng(seed), {}
    for value in model.graph.input:
        shape = [extent.dim_value for extent in value.type.tensor_type.shape.dim]
        if value.name == "input_ids":
            feeds[value.name] = rng.integers(1000, 20000, shape)
        elif value.type.tensor_type.elem_type == onnx.TensorProto.INT64:
            feeds[value.name] = np.full(shape, value.name == "attention_mask", np.int64)
        else:
            feeds[value.name] = rng.uniform(-1, 1, shape).astype(np.float32)
    return feeds


def quantize(source, result, **options):
    """`options` are those of quantize_static, whose defaults quantize every op that it knows."""
    from onnxruntime import quantization

    model = onnx.load(source)
    samples = (sample(model, seed) for seed in range(3))

    class Reader(quantization.CalibrationDataReader):
        def get_next(self):
            return next(samples, None)

    quantization.quantize_static(source, result, Reader(), **options)
    return result
