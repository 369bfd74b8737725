"""What is known of a live callable before it is called: its docstring, claims and parameters."""

import ast
import contextlib
import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from seqcli.docstrings.claims import read_claims
from seqcli.docstrings.claims.entries import flat
from seqcli.docstrings.claims.model import Claims
from seqcli.docstrings.model import Doc, Entry
from seqcli.docstrings.sections import read_doc
from seqcli.docstrings.stated_signature import stated_signature
from seqcli.runtime.identity import identity
from seqcli.runtime.signatures import live_signature

REQUIRED: Any = inspect.Parameter.empty
# The default of a parameter that only the docstring lists, where it does not give the value.
UNSTATED: Any = Ellipsis
LONGEST_DOCSTRING = 100_000

_KINDS = {
    "positional": inspect.Parameter.POSITIONAL_ONLY,
    "either": inspect.Parameter.POSITIONAL_OR_KEYWORD,
    "keyword": inspect.Parameter.KEYWORD_ONLY,
    "any_positional": inspect.Parameter.VAR_POSITIONAL,
}
_STATED_DEFAULT = re.compile(
    r"\bdefaults?(?: value)?\s*(?::|=|is|to)?\s*('[^']*'|\"[^\"]*\"|-?[\w.]*\w)", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    default: Any = REQUIRED
    annotation: str = ""
    kind: inspect._ParameterKind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    entry: Entry | None = None

    @property
    def type(self) -> str:
        return f"{flat(self.entry.type) if self.entry else ''} {self.annotation}".strip()

    @property
    def words(self) -> str:
        return flat(self.entry.description) if self.entry else ""

    @property
    def is_required(self) -> bool:
        return self.default is REQUIRED

    def is_default(self, value: object) -> bool:
        plain = isinstance(value, bool | int | float | str | tuple | None)
        with contextlib.suppress(Exception):
            return plain and type(value) is type(self.default) and bool(value == self.default)
        return False


@dataclass(frozen=True, slots=True)
class Callee:
    """A function or bound method, or a class with its constructor's parameters."""

    name: str
    identity: str
    doc: Doc
    claims: Claims
    parameters: Mapping[str, Parameter]

    def named(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """Put a name to each argument. Those that ``*args`` takes are called ``args[0]`` and so on."""
        names: list[str] = []
        for name, parameter in self.parameters.items():
            if parameter.kind is inspect.Parameter.VAR_POSITIONAL:
                names += [f"{name}[{i}]" for i in range(len(args))]
            elif parameter.kind is not inspect.Parameter.KEYWORD_ONLY:
                names.append(name)
        names += [f"args[{i}]" for i in range(len(args))]
        return {**dict(zip(names, args, strict=False)), **kwargs}

    def split(self, arguments: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """Undo `named`, passing by position what must be, and the leading required arguments."""
        rest, args = dict(arguments), []
        starred = [name for name in arguments if name.endswith("]")]
        for name, parameter in self.parameters.items():
            optional = parameter.default is not REQUIRED and parameter.kind is not inspect.Parameter.POSITIONAL_ONLY
            if name not in rest or parameter.kind is inspect.Parameter.KEYWORD_ONLY or (optional and not starred):
                break
            args.append(rest.pop(name))
        return [*args, *map(rest.pop, starred)], rest


@lru_cache(maxsize=512)
def _read(text: str) -> Doc:
    return read_doc(text)


def doc_of(documented: object) -> Doc:
    text = getattr(documented, "__doc__", None)
    return _read(text if isinstance(text, str) and len(text) <= LONGEST_DOCSTRING else "")


def callee_of(function: Any, *more_docs: Doc) -> Callee:
    """`more_docs` may describe the parameters too, as a layer's docstring does for its `forward`."""
    doc = doc_of(function)
    docs = [doc, *more_docs]
    if isinstance(function, type):
        docs += [doc_of(function.__init__), *map(doc_of, function.__mro__[1:-1])]  # type: ignore[misc]
    entries = {
        name.text: e for each in reversed(docs) for e in each.entries("parameters", "inputs") for name in e.names
    }
    parameters, open_ended = _parameters(function, entries)
    if open_ended:
        documented = (_documented(name.text, e) for e in doc.entries("parameters") for name in e.names)
        extra = {each.name: each for each in documented if each.name not in ("args", "kwargs", *parameters)}
        only_stars = all(each.kind is inspect.Parameter.VAR_POSITIONAL for each in parameters.values())
        parameters = (
            (extra or parameters)
            if only_stars
            else parameters | {name: each for name, each in extra.items() if each.default is not REQUIRED}
        )
    return Callee(
        getattr(function, "__name__", type(function).__name__), identity(function), doc, read_claims(doc), parameters
    )


def body_of(instance: object) -> Any:
    """Return the method that does the work when an instance is called."""
    call = instance.__call__  # type: ignore[operator]
    forward = getattr(instance, "forward", None)
    if callable(forward) and (not doc_of(call).sections or not _parameters(call, {})[0]):
        return forward
    return call


def _parameters(function: Any, entries: Mapping[str, Entry]) -> tuple[dict[str, Parameter], bool]:
    """Return the parameters in the signature, and whether there may be others."""
    try:
        signature = live_signature(function)
    except (TypeError, ValueError):
        stated = _stated_parameters(function, entries)
        return stated, not stated
    parameters = {
        name: Parameter(name, each.default, _annotation(each.annotation), each.kind, entries.get(name))
        for name, each in signature.parameters.items()
        if each.kind is not inspect.Parameter.VAR_KEYWORD
    }
    return parameters, len(parameters) < len(signature.parameters)


def _stated_parameters(function: Any, entries: Mapping[str, Entry]) -> dict[str, Parameter]:
    """Read the signature that opens a compiled function's docstring."""
    stated = stated_signature(getattr(function, "__name__", ""), doc_of(function).text)
    parameters = {}
    for each in stated.parameters if stated else ():
        default = REQUIRED if each.default is None else UNSTATED
        with contextlib.suppress(ValueError, SyntaxError):
            default = ast.literal_eval(each.default or "")
        if each.kind != "any_keyword":
            parameters[each.name] = Parameter(each.name, default, "", _KINDS[each.kind], entries.get(each.name))
    return parameters


def _annotation(annotation: object) -> str:
    if annotation is REQUIRED:
        return ""
    return annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)


def _documented(name: str, entry: Entry) -> Parameter:
    text = f"{flat(entry.type)} {flat(entry.description)}"
    default = UNSTATED if re.search(r"\b(?:optional|default)", text, re.IGNORECASE) else REQUIRED
    if stated := _STATED_DEFAULT.search(text):
        with contextlib.suppress(ValueError, SyntaxError):
            default = ast.literal_eval(stated[1])
    return Parameter(name, default, entry=entry)
