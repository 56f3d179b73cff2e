"""The IR, for running passes one by one."""

import json
from collections.abc import Callable, Mapping
from typing import Unpack

from . import _native
from ._options import ConvertOptions, LoadOptions, SaveOptions, to_flags
from ._results import Summary, read_summary
from ._sources import FilePath, Model, array_sources, model_source


class Graph:
    """A model in Reaxis's IR. It never changes. Printing it leaves out large constants."""

    def __init__(self, graph: _native.Graph) -> None:
        """Use `load` or `parse` instead."""
        self._graph = graph

    @staticmethod
    def load(model: Model, **options: Unpack[LoadOptions]) -> "Graph":
        return Graph(_native.load(model_source(model), to_flags(options, LoadOptions)))

    @staticmethod
    def parse(text: str) -> "Graph":
        return Graph(_native.parse(text))

    def run(
        self, passes: str, after_each: Callable[[str, "Graph"], object] | None = None
    ) -> "Graph":
        """The result of a pipeline such as `convert-layout{to=NHWC},dce`.

        `after_each` gets the name of each pass and the graph that it leaves.
        """
        observer = (lambda name, graph: after_each(name, Graph(graph))) if after_each else None
        return Graph(_native.run_passes(self._graph, passes, observer))

    def convert(
        self,
        *,
        verify: bool = False,
        input: Mapping[str, object] | None = None,
        **options: Unpack[ConvertOptions],
    ) -> tuple["Graph", Summary]:
        """The passes of `reaxis.convert`, for the format of `target` or else for text IR."""
        flags = to_flags(options, ConvertOptions)
        graph, summary = _native.convert_graph(self._graph, flags, verify, array_sources(input))
        return Graph(graph), read_summary(json.loads(summary))

    def to_bytes(self, format: str, **options: Unpack[SaveOptions]) -> bytes:
        """The contents of a file in the format "onnx", "tflite" or "rx"."""
        return _native.to_bytes(self._graph, format, to_flags(options, SaveOptions))

    def save(self, path: FilePath, **options: Unpack[SaveOptions]) -> None:
        _native.save(self._graph, path, to_flags(options, SaveOptions))

    def to_text(self) -> str:
        """Complete text IR, which `parse` reads back."""
        return _native.to_text(self._graph)

    def __str__(self) -> str:
        return _native.dump(self._graph)
