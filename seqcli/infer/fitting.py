"""One shape for each argument and result, that holds in all of some calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from seqcli.evidence.extents import OF_INSTANCE, axis_label, is_count
from seqcli.infer.formulas import Column, Formula, formula_for
from seqcli.infer.observations import Observation, result_axes
from seqcli.infer.signature import LEADING, UNKNOWN

Axes = tuple[Formula, ...]
Sizes = tuple[int, ...]

NOT_KNOWN, ANY_LEADING = Formula(UNKNOWN), Formula(LEADING)
# Begins the label of a result's axis that depends on the values.
BY_VALUES = "values#"
_SMALL = 4


@dataclass(frozen=True, slots=True)
class Grounds:
    """What is known beside the calls that succeeded."""

    # The axes that the code would not let change, and those that a docstring or the rest of the library fixes.
    refused: frozenset[str] = frozenset()
    fixed: frozenset[str] = frozenset()
    # The axes to express the others by.
    preferred: frozenset[str] = frozenset()
    # Sizes were changed on purpose. Otherwise two may be equal by the habits of the tests.
    is_probed: bool = True
    # There is an instance that may set any size.
    is_instance_hidden: bool = False
    numbers: frozenset[int] = frozenset()


@dataclass(frozen=True, slots=True)
class Fit:
    """None stands for a value with no one number of axes. `ties` has the labels that each variable stands for."""

    inputs: Mapping[str, Axes | None]
    results: tuple[Axes | None, ...]
    ties: Mapping[str, tuple[str, ...]]
    # How many shapes, and then how many axes, are left open.
    flaws: tuple[int, int]


def fit(seen: Sequence[Observation], grounds: Grounds) -> Fit:
    ranks = _core_ranks(seen)
    leads = [_lead(each, ranks) for each in seen]
    has_lead = any(each.call.tried("leading") for each in seen) and None not in leads
    starred = {name for name in ranks if any(len(each.shape(name) or ()) > ranks[name] for each in seen)}
    columns = _columns(seen, {name: rank for name, rank in ranks.items() if has_lead or name not in starred})
    ties = _ties(columns, grounds)
    axes, variables = _input_axes(seen, columns, ties, grounds)
    inputs = {
        name: (*[ANY_LEADING] * (name in starred), *(axes[axis_label(name, axis, rank)] for axis in range(rank)))
        if has_lead or name not in starred
        else None
        for name, rank in ranks.items()
    }
    hidden = [int(column[0] or 0) for label, column in columns.items() if axes[label] == NOT_KNOWN and "#" not in label]
    is_settled = not (grounds.is_instance_hidden or any(each.opaque for each in seen)) and grounds.is_probed
    is_settled &= all(each is not None and NOT_KNOWN not in each for each in inputs.values())
    # An option that was never set may stand for a default size.
    is_unset = any(all(each.options.get(name) == "None" for each in seen) for name in seen[0].options)
    numbers = grounds.numbers if is_unset else None
    solver = _Results(
        seen, variables, [each or () for each in leads] if has_lead else None, is_settled, hidden, numbers
    )
    count = len(seen[0].results) if len({(each.is_tuple, len(each.results)) for each in seen}) == 1 else None
    results = (None,) if count is None else tuple(map(solver.axes_of, range(count)))
    mixed = (
        99
        if count is None
        else sum(len({each.structure[1 + i] for each in seen}) > 1 for i in range(count) if results[i] is None)
    )
    open_axes = sum(
        2 * (each == NOT_KNOWN) + (BY_VALUES in "".join(each.variables)) for a in results for each in a or ()
    )
    return Fit(inputs, results, ties, (mixed + sum(each is None for each in inputs.values()), open_axes))


def may_be_meant(size: int, numbers: frozenset[int]) -> bool:
    """A long axis that cannot be cut may just as well depend on something that was not changed with it."""
    return size <= _SMALL or size in numbers


def _core_ranks(seen: Sequence[Observation]) -> dict[str, int]:
    order = {name: None for each in sorted(seen, key=lambda each: -len(each.inputs)) for name in each.inputs}
    return {name: min(len(each.shape(name) or ()) for each in seen if name in each.inputs) for name in order}


def _lead(seen: Observation, ranks: Mapping[str, int]) -> Sizes | None:
    """Return what the inputs' further leading axes broadcast to, if they do."""
    shapes = ((seen.shape(name) or (), ranks[name]) for name in seen.inputs)
    lead = []
    for sizes in zip_longest(*(shape[: len(shape) - rank][::-1] for shape, rank in shapes), fillvalue=1):
        if len(larger := set(sizes) - {1}) > 1:
            return None
        lead.append(max(larger, default=1))
    return tuple(reversed(lead))


def _columns(seen: Sequence[Observation], ranks: Mapping[str, int]) -> dict[str, list[int | None]]:
    """Return each size in each call: the call's own before those of its instance, and whole numbers first."""
    columns: dict[str, list[int | None]] = {}
    for name in dict.fromkeys(name for each in seen for name in each.counts):
        columns[name] = [each.counts.get(name) for each in seen]
    for name, rank in ranks.items():
        for axis in range(rank):
            shapes = (each.shape(name) for each in seen)
            columns[axis_label(name, axis, rank)] = [shape[axis - rank] if shape else None for shape in shapes]
    return dict(sorted(columns.items(), key=lambda pair: (None in pair[1], pair[0].startswith(OF_INSTANCE))))


def _ties(columns: Mapping[str, Sequence[int | None]], grounds: Grounds) -> dict[str, tuple[str, ...]]:
    """Group the sizes that change, and that are equal wherever both are there."""
    ties: dict[str, tuple[str, ...]] = {}
    least = 2 if grounds.is_probed else 3
    for label, column in columns.items():
        for first in ties:
            pairs = {pair for pair in zip(column, columns[first], strict=True) if pair[0] is not None}
            if len(pairs) >= least and all(one == other for one, other in pairs):
                ties[first] += (label,)
                break
        else:
            ties |= {label: (label,)} if len(set(column) - {None}) >= least else {}
    return dict(sorted(ties.items(), key=lambda tie: _precedence(tie[1], grounds)))


def _precedence(labels: Sequence[str], grounds: Grounds) -> tuple[bool, bool]:
    """An axis is more often worked out from a whole number than the other way round."""
    return "#" in labels[0], grounds.preferred.isdisjoint(labels)


def _input_axes(
    seen: Sequence[Observation],
    columns: Mapping[str, Sequence[int | None]],
    ties: Mapping[str, tuple[str, ...]],
    grounds: Grounds,
) -> tuple[dict[str, Formula], dict[str, Column]]:
    """Return each size as a formula, and the variables that every call has and that can be named."""
    axes: dict[str, Formula] = {}
    variables: dict[str, Column] = {}
    # Of two axes that go together, the longer is worked out from the shorter.
    for first in sorted(ties, key=lambda it: (*_precedence(ties[it], grounds), sum(filter(None, columns[it])))):
        labels = ties[first]
        column = [each for each in columns[first] if each is not None]
        is_whole, is_axis = len(column) == len(seen), all("#" in label for label in labels)
        derived = formula_for(column, variables, only_linear=True) if is_whole and is_axis else None
        axes |= dict.fromkeys(labels, derived or Formula("{0}", (first,)))
        if is_whole and not derived and not (is_axis and first.startswith(OF_INSTANCE)):
            variables[first] = column
    is_hidden = grounds.is_instance_hidden or any(each.opaque for each in seen)
    # A list of whole numbers may be a shape, and no probe changes those together with an axis.
    is_hidden = is_hidden or any(is_count(it) for each in seen for value in each.inputs.values() for it in value.items)
    stuck = {size for label in columns.keys() - axes.keys() if "#" not in label for size in columns[label]}
    for label in [label for label in columns if label not in axes]:
        size, *others = set(columns[label]) - {None}
        is_usual = may_be_meant(size or 0, grounds.numbers if label.endswith("#-1") else frozenset())
        is_literal = label in grounds.refused and is_usual and not is_hidden and size not in stuck and "#" in label
        axes[label] = Formula(str(size)) if not others and (is_literal or label in grounds.fixed) else NOT_KNOWN
    # Where an axis and a whole number would both do, the axis reads better in front.
    order = sorted(ties, key=lambda first: (first.startswith(OF_INSTANCE), "#" not in first))
    return axes, {first: variables[first] for first in order if first in variables}


@dataclass(frozen=True)
class _Results:
    seen: Sequence[Observation]
    variables: Mapping[str, Column]
    leads: Sequence[Sizes] | None
    # All that might set a size has been changed, apart from the whole numbers in `hidden`.
    is_settled: bool
    hidden: Sequence[int]
    # If given, the only sizes above a few that may be constant.
    numbers: frozenset[int] | None

    def axes_of(self, index: int) -> Axes | None:
        shapes = self._shapes(index)
        if shapes is None:
            return None
        starred, cores = shapes
        columns = list(zip(*cores, strict=True))
        return (*[ANY_LEADING] * starred, *(self._axis(each, index, axis) for axis, each in enumerate(columns)))

    def _shapes(self, index: int) -> tuple[bool, list[Sizes]] | None:
        shapes = [axes for each in self.seen if (axes := result_axes(each.results[index][1])) is not None]
        if len(shapes) < len(self.seen):
            return None
        if len(set(map(len, shapes))) == 1:
            return False, shapes
        pairs = list(zip(shapes, self.leads or [()] * len(shapes), strict=True))
        cores = [shape[len(lead) :] for shape, lead in pairs]
        is_led = all(shape[: len(lead)] == lead for shape, lead in pairs)
        return (True, cores) if is_led and len(set(map(len, cores))) == 1 else None

    def _axis(self, sizes: Column, index: int, axis: int) -> Formula:
        if len(set(sizes)) == 1:
            return Formula(str(sizes[0])) if self._is_constant(sizes[0]) else NOT_KNOWN
        if self._follows_values(sizes):
            return Formula("{0}", (self._first_alike(sizes, index, axis),))
        found = formula_for(sizes, self.variables)
        # A number in the formula may stand for something that never changed.
        is_plain = found and not any(map(str.isdigit, found.written(lambda _: "")))
        return found if found and (is_plain or self.is_settled) else NOT_KNOWN

    def _is_constant(self, size: int) -> bool:
        if self.numbers is not None and not may_be_meant(size, self.numbers):
            return False
        return self.is_settled and not any(n > 1 and (abs(size - n) < 2 or size % n == 0) for n in self.hidden)

    def _follows_values(self, sizes: Column) -> bool:
        known: dict[str, int] = {}
        for each, size in zip(self.seen, sizes, strict=True):
            shapes = [(name, each.shape(name)) for name in each.inputs]
            # The instances of two tests may differ in any way.
            whose = each.call.test if each.call.class_name else ""
            if known.setdefault(repr((shapes, each.counts, each.options, whose)), size) != size:
                return True
        return False

    def _first_alike(self, sizes: Column, index: int, axis: int) -> str:
        """Axes that depend on the values in the same way share a name."""
        for earlier in range(index + 1):
            shapes = self._shapes(earlier)
            for at, column in enumerate(zip(*shapes[1], strict=True) if shapes else ()):
                if column == tuple(sizes):
                    return f"{BY_VALUES}{earlier}#{at}"
        return f"{BY_VALUES}{index}#{axis}"
