"""The inputs whose number of axes may be only a habit of the tests."""

from collections.abc import Collection, Mapping, Sequence

from seqcli.evidence.calls import Call
from seqcli.evidence.extents import OF_INSTANCE, axis_label
from seqcli.infer.observations import Observation, named_by
from seqcli.shapes.vocabulary import names_axes


def open_ranks(
    calls: Sequence[Call],
    seen: Sequence[Observation],
    start: Observation,
    asked: Mapping[str, bool],
    stated: Collection[str],
) -> tuple[str, ...]:
    """`asked` are the parameters whose rank the code looks at, and `stated` the axes that the docstring gives."""
    doubted = _branching(seen, asked) | _beside_an_untried_axis(seen)
    if not any(each.tried("ranks") for each in calls):
        # Many axes are more often a habit than a demand of the code.
        doubted |= {name for name in start.inputs if len(start.shape(name) or ()) > 2}
    unstated = {name for name in doubted if axis_label(name, -1, 1) not in stated and not name.startswith(OF_INSTANCE)}
    return tuple(sorted(unstated | named_by(calls, "ranks") - {""}))


def _branching(seen: Sequence[Observation], asked: Mapping[str, bool]) -> set[str]:
    """Code that looks at a rank has a way for another. If it only makes a vector into more, that is what it means."""
    ranks = {name: {len(each.shape(name) or ()) for each in seen if name in each.inputs} for name in asked}
    branches = any(ranks[name] == {1} or (len(ranks[name]) == 1 and not asked[name]) for name in asked)
    # That way may take the other inputs in other ranks too.
    return {name for each in seen for name in each.inputs} if branches else set()


def _beside_an_untried_axis(seen: Sequence[Observation]) -> set[str]:
    """If an option chooses an axis and the probes could choose no other, the shapes are those of one choice."""
    choices = {pair for each in seen for pair in each.options.items() if names_axes(pair[0])}
    return set(seen[0].inputs) if len(choices) == 1 and choices.pop()[1].lstrip("-").isdecimal() else set()
