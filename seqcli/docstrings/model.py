"""What a docstring says, whichever dialect it is written in."""

from dataclasses import dataclass
from typing import Literal

from seqcli.plans.fragments import Fragment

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

    def __hash__(self) -> int:
        """The rest follows from the text, whose hash is worked out once."""
        return hash(self.text)

    def entries(self, *kinds: SectionKind) -> tuple[Entry, ...]:
        entries: list[Entry] = []
        for section in self.sections:
            if section.kind in kinds:
                entries += section.entries
        return tuple(entries)
