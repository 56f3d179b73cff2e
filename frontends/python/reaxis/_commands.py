"""`convert`, `explain`, `check` and `check_target`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar, Unpack, overload

from . import _native
from ._files import FilePath, Model, Proto, array_file, model_file, scratch_folder
from ._options import CheckOptions, ConvertOptions, LoadOptions, flag_values, to_flags
from ._results import (
    CheckResult,
    Explanation,
    Fit,
    OutputCheck,
    Summary,
    read_explanation,
    read_fit,
    read_summary,
)

AnyProto = TypeVar("AnyProto", bound=Proto)


def input_flags(given: Mapping[str, object] | None, folder: Path) -> list[str]:
    files = {
        name: array_file(data, folder / f"input{number}.npy")
        for number, (name, data) in enumerate((given or {}).items())
    }
    return flag_values(files)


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
    verify: bool = False,
    input: Mapping[str, object] | None = None,
    report: FilePath | None = None,
    **options: Unpack[ConvertOptions],
) -> Summary | bytes | Proto:
    """Converts a model's layout.

    With `output`, writes that file in the format of its extension and returns a summary. Without,
    returns the model in its own format: a new ModelProto for a ModelProto, and otherwise bytes.
    `input` gives `verify` arrays or .npy files by name, in place of seeded noise.
    """
    flags = to_flags(options, ConvertOptions)
    with scratch_folder() as folder:
        source = model_file(model, folder)
        inputs = input_flags(input, folder)
        given = set(folder.iterdir())
        if output is not None:
            return read_summary(
                json.loads(_native.convert(source, output, flags, verify, inputs, report))
            )
        result = folder / f"converted{source.suffix}"
        _native.convert(source, result, flags, verify, inputs, report)
        if set(folder.iterdir()) - given - {result}:
            raise _native.Error("the result has its weights in a second file, so give an `output`")
        data = result.read_bytes()
    return model.FromString(data) if isinstance(model, Proto) else data


def explain(
    model: Model,
    *,
    format: str = "",
    report: FilePath | None = None,
    **options: Unpack[ConvertOptions],
) -> Explanation:
    """Says why a conversion leaves each transpose, and which flags would remove it."""
    flags = to_flags(options, ConvertOptions)
    with scratch_folder() as folder:
        data, text = _native.explain(model_file(model, folder), flags, format, report)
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
    with scratch_folder() as folder:
        inputs = input_flags(input, folder)
        models = model_file(first, folder, "first"), model_file(second, folder, "second")
        outputs, difference = _native.check(*models, flags, inputs, seed, rtol, atol)
    return CheckResult([OutputCheck(*output) for output in outputs], difference)


def check_target(model: Model, target: FilePath, **options: Unpack[LoadOptions]) -> Fit:
    """Says what a back end takes of a model as it stands, whichever tool wrote it."""
    to_flags(options, LoadOptions)
    flags = to_flags({**options, "target": target}, ConvertOptions)
    with scratch_folder() as folder:
        return read_fit(json.loads(_native.check_target(model_file(model, folder), flags))["fit"])
