"""Say in one line how a recurrent layer and its data were read."""

from collections.abc import Mapping
from typing import Any

import click

from seqcli.ops.stack import read_stack


def say_what_was_read(name: str, data: Any, options: Mapping[str, Any], source: str) -> None:
    """Print the line for a call of the named operator or its gradient. The call must be a valid one."""
    operator = name.removesuffix("_grad")
    stack = read_stack(operator, data, **{key: value for key, value in options.items() if not key.startswith("grad_")})
    sizes, (steps, batch, _) = stack.parameters.sizes, stack.view(stack.data).shape
    facts = [
        f"{sizes.layers} layer{'s' * (sizes.layers > 1)}",
        f"{sizes.directions} direction{'s' * (sizes.directions > 1)}",
        f"{sizes.inputs} inputs",
        f"{sizes.hidden} hidden" + f" projected to {sizes.projection}" * bool(sizes.projection),
    ]
    layout = "NTC" if stack.time_axis else "TNC"
    click.echo(f"Read {operator} from {source}: {', '.join(facts)}; layout {layout}, T={steps}, N={batch}.", err=True)
