import io
import json

import pytest

from seqcli.graph.infer import infer_shapes
from seqcli.graph.symbol import read_graph


@pytest.fixture
def infer():
    """Infer the last of some nodes, each an argument's name or (op, name, attributes, *input names)."""

    def run(*specs, **known):
        names = [spec if isinstance(spec, str) else spec[1] for spec in specs]
        position = {name: index for index, name in enumerate(names)}
        nodes = []
        for spec in specs:
            op, name, attrs, *inputs = ("null", spec, {}) if isinstance(spec, str) else spec
            nodes.append({"op": op, "name": name, "attrs": attrs, "inputs": [[position[i], 0, 0] for i in inputs]})
        text = json.dumps({"nodes": nodes, "heads": [[len(nodes) - 1, 0, 0]]})
        return infer_shapes(read_graph(io.BytesIO(text.encode()), "net.json"), known)

    return run
