"""Which shapes of a signature are worth writing, and why the others are not."""

import re
from collections.abc import Iterator
from dataclasses import replace

from seqcli.docstrings.writing.additions import Addition
from seqcli.infer.observations import GIVEN
from seqcli.infer.signature import UNKNOWN, Inferred, ShapeCase, Shaped
from seqcli.shapes.vocabulary import names_axes

_MOST_CASES = 2
_Seen = list[tuple[ShapeCase, Shaped]]


def wanted(inferred: Inferred) -> dict[Addition, str | None]:
    """Return a shape for each array, with the reason why it cannot be written, if there is one."""
    values = [each for each in _values(inferred.cases) if not (each[0].role == "input" and names_axes(each[0].name))]
    arrays = [each for _, seen in values for _, each in seen if each.kind == "array"]
    sized = {name for each in arrays for name in _names(each)}
    for case in inferred.cases:
        sized |= set().union(*map(_names, case.inputs)) & set().union(*map(_names, case.results))
    found: dict[Addition, str | None] = {}
    for addition, seen in values:
        # A list is given a shape only to say what the axis of an array, or of a result, counts.
        if any(each.kind == "array" and each.axes != () for _, each in seen) or (
            addition.is_list and any(_names(each) & sized for _, each in seen)
        ):
            # An array's own rank is no condition on its shape.
            is_own = all(f"{addition.name}.ndim" in dict(when) for _, when in addition.cases)
            plain = replace(addition, cases=tuple((axes, ()) for axes, _ in addition.cases))
            found[plain if is_own else _hedged(addition, inferred)] = _obstacle(addition, seen)
    if inferred.is_guessed:
        return dict.fromkeys(found, "no example or test shows what it is meant to take")
    if inferred.untried_keywords:
        results = [each for each in found if each.role == "result"]
        found |= dict.fromkeys(results, f"no call gave `{inferred.untried_keywords[0]}` a value")
    if is_open := [each for each in found if each.role == "input" and each.name in inferred.open_ranks]:
        sized = {word for each in is_open for axes, _ in each.cases for word in _words(axes)}
        follows = (each for each in found if any(_words(axes) & sized for axes, _ in each.cases))
        names = ", ".join(f"`{each.name}`" for each in is_open)
        found |= dict.fromkeys([*is_open, *follows], f"{names} may have other numbers of axes too")
    if any(len(each.cases) > _MOST_CASES for each in found):
        options = dict.fromkeys(f"`{name}`" for case in inferred.cases for name, _ in case.when)
        return dict.fromkeys(found, f"there are more than two cases, by {' and '.join(options)}")
    return found


def _values(cases: tuple[ShapeCase, ...]) -> Iterator[tuple[Addition, _Seen]]:
    for name in dict.fromkeys(each.name for case in cases for each in case.inputs):
        seen = [(case, each) for case in cases for each in case.inputs if each.name == name]
        yield Addition("input", name, _cases(seen), None, seen[0][1].kind == "sequence"), seen
    # Results that an option adds come last.
    count = max((len(case.results) for case in cases), default=0)
    for index in range(count):
        seen = [(case, case.results[index]) for case in cases if index < len(case.results)]
        member = (index, count) if any(case.is_tuple for case in cases) else None
        yield Addition("result", seen[0][1].name, _cases(seen), member, seen[0][1].kind == "sequence"), seen


def _cases(seen: _Seen) -> tuple[tuple[tuple[str, ...], tuple[tuple[str, str], ...]], ...]:
    """Return each distinct shape, with the values of the options that give it and no other."""
    settings: dict[tuple[str, ...], list[set[tuple[str, str]]]] = {}
    for case, each in seen:
        settings.setdefault((UNKNOWN,) if each.axes is None else each.axes, []).append(set(case.when))
    common = {axes: set.intersection(*whens) for axes, whens in settings.items()}
    shared = set.intersection(*common.values())
    cases = ((axes, tuple(sorted(when - shared))) for axes, when in common.items())
    # A missing argument makes a special case of the general shape.
    return tuple(sorted(cases, key=lambda case: [value for _, value in case[1]] != [GIVEN]))


def _hedged(addition: Addition, inferred: Inferred) -> Addition:
    """A size that code works out is the likeliest to follow a mode, so it is written for the only one that is known."""
    (axes, _), *others = addition.cases
    is_worked_out = any(" " in axis for axis in axes)
    if addition.role == "input" or others or not is_worked_out:
        return addition
    return replace(addition, cases=((axes, inferred.lone_choices),))


def _obstacle(addition: Addition, seen: _Seen) -> str | None:
    if any(UNKNOWN in axes for axes, _ in addition.cases):
        return "the calls do not settle its shape"
    is_nested = any(len(axes) > 1 and not axes[-1].isdecimal() for axes, _ in addition.cases)
    is_ragged = any(each.holds_arrays and len(each.axes or ()) == 1 for _, each in seen)
    if addition.is_list and (is_nested or is_ragged):
        return "it is a list, whose items need not be alike"
    if len(addition.cases) > 1:
        for axes, when in addition.cases:
            if any(each.axes != axes and set(when) <= set(case.when) for case, each in seen):
                return "no one value of an option decides its shape"
    return None


def _names(shaped: Shaped) -> set[str]:
    return _words(shaped.axes or ())


def _words(axes: tuple[str, ...]) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", " ".join(axes)))
