"""Print a comparison, for `compare` and for `run --check`."""

import inspect
import json
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import click

from seqcli.atomic import atomic_write
from seqcli.cli.error_map import error_map
from seqcli.compare.comparison import Comparison, check_call
from seqcli.compare.diagnosis import Cause
from seqcli.compare.plot import write_plot
from seqcli.compare.report import as_json, details, headline, unpaired
from seqcli.errors import SeqcliError
from seqcli.ops.checks import Array

_MOST_MAPS = 3


def check(
    op: Callable[..., Any],
    args: Sequence[Any],
    options: Mapping[str, Any],
    result: Any,
    theirs: Mapping[str, Array],
    *,
    rtol: float | None = None,
    atol: float | None = None,
    output_format: str = "text",
    plot: str | None = None,
) -> bool:
    """Compare `theirs` with the `result` of ``op(*args, **options)``, print, and tell if they match."""
    arguments = inspect.signature(op).bind(*args, **options).arguments
    ours = result._asdict() if hasattr(result, "_asdict") else {"output": result}
    comparison = check_call(op, arguments, ours, theirs, rtol=rtol, atol=atol)
    show(comparison, output_format, plot)
    return comparison.match


def show(comparison: Comparison, output_format: str, plot: str | None) -> None:
    """Write the plot, if one is asked for, and print the report."""
    if plot is not None:
        # Also keeps a slip such as `--plot actual.npy` from destroying an array.
        if not plot.lower().endswith(".png"):
            raise SeqcliError(f"--plot writes a PNG, but the name {plot} does not end in .png.")
        with atomic_write(plot) as file:
            write_plot(comparison, file)
    if output_format == "json":
        click.echo(json.dumps(as_json(comparison), allow_nan=False))
    else:
        click.echo("\n".join(_lines(comparison)))


def _lines(comparison: Comparison) -> Iterator[str]:
    maps_left = _MOST_MAPS if sys.stdout.isatty() else 0
    for member in comparison.members:
        verdict = click.style("match", fg="green") if member.match else click.style("MISMATCH", fg="red", bold=True)
        yield f"{member.pair.name}: " * bool(member.pair.name) + f"{verdict}, {headline(member)}"
        facts = list(details(member))
        width = max((len(label) for label, _ in facts), default=0)
        yield from (f"  {label:{width}}  {text}" for label, text in facts)
        if maps_left and member.difference and member.difference.first_step is not None:
            maps_left -= 1
            yield from ("", *error_map(member.pair, member.difference.grid), "")
        if member.cause and member.cause != comparison.cause:
            yield from _cause_lines(member.cause, indent="  ")
    yield from (f"Not compared: {text}." for text in unpaired(comparison))
    if comparison.objection:
        yield f"{click.style('MISMATCH', fg='red', bold=True)}: {comparison.objection}."
    if comparison.cause:
        yield from _cause_lines(comparison.cause)
    elif any(not member.match for member in comparison.members):
        some = any(member.cause for member in comparison.members)
        yield "No one cause explains every member." if some else "No known cause explains the difference."


def _cause_lines(cause: Cause, indent: str = "") -> Iterator[str]:
    label = f"Cause: {cause.name}" if cause.name else "No cause named"
    for text in (f"{label}: {cause.finding}.", f"Remedy: {cause.remedy}."):
        if sys.stdout.isatty():
            width = min(shutil.get_terminal_size().columns, 100)
            text = textwrap.fill(text, width - len(indent), subsequent_indent=indent + "  ", break_on_hyphens=False)
        yield indent + text.replace(label, click.style(label, bold=True), 1)
