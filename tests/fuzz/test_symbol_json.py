import contextlib
import io
import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from seqcli import SeqcliError
from seqcli.graph.infer import infer_shapes
from seqcli.graph.rules import OPERATORS
from seqcli.graph.symbol import read_graph

SYMBOLS = Path(__file__).parents[1] / "data/symbols"
LINES = (SYMBOLS / "recorded.jsonl").read_text().splitlines()
SMALL = [line for line in LINES if len(line) < 6000]
ONE_OF_EACH_RULE = sorted({operator.rule: name for name, operator in OPERATORS.items()}.values())

numbers = st.integers(-4, 4) | st.sampled_from([2**31, 2**63, -(2**63)])
values = st.one_of(
    numbers.map(str),
    st.lists(numbers | st.none(), max_size=4).map(lambda items: str(tuple(items))),
    st.sampled_from(["True", "False", "None", "", "lstm", "gru", "NHWC", "same"]),
    st.text(max_size=5),
)
KEYS = """
    axis axes begin end step shape size target_shape dim dim1 dim2 num_outputs num_hidden squeeze_axis keepdims reverse
    mode state_size num_layers state_outputs kernel stride pad layout flatten no_bias depth multi_output __shape__
"""
shapes = st.lists(st.integers(0, 4), max_size=4).map(tuple)
anything = st.recursive(
    st.none() | st.booleans() | numbers | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)


def infer_or_refuse(content, known):
    with contextlib.suppress(SeqcliError):
        found = infer_shapes(read_graph(io.BytesIO(content), "net.json"), known)
        for shape in (*found.arg_shapes.values(), *found.out_shapes.values()):
            assert all(type(size) is int and size >= 0 for size in shape)
        for name, shape in known.items():
            assert all(size in (0, kept) for size, kept in zip(shape, found.arg_shapes[name], strict=bool(shape)))


@given(st.sampled_from(SMALL), st.integers(0, 400), st.integers(0, 5), st.binary(max_size=5))
def test_damaged_bytes(line, start, length, patch):
    content = json.dumps(json.loads(line)["graph"]).encode()
    infer_or_refuse(content[:start] + patch + content[start + length :], {})


@given(st.sampled_from(SMALL), st.data())
def test_damaged_nodes(line, data):
    case = json.loads(line)
    graph, known = case["graph"], {name: tuple(shape) for name, shape in case["known"].items()}
    node = data.draw(st.sampled_from([node for node in graph["nodes"] if node["inputs"]]))
    attrs = node.setdefault("attrs", {})
    attrs.update(data.draw(st.dictionaries(st.sampled_from([*attrs, "axis"]), values, max_size=2)))
    known.update(data.draw(st.dictionaries(st.sampled_from(list(known)), shapes)))
    infer_or_refuse(json.dumps(graph).encode(), known)
    node[data.draw(st.sampled_from(list(node)))] = data.draw(anything)
    infer_or_refuse(json.dumps(graph).encode(), known)


@given(st.dictionaries(st.sampled_from(KEYS.split()), values, max_size=12), st.lists(shapes, min_size=6, max_size=6))
def test_every_rule_on_odd_attributes_and_shapes(attrs, given_shapes):
    for op in ONE_OF_EACH_RULE:
        count = OPERATORS[op].inputs[0]
        # The sum with one more argument makes shapes flow back into the operator's result.
        nodes = [{"op": "null", "name": str(i), "inputs": []} for i in range(count + 1)]
        nodes.append({"op": op, "name": "y", "attrs": attrs, "inputs": [[i, 0] for i in range(count)]})
        nodes.append({"op": "elemwise_add", "name": "z", "inputs": [[count, 0], [count + 1, 0]]})
        known = {str(i): given_shapes[i] for i in range(count + 1)}
        infer_or_refuse(json.dumps({"nodes": nodes, "heads": [[count + 2, 0]]}).encode(), known)
