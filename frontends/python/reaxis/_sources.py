"""Models and arrays as the library takes them: a path, or bytes in memory."""

import importlib
import io
import os
from collections.abc import Mapping
from typing import Protocol, Self, TypeAlias, runtime_checkable

from . import _native


@runtime_checkable
class Proto(Protocol):
    """What Reaxis needs of an `onnx.ModelProto`."""

    def SerializeToString(self) -> bytes: ...

    @classmethod
    def FromString(cls, data: bytes, /) -> Self: ...


FilePath: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = FilePath | bytes | Proto
Source: TypeAlias = FilePath | _native.InMemory


def model_source(model: Model, stem: str = "model") -> Source:
    if isinstance(model, str | os.PathLike):
        return model
    if not isinstance(model, bytes | Proto):
        raise TypeError(f"expected a path, bytes or a ModelProto, found {type(model).__name__}")
    data = model if isinstance(model, bytes) else model.SerializeToString()
    return _native.model_in_memory(data, stem)


def array_source(name: str, data: object) -> Source:
    if isinstance(data, str | os.PathLike):
        return data
    stream = io.BytesIO()
    # Whoever has an array has NumPy.
    importlib.import_module("numpy").save(stream, data, allow_pickle=False)
    return _native.array_in_memory(stream.getvalue(), f"input `{name}`")


def array_sources(given: Mapping[str, object] | None) -> list[tuple[str, Source]]:
    return [(name, array_source(name, data)) for name, data in (given or {}).items()]
