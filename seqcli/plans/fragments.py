"""Where something stands in a docstring or a source file."""

from dataclasses import dataclass


# Never changed, but not frozen: that would treble the cost of making one, and a library needs 200,000.
@dataclass(unsafe_hash=True, slots=True)
class Fragment:
    """A verbatim slice of a docstring: line breaks and indentation are kept, so offsets stay true."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def overlaps(self, other: "Fragment") -> bool:
        return other.start < self.end and self.start < other.end

    def part(self, start: int, end: int | None = None) -> "Fragment":
        """Return the slice between two offsets that count from the start of this fragment."""
        return type(self)(self.text[start:end], self.start + start)

    def flat(self) -> str:
        """Return the text on one line."""
        return " ".join(self.text.split())


@dataclass(unsafe_hash=True, slots=True)
class Code(Fragment):
    """A slice of the source file, such as an annotation. Its offset counts from the start of the file."""
