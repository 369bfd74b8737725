"""Making up a first call that succeeds, where no example gives one."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from seqcli.docstrings.claims.model import Alternative
from seqcli.docstrings.prose.terms import Kind
from seqcli.docstrings.prose.vocabulary import names_batch, names_channels
from seqcli.evidence.binding import applicable
from seqcli.runtime.worker.probes.arrays import Filling, TooLarge
from seqcli.runtime.worker.probes.guesses import first_filling, simple_value
from seqcli.runtime.worker.probes.runner import Outcome, Runner
from seqcli.runtime.worker.probes.sizing import (
    completed,
    free_symbols,
    laid_out,
    sizes_in_use,
    star_labels,
    unclaimed,
    unused_size,
)
from seqcli.runtime.worker.probes.trials import Key, Target, Trial
from seqcli.runtime.worker.recording.arguments import Argument, literal
from seqcli.shapes.shape import Named, Shape

_MOST_ATTEMPTS = 48
# What to try for an array whose rank is not documented.
RANKS = (2, 1, 4, 3)


class CannotMakeUp(Exception):
    def __init__(self, parameter: str) -> None:
        super().__init__(f"no value can be made up for the parameter `{parameter}`")


@dataclass(frozen=True, slots=True)
class Rung:
    """One way to choose sizes. None leaves a kind of symbol to take a prime of its own."""

    channels: int | None = None
    batch: int | None = None
    others: int | None = None
    last: int | None = None
    star_axes: int = 1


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
)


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


def required_kinds(target: Target, fixed: Mapping[Key, Argument], wanted: tuple[Key, ...] = ()) -> dict[Key, Kind]:
    """Return the kind of each parameter that needs a value. `wanted` are optional arrays to pass all the same."""
    kinds: dict[Key, Kind] = {}
    for key, parameter in target.parameters.items():
        needed = parameter.is_required and parameter.kind is not inspect.Parameter.VAR_POSITIONAL
        if key not in fixed and (needed or key in wanted):
            if not (kind := _kind(target, key)) and key not in wanted:
                raise CannotMakeUp(key.name)
            kinds[key] = kind or "array"
    return kinds


def _kind(target: Target, key: Key) -> Kind | None:
    terms = target.parameters[key].terms
    if key in target.input_claims:
        return "array"
    # An undescribed `dim` that a layer cannot do without is its width.
    if key == Key("dim", of_class=True) and not terms.is_described:
        return "size"
    if terms.kind or terms.is_typed:
        return terms.kind
    if any(key.name in claim.names for claim in target.claims):
        return "size"
    # The first thing that a layer is called with is its input, whatever its name.
    first = next((each for each in target.parameters if not each.of_class), None)
    return "array" if target.method == "__call__" and key == first else None


def attempts(
    target: Target,
    libraries: list[str],
    fixed: Mapping[Key, Argument] | None = None,
    sizes: Mapping[str, int] | None = None,
    wanted: tuple[Key, ...] = (),
    ladder: tuple[Rung, ...] = LADDER,
) -> Iterator[Trial]:
    """Yield calls that the docstrings allow, the likeliest to succeed first."""
    fixed = fixed or {}
    kinds = required_kinds(target, fixed, wanted)
    arrays = [key for key, kind in kinds.items() if kind == "array"]
    library, *others = _by_declared_type(target, arrays, libraries)
    guesses = any(key not in target.input_claims and not target.parameters[key].terms.rank for key in arrays)
    variants = RANKS if guesses else (0, -1)
    steps = [
        (library, LADDER[0], variant, refill) for variant in variants for refill in _REFILLS[: 1 if guesses else 3]
    ]
    steps += [(other, LADDER[0], variants[0], _REFILLS[0]) for other in others]
    steps += [(library, rung, variants[0], _REFILLS[0]) for rung in ladder[1:]]
    steps += [(library, rung, variants[0], refill) for refill in _REFILLS[1:] for rung in ladder[:3]]
    steps += [(library, rung, variant, _REFILLS[0]) for variant in variants[1:] for rung in ladder[1:]]
    for each, rung, variant, refill in steps:
        plan = _plan(Trial(target, fixed, sizes=sizes or {}), kinds, rung, variant)
        first = {key: first_filling(target.parameters[key].terms, each, seed) for seed, key in enumerate(arrays)}
        try:
            trial = laid_out(
                completed(plan), {key: refill(filling, i) for i, (key, filling) in enumerate(first.items())}
            )
        except TooLarge:
            continue
        if trial:
            yield trial


def _by_declared_type(target: Target, arrays: list[Key], libraries: list[str]) -> list[str]:
    terms = [target.parameters[key].terms for key in arrays]
    numpy_first = any(each.takes_numpy for each in terms) and not any(each.takes_tensor for each in terms)
    return sorted(libraries, key=lambda name: name != "numpy") if numpy_first else libraries


_REFILLS: tuple[Callable[[Filling, int], Filling], ...] = (
    lambda filling, _: filling,
    lambda filling, place: (
        Filling(filling.library, "labels") if place else replace(filling, fill="uniform", dtype=None)
    ),
    lambda filling, _: Filling(filling.library, seed=filling.seed),
    lambda filling, _: Filling(filling.library, "labels"),
    lambda filling, _: Filling(filling.library, "definite"),
    lambda filling, _: Filling(filling.library, "increasing"),
    lambda filling, _: Filling(filling.library, "probabilities", seed=filling.seed),
)


def _plan(trial: Trial, kinds: Mapping[Key, Kind], rung: Rung, variant: int) -> Trial:
    """`variant` is the rank of arrays that have no claim, and picks among the alternatives of the others."""
    target = trial.target
    used = sizes_in_use(trial)
    for key, kind in kinds.items():
        if kind != "array":
            terms = target.parameters[key].terms
            preset = rung.channels if names_channels(key.name) or rung.others == rung.channels else None
            size = preset or unused_size(used, 3)
            used.add(size)
            trial = trial.with_arguments({key: literal(simple_value(terms, kind, size, LADDER.index(rung)))})
    scope = trial.scope()
    shapes: dict[Key, Alternative] = {}
    guessed = []
    arrays = [key for key, kind in kinds.items() if kind == "array"]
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
            guessed += [] if rank else [key.name]
    return _with_sizes(replace(trial, shapes={key: shapes[key] for key in arrays}, guessed=tuple(guessed)), rung)


def _one_per_row(key: Key, rank: int | None, shapes: Mapping[Key, Alternative]) -> Alternative | None:
    """A vector beside a matrix mostly has one value for each of its rows."""
    rows = next((each.shape.dimensions[:1] for each in shapes.values() if each.shape.rank == 2), None)
    return replace(unclaimed(key, 0), shape=Shape(rows)) if rows and rank == 1 else None


def _with_sizes(trial: Trial, rung: Rung) -> Trial:
    sizes, used = dict(trial.sizes), sizes_in_use(trial)
    first = next((each.shape.dimensions for each in trial.shapes.values()), ())
    names = list(free_symbols(trial))
    # Rows outnumber columns in a matrix; in an image, the batch and the channels are the small axes.
    matrix = len(first) <= 2
    for name in reversed(names) if matrix else names:
        place = [str(each) for each in first].index(name) if Named(name) in first else None
        batch = (names_batch(name) and not matrix) or (place == 0 and len(first) > 2)
        channels = names_channels(name) or (place == 1 and len(first) > 3)
        preset = rung.batch if batch else rung.channels if channels else rung.others
        preset = rung.last if rung.last and place == len(first) - 1 else preset
        used.add(sizes.setdefault(name, preset or unused_size(used, 2 if batch or channels else 5 if matrix else 11)))
    stars: dict[str, tuple[int, ...]] = {}
    for label in star_labels(trial):
        stars[label] = ()
        for _ in range(rung.star_axes + (len(first) == 1)):
            stars[label] += (rung.batch or unused_size(used),)
            used.update(stars[label])
    return replace(trial, sizes=sizes, stars=stars)
