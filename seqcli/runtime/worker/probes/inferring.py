"""The calls from which the probes for a signature start: those of tests and examples, or else one that we make up."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from seqcli.evidence.calls import Change
from seqcli.evidence.extents import axes_of, topic
from seqcli.runtime.tasks import Seed
from seqcli.runtime.worker.probes.probing import Probing, without_options
from seqcli.runtime.worker.probes.ranks import try_other_ranks
from seqcli.runtime.worker.probes.resizing import extents_of, untied
from seqcli.runtime.worker.probes.runner import Outcome
from seqcli.runtime.worker.probes.seeded import arguments_of, trials_of_seed
from seqcli.runtime.worker.probes.settling import with_guess_settled, with_lists_as_arrays
from seqcli.runtime.worker.probes.shaping import Shaping
from seqcli.runtime.worker.probes.synthesis import RANKS, CannotMakeUp, attempts, first_success
from seqcli.runtime.worker.probes.trials import Key, Target, Trial, keyed
from seqcli.runtime.worker.probes.variations import Explorer
from seqcli.runtime.worker.recording.arguments import Argument
from seqcli.runtime.worker.recording.callees import body_of, callee_of
from seqcli.runtime.worker.recording.examples import Sample
from seqcli.runtime.worker.recording.values import describe

_MOST_STARTS = 3
# A call as it was made, and for a method the same call with the making of its instance, if that is known.
Start = tuple[Trial, Trial | None]


def probe_shapes(probing: Probing, seeds: Sequence[Seed], lenders: Sequence[Seed]) -> None:
    """`lenders` are calls of other functions, whose arrays may suit parameters of the same names."""
    by_callee: defaultdict[str, list[Start]] = defaultdict(list)
    for start in sorted(_starts(probing, seeds), key=lambda each: _unfitness(each[0])):
        by_callee[start[0].target.identities[-1]].append(start)
    shapings: list[Shaping] = []
    for number, starts in enumerate(by_callee.values(), 1):
        with probing.part(is_last=number == len(by_callee)):
            _vary(probing, _repeated(probing, starts), shapings)
    if not shapings and not isinstance(probing.owner.value, type):
        with probing.part():
            _vary(probing, _made_up(probing, lenders), shapings)
    # These may crash the process, so they come last.
    for shaping in (each for each in shapings if each.variants):
        with probing.part():
            try_other_ranks(probing.runner, shaping)


def _vary(probing: Probing, starts: Iterator[Outcome], shapings: list[Shaping]) -> None:
    for number, start in zip(range(_MOST_STARTS), starts, strict=False):
        start = with_lists_as_arrays(probing.runner, Explorer(probing.runner).hurried(start))
        shapings.append(Shaping(probing.runner, start))
        shapings[-1].run(is_whole=number == 0)


def _starts(probing: Probing, seeds: Sequence[Seed]) -> Iterator[Start]:
    for seed in seeds:
        # The test's objects may need something that only its own process had.
        with suppress(Exception):
            yield trials_of_seed(probing.owner, seed)
    for sample in probing.samples:
        with suppress(Exception):
            yield from _of_sample(probing, sample)


def _of_sample(probing: Probing, sample: Sample) -> Iterator[Start]:
    arguments, owner = keyed(sample.arguments), Argument(sample.owner, None)
    if isinstance(sample.owner, type):
        if sample.owner is probing.owner.value:
            yield Trial(Target(owner, None, of_class=callee_of(sample.owner)), keyed(sample.arguments, True)), None
    elif sample.receiver is None:
        yield Trial(Target(owner, callee_of(sample.owner)), arguments), None
    elif sample.method and sample.history:
        body = body_of(sample.owner) if sample.method == "__call__" else getattr(sample.owner, sample.method)
        trial = Trial(Target(sample.receiver, callee_of(body), sample.method, None, sample.history), arguments)
        yield trial, None if sample.options is None else trial.with_construction(sample.options)


def _unfitness(trial: Trial) -> tuple[bool, bool, int, int, int]:
    """Rank a call by what it holds, so that the order of the tests does not matter."""
    sizes = [size for extent, size in extents_of(trial).items() if extent.axis is not None]
    content = repr([(key, describe(each.value)) for key, each in trial.arguments.items()])
    return 0 in sizes, 1 in sizes, len(sizes) - len(set(sizes)), -len(sizes), zlib.crc32(ascii(content).encode())


def _kind(trial: Trial) -> object:
    values = {key: describe(each.value) for key, each in trial.arguments.items()}
    modes = ((key, each.kind, len(axes_of(each) or ()), each.literal is True) for key, each in values.items())
    return type(trial.target.owner.value), *modes


def _repeated(probing: Probing, starts: list[Start]) -> Iterator[Outcome]:
    """Yield a call of each kind. The first comes at the default options too."""
    runner, kinds = probing.runner, set[object]()
    for trial, with_construction in starts:
        is_poor = any(_unfitness(trial)[:2])
        if _kind(trial) in kinds or (kinds and is_poor) or not (start := runner.run(trial)):
            continue
        # A new instance stands for the one in use only if it gives the same.
        anew = with_construction and runner.run(with_construction, Change("instance"), quiet=True)
        if anew and _sizes(anew) == _sizes(start):
            start = runner.run(anew.trial, Change("instance")) or start
        bare = without_options(start.trial)
        has_arrays = bool(untied(bare).shapes)
        if not kinds and has_arrays and len(bare.arguments) < len(start.trial.arguments):
            yield from filter(None, [runner.run(bare)])
            kinds.add(_kind(bare))
        kinds.add(_kind(trial))
        yield start


def _sizes(outcome: Outcome) -> object:
    result = outcome.call.result
    return result and (result.shape, [each.shape for each in result.items])


def _made_up(probing: Probing, lenders: Sequence[Seed]) -> Iterator[Outcome]:
    """Where the rank of an array is a guess, yield a call for each rank that the code takes."""
    if "." in (probing.owner.source or ""):
        return
    target = Target(probing.owner, callee_of(probing.owner.value))
    if not (start := probing.made_up(target, _borrowed(target, lenders))):
        return
    yield (start := with_guess_settled(probing.runner, start))
    with suppress(CannotMakeUp):
        for rank in RANKS[:2] if start.trial.guessed else ():
            others = (each for each in attempts(target, probing.stock) if _first_guess(each) == rank)
            if rank != _first_guess(start.trial) and (other := first_success(probing.runner, others)):
                yield other


def _borrowed(target: Target, lenders: Sequence[Seed]) -> dict[Key, Argument]:
    offers: dict[str | None, Argument] = {}
    for seed in lenders:
        with suppress(Exception):
            offers |= {topic(name): each for name, each in arguments_of(seed).items() if name in seed.arrays}
    offers.pop(None, None)
    needed = (key for key, each in target.parameters.items() if each.is_required and key not in target.input_claims)
    return {key: offers[topic(key.name)] for key in needed if topic(key.name) in offers}


def _first_guess(trial: Trial) -> int | None:
    return next((each.shape.rank for key, each in trial.shapes.items() if key.name in trial.guessed), None)
