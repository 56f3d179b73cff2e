"""Keyword arguments, each of which is the command-line flag of the same name."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import SupportsFloat, TypeAlias, TypedDict, cast

from . import _native
from ._sources import FilePath

Numbers: TypeAlias = SupportsFloat | Iterable[SupportsFloat]


class LoadOptions(TypedDict, total=False):
    freeze_initializers: bool
    allow_external_links: bool
    signature: str
    op_rules: FilePath | Sequence[FilePath]


class SaveOptions(TypedDict, total=False):
    target: FilePath
    weights: str
    strict: bool


class InterfaceOptions(TypedDict, total=False):
    start_at: str | Sequence[str]
    stop_at: str | Sequence[str]
    rename: Mapping[str, str]
    input_shape: Mapping[str, Sequence[int]]
    input_type: object
    """A type such as "u8" or numpy.uint8, or a mapping from names to such types."""
    output_type: object
    reverse_channels: bool | str | Sequence[str]
    mean: Numbers | Mapping[str, Numbers]
    std: Numbers | Mapping[str, Numbers]


class CheckOptions(LoadOptions, InterfaceOptions, total=False):
    input_layout: str | Mapping[str, str]
    output_layout: str | Mapping[str, str]
    dim: Mapping[str, int]


class ConvertOptions(CheckOptions, SaveOptions, total=False):
    to: str
    layout: Mapping[str, str]
    assume: Mapping[str, int]
    no_forms: bool
    pad_channels: bool
    before_layout: str
    after_layout: str


def flag_values(given: str | Mapping[str, object]) -> list[str]:
    return [given] if isinstance(given, str) else [f"{k}={v}" for k, v in given.items()]


def pipelines(given: str) -> list[str]:
    return [given] if given else []


def names(given: bool | str | Sequence[str]) -> list[str]:
    if isinstance(given, bool):
        return [""] if given else []
    return [given] if isinstance(given, str) else list(given)


def type_name(given: object) -> str:
    return str(getattr(given, "__name__", given))


def number_list(given: object) -> str:
    if isinstance(given, str):
        return given
    # An array or a tensor of any shape, or a list.
    given = given.tolist() if hasattr(given, "tolist") else given
    return ",".join(map(number_list, given)) if isinstance(given, Iterable) else str(given)


def by_name(given: object, spell: Callable[[object], str]) -> list[str]:
    if isinstance(given, Mapping):
        return flag_values({name: spell(value) for name, value in given.items()})
    return [] if given is None else [spell(given)]


def to_interface_flags(options: InterfaceOptions) -> _native.InterfaceFlags:
    return _native.interface_flags(
        names(options.get("start_at", [])),
        names(options.get("stop_at", [])),
        flag_values(options.get("rename", {})),
        by_name(options.get("input_type"), type_name),
        by_name(options.get("output_type"), type_name),
        names(options.get("reverse_channels", [])),
        by_name(options.get("mean"), number_list),
        by_name(options.get("std"), number_list),
    )


def to_flags(given: Mapping[str, object], allowed: type) -> _native.Flags:
    """`allowed` is one of the classes above."""
    if unknown := sorted(given.keys() - allowed.__annotations__.keys()):
        known = ", ".join(sorted(allowed.__annotations__))
        raise TypeError(f"unexpected keyword argument '{unknown[0]}'; the options are: {known}")
    options = cast(ConvertOptions, given)
    shapes = options.get("input_shape", {})
    rules = options.get("op_rules", [])
    return _native.flags(
        to_interface_flags(options),
        options.get("to", ""),
        flag_values(options.get("layout", {})),
        flag_values(options.get("input_layout", {})),
        flag_values(options.get("output_layout", {})),
        flag_values(options.get("dim", {})),
        flag_values({name: "x".join(map(str, shape)) for name, shape in shapes.items()}),
        flag_values(options.get("assume", {})),
        options.get("freeze_initializers", False),
        options.get("allow_external_links", False),
        options.get("signature", ""),
        [rules] if isinstance(rules, str | os.PathLike) else list(rules),
        os.fspath(options.get("target", "")),
        options.get("weights", ""),
        options.get("strict", False),
        options.get("no_forms", False),
        options.get("pad_channels", False),
        pipelines(options.get("before_layout", "")),
        pipelines(options.get("after_layout", "")),
    )
