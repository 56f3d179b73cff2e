"""Keyword arguments, each of which is the command-line flag of the same name."""

import os
from collections.abc import Mapping, Sequence
from typing import TypedDict, cast

from . import _native
from ._sources import FilePath


class LoadOptions(TypedDict, total=False):
    freeze_initializers: bool
    allow_external_links: bool
    signature: str
    op_rules: FilePath | Sequence[FilePath]


class SaveOptions(TypedDict, total=False):
    target: FilePath
    weights: str
    strict: bool


class CheckOptions(LoadOptions, total=False):
    input_layout: str | Mapping[str, str]
    output_layout: str | Mapping[str, str]
    dim: Mapping[str, int]


class ConvertOptions(CheckOptions, SaveOptions, total=False):
    to: str
    layout: Mapping[str, str]
    input_shape: Mapping[str, Sequence[int]]
    assume: Mapping[str, int]
    no_forms: bool
    pad_channels: bool
    before_layout: str
    after_layout: str


def flag_values(given: str | Mapping[str, object]) -> list[str]:
    return [given] if isinstance(given, str) else [f"{k}={v}" for k, v in given.items()]


def pipelines(given: str) -> list[str]:
    return [given] if given else []


def to_flags(given: Mapping[str, object], allowed: type) -> _native.Flags:
    """`allowed` is one of the classes above."""
    if unknown := sorted(given.keys() - allowed.__annotations__.keys()):
        known = ", ".join(sorted(allowed.__annotations__))
        raise TypeError(f"unexpected keyword argument '{unknown[0]}'; the options are: {known}")
    options = cast(ConvertOptions, given)
    shapes = options.get("input_shape", {})
    rules = options.get("op_rules", [])
    return _native.flags(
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
