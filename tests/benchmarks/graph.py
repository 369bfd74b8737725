"""Time shape inference on graphs of 1,000 and 10,000 nodes: python tests/benchmarks/graph.py"""

import io
import json
import time

from seqcli.graph.infer import infer_shapes
from seqcli.graph.symbol import read_graph


def node(op, name, *inputs, **attrs):
    return {"op": op, "name": name, "attrs": attrs, "inputs": [[source, 0, 0] for source in inputs]}


def dense_layers(count):
    nodes = [node("null", "data")]
    while len(nodes) < count:
        at = len(nodes)
        nodes += [node("null", f"w{at}"), node("null", f"b{at}")]
        nodes.append(node("FullyConnected", f"fc{at}", at - 1, at, at + 1, num_hidden="16"))
    return nodes, {"data": (8, 4)}, (8, 16)


def backward_chain(count):
    nodes = [node("null", "data"), *(node("Activation", f"h{at}", at - 1) for at in range(1, count - 2))]
    nodes += [node("null", "label"), node("elemwise_add", "sum", count - 3, count - 2)]
    return nodes, {"label": (8, 4)}, (8, 4)


def joined_backward_chain(count):
    nodes, known, _ = backward_chain(count - 1)
    return [*nodes, node("Concat", "all", *range(count - 1))], known, (8, 4 * (count - 1))


def timer(build, count):
    nodes, known, expected = build(count)
    content = json.dumps({"nodes": nodes, "heads": [[len(nodes) - 1, 0, 0]]}).encode()

    def seconds():
        start = time.process_time()
        found = infer_shapes(read_graph(io.BytesIO(content), "graph"), known)
        elapsed = time.process_time() - start
        assert list(found.out_shapes.values()) == [expected] and not found.undecided_arguments
        return elapsed

    return seconds


if __name__ == "__main__":
    print(f"{'graph (best of 15, CPU time)':30}{'1,000 nodes':>14}{'10,000 nodes':>14}{'ratio':>8}")
    for build in (dense_layers, backward_chain, joined_backward_chain):
        timers = timer(build, 1_000), timer(build, 10_000)
        small, large = map(min, zip(*([seconds() for seconds in timers] for _ in range(15)), strict=True))
        print(f"{build.__name__:30}{small * 1e3:11.1f} ms{large * 1e3:11.1f} ms{large / small:8.1f}")
