"""Making up a first call that succeeds, where no example gives one."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from typing import Protocol

from seqcli.docstrings.claims.model import Alternative
from seqcli.docstrings.prose.terms import Kind
from seqcli.docstrings.prose.vocabulary import names_batch, names_channels
from seqcli.evidence.binding import applicable
from seqcli.runtime.worker.probes.arrays import TooLarge
from seqcli.runtime.worker.probes.fillings import REFILLS, Blank
from seqcli.runtime.worker.probes.guesses import first_filling, simple_value
from seqcli.runtime.worker.probes.runner import Outcome, Runner
from seqcli.runtime.worker.probes.sizing import (
    completed,
    free_symbols,
    laid_out,
    planned,
    planned_shapes,
    sizes_in_use,
    star_labels,
    unclaimed,
    unused_size,
)
from seqcli.runtime.worker.probes.trials import Dependent, Key, Target, Trial
from seqcli.runtime.worker.recording.arguments import Argument, literal
from seqcli.shapes.shape import Named, Shape

_MOST_ATTEMPTS = 80
_MOST_HELD = 6
_LARGEST_HELD = 4096
_ARRAYS = ("array", "arrays")
# What to try for an array whose rank is not documented.
RANKS = (2, 1, 4, 3)


class CannotMakeUp(Exception):
    def __init__(self, parameter: str, kind: str | None) -> None:
        super().__init__(
            f"no value can be made up for the parameter `{parameter}`" + (f" (a `{kind}`)" if kind else "")
        )


@dataclass(frozen=True, slots=True)
class Rung:
    """One way to choose sizes. None leaves a kind of symbol to take a prime of its own."""

    channels: int | None = None
    batch: int | None = None
    others: int | None = None
    last: int | None = None
    star_axes: int = 1
    # The least of the primes, for all but batches and channels.
    least: int = 0


# Distinct primes hide no fault, so they come first. Then: images, squares, even sizes, and long signals.
LADDER = (
    Rung(),
    Rung(channels=3),
    Rung(channels=4, batch=4, others=4),
    Rung(channels=1, batch=2, others=32),
    Rung(channels=3, batch=2, others=32),
    Rung(star_axes=0),
    Rung(star_axes=2),
    Rung(channels=1, batch=1, others=3),
    Rung(last=4099, star_axes=0),
    # Code may need more data than any of those give it, or refuse to take so much.
    Rung(least=37),
    Rung(channels=3, batch=2, others=128),
    Rung(least=257),
    Rung(channels=3, batch=3, others=3),
    Rung(channels=2, batch=2, others=2),
)
_USUAL_RUNGS = 9


def first_success(runner: Runner, trials: Iterator[Trial]) -> Outcome | None:
    seen = set()
    for trial in trials:
        key = tuple((name, each.source) for name, each in trial.arguments.items())
        if key in seen:
            continue
        seen.add(key)
        if outcome := runner.run(trial):
            return outcome
        if len(seen) >= _MOST_ATTEMPTS or str(runner.last_error).startswith(_HOPELESS):
            break
    return None


_HOPELESS = ("NotImplementedError", "ImportError", "ModuleNotFoundError", "PermissionError")


class Stocked(Protocol):
    """The values that cannot be made up from a parameter's terms. Making one may take a made-up call in turn."""

    libraries: list[str]

    def sample(self, target: Target, key: Key) -> Dependent | None: ...
    def is_object(self, target: Target, key: Key) -> bool: ...
    def value(self, target: Target, key: Key) -> Argument | None: ...
    def type_of(self, target: Target, key: Key) -> str | None: ...


def _required(
    target: Target, stock: Stocked, fixed: Mapping[Key, Argument], wanted: tuple[Key, ...]
) -> tuple[dict[Key, Kind], dict[Key, Argument]]:
    """Return the kind of each value to make up, and those in stock. `wanted` are optional ones to pass all the same."""
    kinds: dict[Key, Kind] = {}
    values: dict[Key, Argument] = {}
    for key, parameter in target.parameters.items():
        needed = parameter.is_required and parameter.kind is not inspect.Parameter.VAR_POSITIONAL
        if key in fixed or not (needed or key in wanted):
            continue
        kind, is_claimed = _kind(target, key), key in target.input_claims
        value: Argument | None = stock.sample(target, key)
        if not value and not is_claimed and (stock.is_object(target, key) or (needed and not kind)):
            value = stock.value(target, key)
        if value:
            values[key] = value
        elif needed and not kind:
            raise CannotMakeUp(key.name, stock.type_of(target, key))
        if is_claimed or not value:
            kinds[key] = kind or "array"
    return kinds, values


def _kind(target: Target, key: Key) -> Kind | None:
    terms = target.parameters[key].terms
    if key in target.input_claims:
        return "array"
    # An undescribed `dim` that a layer cannot do without is its width.
    if key == Key("dim", of_class=True) and not terms.is_described:
        return "size"
    if terms.kind or terms.is_typed:
        return terms.kind
    if naming := [claim for claim in target.claims if key.name in claim.names]:
        # In `config.hidden_size`, the name is that of an object.
        written = " ".join(str(each.shape) for claim in naming for each in claim.promised)
        return "array" if f"{key.name}.shape" in written else None if f"{key.name}." in written else "size"
    # The first thing that a layer is called with is its input, whatever its name.
    first = next((each for each in target.parameters if not each.of_class), None)
    return "array" if target.method == "__call__" and key == first else None


def attempts(
    target: Target,
    stock: Stocked,
    fixed: Mapping[Key, Argument] | None = None,
    sizes: Mapping[str, int] | None = None,
    wanted: tuple[Key, ...] = (),
    ladder: tuple[Rung, ...] = LADDER,
) -> Iterator[Trial]:
    """Yield different calls that the docstrings allow, the likeliest to succeed first."""
    main = target.callee and target.callee.main_input
    kinds, values = _required(target, stock, fixed or {}, (*wanted, Key(main)) if main else wanted)
    arrays = [key for key, kind in kinds.items() if kind in _ARRAYS and key not in values]
    library, *others = _by_declared_type(target, arrays, stock.libraries)
    guesses = any(key not in target.input_claims and not target.parameters[key].terms.rank for key in arrays)
    variants, plain = RANKS if guesses else (0, -1), REFILLS[0]
    steps = [(library, LADDER[0], variant, refill) for variant in variants for refill in REFILLS[: 1 if guesses else 4]]
    steps += [(other, LADDER[0], variants[0], plain) for other in others]
    steps += [(library, rung, variants[0], plain) for rung in ladder[1:_USUAL_RUNGS]]
    steps += [(library, LADDER[0], variant, refill) for variant in variants[:2] for refill in REFILLS[1:]]
    steps += [(library, rung, variants[0], plain) for rung in ladder[_USUAL_RUNGS:]]
    steps += [(library, rung, variants[0], refill) for refill in REFILLS[1:] for rung in ladder[1:3]]
    steps += [(library, rung, variant, plain) for variant in variants[1:] for rung in ladder[1:]]
    start = _started(target, fixed or {}, sizes or {}).with_arguments(values)
    plan_for = cache(lambda rung, variant: completed(_plan(start, kinds, rung, variant)))
    plans = ((each, plan_for(rung, variant), refill) for each, rung, variant, refill in steps)
    matching = [(library, plan, plain) for plan in _at_held_sizes(plan_for(LADDER[0], variants[0]))]
    seen = set()
    for each, plan, refill in chain(islice(plans, 1), matching, plans):
        fillings = {key: refill(blank) for key, blank in _blanks(plan, arrays, each).items()}
        if (id(plan), *fillings.values()) in seen:
            continue
        seen.add((id(plan), *fillings.values()))
        with suppress(TooLarge):
            if trial := laid_out(plan, fillings):
                yield trial


def _started(target: Target, fixed: Mapping[Key, Argument], sizes: Mapping[str, int]) -> Trial:
    """Arrays that are given share their symbols with those that we make up."""
    arrays = {key: each for key, each in fixed.items() if key in target.input_claims}
    given = planned(Trial(target, arrays)) if arrays else Trial(target, {})
    return replace(given, arguments=fixed, sizes={**given.sizes, **sizes})


def _at_held_sizes(plan: Trial) -> list[Trial]:
    """The features or the channels of an input mostly have to match a number that a config or the instance holds."""
    known = plan.foreseen()
    held = [size for each in (*known.arguments.values(), *known.options.values()) for _, size in each.sizes]
    held += [each.literal for each in known.attributes.values() if type(each.literal) is int and not known.fitted]
    sizes = [size for size in dict.fromkeys(held) if 1 < size <= _LARGEST_HELD][:_MOST_HELD]
    axes = next((each.shape.dimensions for each in plan.shapes.values()), ())
    names = [name for name in dict.fromkeys(map(str, (*axes[-1:], *axes[1:2]))) if name in plan.sizes]
    return [replace(plan, sizes={**plan.sizes, name: size}) for name in names for size in sizes]


def _blanks(plan: Trial, arrays: list[Key], library: str) -> dict[Key, Blank]:
    shapes, blanks = planned_shapes(plan), {}
    for place, key in enumerate(arrays):
        terms = plan.target.parameters[key].terms
        blanks[key] = Blank(place, first_filling(terms, library, place), terms, shapes[key], tuple(shapes.values()))
    return blanks


def _by_declared_type(target: Target, arrays: list[Key], libraries: list[str]) -> list[str]:
    terms = [target.parameters[key].terms for key in arrays]
    numpy_first = any(each.takes_numpy for each in terms) and not any(each.takes_tensor for each in terms)
    return sorted(libraries, key=lambda name: name != "numpy") if numpy_first else libraries


def _plan(trial: Trial, kinds: Mapping[Key, Kind], rung: Rung, variant: int) -> Trial:
    """`variant` is the rank of arrays that have no claim, and picks among the alternatives of the others."""
    target = trial.target
    used = sizes_in_use(trial)
    for key, kind in kinds.items():
        if kind not in _ARRAYS:
            terms = target.parameters[key].terms
            preset = rung.channels if names_channels(key.name) or rung.others == rung.channels else None
            size = preset or unused_size(used, 3)
            used.add(size)
            trial = trial.with_arguments({key: literal(simple_value(terms, kind, size, LADDER.index(rung)))})
    scope = trial.scope()
    shapes: dict[Key, Alternative] = {}
    guessed = [key.name for key, each in trial.arguments.items() if isinstance(each, Dependent) and each.holds_arrays]
    arrays = [key for key, kind in kinds.items() if kind in _ARRAYS]
    for key in sorted(arrays, key=lambda key: key not in target.input_claims):
        claim, rank = target.input_claims.get(key), target.parameters[key].terms.rank
        if claim:
            allowed = [each for each in applicable(claim.promised, scope) if each.shape.dimensions] or list(
                claim.promised
            )
            allowed.sort(key=lambda each: each.condition is not None and not scope.holds(each.condition))
            shapes[key] = allowed[-1 if variant == -1 else 0]
        elif key.name in ("X", "y") and "n_samples" in trial.sizes:
            shapes[key] = replace(
                unclaimed(key, 0), shape=Shape((Named("n_samples"), Named("n_features"))[: 1 + (key.name == "X")])
            )
        else:
            twin = next((each for each in shapes.values() if rank in (None, each.shape.rank)), None)
            shapes[key] = twin or _one_per_row(key, rank, shapes) or unclaimed(key, rank or max(variant, 1))
            shapes[key] = replace(shapes[key], of="items" if kinds[key] == "arrays" else "array")
            guessed += [] if rank else [key.name]
    return _with_sizes(
        replace(trial, shapes={**{key: shapes[key] for key in arrays}, **trial.shapes}, guessed=tuple(guessed)), rung
    )


def _one_per_row(key: Key, rank: int | None, shapes: Mapping[Key, Alternative]) -> Alternative | None:
    """A vector beside a matrix mostly has one value for each of its rows."""
    rows = next((each.shape.dimensions[:1] for each in shapes.values() if each.shape.rank == 2), None)
    return replace(unclaimed(key, 0), shape=Shape(rows)) if rows and rank == 1 else None


def _with_sizes(trial: Trial, rung: Rung) -> Trial:
    dependent = [each for each in trial.arguments.values() if isinstance(each, Dependent)]
    bare = replace(trial, arguments={key: each for key, each in trial.arguments.items() if each not in dependent})
    # An object keeps the sizes at which it could be made.
    kept = {name: size for each in dependent if each.holds_arrays for name, size in each.sizes.items()}
    trial = replace(
        trial, sizes={**{name: size for name, size in kept.items() if not bare.size_of(name)}, **trial.sizes}
    )
    sizes, used = dict(trial.sizes), sizes_in_use(trial)
    first = next((each.shape.dimensions for each in trial.shapes.values()), ())
    own = (name for each in dependent for name in each.sizes if not bare.size_of(name))
    names = list(dict.fromkeys([*free_symbols(trial), *own]))
    # Rows outnumber columns in a matrix; in an image, the batch and the channels are the small axes.
    matrix = len(first) <= 2
    for name in reversed(names) if matrix else names:
        place = [str(each) for each in first].index(name) if Named(name) in first else None
        batch = (names_batch(name) and not matrix) or (place == 0 and len(first) > 2)
        channels = names_channels(name) or (place == 1 and len(first) > 3)
        preset = rung.batch if batch else rung.channels if channels else rung.others
        preset = rung.last if rung.last and place == len(first) - 1 else preset
        least = 2 if batch or channels else max(rung.least, 5 if matrix else 11)
        used.add(sizes.setdefault(name, preset or unused_size(used, least)))
    stars: dict[str, tuple[int, ...]] = {}
    for label in star_labels(trial):
        stars[label] = ()
        for _ in range(rung.star_axes + (len(first) == 1)):
            stars[label] += (rung.batch or unused_size(used),)
            used.update(stars[label])
    return replace(trial, sizes=sizes, stars=stars)
