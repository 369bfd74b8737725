"""Where new words, entries and sections go in one docstring, and how they are indented and wrapped."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from seqcli.docstrings.claims.mentions import sentences
from seqcli.docstrings.model import Doc, Entry, Section, SectionKind
from seqcli.docstrings.sections.lines import BULLET, split_lines
from seqcli.docstrings.writing.additions import GLUE, Addition, Notation
from seqcli.docstrings.writing.habits import ARRAY_TYPE, dialect_of, indent_at, line_before
from seqcli.plans.signature import Parameter
from seqcli.shapes.notation import unmarked

_TYPE_END = re.compile(r",|\s+or\s|\s*\||\s+\(|$")
_HOLDER = re.compile(rf"{ARRAY_TYPE.pattern}|list|sequence|matrix", re.IGNORECASE)
_PARAGRAPH_END = re.compile(rf"\s*\n\s*(?:\n|{BULLET.pattern}|\.\. |>>>|```|\| )|\s+Defaults?(?: to|:| is)|\Z")
_LITERAL_TYPES = {"bool": "True|False", "int": r"-?\d+", "float": r"-?[\d.]+(?:e[-+]?\d+)?", "str": "['\"].*"}


class Insertion(NamedTuple):
    offset: int
    text: str
    # The shapes that it states. A title has none.
    states: tuple[Addition, ...] = ()


@dataclass(frozen=True, slots=True)
class Frame:
    """Where a docstring stands in its file."""

    # The white space before its statement, and the prefix and quotes that open it.
    indent: str = "    "
    opening: str = '"""'
    width: int = 79


@dataclass(frozen=True)
class Layout:
    doc: Doc
    parameters: Sequence[Parameter]
    frame: Frame
    notation: Notation

    def into_type(self, entry: Entry, shape: str) -> tuple[int, str] | None:
        """Return None if the line would grow too long: a type that runs on would not render."""
        declared, text = entry.type, self.doc.text
        before, after = self._way("type").replace("SHAPE", shape).split("TYPE")
        if not declared.text:
            if self.notation.dialect != "numpydoc" or not entry.names:
                return None
            colon = "" if ":" in text[entry.names[-1].end : declared.start] else " :"
            offset, words = declared.start, f"{colon} {before}{self._way('array')}{after}"
        elif " " in declared.text.partition(",")[0] and not _HOLDER.search(declared.text):
            return None
        elif before:
            array = ARRAY_TYPE.search(declared.text)
            offset, words = declared.start + (array.start() if array else 0), before
        else:
            offset, words = declared.start + _end_of_array_type(declared.text), after
        rest = text[offset:].partition("\n")[0]
        return (offset, words) if self._column(offset) + len(words + rest) <= self.frame.width else None

    def into_description(self, entry: Entry, shapes: str, noun: str = "shape") -> tuple[int, str] | None:
        """Go on with the opening sentence, or add one if its paragraph has several."""
        described, text = entry.description, self.doc.text
        indent = self._hanging_indent(entry)
        if not described.text:
            words = f"{self._noun(entry.type.text, noun)} of {noun} {shapes}."
            if self.notation.dialect == "numpydoc":
                return entry.whole.end, f"\n{indent}{self._wrapped(words, _length(indent), indent)}"
            if self.notation.dialect == "fields" and entry.whole == entry.type:
                start = entry.whole.start - len(line_before(text, entry.whole.start).lstrip())
                return start, self._item(self._way("returns"), words, self.margin).lstrip() + f"\n{self.margin}"
            words = " " + words if entry.whole.text.endswith(":") else ": " + words
            return entry.whole.end, self._wrapped(words, self._column(entry.whole.end), indent)
        ending = _PARAGRAPH_END.search(described.text)
        paragraph = described.text[: ending.start() if ending else None].rstrip()
        if not paragraph or paragraph.endswith(":") or BULLET.match(paragraph) or paragraph.startswith((".. ", ">>>")):
            return None
        has_stop = paragraph.endswith(".") and not paragraph.endswith(("..", "etc."))
        if not has_stop and paragraph == described.text and self._runs_on(entry):
            return None
        link = self._way("description").replace("shape", noun)
        if noun == "shapes" and not re.search(r"(?i)\b(?:tuple|pair|triple)", entry.whole.text):
            link = ", as a tuple with shapes SHAPE"
        offset = described.start + len(paragraph)
        is_one = sum(start < len(paragraph) for start, _ in sentences(unmarked(paragraph))) == 1
        # After a condition or an example, a clause would seem to belong to that.
        if is_one and not re.search(r"(?i)\b(?:if|when|unless|e\.g|i\.e|etc|default)\b|[;!?]|,$", paragraph):
            offset -= has_stop
            if ARRAY_TYPE.fullmatch(paragraph.rstrip(".").rpartition(" ")[2]) and link.startswith((", of", ", with")):
                link = link[1:]
        else:
            stop = "" if paragraph[-1] in ".!?,;" else "."
            subject = link[2:] if link[0] == "." else "It has shape SHAPE"
            subject = "It is a tuple with shapes SHAPE" if noun == "shapes" else subject
            link = f"{stop} {subject}."
        rest = text[offset:].partition("\n")[0]
        closing = len(self.frame.opening.lstrip("rRuU")) * ("\n" not in text[offset:])
        return offset, self._wrapped(link.replace("SHAPE", shapes), self._column(offset), indent, len(rest) + closing)

    def entries(self, kind: SectionKind, new: dict[str, tuple[str, tuple[Addition, ...]]]) -> Iterator[Insertion]:
        """Add an entry for each name, with the words for its shapes. A result's name is empty."""
        section = next((each for each in self.doc.sections if each.kind == kind), None)
        if section and section.entries:
            yield from (self._beside(section, name, *said) for name, said in new.items())
            return
        dialect, names = self.notation.dialect, list(new)
        heading = "" if dialect == "fields" else self._way(kind)
        others = [each.name for each in self.parameters if each.name not in new and each.name[0] != "_"]
        if kind == "parameters" and others:
            # A list of parameters that left some out would mislead.
            if dialect in ("google", "markdown"):
                heading = re.sub(r"[A-Za-z][A-Za-z ]*", "Shape", heading, count=1)
            else:
                names = [each.name for each in self.parameters if each.name in (*new, *others)]
        offset, gap = self._place_for(kind)
        lines = (self.margin + line if line else "" for line in heading.split("\n"))
        yield Insertion(offset, gap + "".join(f"\n{line}" for line in lines if heading))
        indent = self.margin + self._step * (dialect == "google")
        for name in names:
            shapes, states = new.get(name, ("", ()))
            yield Insertion(offset, "\n" + self._entry(name, shapes, states, indent), states)

    @property
    def margin(self) -> str:
        lines = split_lines(self.doc.text)
        later = [indent_at(self.doc.text, line.start) for line in lines if "\n" in self.doc.text[: line.start]]
        return min([*later, self.frame.indent], key=_length)

    def _beside(self, section: Section, name: str, shapes: str, states: tuple[Addition, ...]) -> Insertion:
        """Put a parameter's entry where the signature has it."""
        text, order = self.doc.text, [each.name for each in self.parameters]
        later = order[order.index(name) + 1 :] + [each.name for each in self.parameters if each.kind[:3] == "any"]
        following = next((each for each in section.entries if any(n.text in later for n in each.names)), None)
        first = section.entries[0].whole.start
        spaced = any(re.search(r"\n\s*\n", text[a.whole.end : b.whole.start]) for a, b in pairwise(section.entries))
        indent = indent_at(text, first) if "\n" in text[section.title.end : first] else self.margin + self._step
        indent = self.margin if self.notation.dialect == "fields" else indent
        entry, gap = self._entry(name, shapes, states, indent), "\n" * (1 + spaced)
        start = text.rfind("\n", 0, following.whole.start) + 1 if following else 0
        if start > section.title.end or (start and not section.title.text):
            return Insertion(start, entry + gap, states)
        last = section.body.end if self.notation.dialect == "fields" else section.entries[-1].whole.end
        return Insertion(last, gap + entry, states)

    def _entry(self, name: str, shapes: str, states: tuple[Addition, ...], indent: str) -> str:
        dialect = self.notation.dialect
        parameter = next((each for each in self.parameters if each.name == name), Parameter(name, "either"))
        word = "shapes" if len(states) > 1 else "shape"
        noun = "List" if any(each.is_list for each in states) else self._noun(parameter.annotation or "", word)
        words = f"{noun} of {word} {shapes}." if len(states) < 2 else f"A tuple with {word} {shapes}."
        words = words if states else ""
        name = {"any_positional": r"\*", "any_keyword": r"\*\*"}.get(parameter.kind, "") * (dialect == "fields") + name
        if dialect == "fields":
            return self._item(f":param {name}:" if name else self._way("returns"), words, indent)
        if dialect != "numpydoc":
            return self._item(self._way("item").replace("NAME", name) if name else "", words, indent)
        name = {"any_positional": "*", "any_keyword": "**"}.get(parameter.kind, "") + name
        head = f"{indent}{name} : " if name else indent
        if not states:
            return (head + _type_of(parameter)).removesuffix(" : ")
        kind = "tuple" if len(states) > 1 else "list" if noun == "List" else self._way("array")
        kind = "Tensor" if noun == "Tensor" and "tensor" not in kind.lower() else kind
        optional = ", optional" * (parameter.default is not None)
        line = head + self._way("type").replace("TYPE", kind).replace("SHAPE", shapes) + optional
        if len(states) == 1 and not states[0].has_cases and _length(line) <= self.frame.width:
            return line
        return f"{head}{kind}{optional}\n{self._item('', words, indent + self._step)}"

    def _item(self, head: str, words: str, indent: str) -> str:
        step = "  " if BULLET.match(head) else self._step * bool(head)
        return indent + self._wrapped(f"{head} {words}".strip(), _length(indent), indent + step)

    def _place_for(self, kind: SectionKind) -> tuple[int, str]:
        """Return the end of the text after which a new section goes, and the blank line that it needs."""
        text, sections = self.doc.text, self.doc.sections
        inputs = [each for each in sections if each.kind == "parameters"]
        is_field = self.notation.dialect == "fields"
        if kind == "returns" and inputs:
            return inputs[0 if self.notation.dialect == "numpydoc" else -1].body.end, "\n" * (not is_field)
        if field := next((each for each in sections if dialect_of(self.doc, each) == "fields"), None):
            return max(text.rfind("\n", 0, field.body.start), 0), ""
        # Fields come last by custom, and a remark stays with the summary.
        titled = (each for each in sections if dialect_of(self.doc, each) or (each.kind == "examples" and not is_field))
        start = next((each.title.start - len(line_before(text, each.title.start)) for each in titled), len(text))
        return len(text[:start].rstrip()), "\n"

    def _runs_on(self, entry: Entry) -> bool:
        """Tell whether the next line belongs to no entry or title, as when a sentence goes on with no indent."""
        line = next((each for each in split_lines(self.doc.text) if each.start > entry.whole.end), None)
        parts = (part for each in self.doc.sections for part in (each.title, *(it.whole for it in each.entries)))
        return bool(line and not (line.after_blank or any(line.start <= part.start <= line.end for part in parts)))

    def _hanging_indent(self, entry: Entry) -> str:
        text, described = self.doc.text, entry.description
        lines = [line for line in split_lines(text) if described.start <= line.start < described.end]
        if lines:
            return indent_at(text, lines[0].start)
        own = indent_at(text, entry.whole.start) if "\n" in text[: entry.whole.start] else self.margin
        return own + ("  " if BULLET.match(line_before(text, entry.whole.start).lstrip()) else self._step)

    def _wrapped(self, words: str, column: int, indent: str, spare: int = 0) -> str:
        """Lay out words from a column on. `spare` is the room for what follows them on their line."""
        first, *rest = words.split(" ")
        text, column = first, column + len(first)
        for index, word in enumerate(rest, 1):
            fits = column + 1 + len(word) + word.count("\\") + spare * (index == len(rest)) <= self.frame.width
            text += f" {word}" if fits else f"\n{indent}{word}"
            column = (column + 1 if fits else _length(indent)) + len(word)
        return text

    def _column(self, offset: int) -> int:
        on_first_line = "\n" not in self.doc.text[:offset]
        return _length((self.frame.indent + self.frame.opening) * on_first_line + line_before(self.doc.text, offset))

    def _noun(self, declared: str, word: str) -> str:
        own = re.search("array|tensor", declared.lower())
        return (own[0] if own else self._way("noun")).title() + "s" * (word == "shapes")

    @property
    def _step(self) -> str:
        return "\t" if "\t" in self.margin else self._way("step").replace("\t", "    ")

    def _way(self, habit: str) -> str:
        return self.notation.habits.way(habit, self.notation.dialect)


def _length(text: str) -> int:
    return len(text.replace(GLUE, " ").expandtabs(4))


def _end_of_array_type(declared: str) -> int:
    """In "float or np.ndarray of int, optional", return the offset after "int"."""
    hidden = declared
    for _ in range(3):
        hidden = re.sub(r"\[[^\[\]]*\]|\{[^{}]*\}", lambda found: "_" * len(found[0]), hidden)
    arrays = list(ARRAY_TYPE.finditer(hidden.partition(",")[0])) or list(ARRAY_TYPE.finditer(hidden))[:1]
    end = _TYPE_END.search(hidden, arrays[-1].end() if arrays else 0)
    return len(hidden[: end.start() if end else None].rstrip("."))


def _type_of(parameter: Parameter) -> str:
    guesses = (name for name, literal in _LITERAL_TYPES.items() if re.fullmatch(literal, parameter.default or ""))
    parts = parameter.annotation or next(guesses, ""), "optional" * (parameter.default is not None)
    return ", ".join(filter(None, parts))
