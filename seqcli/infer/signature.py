"""What calls show of a callable's shapes."""

from dataclasses import dataclass
from typing import Literal

UNKNOWN = "?"
LEADING = "..."
ShapedKind = Literal["array", "number", "sequence", "other"]


@dataclass(frozen=True, slots=True)
class Shaped:
    """An argument that is an array, or one of the results.

    An axis is a number, a name, a Python expression over names and integer parameters, `LEADING` or `UNKNOWN`.
    """

    # The parameter. For a result, the field of a named tuple or the key of a mapping, or else "".
    name: str
    # None for a result that is no array, and where calls differ in the number of axes. () for a number.
    axes: tuple[str, ...] | None
    # "sequence" is a list or tuple that would stack to these axes. "other" is anything else, or a mix of kinds.
    kind: ShapedKind = "array"
    # Set if every call had this one.
    dtype: str | None = None
    # In some call it was a list of arrays.
    holds_arrays: bool = False


@dataclass(frozen=True, slots=True)
class ShapeCase:
    """The shapes under some values of the options."""

    # Each option that tells the cases apart, with its value as Python source. Empty if there is one case.
    when: tuple[tuple[str, str], ...]
    inputs: tuple[Shaped, ...]
    # One for each member of a tuple, and otherwise one. Empty if it returns None.
    results: tuple[Shaped, ...]
    is_tuple: bool = False
    # The names in `results` of the axes that depend on the values. They are in no input, and reports show `UNKNOWN`.
    by_values: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Inferred:
    """A callable's cases, that of the default options first. It has none if no call reached it."""

    cases: tuple[ShapeCase, ...] = ()
    # None for a function. If False, whatever the instance may size is already `UNKNOWN`.
    instance_varied: bool | None = None
    # Nothing showed how many axes the inputs are meant to have, so the calls were made up from a guess.
    is_guessed: bool = False
    # The parameters that also take another number of axes than the cases show.
    open_ranks: tuple[str, ...] = ()
    # The documented options that no call gave, since the signature does not name them.
    untried_keywords: tuple[str, ...] = ()
    # The options that had one text in all calls, each with that as Python source.
    lone_choices: tuple[tuple[str, str], ...] = ()
