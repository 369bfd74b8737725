"""What a docstring claims about shapes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from seqcli.docstrings.model import Fragment
from seqcli.shapes.expressions import Expression
from seqcli.shapes.scope import Definition
from seqcli.shapes.shape import Shape

Role = Literal["input", "result", "yield", "attribute"]


@dataclass(frozen=True, slots=True)
class Alternative:
    """One of the shapes that a claim allows."""

    shape: Shape
    at: Fragment
    condition: Expression | None = None
    # Alternatives in one sentence share a number.
    sentence: int = 0
    # Mentioned in passing: it may excuse a value, but is not promised.
    loose: bool = False
    # "list of arrays of shape ..." speaks of the items; "list of shape ..." of the list itself.
    of: Literal["array", "items", "list"] = "array"


@dataclass(frozen=True, slots=True, eq=False)
class Claim:
    """What is said of one value's shape. With no alternatives, a shape is stated that we cannot read."""

    role: Role
    name: str
    at: Fragment
    alternatives: tuple[Alternative, ...]
    # The entry's type and description: on one line without markup, and as they stand.
    type: str = ""
    words: str = ""
    parts: tuple[Fragment, ...] = ()
    # In `Inputs:` and `Shape:`, names need not be spelled as the parameters are, and the place in the list counts.
    listed: bool = False
    position: int | None = None

    @property
    def about(self) -> str:
        return f"{self.role} {self.name}".strip()

    @property
    def promised(self) -> tuple[Alternative, ...]:
        return tuple(alternative for alternative in self.alternatives if not alternative.loose)


@dataclass(frozen=True, slots=True)
class Slot:
    """One documented result, with or without a shape."""

    name: str
    at: Fragment
    claim: Claim | None
    optional: bool = False
    present_if: Expression | None = None


@dataclass(frozen=True, slots=True)
class Results:
    """The results that one section lists, and that section's text."""

    slots: tuple[Slot, ...]
    words: str


@dataclass(frozen=True, slots=True)
class Claims:
    inputs: tuple[Claim, ...]
    results: tuple[Results, ...]
    yields: tuple[Claim, ...]
    attributes: tuple[Claim, ...]
    definitions: Mapping[str, tuple[Definition, ...]]
    # Whether there are claims of other kinds that a call can check. It is worked out only when it matters.
    has_others: Callable[[], bool] = bool

    def __iter__(self) -> Iterator[Claim]:
        yield from self.inputs
        yield from (slot.claim for results in self.results for slot in results.slots if slot.claim)
        yield from self.yields
        yield from self.attributes

    def __bool__(self) -> bool:
        return any(True for _ in self) or self.has_others()
