"""Turn the parameters of an operator into the arguments and options of a command."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

import click
import numpy as np

from seqcli.files.arguments import parse_number
from seqcli.files.stored import Array

Operator = Callable[..., Any]
# Commands offer `--in-place` and `--add-to` for these.
_REQUESTS = ("out", "accumulate")


class Kind(Enum):
    ARRAY = auto()
    ARRAY_OR_LIST = auto()
    ARRAYS = auto()
    WEIGHTS = auto()
    FLAG = auto()
    VALUE = auto()


class Parameter(NamedTuple):
    """`sample` is a value to show in an example, and `default` is ``inspect.Parameter.empty`` if there is none."""

    name: str
    kind: Kind
    type: Any
    metavar: str | None
    sample: str
    default: object

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty


def number(text: str) -> complex:
    with suppress(ValueError):
        return parse_number(text)
    try:
        return complex(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a number.") from None


def integers(text: str) -> list[int]:
    try:
        return [int(item) for item in text.strip("[]() ").removesuffix(",").split(",")]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list of integers such as 2,3.") from None


# Unchecked, as `FILE:KEY` is no path; the type is there for the shell's completion of file names.
FILE = click.Path(readable=False, allow_dash=True)


def parameters_of(operator: Operator) -> list[Parameter]:
    """List the parameters that a command takes. The first is its positional argument."""
    signature = inspect.signature(operator, eval_str=True)
    return [_read(parameter) for parameter in signature.parameters.values() if parameter.name not in _REQUESTS]


def _read(parameter: inspect.Parameter) -> Parameter:
    name, annotation = parameter.name, parameter.annotation
    alternatives = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    types = [alternative for alternative in alternatives if alternative is not NoneType]
    origins = [get_origin(alternative) or alternative for alternative in types]

    def made(kind: Kind, type_: Any, metavar: str | None, sample: str) -> Parameter:
        return Parameter(name, kind, type_, metavar, sample, parameter.default)

    if Mapping in origins:
        return made(Kind.WEIGHTS, FILE, "FILE[:NAME]", f"{name}.npz")
    if any(map(_is_array, types)) and Sequence in origins:
        return made(Kind.ARRAY_OR_LIST, FILE, "ARRAY", f"{name}.npy")
    if any(map(_is_array, types)):
        return made(Kind.ARRAY, FILE, "ARRAY", f"{name}.npy")
    if origins == [Sequence] and _is_array(get_args(types[0])[0]):
        return made(Kind.ARRAYS, FILE, "ARRAY", "a.npy b.npy")
    if types == [Sequence[int]]:
        return made(Kind.VALUE, integers, "N,N,...", "2,3")
    if origins == [Literal]:
        return made(Kind.VALUE, click.Choice(get_args(types[0])), None, str(get_args(types[0])[0]))
    if types == [bool]:
        return made(Kind.FLAG, None, None, "")
    if types == [complex]:
        return made(Kind.VALUE, number, "NUMBER", "1")
    if types in ([int], [float], [str]):
        return made(Kind.VALUE, types[0], None, "1")
    raise TypeError(f"no command-line form for `{parameter}`")


def _is_array(annotation: object) -> bool:
    return (get_origin(annotation) or annotation) in (np.ndarray, get_origin(Array))


def click_parameters(parameters: Sequence[Parameter]) -> list[click.Parameter]:
    """Make the argument and the options. One that is left out is None, so the operator's own default applies."""
    first, *others = parameters
    count = -1 if first.kind is Kind.ARRAYS else 1
    return [click.Argument([first.name], type=first.type, nargs=count, required=True), *map(_option, others)]


def _option(parameter: Parameter) -> click.Option:
    if parameter.kind is Kind.FLAG:
        return click.Option([f"{parameter.flag}/--no-{parameter.flag[2:]}"], default=None)
    return click.Option(
        [parameter.flag],
        type=parameter.type,
        metavar=parameter.metavar,
        required=parameter.required,
        multiple=parameter.kind is Kind.ARRAYS,
    )
