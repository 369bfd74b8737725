"""A shape that is to be written, and its words in a project's notation."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from seqcli.docstrings.writing.habits import Dialect, Habits

Axes = tuple[str, ...]
# No line is broken here. It becomes a space once the lines are laid out.
GLUE = "\0"


@dataclass(frozen=True, slots=True)
class Addition:
    """The shape of one parameter or result."""

    role: Literal["input", "result"]
    # The parameter, or for a result its field in a named tuple, if any.
    name: str
    # One shape or two, each with the values of the options under which it holds, if any, as Python source.
    cases: tuple[tuple[Axes, tuple[tuple[str, str], ...]], ...]
    # For a member of a tuple: its index, and the number of members.
    member: tuple[int, int] | None = None
    is_list: bool = False

    @property
    def has_cases(self) -> bool:
        return len(self.cases) > 1 or bool(self.cases[0][1])

    @property
    def about(self) -> str:
        return self.name or ("the result" if self.member is None else f"result {self.member[0] + 1}")


@dataclass(frozen=True, slots=True)
class Notation:
    habits: Habits
    dialect: Dialect
    # How the docstring's other shapes spell their names, such as `C'` or `H_{in}`.
    spellings: Mapping[str, str]

    def shapes(self, addition: Addition) -> str:
        """Return "(n, 2)", or "(n, 2) if pad is False, and (m, 2) otherwise"."""
        (first, when), *others = addition.cases
        if not others:
            return f"{self.shape(first)} {self._condition(when)}" if when else self.shape(first)
        ((second, when_else),) = others
        if not when:
            return f"{self.shape(first)} or {self.shape(second)}"
        is_flag = len(when) == 1 and when[0][1] in ("True", "False", "None", "not None")
        otherwise = "otherwise" if is_flag else self._condition(when_else)
        return f"{self.shape(first)} {self._condition(when)}, or {self.shape(second)} {otherwise}"

    def shape(self, axes: Axes) -> str:
        way = self.habits.way
        markup = way("markup", self.dialect)
        if markup.startswith((":math:", "$")):
            # Floor division and calls are code, and TeX would mangle them.
            if any(re.search(r"//|\*\*|[(%]", axis) for axis in axes):
                markup = self._code("SHAPE")
            else:
                axes = tuple(re.sub(r"[^\W\d]\w*|\*", lambda found: self._in_tex(found[0]), axis) for axis in axes)
        # Outside markup, reST takes a star for the start of emphasis.
        axes = tuple(way("star") if axis == "..." and markup != "SHAPE" else axis for axis in axes)
        opening, closing = way("brackets")[0], way("brackets")[1]
        comma = way("lone comma", opening) if len(axes) == 1 and axes[0] != "..." else ""
        return markup.replace("SHAPE", opening + way("separator").join(axes) + comma + closing).replace(" ", GLUE)

    def _in_tex(self, word: str) -> str:
        if word == "*":
            return r"\times "
        return self.spellings.get(word) or (word if len(word) == 1 else r"\text{%s}" % word.replace("_", r"\_"))  # noqa: UP031

    def _condition(self, when: tuple[tuple[str, str], ...]) -> str:
        def clause(option: str, value: str) -> str:
            if option.endswith(".ndim"):
                return f"{self._code(option.removesuffix('.ndim'))} is {value}-D"
            if value.endswith("None"):
                return f"{self._code(option)} is {value}"
            return self._code(f"{option}={value}").replace(" ", GLUE)

        return "if " + " and ".join(clause(*each) for each in when)

    def _code(self, text: str) -> str:
        return f"`{text}`" if self.dialect == "markdown" else f"``{text}``"
