"""Apply the shape rules to a graph until nothing changes."""

import heapq
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from seqcli.errors import SeqcliError, SeqcliWarning, did_you_mean
from seqcli.graph.node import Entry, Node, Shape
from seqcli.graph.rules import OPERATORS
from seqcli.graph.site import Array, Site
from seqcli.graph.symbol import Graph


@dataclass(frozen=True)
class Inference:
    """The shapes found, and the arguments and other arrays in which something is still unknown."""

    arg_shapes: dict[str, Shape]
    out_shapes: dict[str, Shape]
    undecided_arguments: dict[str, Shape]
    undecided_results: dict[str, Shape]


def infer_shapes(graph: Graph, known: Mapping[str, Shape], *, skip_unknown_operators: bool = False) -> Inference:
    """Infer all that follows from the `known` shapes of arguments and from those that the graph declares."""
    _check_operators([graph.nodes[position] for position in graph.order], skip_unknown_operators)
    arguments = _arguments(graph, known)
    changed: list[Array] = []
    sites: dict[int, Site] = {}

    def array_at(entry: Entry) -> Array:
        position, output = entry
        node = graph.nodes[position]
        if node.is_argument and output == 0:
            return arguments[node.name]
        if position not in sites or output not in sites[position].outputs:
            name = _output_name(node, output)
            sites[position].outputs[output] = Array(name, neighbours=[position])
        return sites[position].outputs[output]

    for position in graph.order:
        node = graph.nodes[position]
        if not node.is_argument:
            sites[position] = Site(node, [array_at(entry) for entry in node.inputs], {}, changed)
            array_at((position, 0))
            for array in sites[position].inputs:
                array.neighbours.append(position)
    heads = [array_at(entry) for entry in graph.heads]
    _propagate({position: site for position, site in sites.items() if site.node.op in OPERATORS}, changed)
    results = (array for site in sites.values() for array in site.outputs.values())
    return Inference(
        {name: array.shape for name, array in arguments.items()},
        _by_name(heads),
        {name: array.shape for name, array in arguments.items() if not array.decided},
        {array.name: array.shape for array in results if not array.decided},
    )


def _check_operators(nodes: Sequence[Node], skip_unknown: bool) -> None:
    unknown: dict[str, str] = {}
    for node in nodes:
        if node.op in OPERATORS:
            fewest, most = OPERATORS[node.op].inputs
            if len(node.inputs) < fewest or (most is not None and len(node.inputs) > most):
                wanted = fewest if most == fewest else f"{fewest} or more" if most is None else f"{fewest} to {most}"
                raise SeqcliError(f"{node} has {len(node.inputs)} inputs, but takes {wanted}.")
        elif not node.is_argument:
            unknown.setdefault(node.op, f"`{node.op}` (node `{node.name}`)")
    if not unknown:
        return
    message = f"there is no shape rule for the operator{'s' * (len(unknown) > 1)} {first_ten(list(unknown.values()))}"
    if not skip_unknown:
        raise SeqcliError(f"{message}.", "--partial infers what it can from the other nodes.")
    warnings.warn(f"{message}; no shape is inferred or checked there.", SeqcliWarning, stacklevel=3)


def first_ten(items: Sequence[str]) -> str:
    """Join the first ten items, and count the rest."""
    return ", ".join(items[:10]) + (f" and {len(items) - 10:,} more" if len(items) > 10 else "")


def _arguments(graph: Graph, known: Mapping[str, Shape]) -> dict[str, Array]:
    # Weights are bound by name, so arguments with one name are one array.
    arguments: dict[str, Array] = {}
    for position in graph.order:
        node = graph.nodes[position]
        if node.is_argument:
            array = arguments.setdefault(node.name, Array(node.name))
            if node.name in known:
                array.shape, array.origin = known[node.name], "given"
            elif not array.shape:
                array.shape, array.origin = node.shape("__shape__"), "declared in the file"
    for name in known:
        if name not in arguments:
            listed = f"its arguments are {first_ten(list(arguments))}." if arguments else None
            raise SeqcliError(f"the graph has no argument `{name}`.", did_you_mean(name, arguments) or listed)
    return arguments


def _output_name(node: Node, output: int) -> str:
    if node.op in OPERATORS:
        suffix = OPERATORS[node.op].output_name(node, output)
    else:
        suffix = None if node.is_argument else f"output{output or ''}"
    if suffix is None:
        raise SeqcliError(f"the graph uses output {output} of {node}, which has no such output.")
    return f"{node.name}_{suffix}"


def _propagate(sites: Mapping[int, Site], changed: list[Array]) -> None:
    """Visit every node once, inputs first, and after that only the nodes beside an array that changed."""
    # Nodes with few arrays go first. Otherwise a node that joins n steps would be
    # visited again for each step as a size travels along them, at a cost of n squared.
    queue = [(0, turn, position) for turn, position in enumerate(sites)]
    waiting = set(sites)
    while queue:
        position = heapq.heappop(queue)[2]
        waiting.remove(position)
        OPERATORS[sites[position].node.op].apply(sites[position])
        while changed:
            for neighbour in changed.pop().neighbours:
                if neighbour not in waiting and neighbour in sites:
                    waiting.add(neighbour)
                    width = len(sites[neighbour].inputs) + len(sites[neighbour].outputs)
                    heapq.heappush(queue, (width, neighbour, neighbour))


def _by_name(heads: Sequence[Array]) -> dict[str, Shape]:
    # A Gluon block that is called twice gives both of its results one name.
    seen: Counter[str] = Counter()
    shapes = {}
    for array in dict.fromkeys(heads):
        seen[array.name] += 1
        shapes[array.name if seen[array.name] == 1 else f"{array.name}#{seen[array.name]}"] = array.shape
    return shapes
