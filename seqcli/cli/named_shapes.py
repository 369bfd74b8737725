"""The `NAME=2,3,4` arguments and the shape tables of `slices` and `infer-shape`."""

import re
from collections.abc import Iterable, Sequence

import click

from seqcli.errors import SeqcliError
from seqcli.graph.node import MAX_RANK, Shape

output_format_option = click.option(
    "--output-format",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="Form of the result.",
)


def split_names(arguments: Iterable[str], example: str) -> dict[str, str]:
    """Map the NAME of each `NAME=VALUE` to its value."""
    values = {}
    for argument in arguments:
        name, _, value = argument.rpartition("=")
        if not name:
            raise SeqcliError(
                f"`{argument}` is not of the form NAME=SHAPE.", f"write it like `{example}`, without spaces."
            )
        if name in values:
            raise SeqcliError(f"`{name}` is given twice.")
        values[name] = value
    return values


def parse_shape(name: str, text: str) -> Shape:
    """Read sizes that are separated by commas, with or without brackets."""
    body = text.strip("()[] ").removesuffix(",")
    sizes = body.split(",") if body else []
    for size in sizes:
        if not re.fullmatch(r" *[0-9]{1,18} *", size):
            raise SeqcliError(
                f"the shape of `{name}` holds `{size}`, which is not a size.",
                "write whole numbers from 0 up, separated by commas.",
            )
    if len(sizes) > MAX_RANK:
        raise SeqcliError(f"`{name}` has {len(sizes)} axes, and the limit is {MAX_RANK}.")
    return tuple(map(int, sizes))


def table(rows: Sequence[Sequence[str]]) -> str:
    """Align the rows in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
