"""Calling a layer that holds no weights, as Flax's do: each call makes its own."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from seqcli.libraries.known import layer_of, with_arrays_of
from seqcli.runtime.worker.probes.trials import Target
from seqcli.runtime.worker.recording.arguments import Argument, call_source, literal, operand


def needs_weights(target: Target) -> bool:
    layer = layer_of(target.owner.value) if target.method and not target.is_property else None
    return bool(layer and layer.through)


def call_with_weights(target: Target, instance: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    through, package, key = _recipe(target)
    made = eval(key, {package: sys.modules[package]})
    return getattr(instance, through)(made, *args, method=target.method, **kwargs)[0]


def source_with_weights(
    target: Target, instance: str, args: list[Argument], kwargs: Mapping[str, Argument]
) -> tuple[str, str | None]:
    """Return the import and the expression that repeat such a call."""
    through, package, key = _recipe(target)
    method = {} if target.method == "__call__" else {"method": literal(target.method)}
    source = call_source(f"{operand(instance)}.{through}", [Argument(None, key), *args], {**kwargs, **method})
    return f"import {package}\n", source and f"{source}[0]"


def _recipe(target: Target) -> tuple[str, str, str]:
    layer = layer_of(target.owner.value)
    library = layer and with_arrays_of(layer.base)
    assert layer and library
    return layer.through, library.package, library.key
