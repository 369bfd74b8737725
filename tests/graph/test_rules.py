import io
import json
from pathlib import Path

import pytest

from seqcli import SeqcliError
from seqcli.graph.infer import infer_shapes
from seqcli.graph.rules.registry import Operator
from seqcli.graph.symbol import read_graph

RECORDED = [
    json.loads(line) for line in (Path(__file__).parents[1] / "data/symbols/recorded.jsonl").read_text().splitlines()
]


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["id"])
def test_agrees_with_mxnet(case):
    graph = read_graph(io.BytesIO(json.dumps(case["graph"]).encode()), "net.json")
    known = {name: tuple(shape) for name, shape in case["known"].items()}
    if case["want"] == "error":
        with pytest.raises(SeqcliError, match="node `"):
            infer_shapes(graph, known)
        return
    found = infer_shapes(graph, known)
    for key, shapes in case["want"].items():
        assert getattr(found, key) == {name: tuple(shape) for name, shape in shapes.items()}
    assert not found.undecided_results


@pytest.mark.parametrize(
    ("op", "attrs", "data", "result"),
    [
        ("Reshape", {"shape": "(-3, -2)"}, (0, 3, 4), (0, 4)),
        ("Reshape", {"shape": "(-4, 2, -1, 0)"}, (0, 3), (2, 0, 3)),
        ("Reshape", {"shape": "[2L, -1L]"}, (4, 3), (2, 6)),
        ("Reshape", {"shape": "()", "target_shape": "(0,6)"}, (4, 3), (2, 6)),
        ("Reshape", {"target_shape": "(1,0)", "keep_highest": "1"}, (4, 3, 2), (4, 6)),
        ("slice", {"begin": "(None, 1)", "end": "(None, None)", "step": "(2, None)"}, (5, 4, 3), (3, 3, 3)),
        ("slice_axis", {"axis": "1", "begin": "1", "end": "None"}, (5, 0), (5, 0)),
        ("squeeze", {}, (1, 0, 3), ()),
        ("SliceChannel", {"num_outputs": "3", "axis": "0", "squeeze_axis": "1"}, (3,), (1,)),
        ("Pooling", {"kernel": "(2, 2)", "layout": "NHWC"}, (0, 5, 0, 3), (0, 4, 0, 3)),
    ],
)
def test_result_of_one_operator(infer, op, attrs, data, result):
    assert list(infer("x", (op, "y", attrs, "x"), x=data).out_shapes.values()) == [result]


@pytest.mark.parametrize(
    ("op", "attrs", "words"),
    [
        ("Reshape", {"shape": "(-1, -1)"}, "at most one size left to infer"),
        ("Reshape", {"shape": "(5, -1)"}, "element counts differ"),
        ("Reshape", {"shape": "(0, 0, 0)"}, "more axes than its data has"),
        ("Reshape", {"shape": "(-4, 3, -1, 0)"}, "cannot split size 4"),
        ("Reshape", {"shape": "(9**9**9,)"}, "tuple of at most 64 integers"),
        ("transpose", {"axes": "(0, 0)"}, "each of the 2 axes"),
        ("SwapAxis", {"dim1": "2"}, "no axis 2"),
        ("slice", {"begin": "(3,)", "end": "(1,)"}, "keeps nothing"),
        ("one_hot", {}, "`depth` of node `y` .* is missing"),
        ("SequenceMask", {"use_sequence_length": "True"}, "has 1 inputs, but its attributes call for 2"),
        ("elemwise_add", {}, "has 1 inputs, but takes 2"),
    ],
)
def test_refusals(infer, op, attrs, words):
    with pytest.raises(SeqcliError, match=words):
        infer("x", (op, "y", attrs, "x"), x=(4, 3))


@pytest.mark.parametrize(("left", "right", "result"), [((0, 1), (1, 5), (0, 5)), ((0, 3), (4, 1), (4, 3))])
def test_broadcasting_an_unknown_size(infer, left, right, result):
    found = infer("a", "b", ("broadcast_mul", "y", {}, "a", "b"), a=left, b=right)
    assert found.out_shapes == {"y_output": result}
    assert found.arg_shapes["a"] == left


def test_where_takes_a_whole_mask_or_one_flag_a_row(infer):
    graph = ("c", "a", "b", ("where", "y", {}, "c", "a", "b"))
    assert infer(*graph, b=(4, 3)).arg_shapes == {"c": (4, 3), "a": (4, 3), "b": (4, 3)}
    assert infer(*graph, b=(4, 3), c=(0,)).arg_shapes["c"] == (4,)


def test_concat_solves_for_one_missing_part_only(infer):
    graph = ("a", "b", "c", ("Concat", "j", {}, "a", "b"), ("elemwise_add", "y", {}, "j", "c"))
    assert infer(*graph, a=(0, 2), b=(0, 0), c=(3, 8)).arg_shapes["b"] == (3, 6)
    assert infer(*graph, a=(0, 0), b=(0, 0), c=(3, 8)).arg_shapes["b"] == (3, 0)
    with pytest.raises(SeqcliError, match="known sizes add up to 8"):
        infer(*graph, a=(0, 8), b=(0, 0), c=(3, 8))


@pytest.mark.parametrize(("op", "attrs", "fan_in"), [("Concat", {"dim": "0"}, 2), ("expand_dims", {"axis": "0"}, 1)])
def test_sizes_and_ranks_cannot_grow_without_end(infer, op, attrs, fan_in):
    with pytest.raises(SeqcliError, match="exceed the limit"):
        infer("0", *[(op, str(i + 1), attrs, *[str(i)] * fan_in) for i in range(100)], **{"0": (2,)})


def test_a_wide_node_is_not_revisited_for_each_step_of_a_backward_flow(infer, monkeypatch):
    visits = []
    apply = Operator.apply
    monkeypatch.setattr(Operator, "apply", lambda self, site: visits.append(site.node.op) or apply(self, site))
    steps = [("Activation", f"h{i + 1}", {}, f"h{i}") for i in range(3000)]
    joined = ("Concat", "all", {}, *[f"h{i}" for i in range(3000)])
    end = ("elemwise_add", "end", {}, "h3000", "last")
    found = infer("h0", "last", *steps, joined, end, ("Concat", "y", {}, "all", "end"), last=(2, 1))
    assert found.out_shapes == {"y_output": (2, 3001)}
    assert visits.count("Concat") < 10
    assert len(visits) < 4 * 3000


def test_softmax_with_lengths(infer):
    found = infer("x", "n", ("softmax", "y", {"use_length": "True", "axis": "1"}, "x", "n"), x=(2, 3, 4))
    assert (found.arg_shapes["n"], found.out_shapes) == ((2, 4), {"y_output": (2, 3, 4)})


@pytest.mark.parametrize(
    ("op", "attrs", "inputs", "others"),
    [
        ("LeakyReLU", {"act_type": "rrelu"}, 1, {"y_mask": (2, 3, 4)}),
        ("BatchNorm", {"output_mean_var": "True"}, 5, {"y_mean": (3,), "y_var": (3,)}),
        ("LayerNorm", {"output_mean_var": "True"}, 3, {"y_mean": (2, 3, 1), "y_std": (2, 3, 1)}),
    ],
)
def test_further_outputs(op, attrs, inputs, others):
    nodes = [{"op": "null", "name": f"x{number}", "inputs": []} for number in range(inputs)]
    nodes.append({"op": op, "name": "y", "attrs": attrs, "inputs": [[number, 0, 0] for number in range(inputs)]})
    text = json.dumps({"nodes": nodes, "heads": [[inputs, output, 0] for output in range(1 + len(others))]})
    found = infer_shapes(read_graph(io.BytesIO(text.encode()), "net.json"), {"x0": (2, 3, 4)})
    assert found.out_shapes == {"y_output": (2, 3, 4), **others}
