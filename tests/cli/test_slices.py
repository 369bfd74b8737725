import json

import pytest
from click.testing import CliRunner

from seqcli.cli import main


def slices(line):
    return CliRunner().invoke(main, ["slices", *line.split()])


def test_json():
    assert json.loads(slices("data=10,32,8@TNC label=32 --workload 0.5,1 --output-format json").stdout) == {
        "batch_axes": [1, 0],
        "batch_size": 32,
        "slices": [[0, 11], [11, 32]],
        "sliced_shapes": [[[10, 11, 8], [11]], [[10, 21, 8], [21]]],
    }


def test_table():
    assert slices("data=10,32,8@TNC table=7,4@HW --workload 1,2").stdout.splitlines() == [
        "device  rows   data (axis 1)  table (whole)",
        "0       0:11   (10, 11, 8)    (7, 4)",
        "1       11:32  (10, 21, 8)    (7, 4)",
    ]


def test_no_batch_axis():
    assert slices("table=7,4@HW --workload 1,1").stdout.splitlines()[-1].split(None, 2) == ["1", "all", "(7, 4)"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a=6 --workload 1,1,1,1", "empty slice"),
        ("a=6 b=7 --workload 1", "batch of 7"),
        ("a=6@ --workload 1", "layout of `a`"),
        ("a=6.5 --workload 1", "holds `6.5`"),
        ("a=6 --workload one", "not a number"),
    ],
)
def test_refusals(line, words):
    done = slices(line)
    assert (done.exit_code, done.stdout) == (2, "")
    assert words in done.stderr
