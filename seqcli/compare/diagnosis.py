"""A cause, and the choice among several that fit."""

from collections.abc import Iterable
from typing import NamedTuple


class Cause(NamedTuple):
    """What went wrong and how to put it right. `name` is None if no single cause can be named."""

    name: str | None
    finding: str
    remedy: str


def single_out(fitting: Iterable[Cause]) -> Cause | None:
    """Return the first form of the one cause that fits. If different causes fit, say so and name none."""
    by_name: dict[str | None, Cause] = {}
    for cause in fitting:
        by_name.setdefault(cause.name, cause)
    if len(by_name) > 1:
        by_name.pop(None, None)
    if len(by_name) > 1:
        names = " and ".join(map(str, by_name))
        return Cause(None, f"these values fit {names} equally well", "try again with more, and random, data")
    return next(iter(by_name.values()), None)
