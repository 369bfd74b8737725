"""Time shape inference on graphs of 1,000 and 10,000 nodes: python tests/benchmarks/graph.py"""

import io
import json
import os
import subprocess
import sys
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


def in_process(content, known):
    start = time.process_time()
    found = infer_shapes(read_graph(io.BytesIO(content), "graph"), known)
    return time.process_time() - start, found.out_shapes


def whole_command(content, known):
    shapes = [f"{name}={shape}" for name, shape in known.items()]
    command = [sys.executable, "-m", "seqcli", "infer-shape", "-", *shapes, "--output-format=json"]
    start = sum(os.times()[2:4])
    done = subprocess.run(command, input=content, capture_output=True, check=True)
    return sum(os.times()[2:4]) - start, json.loads(done.stdout)["out_shapes"]


def best_seconds(run, build, count):
    nodes, known, expected = build(count)
    content = json.dumps({"nodes": nodes, "heads": [[len(nodes) - 1, 0, 0]]}).encode()
    runs = [run(content, known) for _ in range(7)]
    assert all(list(map(tuple, shapes.values())) == [expected] for _, shapes in runs)
    return min(seconds for seconds, _ in runs)


if __name__ == "__main__":
    print(f"{'CPU time, best of 7':38}{'1,000 nodes':>14}{'10,000 nodes':>14}{'ratio':>8}")
    for run in (whole_command, in_process):
        for build in (dense_layers, backward_chain, joined_backward_chain):
            small, large = (best_seconds(run, build, count) for count in (1_000, 10_000))
            print(
                f"{run.__name__:15}{build.__name__:23}{small * 1e3:11.0f} ms{large * 1e3:11.0f} ms{large / small:8.1f}"
            )
