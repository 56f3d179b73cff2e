"""What the commands return. The fields are those of `--json`."""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Movement:
    """The transposes that reorder memory in one run."""

    transposes: int
    bytes: int


@dataclass(frozen=True)
class Fallback:
    """An operator that the back end leaves to the CPU."""

    op: str
    name: str
    limit: str
    reason: str
    flags: list[str]
    """The arguments of `reaxis convert` that would help, if any."""


@dataclass(frozen=True)
class Fit:
    """True if the back end takes every operator."""

    target: str
    assumes_quantization: bool
    operators: int
    partitions: int
    fallbacks: list[Fallback]
    nanoseconds: float | None = None
    """The estimated time of one run, if all extents are static."""

    def __bool__(self) -> bool:
        return not self.fallbacks


@dataclass(frozen=True)
class Form:
    """An op that is computed in another way than the source's."""

    form: str
    op: str
    name: str
    saved_nanoseconds: float | None
    """None for a target whose prices are not measured."""


@dataclass(frozen=True)
class ValuePlace:
    """Where a value of the source lives in the result."""

    name: str
    holder: str | None
    """The result's value that has its elements; None if they are no longer computed."""
    type: str = ""
    layout: str = ""
    """The order of the source's axes, such as "acdb" for channels last."""
    padded: list[int | str] = field(default_factory=list)
    shape: list[int | str] = field(default_factory=list)
    perm: list[int] = field(default_factory=list)
    """The holder has the elements of `value.reshape(shape).transpose(perm)`."""


@dataclass(frozen=True)
class OpDecision:
    """How an op of the source is computed in the result."""

    name: str
    op: str
    computed_by: str
    layout: str
    kernel_layout: str
    form: str


@dataclass(frozen=True)
class Summary:
    layout: str
    before: Movement
    after: Movement
    notes: list[str]
    largest_error: float | None
    """Of any output, if the result was verified."""
    fit: Fit | None = field(default=None, kw_only=True)
    """What the back end takes of the result, if the target has a profile."""
    forms: list[Form] = field(default_factory=list, kw_only=True)
    values: list[ValuePlace] = field(default_factory=list, kw_only=True, repr=False)
    ops: list[OpDecision] = field(default_factory=list, kw_only=True, repr=False)


@dataclass(frozen=True)
class Demand:
    """What keeps one side of a transpose from taking the layout of the other."""

    kind: str
    subject: str
    need: str

    def __str__(self) -> str:
        return f"{self.subject} {self.need}"


@dataclass(frozen=True)
class KeptTranspose:
    tensor: str
    type: str
    perm: list[int]
    bytes: int
    group: int
    demands: list[Demand]
    nanoseconds: float | None = None


@dataclass(frozen=True)
class Suggestion:
    flags: list[str]
    saved: Movement


@dataclass(frozen=True)
class Explanation(Summary):
    """Printing it gives the text of `reaxis explain`."""

    transposes: list[KeptTranspose]
    suggestions: list[Suggestion]
    candidates: int
    gap_bytes: int
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class OutputCheck:
    name: str
    largest_error: float
    mismatch: str
    """Empty if the output matches."""
    vacuous: bool
    """The first model gave no finite element, so a match says little."""


@dataclass(frozen=True)
class CheckResult:
    """True if the models match."""

    outputs: list[OutputCheck]
    first_difference: str

    def __bool__(self) -> bool:
        return not self.first_difference


@dataclass(frozen=True)
class Quantization:
    """real = scale * (code - zero_point)"""

    type: str
    scale: float
    zero_point: int


@dataclass(frozen=True)
class Port:
    name: str
    type: str
    shape: list[int | str] | None
    """A dynamic extent is its name. None if the rank is not known."""
    layout: str | None
    quantization: Quantization | None
    """The codes that the port holds, or that a port of floats has inside the model."""
    has_default: bool


@dataclass(frozen=True)
class Info:
    """Printing it gives the text of `reaxis info`."""

    format: str
    inputs: list[Port]
    outputs: list[Port]
    operators: dict[str, int]
    weight_bytes: int
    description: str
    metadata: dict[str, str]
    binary_metadata: dict[str, int]
    """The size in bytes of each entry that is not text."""
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


def read_port(data: dict[str, Any]) -> Port:
    codes = data["quantization"]
    return replace(Port(**data), quantization=None if codes is None else Quantization(**codes))


def read_info(data: dict[str, Any], text: str) -> Info:
    fields = {key: value for key, value in data.items() if key != "version"}
    inputs, outputs = (list(map(read_port, data[side])) for side in ("inputs", "outputs"))
    return replace(Info(**fields, text=text), inputs=inputs, outputs=outputs)


def read_fit(data: dict[str, Any]) -> Fit:
    fallbacks = [Fallback(**entry) for entry in data["fallbacks"]]
    return replace(Fit(**data), fallbacks=fallbacks)


def read_summary(data: dict[str, Any]) -> Summary:
    before, after = Movement(**data["before"]), Movement(**data["after"])
    fit = None if data["fit"] is None else read_fit(data["fit"])
    return Summary(
        data["layout"],
        before,
        after,
        data["notes"],
        data["largest_error"],
        fit=fit,
        forms=[Form(**entry) for entry in data["forms"]],
        values=[ValuePlace(**entry) for entry in data["values"]],
        ops=[OpDecision(**entry) for entry in data["ops"]],
    )


def read_explanation(data: dict[str, Any], text: str) -> Explanation:
    return Explanation(
        **vars(read_summary(data)),
        transposes=[
            KeptTranspose(**kept | {"demands": [Demand(**demand) for demand in kept["demands"]]})
            for kept in data["transposes"]
        ],
        suggestions=[Suggestion(s["flags"], Movement(**s["saved"])) for s in data["suggestions"]],
        candidates=data["candidates"],
        gap_bytes=data["gap_bytes"],
        text=text,
    )
