"""Reaxis changes the memory layout of a neural network, and leaves the least data movement.

>>> import reaxis
>>> reaxis.convert("model.onnx", "model.nhwc.onnx", to="NHWC")  # doctest: +SKIP
"""

from importlib.metadata import version

from ._commands import check, check_target, convert, explain, info
from ._graph import Graph
from ._native import Error, InternalError, UsageError
from ._results import (
    CheckResult,
    Demand,
    Explanation,
    Fallback,
    Fit,
    Form,
    Info,
    KeptTranspose,
    Movement,
    OpDecision,
    OutputCheck,
    Port,
    Quantization,
    Suggestion,
    Summary,
    ValuePlace,
)

__version__ = version("reaxis")
__all__ = [
    "CheckResult",
    "Demand",
    "Error",
    "Explanation",
    "Fallback",
    "Fit",
    "Form",
    "Graph",
    "Info",
    "InternalError",
    "KeptTranspose",
    "Movement",
    "OpDecision",
    "OutputCheck",
    "Port",
    "Quantization",
    "Suggestion",
    "Summary",
    "UsageError",
    "ValuePlace",
    "check",
    "check_target",
    "convert",
    "explain",
    "info",
]
