"""Documented input shapes that the code refuses.

A call that raises proves nothing by itself, so each is reported only beside a control: a call that succeeds and
differs in nothing but the shape of one array.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from seqcli.runtime.binding import Input, bind
from seqcli.runtime.probes.arrays import TooLarge, fillings_like, make
from seqcli.runtime.probes.runner import Outcome, Runner
from seqcli.runtime.probes.sizing import completed, laid_out, shape_of
from seqcli.runtime.probes.trials import Trial
from seqcli.shapes.scope import Sizes
from seqcli.shapes.shape import Fixed, Variadic

_ABOUT_SHAPE = re.compile(
    r"shape|size|dim|rank|broadcast|mismatch|length|\baxis|\baxes|unpack|aligned|\b\d-?[dD]\b|too many indices"
    r"|subscripts|(?:must (?:be|have)|expect)[^.]{0,80}(?:[\d(\[]|same|equal|match|rows|columns)",
    re.IGNORECASE,
)
_MOST_REPAIRS = 24


def of_made_up_call(runner: Runner, trial: Trial) -> Outcome | None:
    """No documented call succeeds. Look for one array that, in another shape, makes it succeed."""
    return _repair(runner, runner.run(trial, quiet=True), None)


def of_optional(runner: Runner, refused: Outcome, key: str) -> None:
    """A call that succeeds fails once an optional array is added in its documented shape."""
    _repair(runner, refused, None, key)


def after_resizing(runner: Runner, refused: Outcome, symbol: str, old_size: int) -> None:
    """The example's sizes were equal by chance, and one array may go by another of them than is documented."""
    trial = refused.trial
    users = [key for key, each in trial.shapes.items() if symbol in each.shape.names]
    if old_size > 1 and len(users) > 1:
        _repair(runner, refused, (trial.sizes[symbol], old_size))


def of_alternative(runner: Runner, refused: Outcome, accepted: Outcome, key: str) -> None:
    """One of several documented shapes fails where another works."""
    claims = refused.trial.target.input_claims
    # Another array may have to change its shape along with this one.
    others_fixed = all(
        name in claims and len(claims[name].promised) == 1 for name in refused.trial.shapes if name != key
    )
    alternative = refused.trial.shapes[key]
    if not others_fixed or alternative.condition or not alternative.shape.dimensions or alternative.of != "array":
        return
    # An axis that only one of the two shapes has may have to match a batch that something else holds or lacks.
    apart = (alternative.shape.names ^ accepted.trial.shapes[key].shape.names) & refused.trial.sizes.keys()
    single = apart and laid_out(replace(refused.trial, sizes={**refused.trial.sizes, **dict.fromkeys(apart, 1)}))
    if not (single and runner.run(single, quiet=True)):
        _with_control(runner, refused, key, shape_of(accepted.trial, key), documented=True)


def of_star(runner: Runner, refused: Outcome, accepted: Outcome) -> None:
    """A leading star promises any number of batch axes, and the code takes only some."""
    trial = refused.trial
    # An option that names an axis needs that axis to be there.
    has_axis = any(re.search(r"axis|axes|dim", each.name) for each in trial.target.parameters.values())
    # An instance that was made from arrays has batch axes of its own to match.
    holds_arrays = any(each.kind == "array" for each in refused.call.options.values())
    if len(trial.shapes) != 1 or has_axis or holds_arrays:
        return
    ((key, alternative),) = trial.shapes.items()
    first, *rest = alternative.shape.dimensions
    before, after = shape_of(accepted.trial, key) or (), shape_of(trial, key) or ()
    if rest and isinstance(first, Variadic) and before[-len(rest) :] == after[-len(rest) :]:
        _with_control(runner, refused, key, before, documented=True)


def of_example(runner: Runner, example: Outcome) -> None:
    """An example passes a shape that the docstring does not allow. Does the one that it allows work?"""
    trial = example.trial
    for key, claim in trial.target.input_claims.items():
        shape = shape_of(trial, key)
        misfit = any(each.claim is claim for each in misfits(trial))
        like = next(fillings_like(trial.arguments[key]), None) if shape and misfit else None
        if like is None or len(claim.promised) != 1:
            continue
        try:
            documented = laid_out(
                completed(replace(trial, shapes={**trial.shapes, key: claim.promised[0]})), {key: like}
            )
        except TooLarge:
            continue
        if documented and not (refused := runner.run(documented)):
            _with_control(runner, refused, key, shape, documented=False)


def misfits(trial: Trial) -> tuple[Input, ...]:
    return bind(trial.foreseen(), trial.target.claims, {}).misfits


def _repair(runner: Runner, refused: Outcome, swap: tuple[int, int] | None, only: str | None = None) -> Outcome | None:
    trial = refused.trial
    if refused or trial.guessed or not _ABOUT_SHAPE.search(refused.call.error or ""):
        return None
    claimed = [key for key in reversed(list(trial.shapes)) if key in trial.target.input_claims and only in (None, key)]
    repairs = ((key, shape) for key in claimed for shape in _other_shapes(trial, key, swap))
    for key, shape in islice(repairs, _MOST_REPAIRS):
        if control := _with_control(runner, refused, key, shape, documented=False):
            return control
    return None


def _other_shapes(trial: Trial, key: str, swap: tuple[int, int] | None) -> Iterator[Sizes]:
    shape = shape_of(trial, key)
    if not shape or trial.shapes[key].of != "array":
        return
    if swap:
        new, old = swap
        yield from dict.fromkeys([tuple(old if size == new else size for size in shape), shape[::-1]])
        return
    written = {each.size for each in trial.shapes[key].shape.dimensions if isinstance(each, Fixed)}
    others = sorted({size for other in trial.shapes if other != key for size in shape_of(trial, other) or ()} - {1})
    candidates = [
        tuple(size + step if size == fixed else size for size in shape) for fixed in written for step in (-1, 1)
    ]
    candidates += [(*shape[:axis], size, *shape[axis + 1 :]) for axis in range(len(shape)) for size in others]
    candidates += [(*shape[:-2], shape[-1], shape[-2])] if len(shape) > 1 else []
    candidates += [shape[1:], shape[:-1], (*shape, 1), *((size, *shape) for size in others[:1] or (2,))]
    # Code takes an axis of size 1, or a single number, through broadcasting; that shows nothing.
    yield from (
        each
        for each in dict.fromkeys(candidates)
        if each and each != shape and each.count(1) <= shape.count(1) + (each == (*shape, 1))
    )


def _blames_an_option(refused: Outcome, key: str, accepted: Sizes) -> bool:
    """Tell whether the shape may be refused only for want of another `channel_axis`, one factor per axis, or such."""
    trial = refused.trial
    in_shape = {name for each in trial.shapes.values() for name in each.shape.names}
    options = [each.name for name, each in trial.target.parameters.items() if name not in trial.shapes]
    if (set(options) - in_shape) & set(re.findall(r"\w*_\w+|(?<=[`'\"])\w{2,}", refused.call.error or "")):
        return True
    lengths = {len(each.value) for each in trial.arguments.values() if isinstance(each.value, tuple)}
    return len(shape_of(trial, key) or ()) != len(accepted) and len(accepted) in lengths


def _with_control(
    runner: Runner, refused: Outcome, key: str, shape: Sizes | None, *, documented: bool
) -> Outcome | None:
    """Report the refusal if the call succeeds with `shape`, which must be a documented one or not, as given."""
    trial = refused.trial
    like = next(fillings_like(trial.arguments[key]), None)
    if shape is None or like is None or not _ABOUT_SHAPE.search(refused.call.error or "") or misfits(trial):
        return None
    if _blames_an_option(refused, key, shape):
        return None
    try:
        changed = trial.with_arguments({key: make(like, shape)})
    except TooLarge:
        return None
    if bool(misfits(changed)) is documented or not (control := runner.run(changed, quiet=True)):
        return None
    runner.report_refusal(refused, control, key, {"accepted": list(shape), "documented": documented})
    return control
