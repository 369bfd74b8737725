"""`seqcli slices`."""

import json

import click

from seqcli.cli.named_shapes import output_format_option, parse_shape, split_names, table
from seqcli.errors import SeqcliError
from seqcli.files import parse_numbers
from seqcli.graph.node import Shape
from seqcli.ops import decide_slices


@click.command("slices")
@click.argument("inputs", nargs=-1, required=True, metavar="NAME=SHAPE[@LAYOUT]...")
@click.option(
    "--workload", required=True, metavar="W,W,...", help="One weight for each device, such as 1,2 or 0.4,0.6."
)
@output_format_option
def command(inputs: tuple[str, ...], workload: str, output_format: str) -> None:
    """Cut a batch into one slice per device.

    An input's batch axis is the first N of its layout, or axis 0 without one. An input whose layout has no N goes whole
    to every device.

    \b
    Example:
      seqcli slices data=10,32,8@TNC label=32@N --workload 1,2
    """
    described = {name: _shape_and_layout(name, text) for name, text in split_names(inputs, "data=10,32,8@TNC").items()}
    plan = decide_slices(described, parse_numbers(workload).tolist())
    if output_format == "json":
        click.echo(json.dumps(plan._asdict()))
        return
    axes = zip(described, plan.batch_axes, strict=True)
    rows = [["device", "rows", *(f"{name} ({f'axis {axis}' if axis >= 0 else 'whole'})" for name, axis in axes)]]
    for device, shapes in enumerate(plan.sliced_shapes):
        span = "{}:{}".format(*plan.slices[device]) if plan.slices else "all"
        rows.append([str(device), span, *(str(tuple(shape)) for shape in shapes)])
    click.echo(table(rows))


def _shape_and_layout(name: str, text: str) -> tuple[Shape, str | None]:
    shape, marked, layout = text.partition("@")
    if marked and not layout.isalnum():
        raise SeqcliError(f"the layout of `{name}` is `{layout}`, but must be one letter for each axis, such as TNC.")
    return parse_shape(name, shape), layout or None
