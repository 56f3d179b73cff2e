"""Building TFLite models with LiteRT's own schema, and comparing conversions with LiteRT."""

import re
from dataclasses import dataclass

import flatbuffers
import numpy as np
import onnx
import score
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from onnx_support import reaxis

OWN_KERNELS = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
CODES = {value: name for name, value in vars(schema.BuiltinOperator).items()}
# The option tables that are not named after their operator.
TABLES = {
    "Pool2D": "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D",
    "Conv3D": "CONV_3D_TRANSPOSE",
    "Reducer": "SUM MEAN REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ANY REDUCE_ALL",
    "L2Norm": "L2_NORMALIZATION",
    "SequenceRNN": "UNIDIRECTIONAL_SEQUENCE_RNN",
    "Random": "RANDOM_STANDARD_NORMAL RANDOM_UNIFORM MULTINOMIAL",
}
ENUMS = {
    "padding": schema.Padding,
    "fused_activation_function": schema.ActivationFunctionType,
    "mode": schema.MirrorPadMode,
    "output_type": schema.TensorType,
    "out_type": schema.TensorType,
}


@dataclass
class Info:
    """A tensor: one to feed, a constant, or a result, which needs only its type."""

    dtype: str = "float32"
    data: np.ndarray | None = None
    fed: bool = False
    scale: float | list | None = None
    zero: int = 0
    axis: int = 0
    shape: tuple | None = None
    dynamic: tuple = ()
    variable: bool = False


def fed(data, **rest):
    return Info(data.dtype.name, data, fed=True, **rest)


def constant(data, **rest):
    data = np.asarray(data)
    return Info(data.dtype.name, data, **rest)


def camel(name):
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def set_options(op, code, fields):
    wanted = next((table for table, codes in TABLES.items() if code in codes.split()), code)
    for union, slot in (
        ("BuiltinOptions", "builtinOptions"),
        ("BuiltinOptions2", "builtinOptions2"),
    ):
        for name, number in vars(getattr(schema, union)).items():
            if name.lower() == wanted.replace("_", "").lower() + "options":
                table = getattr(schema, name + "T")()
                for field, value in fields.items():
                    assert hasattr(table, camel(field)), field
                    is_enum = field in ENUMS and isinstance(value, str)
                    setattr(table, camel(field), getattr(ENUMS[field], value) if is_enum else value)
                setattr(op, slot, table)
                setattr(op, slot + "Type", number)
                return
    assert not fields, code


@dataclass
class Id:
    number: int


class Net:
    """One subgraph. Made from another, it is a further subgraph of the same model."""

    def __init__(self, parent=None):
        self.model = parent.model if parent else schema.ModelT()
        if not parent:
            self.model.version, self.model.buffers = 3, [schema.BufferT()]
            self.model.subgraphs, self.model.operatorCodes = [], []
            self.model.signatureDefs, self.model.metadata = [], []
        self.number, self.graph, self.feeds = len(self.model.subgraphs), schema.SubGraphT(), {}
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        self.model.subgraphs.append(self.graph)

    def buffer(self, data):
        self.model.buffers.append(schema.BufferT())
        self.model.buffers[-1].data = np.frombuffer(data, np.uint8)
        return len(self.model.buffers) - 1

    def tensor(self, info):
        """Also takes an array for a constant, and numbers or lists for an int32 one."""
        if info is None or isinstance(info, Id):
            return info or Id(-1)
        if not isinstance(info, Info):
            is_array = isinstance(info, np.ndarray | np.generic)
            info = constant(info if is_array else np.array(info, np.int32))
        number, tensor = len(self.graph.tensors), schema.TensorT()
        tensor.name, tensor.type = f"t{number}", getattr(schema.TensorType, info.dtype.upper())
        shape = info.shape if info.shape is not None or info.data is None else info.data.shape
        tensor.shape, tensor.hasRank = list(shape or ()), shape is not None
        tensor.isVariable = info.variable
        if info.dynamic:
            tensor.shapeSignature = [-1 if i in info.dynamic else n for i, n in enumerate(shape)]
        if info.scale is not None:
            tensor.quantization = parameters = schema.QuantizationParametersT()
            parameters.scale = np.atleast_1d(info.scale).tolist()
            parameters.zeroPoint = [info.zero] * len(parameters.scale)
            parameters.quantizedDimension = info.axis
        if info.fed:
            self.graph.inputs.append(number)
            self.feeds[tensor.name] = info.data
        elif info.data is not None:
            tensor.buffer = self.buffer(info.data.tobytes())
        self.graph.tensors.append(tensor)
        return Id(number)

    def op(self, code, *inputs, out="float32", custom=None, **fields):
        """`out` is a type, an Info, or a list of those for several results."""
        entry, op = schema.OperatorCodeT(), schema.OperatorT()
        entry.builtinCode = getattr(schema.BuiltinOperator, code)
        entry.deprecatedBuiltinCode = min(entry.builtinCode, 127)
        entry.version = 2 if code == "BROADCAST_TO" else 1
        if custom:
            entry.customCode, op.customOptions = custom[0], list(custom[1])
        op.opcodeIndex = len(self.model.operatorCodes)
        self.model.operatorCodes.append(entry)
        op.inputs = [self.tensor(info).number for info in inputs]
        infos = out if isinstance(out, list) else [out]
        results = [self.tensor(Info(info) if isinstance(info, str) else info) for info in infos]
        op.outputs = [result.number for result in results]
        set_options(op, code, fields)
        self.graph.operators.append(op)
        return results if isinstance(out, list) else results[0]

    def returning(self, *results):
        self.graph.outputs = [result.number for result in results]
        return self

    def sign(self, key, inputs, outputs):
        def ports(names, numbers):
            maps = [schema.TensorMapT() for _ in names]
            for entry, name, number in zip(maps, names, numbers, strict=True):
                entry.name, entry.tensorIndex = name, number
            return maps

        signature = schema.SignatureDefT()
        signature.signatureKey, signature.subgraphIndex = key, self.number
        signature.inputs = ports(inputs, self.graph.inputs)
        signature.outputs = ports(outputs, self.graph.outputs)
        self.model.signatureDefs.append(signature)
        return self

    def describe(self, name, data):
        entry = schema.MetadataT()
        entry.name, entry.buffer = name, self.buffer(data)
        self.model.metadata.append(entry)

    def save(self, folder):
        return save(self.model, folder / "source.tflite")


def save(model, path):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


def unpack(path):
    return schema.ModelT.InitFromPackedBuf(path.read_bytes())


def metadata(path):
    model = unpack(path)
    entries = model.metadata or ()
    return {entry.name.decode(): bytes(model.buffers[entry.buffer].data) for entry in entries}


def operator_names(path):
    model = unpack(path)
    codes = [
        model.operatorCodes[op.opcodeIndex] for s in model.subgraphs for op in s.operators or ()
    ]
    return [
        code.customCode.decode()
        if code.customCode
        else CODES.get(max(code.builtinCode, code.deprecatedBuiltinCode), code.builtinCode)
        for code in codes
    ]


def converted(source, suffix, *flags, name="converted"):
    path = source.with_name(name + suffix)
    reaxis("convert", source, "-o", path, *flags)
    return path


def fetched(interpreter, port):
    """The binding cannot hand out a tensor without elements."""
    is_empty = 0 in port["shape"]
    return (
        np.empty(port["shape"], port["dtype"])
        if is_empty
        else interpreter.get_tensor(port["index"])
    )


def run(path, inputs, resolver=OWN_KERNELS):
    """The outputs of a model of either format, in order."""
    if path.suffix == ".onnx":
        model = onnx.load(path)
        onnx.checker.check_model(model, full_check=True)
        names = [value.name for value in model.graph.input]
        return list(score.run_onnx(model, dict(zip(names, inputs, strict=True))).values())
    interpreter = Interpreter(str(path), experimental_op_resolver_type=resolver)
    ports = list(zip(interpreter.get_input_details(), inputs, strict=True))
    for port, data in ports:
        interpreter.resize_tensor_input(port["index"], data.shape, strict=True)
    interpreter.allocate_tensors()
    for port, data in ports:
        interpreter.set_tensor(port["index"], data)
    interpreter.invoke()
    return [fetched(interpreter, port) for port in interpreter.get_output_details()]


def assert_close(actual, expected, tolerance=1e-5, steps=0):
    """Floats may differ relative to the largest one, and integers by `steps`."""
    for got, want in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if want.dtype.kind == "f":
            limit = tolerance * np.abs(want[np.isfinite(want)]).max(initial=0)
            np.testing.assert_allclose(got, want, rtol=0, atol=limit)
        else:
            np.testing.assert_allclose(got.astype(np.int64), want.astype(np.int64), 0, steps)


def assert_converts(source, inputs, *more_inputs, **limits):
    """Checks both conversions against LiteRT on the source, and returns their paths."""
    paths = converted(source, ".onnx"), converted(source, ".tflite")
    for feeds in (inputs, *more_inputs):
        expected = run(source, list(feeds))
        for path in paths:
            assert_close(run(path, list(feeds)), expected, **limits)
    return paths
