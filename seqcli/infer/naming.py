"""Names for the axes: the docstring's own, whole-number parameters, the code's, other docstrings', then plain ones."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, count

from seqcli.evidence.binding import applicable, inputs_of, scope_of
from seqcli.evidence.extents import OF_INSTANCE, axis_label
from seqcli.infer.fitting import ANY_LEADING, BY_VALUES, Axes, Fit
from seqcli.infer.observations import Observation
from seqcli.judge.pair import paired
from seqcli.plans.claims import Claim, Claims
from seqcli.shapes.scope import Scope
from seqcli.shapes.shape import Dimension, Named, Shape, Spliced, Variadic

NO_CLAIMS = Claims((), (), (), (), {})
_PLAIN = "nmkpqrst"


@dataclass(frozen=True)
class Hints:
    claims: Claims = NO_CLAIMS
    # What the code calls an axis of a parameter. A negative axis counts from the end.
    in_code: Mapping[tuple[str, int], str] = field(default_factory=dict)
    # The shapes that the module's other docstrings give to a parameter of that name, the commonest first.
    siblings: Mapping[str, tuple[Shape, ...]] = field(default_factory=dict)
    # The whole numbers that the module's source holds.
    numbers: frozenset[int] = frozenset()
    # The parameters whose number of axes the code looks at, and whether only to give them another.
    ranks_asked_for: Mapping[str, bool] = field(default_factory=dict)
    # The documented options that go through `**kwargs`.
    keywords: frozenset[str] = frozenset()
    result_names: frozenset[str] = frozenset()


def aligned(shape: Shape, rank: int) -> dict[int, Dimension]:
    """Return what a shape says of each axis of an array of that rank."""
    parts = shape.dimensions
    stars = [at for at, each in enumerate(parts) if isinstance(each, Variadic | Spliced)]
    if not stars:
        return dict(enumerate(parts)) if len(parts) == rank else {}
    after = parts[stars[-1] + 1 :]
    fits = len(parts) - len(stars) <= rank
    return dict([*enumerate(parts[: stars[0]]), *enumerate(after, rank - len(after))]) if fits else {}


def _stated(claim: Claim, rank: int, scope: Scope) -> dict[int, Dimension]:
    shapes = (each.shape for each in applicable(claim.promised, scope) if each.of != "items")
    return next(filter(None, (aligned(shape, rank) for shape in shapes)), {})


def documented(claims: Claims, seen: Observation) -> dict[str, Dimension]:
    """Return what the docstring says of each axis of a call's arguments."""
    scope = scope_of(seen.call, claims, {})
    return {
        axis_label(each.name, axis, rank): dimension
        for each in inputs_of(seen.call, claims)
        for rank in [len(seen.shape(each.name) or ())]
        for axis, dimension in _stated(each.claim, rank, scope).items()
    }


class Namer:
    """Names the variables of one callable, so that an axis keeps its name from case to case where it can."""

    def __init__(self, hints: Hints, parameters: Iterable[str]) -> None:
        self._hints = hints
        self._parameters = {name.removeprefix(OF_INSTANCE) for name in parameters}
        self._written = {name for claim in hints.claims for name in claim.names}
        self._written |= hints.result_names
        self._earlier: dict[str, str] = {}

    def names(self, fit: Fit, seen: Observation) -> dict[str, str]:
        """`seen` is a call of the case with no further leading axes."""
        shown = [axes for name, axes in fit.inputs.items() if not name.startswith(OF_INSTANCE)]
        used = (name for axes in (*shown, *fit.results) for each in axes or () for name in each.variables)
        labels = {name: fit.ties.get(name, (name,)) for name in used}
        stated = documented(self._hints.claims, seen)
        counts = {label.removeprefix(OF_INSTANCE) for label in fit.ties if "#" not in label}
        own = [(name, stated.get(label)) for name in labels for label in labels[name]]
        own += self._of_results(fit, seen)
        offers = chain(
            ((name, str(each)) for name, each in own if isinstance(each, Named) and str(each) not in counts),
            ((name, label.removeprefix(OF_INSTANCE)) for name in labels for label in labels[name] if "#" not in label),
            ((name, self._earlier[label]) for name in labels for label in labels[name] if label in self._earlier),
            (offer for offer in self._from_around(labels, seen) if self._is_free(offer[1])),
        )
        names: dict[str, str] = {}
        for name, word in offers:
            if name not in names and word not in names.values():
                names[name] = word
        for name in (name for name in labels if name not in names):
            plain = chain(_PLAIN[2:] if name.startswith(BY_VALUES) else _PLAIN, (f"n{i}" for i in count(1)))
            taken = {*names.values(), *self._earlier.values()}
            names[name] = next(word for word in plain if self._is_free(word) and word not in taken)
        self._earlier |= {label: names[name] for name in labels for label in labels[name] if "#" in label}
        return names

    def _is_free(self, word: str) -> bool:
        return word not in self._parameters and word not in self._written

    def _of_results(self, fit: Fit, seen: Observation) -> Iterator[tuple[str, Dimension]]:
        claims, result = self._hints.claims, seen.call.result
        scope = scope_of(seen.call, claims, {})
        places = {f"[{i}]" if seen.is_tuple else "": axes for i, axes in enumerate(fit.results)}
        for results in claims.results:
            for slot, (path, _) in paired(results, result, scope) if result else ():
                core: Axes = tuple(each for each in places.get(path) or () if each != ANY_LEADING)
                for axis, dimension in _stated(slot.claim, len(core), scope).items() if slot.claim else ():
                    # A name that an input has already would claim a tie that the calls do not show.
                    is_taken = any(str(dimension) in claim.names for claim in claims.inputs)
                    if core[axis].template == "{0}" and not is_taken:
                        yield core[axis].variables[0], dimension

    def _from_around(self, labels: Mapping[str, tuple[str, ...]], seen: Observation) -> Iterator[tuple[str, str]]:
        ranks = {name: len(seen.shape(name) or ()) for name in seen.inputs}
        in_code = self._hints.in_code.items()
        words = [
            (axis_label(name, at, ranks[name]), word)
            for (name, at), word in in_code
            if -ranks.get(name, 0) <= at < ranks.get(name, 0)
        ]
        for name, rank in ranks.items():
            for shape in self._hints.siblings.get(name, ()):
                named = ((at, each) for at, each in aligned(shape, rank).items() if isinstance(each, Named))
                words += [(axis_label(name, at, rank), str(each)) for at, each in named]
        return ((name, word) for label, word in words for name in labels if label in labels[name])
