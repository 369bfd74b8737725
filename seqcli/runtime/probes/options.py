"""The other values that are worth trying for an option."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from seqcli.runtime.binding import CONVENTIONS
from seqcli.runtime.probes.guesses import choices_of, is_width
from seqcli.runtime.probes.sizing import shape_of, sizes_in_use
from seqcli.runtime.probes.trials import Target, Trial
from seqcli.runtime.recording.arguments import literal
from seqcli.runtime.recording.callees import UNSTATED, Parameter

_GEOMETRY = re.compile(
    r"strides?|\w*padding|pad|dilations?|dilation_rate|groups|offset|kernel_size|num_layers|hop\w*|step"
)
_AXIS = re.compile(r"(?:\w+_)?axis|dim")
_NO_BEARING = re.compile(
    r"verbose|debug|disp|n_jobs|workers|random_state|seed|rng|max_iter|warm_start|shuffle|device|name|check_\w+"
    r"|download\w*"
    r"|show\w*|plot\w*|progress\w*|compile\w*|overwrite\w*|force\w*|delete\w*|remove\w*|save\w*|copy\w*|pre_dispatch"
)
_SMALL_SIZES = (3, 5, 2, 4, 6, 7, 11)
_MOST_CHOICES = 5


def names_in_claims(target: Target) -> set[str]:
    claims = target.claims
    alternatives = [each for claim in claims for each in claim.alternatives]
    definitions = [each for group in claims.definitions.values() for each in group]
    expressions = [each.condition for each in alternatives] + [e for d in definitions for e in (d.value, d.condition)]
    names = {name for each in alternatives for name in each.shape.names}
    names |= {name for expression in expressions if expression for name in expression.names}
    conventional = {CONVENTIONS[name] for name in names & CONVENTIONS.keys()}
    return names | conventional | {name.removesuffix("s") for name in names}


def open_to_change(trial: Trial) -> Iterator[tuple[str, Parameter, Any]]:
    for key, parameter in trial.target.parameters.items():
        if not (key in trial.shapes or _NO_BEARING.fullmatch(parameter.name)):
            yield key, parameter, trial.value(key)


def integer_options(trial: Trial, also_named: set[str]) -> list[str]:
    """Return the options that set a size: those that a claim names, and the usual ones of convolutions."""
    named = names_in_claims(trial.target) | also_named
    return [
        key
        for key, parameter, value in open_to_change(trial)
        if (parameter.name in named or _GEOMETRY.fullmatch(parameter.name)) and not _is_axis(parameter)
        if type(value) is int or _is_sizes(value) or _is_left_open(parameter, value)
    ]


def _is_axis(parameter: Parameter) -> bool:
    return bool(_AXIS.fullmatch(parameter.name)) and not is_width(parameter)


def _is_left_open(parameter: Parameter, value: object) -> bool:
    unset = value is None or value is UNSTATED or (isinstance(value, str) and value == "auto")
    return unset and not re.search(r"(?i)^\W*(?:np\.|nd)?array|tensor|bool", parameter.type)


def _is_sizes(value: object) -> bool:
    return isinstance(value, tuple | list) and 0 < len(value) < 7 and all(type(item) is int for item in value)


def integer_values(trial: Trial, key: str, reserved: set[int]) -> list[Any]:
    """Return new values for an integer option, to be tried until one is accepted."""
    value, name = trial.value(key), trial.target.parameters[key].name
    if isinstance(value, tuple | list):
        return [type(value)(max(size, 0) + step * (i + 1) for i, size in enumerate(value)) for step in (1, 2)]
    if _GEOMETRY.fullmatch(name):
        steps = (1, 2) if "pad" in name or name == "offset" else (3, 5) if "kernel" in name else (2, 3)
        return [size for size in steps if size != value]
    used = sizes_in_use(trial) | reserved
    sizes = [size for size in _SMALL_SIZES if size not in used and size != value][:2]
    return [*sizes, value * 2] if type(value) is int and 0 < value <= 4096 else sizes


def with_integer(trial: Trial, key: str, value: Any) -> Trial:
    """Set an integer option. Channels are split evenly among groups, so they are scaled along."""
    changed = trial.with_arguments({key: literal(value)})
    if trial.target.parameters[key].name != "groups":
        return changed
    channels = {
        other: each.value
        for other, each in trial.arguments.items()
        if type(each.value) is int and other.endswith(("channels", "features", "filters"))
    }
    if not any(size % value for size in channels.values()):
        return changed
    sizes = {name: size * value if size in channels.values() else size for name, size in trial.sizes.items()}
    scaled = {other: literal(size * value) for other, size in channels.items()}
    return replace(changed.with_arguments(scaled), sizes=sizes)


def switched(trial: Trial) -> Iterator[tuple[str, Any]]:
    """Yield each flag flipped, each other choice, and each other axis."""
    rank = max((len(shape_of(trial, key) or ()) for key in trial.shapes), default=0)
    for key, parameter, value in open_to_change(trial):
        unset = value is None or value is UNSTATED
        if isinstance(value, bool):
            yield key, not value
        elif unset and re.match(r"(?:Optional\[)?bool", parameter.type):
            yield from ((key, flag) for flag in (True, False))
        elif _is_axis(parameter) and (unset or type(value) is int):
            offered = re.match(r"\{((?:-?\d(?:, ?)?)+)\}", parameter.type)
            axes = map(int, re.findall(r"-?\d", offered[1])) if offered else (0, 1, -1)[: rank + 1]
            yield from ((key, axis) for axis in axes if axis != value)
        elif isinstance(value, str) or (unset and re.search(r"\{|\bstr\b|Literal", parameter.type)):
            yield from (
                (key, choice) for choice in [each for each in choices_of(parameter) if each != value][:_MOST_CHOICES]
            )
            if isinstance(value, str) and re.search(r"\bNone\b", parameter.type):
                yield key, None
