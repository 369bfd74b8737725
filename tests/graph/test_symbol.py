import io
import json

import pytest

from seqcli import SeqcliError
from seqcli.graph import symbol
from seqcli.graph.infer import infer_shapes

DATA = {"op": "null", "name": "data", "inputs": []}


def relu(name, source, output=0):
    return {"op": "relu", "name": name, "inputs": [[source, output, 0]]}


def document(*nodes, heads=None):
    return json.dumps({"nodes": nodes, "heads": heads or [[len(nodes) - 1, 0, 0]]}).encode()


def shapes(content, **known):
    return infer_shapes(symbol.read_graph(io.BytesIO(content), "net.json"), known)


@pytest.mark.parametrize("key", ["param", "attr", "attrs"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_every_generation_of_the_format(key, encoding):
    layer = {"op": "FullyConnected", "name": "é", "attr": {"ctx_group": "a"}, "inputs": [[0, 0], [1, 0]]}
    layer[key] = {"no_bias": "1", "num_hidden": "5"}
    text = json.dumps({"nodes": [DATA, {**DATA, "name": "w"}, layer], "heads": [[2, 0]]}, ensure_ascii=False)
    assert shapes(text.encode(encoding), data=(2, 3)).out_shapes == {"é_output": (2, 5)}


def test_nodes_that_no_output_needs_are_left_out():
    label = {**DATA, "name": "label"}
    loss = {"op": "Custom", "name": "loss", "inputs": [[1, 0, 0], [2, 0, 0]]}
    assert shapes(document(DATA, relu("a", 0), label, loss, heads=[[1, 0, 0]]), data=(2,)).arg_shapes == {"data": (2,)}


def test_outputs_with_one_name_are_both_reported():
    found = shapes(document(DATA, relu("a", 0), relu("a", 1), heads=[[0, 0], [1, 0], [2, 0]]), data=(2,))
    assert list(found.out_shapes) == ["data", "a_output", "a_output#2"]


def test_numpy_mode_writes_unknown_sizes_as_minus_one():
    assert shapes(document({**DATA, "attrs": {"__shape__": "(-1, 7)"}})).arg_shapes == {"data": (0, 7)}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not valid JSON"),
        (document(DATA)[:-9], "line 1, column"),
        (b"[" * 100_000, "not JSON that can be read"),
        (b"\x12\x01" + bytes(30), "holds weights"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html>", "web page"),
        (b'{"layers": []}', "no `nodes` list"),
        (b'{"nodes": []}', "`heads` is missing"),
        (b'{"nodes": [], "heads": []}', "no output"),
        (document(3), "node 0 is not a JSON object"),
        (document({"op": "null"}), "as its `name`"),
        (document({**DATA, "attrs": [1]}), "`attrs` of node 0"),
        (document(DATA, relu("a", 7)), "refers to node 7"),
        (document(DATA, relu("a", -1)), r"holds \[-1, 0, 0\]"),
        (document(DATA, relu("a", 0, output=1)), "output 1 of argument `data`"),
        (document(DATA, relu("a", 0), heads=[[1, 2, 0]]), "output 2 of node `a`"),
        (document(DATA, relu("a", 1)), "cycle: `a` -> `a`"),
        (document(relu("a", 2), relu("b", 0), relu("c", 1)), "cycle: `c` -> `a` -> `b` -> `c`"),
        (document(relu("a", 1), relu("b", 0), DATA), "cycle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_files(content, words):
    with pytest.raises(SeqcliError, match=words):
        shapes(content)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_NODES"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(symbol, limit, 1)
    with pytest.raises(SeqcliError, match="limit"):
        shapes(document(DATA, relu("a", 0)))
