"""What a docstring claims beside shapes, as plain data: values, dtypes, and promises about memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from seqcli.plans.fragments import Fragment
from seqcli.shapes.bounds import Bound

PromiseKind = Literal["view", "no copy", "in place", "copy", "untouched"]
# The ways in which a probe can make an argument bad.
Spoiling = Literal["choice", "negative", "rank", "length", "empty"]


@dataclass(frozen=True, slots=True)
class WrittenValue:
    """A value as a docstring writes it. A word without quotes is `bare`: it may be a string, a name or mere prose."""

    at: Fragment
    value: object
    bare: bool = False


@dataclass(frozen=True, slots=True)
class Choice:
    written: WrittenValue
    # The entry says that it does not always work.
    is_restricted: bool = False
    # It stands in the type. A description also quotes the parts of a value, and the values of other things.
    is_in_type: bool = False


@dataclass(frozen=True, slots=True)
class DtypeClaim:
    """One statement about a result. Dtypes are names such as "float32", or kinds such as "float"."""

    at: Fragment
    dtypes: tuple[str, ...] = ()
    # The parameter whose dtype the result takes; "input" for the first array.
    same_as: str | None = None
    # The dtypes of the input for which the statement holds; empty for all.
    for_input: tuple[str, ...] = ()
    hedged: bool = False
    # It says "the same type", which may mean the same library's array.
    is_vague: bool = False


@dataclass(frozen=True, slots=True)
class InputDtypes:
    name: str
    # Each exact dtype that it is said to take, with where that is said, and the whole kinds that some stand for.
    places: Mapping[str, Fragment]
    kinds: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Dtypes:
    # For each result in order: its name, which may be empty, and what is said of it.
    results: tuple[tuple[str, tuple[DtypeClaim, ...]], ...]
    inputs: tuple[InputDtypes, ...]


@dataclass(frozen=True, slots=True)
class Promise:
    kind: PromiseKind
    at: Fragment
    # The option and value under which it is made.
    option: tuple[str, bool] | None = None
    # False if the words may be about something other than memory, as "a side view" is.
    is_plain: bool = True
    # The input that is said to stay as it is; empty for all of them.
    parameter: str = ""

    @property
    def key(self) -> str:
        """Tell it from the docstring's other promises. An offset would not do: Python 3.13 dedents ``__doc__``."""
        return f"{self.kind} {self.option} {self.parameter}"


@dataclass(frozen=True, slots=True)
class ValuePromise:
    """A bound on the result at `position` among `count`."""

    at: Fragment
    bound: Bound
    name: str = ""
    position: int = 0
    count: int = 1

    @property
    def subject(self) -> str:
        return f"[{self.position}]"


@dataclass(frozen=True, slots=True)
class Raises:
    at: Fragment
    exception: str
    # The bad arguments of which its words may tell, each with its parameter.
    causes: tuple[tuple[Spoiling, str], ...]
