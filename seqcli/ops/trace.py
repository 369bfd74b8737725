"""Record the gates and states of a recurrent operator at every step."""

from typing import Any

import numpy as np

from seqcli.ops.checks import Array
from seqcli.ops.layers import CELLS, Tape, forward
from seqcli.ops.stack import read_stack


def trace_steps(operator: str, *args: Any, **options: Any) -> dict[str, Array]:
    """Return arrays such as ``l0.f`` and ``l1_reverse.state``, in the layout of the data and with 0 in its padding."""
    stack = read_stack(operator, *args, **options)
    tape: Tape = {}
    with np.errstate(all="ignore"):
        forward(stack, tape)
    found: dict[str, Array] = {}
    for (layer, direction), records in tape.items():
        for record in records:
            steps = [CELLS[operator].traced(*saved) for saved in record.saved]
            arrays = {name: np.stack([step[name] for step in steps]) for name in steps[0]} | {"state": record.outputs}
            for name, values in arrays.items():
                key = f"l{layer}{'_reverse' * direction}.{name}"
                if key not in found:
                    found[key] = np.zeros((*stack.data.shape[:2], values.shape[2]), stack.result_dtype)
                stack.view(found[key])[record.span] = values
    return found
