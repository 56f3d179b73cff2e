"""`convert`, `explain`, `check`, `check_target` and `info`."""

import json
from collections.abc import Mapping
from typing import TypeVar, Unpack, overload

from . import _native
from ._options import CheckOptions, ConvertOptions, LoadOptions, to_flags
from ._results import (
    CheckResult,
    Explanation,
    Fit,
    Info,
    OutputCheck,
    Summary,
    read_explanation,
    read_fit,
    read_info,
    read_summary,
)
from ._sources import FilePath, Model, Proto, array_sources, model_source

AnyProto = TypeVar("AnyProto", bound=Proto)


@overload
def convert(
    model: Model,
    output: FilePath,
    *,
    verify: bool = False,
    input: Mapping[str, object] | None = None,
    report: FilePath | None = None,
    **options: Unpack[ConvertOptions],
) -> Summary: ...
@overload
def convert(
    model: Model,
    *,
    format: str,
    verify: bool = False,
    input: Mapping[str, object] | None = None,
    report: FilePath | None = None,
    **options: Unpack[ConvertOptions],
) -> bytes: ...
@overload
def convert(
    model: AnyProto,
    *,
    verify: bool = False,
    input: Mapping[str, object] | None = None,
    report: FilePath | None = None,
    **options: Unpack[ConvertOptions],
) -> AnyProto: ...
@overload
def convert(
    model: FilePath | bytes,
    *,
    verify: bool = False,
    input: Mapping[str, object] | None = None,
    report: FilePath | None = None,
    **options: Unpack[ConvertOptions],
) -> bytes: ...
def convert(
    model: Model,
    output: FilePath | None = None,
    *,
    format: str | None = None,
    verify: bool = False,
    input: Mapping[str, object] | None = None,
    report: FilePath | None = None,
    **options: Unpack[ConvertOptions],
) -> Summary | bytes | Proto:
    """Converts a model's layout.

    With `output`, writes that file in the format of its extension and returns a summary. Without,
    returns bytes in `format`, or else the model in its own format: a new ModelProto for a
    ModelProto, and otherwise bytes.
    `input` gives `verify` arrays or .npy files by name, in place of seeded noise.
    """
    flags = to_flags(options, ConvertOptions)
    source, inputs = model_source(model), array_sources(input)
    if output is None:
        data = _native.convert_to_bytes(source, format or "", flags, verify, inputs, report)
        return model.FromString(data) if isinstance(model, Proto) and format is None else data
    if format is not None:
        raise _native.UsageError("expected a format or an output, found both")
    return read_summary(json.loads(_native.convert(source, output, flags, verify, inputs, report)))


def explain(
    model: Model,
    *,
    format: str = "",
    report: FilePath | None = None,
    **options: Unpack[ConvertOptions],
) -> Explanation:
    """Says why a conversion leaves each transpose, and which flags would remove it."""
    flags = to_flags(options, ConvertOptions)
    data, text = _native.explain(model_source(model), flags, format, report)
    return read_explanation(json.loads(data), text)


def check(
    first: Model,
    second: Model,
    *,
    input: Mapping[str, object] | None = None,
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
    **options: Unpack[CheckOptions],
) -> CheckResult:
    """Runs two models on the same inputs: arrays or .npy files by name, and else seeded noise."""
    flags = to_flags(options, CheckOptions)
    models = model_source(first, "first"), model_source(second, "second")
    outputs, difference = _native.check(*models, flags, array_sources(input), seed, rtol, atol)
    return CheckResult([OutputCheck(*output) for output in outputs], difference)


def check_target(model: Model, target: FilePath, **options: Unpack[LoadOptions]) -> Fit:
    """Says what a back end takes of a model as it stands, whichever tool wrote it."""
    to_flags(options, LoadOptions)
    flags = to_flags({**options, "target": target}, ConvertOptions)
    return read_fit(json.loads(_native.check_target(model_source(model), flags))["fit"])


def info(model: Model, **options: Unpack[LoadOptions]) -> Info:
    """Says what a model takes and gives, and which operators and metadata it has."""
    data, text = _native.info(model_source(model), to_flags(options, LoadOptions))
    return read_info(json.loads(data), text)
