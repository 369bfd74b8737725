"""Say in one line how a recurrent layer and its data were read."""

from collections.abc import Mapping
from typing import Any

from seqcli.files.stored import printable
from seqcli.models.common import Source, worded
from seqcli.ops.stack import read_stack


def facts_of(source: Source) -> str:
    """List a layer's sizes, and what sets it apart from a plain one."""
    sizes = source.parameters.sizes
    facts = [
        f"{sizes.layers} layer{'s' * (sizes.layers > 1)}",
        f"{sizes.directions} direction{'s' * (sizes.directions > 1)}",
        f"{sizes.inputs} inputs",
        f"{sizes.hidden} hidden",
    ]
    return ", ".join([*facts, *(worded(*feature) for feature in source.features().items())])


def reading_line(operator: str, data: Any, options: Mapping[str, Any], file_name: str) -> str:
    """Write the line for a call of the named operator or its gradient. The call must be a valid one."""
    stack = read_stack(operator, data, **options)
    layer, layout = stack.parameters.layer, "NTC" if stack.time_axis else "TNC"
    parts = [facts_of(Source(operator, stack.parameters, stack.form, stack.reverse, layout))]
    parts.append("layout {}, T={}, N={}".format(layout, *stack.view(stack.data).shape))
    if layer is not None:
        file_name += f":{printable(layer.name.rstrip('._'))}" * bool(layer.name)
        fixed = [key for key in ("state", "cell", "sequence_length") if key in layer.options and key not in options]
        parts += filter(None, [" and ".join(fixed) + " from the file" * bool(fixed), layer.remark])
    return f"Read {operator} from {file_name}: {'; '.join(parts)}."
