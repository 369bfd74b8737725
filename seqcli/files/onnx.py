"""ONNX models: the tensors of the graph and its subgraphs, and the nodes that use them."""

import os
from collections import ChainMap
from collections.abc import Callable
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np

from seqcli.bfloat16 import MARKED
from seqcli.errors import SeqcliError
from seqcli.files.stored import Array, Contents, check_count, library, refusing_damage, unreadable, unused_name


class Node(NamedTuple):
    """A node, and by name, what each value that it can see is: the key of a member, or the node that computes it."""

    name: str
    op_type: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]
    scope: ChainMap[str, "str | Node | None"]

    def source(self, position: int) -> "str | Node | None":
        """Return where an input comes from. None if it is absent, or fed when the model runs."""
        return self.scope.get(self.inputs[position]) if self.has(position) else None

    def has(self, position: int) -> bool:
        return position < len(self.inputs) and bool(self.inputs[position])


def read(name: str, file: IO[bytes], path: str | None) -> Contents:
    """List the initializers and constants. The details are all other nodes."""
    onnx = library("onnx", f"{name} is an ONNX model")
    members: dict[str, Callable[[], Array]] = {}
    nodes: list[Node] = []
    beside: set[str] = set()

    def add(value: str, tensor: Any) -> str:
        key = unused_name(str(value), members)
        members[key] = partial(_load, onnx, f"{name}:{key}", tensor, path)
        beside.update(entry.value for entry in tensor.external_data if entry.key == "location")
        check_count(name, len(members))
        return key

    def visit(graph: Any, scope: ChainMap[str, str | Node | None]) -> None:
        scope.update({value.name: None for value in graph.input})
        scope.update({tensor.name: add(tensor.name, tensor) for tensor in graph.initializer})
        for each in graph.node:
            attributes = {entry.name: onnx.helper.get_attribute_value(entry) for entry in each.attribute}
            if each.op_type == "Constant" and attributes.keys() & {"value", "value_int", "value_ints", "value_float"}:
                (value,) = attributes.values()
                tensor = value if "value" in attributes else onnx.numpy_helper.from_array(np.array(value))
                scope[each.output[0]] = add(each.output[0], tensor)
                continue
            if each.op_type == "ConstantOfShape" and "value" in attributes:
                attributes["value"] = _load(onnx, name, attributes["value"], path)
            node = Node(str(each.name), str(each.op_type), list(each.input), list(each.output), attributes, scope)
            nodes.append(node)
            scope.update(dict.fromkeys(each.output, node))
            for subgraph in [value for value in attributes.values() if isinstance(value, onnx.GraphProto)]:
                visit(subgraph, scope.new_child())

    with refusing_damage(f"{name} is a truncated or damaged ONNX model"):
        model = onnx.ModelProto.FromString(file.read())
        if not model.HasField("graph"):
            raise ValueError("it has no graph")
        visit(model.graph, ChainMap())
        companions = [os.path.join(os.path.dirname(path), location) for location in beside] if path else []
    return Contents(members, details=nodes, companions=companions)


def _load(onnx: Any, name: str, tensor: Any, path: str | None) -> Array:
    with refusing_damage(f"{name} is damaged"):
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            data = _external_data(name, {entry.key: entry.value for entry in tensor.external_data}, path)
            tensor = onnx.TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=data)
        array: Array = onnx.numpy_helper.to_array(tensor)
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32).view(MARKED)
    if array.dtype.kind not in "biufc" or not array.dtype.isbuiltin == 1:
        raise SeqcliError(f"{name} has the dtype {array.dtype}, which seqcli does not read.")
    return array


def _external_data(name: str, entries: dict[str, str], path: str | None) -> bytes:
    location = entries["location"]
    if path is None:
        raise SeqcliError(f"{name} is in {location!r}, beside the model.", "name the model's file; do not pipe it.")
    target = os.path.realpath(os.path.join(os.path.dirname(path), location))
    # Download caches link both files into another folder.
    folders = (os.path.realpath(os.path.dirname(path)), os.path.dirname(os.path.realpath(path)))
    if os.path.isabs(location) or not any(target.startswith(os.path.join(folder, "")) for folder in folders):
        raise SeqcliError(f"{name} refers to {location!r}, which is outside the model's folder, and is not read.")
    if not os.path.isfile(target):
        raise SeqcliError(f"{name} is in {location!r}, which is not beside the model.", "copy that file there too.")
    offset, size = int(entries.get("offset", 0)), os.path.getsize(target)
    length = int(entries.get("length", size - offset))
    if not 0 <= offset <= offset + length <= size:
        raise ValueError(f"{location!r} has {size:,} bytes, and {offset + length:,} are needed")
    try:
        with open(target, "rb") as file:
            file.seek(offset)
            return file.read(length)
    except OSError as error:
        raise unreadable(location, error) from error
