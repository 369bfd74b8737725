"""A call as inference sees it: shapes, whole numbers and options in, shapes out."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from seqcli.evidence.calls import Call, ChangeKind
from seqcli.evidence.extents import OF_INSTANCE, TOGETHER, axes_of, is_count, unbundled
from seqcli.evidence.values import Value
from seqcli.judge.pair import parts_of
from seqcli.shapes.vocabulary import names_axis, names_effort

# The value of an option that is None in other calls, and is no flag, choice or axis.
GIVEN = "not None"
# Probes cannot change a text, but so many different ones show what it does to a size.
_MANY_TEXTS = 5


@dataclass(frozen=True, slots=True)
class Observation:
    # The arrays and sequences, and the numbers that stand where other calls have one.
    inputs: Mapping[str, Value]
    counts: Mapping[str, int]
    # As Python source.
    options: Mapping[str, str]
    # The arguments that may set a size unseen, such as objects and paths.
    opaque: tuple[str, ...]
    results: tuple[tuple[str, Value], ...]
    is_tuple: bool
    call: Call = field(repr=False)

    @property
    def is_real(self) -> bool:
        return self.call.origin != "probe"

    def shape(self, name: str) -> tuple[int, ...] | None:
        return axes_of(self.inputs[name]) if name in self.inputs else None

    @property
    def least_size(self) -> int:
        """An empty list of settings says nothing about the data beside it."""
        given = (name for name in self.inputs if name.partition("[")[0] in self.call.given)
        return min((size for name in given for size in self.shape(name) or ()), default=2)

    @property
    def structure(self) -> tuple[int | None, ...]:
        return self.is_tuple, *(None if (axes := result_axes(each)) is None else len(axes) for _, each in self.results)


def result_axes(value: Value) -> tuple[int, ...] | None:
    return None if value.type == "tuple" and value.holds_arrays else axes_of(value)


def named_by(calls: Iterable[Call], *kinds: ChangeKind) -> frozenset[str]:
    """Return the labels that the probes of some kinds were about."""
    names = (call.change.name for call in calls if call.change and call.change.kind in kinds)
    return frozenset(label for name in names for label in name.split(TOGETHER))


def observations_of(calls: Iterable[Call]) -> list[Observation]:
    """Return the calls that succeeded, in an order that depends on their content alone."""
    passed = [(call, _passed(call)) for call in calls if call.error is None]
    shaped = {name for _, values in passed for name, value in values.items() if value.kind in ("array", "sequence")}
    unset = {name for _, values in passed for name, value in values.items() if value.kind == "none"}
    # A text that is passed to a parameter with no default may be any data.
    optional = {name for call, values in passed for name in values if not _is_required(call, name)}
    texts = {(name, value.literal) for _, values in passed for name, value in values.items() if value.kind == "text"}
    varied = {name for name, count in Counter(name for name, _ in texts).items() if count >= _MANY_TEXTS}
    sizes = {name for _, values in passed for name in _beyond_each_rank(values)}
    found = (_observation(call, values, shaped, unset, optional, sizes) for call, values in passed)
    found = (replace(each, opaque=tuple(name for name in each.opaque if name not in varied)) for each in found)
    return sorted(found, key=lambda each: (repr(each), repr(each.call)))


def _beyond_each_rank(values: Mapping[str, Value]) -> set[str]:
    """Return the whole numbers that cannot choose an axis, whatever their names."""
    most = max([2, *(len(axes_of(each) or ()) for each in values.values())])
    return {name for name, each in values.items() if is_count(each) and int(each.literal or 0) > most + 1}


def _is_required(call: Call, name: str) -> bool:
    name = name.removeprefix(OF_INSTANCE)
    return name in (*call.given, *call.options_given) and name not in call.changed


def _passed(call: Call) -> dict[str, Value]:
    if call.role == "construct":
        return unbundled(call.options)
    learnt = {name: value for name, value in call.attributes.items() if name not in call.options and is_count(value)}
    held = {OF_INSTANCE + name: value for name, value in {**call.options, **learnt}.items()}
    return unbundled({**call.arguments, **held})


def _observation(
    call: Call, values: Mapping[str, Value], shaped: set[str], unset: set[str], optional: set[str], sizes: set[str]
) -> Observation:
    inputs, counts, options, opaque = {}, {}, {}, []
    for name, value in values.items():
        own = name.removeprefix(OF_INSTANCE).partition("[")[0]
        is_choice = value.kind == "text" and name in optional
        is_axis = is_count(value) and names_axis(own) and name not in sizes and not (own == "dim" and name != own)
        if value.kind == "none" or type(value.literal) is bool or is_choice or is_axis:
            options[name] = repr(value.literal)
            continue
        if name in unset:
            options[name] = GIVEN
        if name in shaped and axes_of(value) is not None:
            inputs[name] = value
        if is_count(value) and not names_effort(own):
            counts[name] = int(value.literal or 0)
        items = value.items if value.kind == "sequence" else ()
        if value.kind in ("text", "mapping", "object") or any(each.kind in ("mapping", "object") for each in items):
            opaque += [name] * (not value.is_empty)
    return Observation(inputs, counts, options, tuple(opaque), *_results(call.result), call)


def _results(result: Value | None) -> tuple[tuple[tuple[str, Value], ...], bool]:
    if result is None or result.kind == "none":
        return (), False
    parts = parts_of(result)
    if result.type in ("list", "range") or not parts[0][0]:
        return (("", result),), False
    names = result.fields or ("",) * len(parts)
    return tuple((name, part) for name, (_, part) in zip(names, parts, strict=False)), True


def with_ranks_as_options(seen: list[Observation]) -> list[Observation]:
    names = {name for each in seen for name in each.inputs}
    varied = sorted(
        name for name in names if len({len(each.shape(name) or ()) for each in seen if name in each.inputs}) > 1
    )

    def ranks(each: Observation) -> dict[str, str]:
        return {f"{name}.ndim": str(len(each.shape(name) or ())) for name in varied if name in each.inputs}

    return [replace(each, options={**each.options, **ranks(each)}) for each in seen]
