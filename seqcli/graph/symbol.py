"""Read the JSON that MXNet's `Symbol.save` and Gluon's `export` write."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from seqcli.errors import SeqcliError
from seqcli.graph.node import Entry, Node

MAX_BYTES = 128 * 2**20
MAX_NODES = 500_000

# MXNet 0.8 wrote `param` and `attr`, 0.9 to 0.12 `attr`, and later versions `attrs`.
_ATTRIBUTE_KEYS = ("attr", "param", "attrs")
_EXPORT_HINT = "give the `-symbol.json` file that `Symbol.save` or Gluon's `export` wrote."
_OTHER_FILES = {
    b"\x12\x01\0\0\0\0\0\0": ("holds weights, not a graph", _EXPORT_HINT),
    b"version https://git-lfs": ("is a Git LFS pointer", "fetch the real file with `git lfs pull`."),
    b"<": ("is a web page or XML, not JSON", "download the raw file."),
}


@dataclass(frozen=True)
class Graph:
    """The nodes as stored, the positions of those that the outputs depend on (inputs first), and the outputs."""

    nodes: Sequence[Node]
    order: Sequence[int]
    heads: Sequence[Entry]


def read_graph(stream: BinaryIO, name: str) -> Graph:
    """Read and check a symbol file, which messages call `name`."""
    content = stream.read(MAX_BYTES + 1)
    for start, (what, hint) in _OTHER_FILES.items():
        if content.lstrip().startswith(start):
            raise SeqcliError(f"{name} {what}.", hint)
    if len(content) > MAX_BYTES:
        raise SeqcliError(f"{name} is larger than the limit of {MAX_BYTES >> 20} MiB for a symbol file.")
    try:
        document = json.loads(_decode(content))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise SeqcliError(f"{name} is not valid JSON: {error.msg} ({where}).", _EXPORT_HINT) from None
    except (ValueError, RecursionError):
        raise SeqcliError(f"{name} is not JSON that can be read.", _EXPORT_HINT) from None
    try:
        return _graph(document)
    except SeqcliError as error:
        raise SeqcliError(f"{name}: {error.message}", error.hint) from None


def _decode(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        # MXNet writes the bytes of a name as it got them, in whatever encoding.
        return content.decode("latin-1")


def _graph(document: object) -> Graph:
    if not isinstance(document, dict) or not isinstance(document.get("nodes"), list):
        raise SeqcliError("there is no `nodes` list, so this is not an MXNet symbol.", _EXPORT_HINT)
    count = len(document["nodes"])
    if count > MAX_NODES:
        raise SeqcliError(f"there are {count:,} nodes, and the limit is {MAX_NODES:,}.")
    nodes = [_node(stored, position, count) for position, stored in enumerate(document["nodes"])]
    heads = _entries(document.get("heads"), "`heads`", count)
    if not heads:
        raise SeqcliError("`heads` is empty, so the graph has no output.")
    finished: dict[int, None] = {}
    _visit(nodes, (position for position, _ in heads), finished)
    order = list(finished)
    _visit(nodes, range(count), finished)
    return Graph(nodes, order, heads)


def _node(stored: object, position: int, count: int) -> Node:
    if not isinstance(stored, dict):
        raise SeqcliError(f"node {position} is not a JSON object.")
    for key in ("op", "name"):
        if not isinstance(stored.get(key), str) or not stored[key].isprintable():
            raise SeqcliError(f"node {position} needs a printable string as its `{key}`.")
    where = f"node {position} (`{stored['name']}`)"
    attrs = {}
    for key in _ATTRIBUTE_KEYS:
        group = stored.get(key) or {}
        if not isinstance(group, dict):
            raise SeqcliError(f"`{key}` of {where} is not a JSON object.")
        attrs.update({name: str(value) for name, value in group.items()})
    node = Node(stored["op"], stored["name"], attrs, _entries(stored.get("inputs"), f"`inputs` of {where}", count))
    if node.is_argument and node.inputs:
        raise SeqcliError(f"{where} is an argument, but has inputs.")
    return node


def _entries(stored: object, where: str, count: int) -> tuple[Entry, ...]:
    if not isinstance(stored, list):
        raise SeqcliError(f"{where} is missing or not a list.")
    for entry in stored:
        if not isinstance(entry, list) or len(entry) not in (2, 3) or any(type(i) is not int or i < 0 for i in entry):
            raise SeqcliError(f"{where} holds {json.dumps(entry)[:80]}, which is not [node, output, version].")
        if entry[0] >= count:
            raise SeqcliError(f"{where} refers to node {entry[0]}, but there are only {count} nodes.")
    return tuple((entry[0], entry[1]) for entry in stored)


def _visit(nodes: Sequence[Node], roots: Iterable[int], finished: dict[int, None]) -> None:
    """Add the roots to `finished`, each after all that it depends on. Real graphs are too deep for recursion."""
    for root in roots:
        stack = [(root, iter(nodes[root].inputs))]
        open_nodes = {root}
        while stack:
            position, inputs = stack[-1]
            source = next((source for source, _ in inputs if source not in finished), None)
            if source is None:
                finished[position] = None
                open_nodes.remove(position)
                stack.pop()
            elif source in open_nodes:
                path = [step for step, _ in stack]
                names = [f"`{nodes[step].name}`" for step in (source, *reversed(path[path.index(source) :]))]
                shown = names if len(names) <= 10 else [*names[:8], "...", names[-1]]
                raise SeqcliError(f"the graph has a cycle: {' -> '.join(shown)}.")
            else:
                stack.append((source, iter(nodes[source].inputs)))
                open_nodes.add(source)
