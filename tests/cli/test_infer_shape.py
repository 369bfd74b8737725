import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from seqcli.cli import main

SYMBOLS = Path(__file__).parents[1] / "data/symbols"


def infer_shape(symbol, *arguments, **options):
    return CliRunner().invoke(main, ["infer-shape", str(SYMBOLS / symbol), *arguments], **options)


@pytest.mark.parametrize("case", json.loads((SYMBOLS / "expected.json").read_text()), ids=lambda case: case["id"])
def test_recorded_cases(case):
    known = [f"{name}={','.join(map(str, shape))}" for name, shape in case["known"].items()]
    done = infer_shape(case["symbol"], *known, *["--partial"] * case["partial"], "--output-format=json")
    if "arg_shapes" in case:
        assert json.loads(done.stdout) == {key: case[key] for key in ("arg_shapes", "out_shapes")}
    else:
        assert (done.exit_code, done.stdout) == (2 if case.get("error") else 1, "")
        assert done.stderr.startswith("Error: ")


def test_table():
    assert infer_shape("add_backward.json", "data=(0, 2)", "prev=[]", "--partial").stdout.splitlines()[2:] == [
        "argument  i2h_bias    (4,)",
        "argument  prev        unknown",
        "argument  h2h_weight  unknown",
        "argument  h2h_bias    unknown",
        "output    sum_output  (0, 4)",
    ]


def test_a_conflict_names_the_node_and_both_shapes():
    message = infer_shape("mlp.json", "data=7,3,6", "fc1_weight=5,6").stderr
    assert (
        "node `fc1` (FullyConnected) needs `fc1_weight` to have shape (5, 18), but it has (5, 6), as given" in message
    )


def test_the_first_ten_undecided_arguments_are_listed(tmp_path):
    nodes = [{"op": "null", "name": f"x{i}", "inputs": []} for i in range(12)]
    (tmp_path / "net.json").write_text(json.dumps({"nodes": nodes, "heads": [[i, 0, 0] for i in range(12)]}))
    done = infer_shape(tmp_path / "net.json", "x0=0,3")
    assert done.exit_code == 1
    assert "12 arguments: `x0` (0, 3), `x1`," in done.stderr
    assert "`x9` and 2 more" in done.stderr


def test_an_unknown_operator_is_named_and_partial_goes_past_it(tmp_path):
    (tmp_path / "net.json").write_text((SYMBOLS / "mlp.json").read_text().replace("Activation", "Swirl"))
    refused, partial = (infer_shape(tmp_path / "net.json", "data=7,3", *flags) for flags in ([], ["--partial"]))
    assert (refused.exit_code, partial.exit_code) == (2, 0)
    assert all("`Swirl` (node `act`)" in done.stderr for done in (refused, partial))
    assert "(5, 3)" in partial.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["dat=1,2"], "did you mean `data`"),
        (["x=1,2"], "its arguments are data, fc1_weight"),
        (["1,2"], "NAME=SHAPE"),
        (["data=-1,2"], "holds `-1`"),
        (["data=1,2", "data=1,3"], "given twice"),
    ],
)
def test_bad_shapes(arguments, words):
    done = infer_shape("mlp.json", *arguments)
    assert done.exit_code == 2
    assert words in done.stderr
