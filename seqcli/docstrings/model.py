"""What a docstring says, whichever dialect it is written in."""

from dataclasses import dataclass
from typing import Literal

MAX_DOCSTRING_CHARACTERS = 500_000

SectionKind = Literal[
    "parameters",  # of the callable, or of the constructor in a class docstring
    "returns",
    "yields",
    "attributes",
    "inputs",  # what calling an instance takes
    "outputs",  # what calling an instance gives
    "shape",  # `Shape:`, whose items are inputs, outputs and attributes alike
    "examples",
    "notes",  # notes, warnings and admonitions
    "other",
]


# Never changed, but not frozen: that would treble the cost of making one, and a library needs 200,000.
@dataclass(unsafe_hash=True, slots=True)
class Fragment:
    """A verbatim slice of a docstring: line breaks and indentation are kept, so offsets stay true."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def part(self, start: int, end: int | None = None) -> "Fragment":
        """Return the slice between two offsets that count from the start of this fragment."""
        return type(self)(self.text[start:end], self.start + start)

    def flat(self) -> str:
        """Return the text on one line."""
        return " ".join(self.text.split())


@dataclass(unsafe_hash=True, slots=True)
class Code(Fragment):
    """A slice of the source file, such as an annotation. Its offset counts from the start of the file."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One item of a section. A part that is absent is an empty fragment.

    `names` is empty for an unnamed result, and holds two names for ``x, y : int``. A name has no markup and no stars.
    """

    names: tuple[Fragment, ...]
    type: Fragment
    description: Fragment
    whole: Fragment


@dataclass(frozen=True, slots=True)
class Section:
    kind: SectionKind
    title: Fragment
    body: Fragment
    entries: tuple[Entry, ...] = ()


@dataclass(frozen=True, slots=True)
class Doc:
    """A docstring cut into sections. `lead` is the text before the first of them."""

    text: str
    lead: Fragment
    sections: tuple[Section, ...]

    def entries(self, *kinds: SectionKind) -> tuple[Entry, ...]:
        entries: list[Entry] = []
        for section in self.sections:
            if section.kind in kinds:
                entries += section.entries
        return tuple(entries)
