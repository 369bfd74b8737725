"""From all the calls of one callable to its signature."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from seqcli.evidence.calls import Call, ChangeKind
from seqcli.evidence.extents import OF_INSTANCE, axis_label, topic
from seqcli.evidence.values import Value, ValueKind
from seqcli.infer.cases import Group, groups_of
from seqcli.infer.fitting import BY_VALUES, Axes, Grounds, fit, may_be_meant
from seqcli.infer.naming import Hints, Namer, documented
from seqcli.infer.observations import Observation, named_by, observations_of, with_ranks_as_options
from seqcli.infer.ranks import open_ranks
from seqcli.infer.signature import Inferred, ShapeCase, Shaped, ShapedKind
from seqcli.shapes.shape import Fixed, Named

# A parameter's topic, an axis counted from the end, and the only size that some code takes there.
Convention = tuple[str | None, int, int]
_INSISTING: tuple[ChangeKind, ...] = ("refused size", "picked")


def conventions_in(calls: Sequence[Call]) -> set[Convention]:
    """Return what one callable insists on. Others in its library mean the same, even if they take any size."""
    refusals = observations_of(replace(call, error=None) for call in calls if named_by([call], *_INSISTING))
    return {
        each
        for seen in refusals
        for label, each in _last_axes(seen)
        # The length that a vector must have is too often that of something else.
        if each[0] and label in named_by([seen.call], *_INSISTING)
        if seen.call.tried("picked") or len(seen.shape(label.partition("#")[0]) or ()) > 1
    }


def infer(calls: Sequence[Call], hints: Hints, conventions: frozenset[Convention] = frozenset()) -> Inferred:
    """The order of the calls does not matter."""
    calls = [call for call in calls if call.role in ("call", "construct") and not (call.yielded or call.callee)]
    # A constructor's record from a method's probe proves nothing of its own arrays.
    calls = [call for call in calls if not (call.role == "construct" and call.tried("leading"))]
    if not (seen := _telling(observations_of(call for call in calls if not call.tried("ranks")))):
        return Inferred()
    starts = [each for each in seen if each.is_real or not each.call.change] or seen
    stated = documented(hints.claims, starts[0])
    fixed = {label for label, each in stated.items() if isinstance(each, Fixed)}
    # Code that picks entries by number overlooks further ones, but means none.
    picked = named_by(calls, "picked")
    for label, convention in _last_axes(starts[0]):
        is_meant = (convention in conventions or label in picked) and may_be_meant(convention[2], hints.numbers)
        if is_meant and all((label, convention) in _last_axes(each) for each in starts):
            seen = [each for each in seen if (label, convention) in _last_axes(each) or each in starts]
            fixed.add(label)
    is_method = any(each.call.class_name and each.call.role == "call" for each in seen)
    is_hidden = any(name.startswith(OF_INSTANCE) for each in seen for name in each.opaque)
    is_varied = any(each.call.tried("instance") for each in seen) and not is_hidden
    grounds = Grounds(
        named_by(calls, "refused size"),
        frozenset(fixed),
        frozenset(label for label, each in stated.items() if isinstance(each, Named)),
        is_probed=any(not each.is_real for each in seen),
        is_instance_hidden=is_method and not is_varied,
        numbers=hints.numbers,
    )
    namer = Namer(hints, (name for each in seen for name in (*each.call.arguments, *each.call.options)))
    cases = tuple(_case(group, namer) for group in _groups(seen, grounds))
    is_guessed = all(each.call.guessed for each in seen)
    ranks = open_ranks(calls, seen, starts[0], hints.ranks_asked_for, stated)
    keywords = sorted(hints.keywords.difference(*(each.call.arguments for each in seen)))
    common = set.intersection(*(set(each.options.items()) for each in seen))
    texts = sorted(pair for pair in common if pair[1][0] in "'\"" and not pair[0].startswith(OF_INSTANCE))
    of_instance = is_varied if is_method else None
    return Inferred(cases, of_instance, is_guessed, ranks, tuple(keywords), tuple(texts))


def _last_axes(seen: Observation) -> Iterator[tuple[str, Convention]]:
    for name in seen.inputs:
        if shape := seen.shape(name):
            yield axis_label(name, -1, len(shape)), (topic(name), -1, shape[-1])


def _telling(seen: list[Observation]) -> list[Observation]:
    """Leave out the calls that say more of an edge than of the rule."""
    seen = _beside_guesses(seen)
    seen = [each for each in seen if each.least_size > 0] or seen

    def is_edge(each: Observation) -> bool:
        is_blank = any(value.is_empty for _, value in each.results)
        return is_blank or each.call.tried("one") or (each.call.tried("values") and not each.results)

    # Code may squeeze an axis of size 1, and an empty result often lacks its other axes.
    usual = {(*each.options.items(), each.structure) for each in seen if not is_edge(each)}
    return [each for each in seen if (*each.options.items(), each.structure) in usual] or seen


def _beside_guesses(seen: list[Observation]) -> list[Observation]:
    """An optional array of a guessed rank gets no shape, but the result's shape has to hold with it too."""
    if not (sure := [each for each in seen if not each.call.guessed]):
        return seen
    known, structures = {name for each in sure for name in each.inputs}, {each.structure for each in sure}
    return [
        replace(each, inputs={name: value for name, value in each.inputs.items() if name in known})
        for each in seen
        if known.isdisjoint(each.call.guessed) and each.structure in structures
    ]


def _groups(seen: list[Observation], grounds: Grounds) -> list[Group]:
    """Further leading axes stand only if they cost no other knowledge."""
    plain = groups_of(with_ranks_as_options([each for each in seen if not each.call.tried("leading")]), grounds)
    if not any(each.call.tried("leading") for each in seen):
        return plain
    starred = groups_of(seen, grounds)
    worst = [max(group.fit.flaws for group in groups) for groups in (starred, plain)]
    is_each_led = all(fit(each.seen, grounds).flaws[0] == 0 for each in starred)
    return starred if is_each_led and worst[0] <= worst[1] and len(starred) <= len(plain) else plain


def _case(group: Group, namer: Namer) -> ShapeCase:
    seen, found = group.seen, group.fit
    plainest = min(seen, key=lambda each: (-len(each.inputs), sum(len(each.shape(name) or ()) for name in each.inputs)))
    names = namer.names(found, plainest)
    was_cast = any(each.call.tried("dtype") for each in seen) or not any(each.inputs for each in seen)

    def shaped(name: str, axes: Axes | None, values: list[Value]) -> Shaped:
        kinds, dtypes = {each.kind for each in values}, {each.dtype for each in values}
        written = None if axes is None else tuple(each.written(names.__getitem__) for each in axes)
        dtype = dtypes.pop() if len(dtypes) == 1 and was_cast else None
        return Shaped(name, written, _kind(kinds), dtype, any(each.holds_arrays for each in values))

    inputs = tuple(
        shaped(name, axes, [each.inputs[name] for each in seen if name in each.inputs])
        for name, axes in found.inputs.items()
        if not name.startswith(OF_INSTANCE)
    )
    when = tuple((name.removeprefix(OF_INSTANCE), value) for name, value in group.when)
    if len({(each.is_tuple, len(each.results)) for each in seen}) > 1:
        return ShapeCase(when, inputs, (Shaped("", None, "other"),))
    results = tuple(
        shaped(plainest.results[index][0], axes, [each.results[index][1] for each in seen])
        for index, axes in enumerate(found.results)
    )
    by_values = tuple(word for name, word in names.items() if name.startswith(BY_VALUES))
    return ShapeCase(when, inputs, results, plainest.is_tuple, by_values)


def _kind(kinds: set[ValueKind]) -> ShapedKind:
    if "array" in kinds and kinds <= {"array", "number", "sequence"}:
        return "array"
    return "number" if kinds == {"number"} else "sequence" if kinds == {"sequence"} else "other"
