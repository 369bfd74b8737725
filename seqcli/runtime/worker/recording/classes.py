"""The classes that a parameter's or a result's type names."""

import enum
import functools
import sys
import types
import typing
from collections.abc import Iterable, Iterator

from seqcli.runtime.worker.recording.values import is_array_type


def package_of(owner: object) -> str:
    return str(getattr(owner, "__module__", None) or "").partition(".")[0]


def classes_named(names: Iterable[str], module: str) -> list[type]:
    """Return the Enums, and the classes of the module's own package, that these dotted names stand for there."""
    package = module.partition(".")[0]
    found = (each for name in names for each in resolved(name, module))
    wanted = (each for each in found if issubclass(each, enum.Enum) or package_of(each) == package)
    return [each for each in dict.fromkeys(wanted) if not is_array_type(each)]


def resolved(name: str, module: str) -> list[type]:
    """Return the class of that name, or the members of a union that goes by it."""
    head, *rest = name.split(".")
    for start in _meanings(head, module):
        try:
            found = functools.reduce(getattr, rest, start)
        except Exception:
            continue
        is_union = typing.get_origin(found) in (typing.Union, types.UnionType)
        if classes := [each for each in (typing.get_args(found) if is_union else (found,)) if isinstance(each, type)]:
            return classes
    return []


def _meanings(name: str, module: str) -> Iterator[object]:
    package = module.partition(".")[0]
    if name in (own := getattr(sys.modules.get(module), "__dict__", {})):
        yield own[name]
    if name in sys.modules:
        yield sys.modules[name]
    # Docstrings name classes that their module does not import, and so do annotations under TYPE_CHECKING.
    if name[0].isupper():
        for other in sorted(each for each in list(sys.modules) if each.partition(".")[0] == package):
            if isinstance(found := getattr(sys.modules[other], "__dict__", {}).get(name), type):
                yield found
