"""Show on stderr how far a long run has got."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from seqcli.lint.collect.workers import Progress

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """A terminal gets one line that is rewritten, and a log gets a line now and then."""
    if not sys.stderr.isatty():
        yield occasional_lines(time.monotonic)
        return
    width = 0

    def show(activity: str, done: int, total: int) -> None:
        nonlocal width
        line = f"{activity}: {done}/{total}"
        click.echo(f"\r{line:<{width}}", nl=False, err=True)
        width = len(line)

    try:
        yield show
    finally:
        click.echo(f"\r{'':<{width}}\r", nl=False, err=True)


def occasional_lines(clock: Callable[[], float]) -> Progress:
    last = clock()

    def show(activity: str, done: int, total: int) -> None:
        nonlocal last
        if (now := clock()) - last >= _SECONDS_BETWEEN_LINES:
            click.echo(f"{activity}: {done}/{total}", err=True)
            last = now

    return show
