"""`seqcli infer-shape`."""

import json
from typing import BinaryIO

import click

from seqcli.cli.named_shapes import output_format_option, parse_shape, split_names, table
from seqcli.graph.infer import Inference, first_ten, infer_shapes
from seqcli.graph.node import show
from seqcli.graph.symbol import read_graph


@click.command("infer-shape")
@click.argument("symbol", type=click.File("rb"))
@click.argument("shapes", nargs=-1, metavar="[NAME=SHAPE]...")
@click.option("--partial", is_flag=True, help="Print what is known even if some shapes stay undecided.")
@output_format_option
def command(symbol: BinaryIO, shapes: tuple[str, ...], partial: bool, output_format: str) -> None:
    """Infer the shapes in an MXNet symbol file.

    Give the shapes of some arguments, with 0 for a size that you do not know. The status is 1 if shapes stay
    undecided, and 2 if they contradict each other.

    \b
    Examples:
      seqcli infer-shape model-symbol.json data=32,100
      seqcli infer-shape model-symbol.json data=0,100 --partial
    """
    known = {name: parse_shape(name, text) for name, text in split_names(shapes, "data=0,3,6").items()}
    graph = read_graph(symbol, getattr(symbol, "name", "<stdin>"))
    found = infer_shapes(graph, known, skip_unknown_operators=partial)
    if not partial and (found.undecided_arguments or found.undecided_results):
        click.echo(_undecided(found), err=True)
        raise click.exceptions.Exit(1)
    if output_format == "json":
        click.echo(json.dumps({"arg_shapes": found.arg_shapes, "out_shapes": found.out_shapes}))
    else:
        groups = {"argument": found.arg_shapes, "output": found.out_shapes}
        click.echo(table([(kind, name, show(shape)) for kind in groups for name, shape in groups[kind].items()]))


def _undecided(found: Inference) -> str:
    shapes = found.undecided_arguments or found.undecided_results
    listed = first_ten([f"`{name}` {shape}" if shape else f"`{name}`" for name, shape in shapes.items()])
    if not found.undecided_arguments:
        return (
            f"Error: every argument is decided, but nothing decides the shape of {listed}.\n"
            "Hint: --partial prints what is known."
        )
    return (
        f"Error: cannot decide the shape of {len(shapes):,} argument{'s' * (len(shapes) > 1)}: {listed}.\n"
        f"Hint: give shapes as input, starting with `{next(iter(shapes))}=SIZE,SIZE,...`, "
        "or pass --partial to print what is known."
    )
