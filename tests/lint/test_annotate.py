"""`seqcli annotate` on one project, from the diff to the gate."""

import json
import subprocess
import sys

import pytest

from seqcli.docstrings.writing.additions import Addition
from seqcli.infer.signature import Inferred, ShapeCase, Shaped
from seqcli.lint.annotate.wanted import wanted

CODE = '''# coding: latin-1
import numpy as np


def bill(orders, prices):
    """Add up the caf\xe9's bills.

    Args:
        orders: What each guest had.
        prices: What it costs.
    """
    n_guests, n_dishes = orders.shape
    return orders @ prices


def lengths(spans):
    """Measure the stays.

    Args:
        spans: Arrival and departure.

    Returns:
        The nights.
    """
    return spans[:, 1] - spans[:, 0]


def arrivals(spans):
    """Take the first days of the spans. No test calls this."""
    return np.hstack([spans[:, 0], 0.0])


def rounded(tips):
    """Round them. Nothing shows what tips are.

    Args:
        tips (np.ndarray): The tips.
    """
    return np.round(tips)


def squeezed(table):
    """Drop what is needless.

    Args:
        table: Array of shape (R, C).
    """
    return np.squeeze(table)


def fullest(rooms):
    """Compare the rooms."""
    return rooms.max(axis=-1) / rooms.max()


def running(takings, axes=None):
    """Add them up as they come."""
    return np.cumsum(takings, axis=axes)


def pooled(tills):
    """Put them together."""
    return np.concatenate(tills)


def row_sums(table):
    """Add up the rows. No test calls this, but it takes nothing except a table.

    Args:
        table (np.ndarray): The takings.
    """
    return np.einsum("ij->i", table)


def lagged(takings, **options):
    """Compare the days.

    Args:
        takings: Array of shape (n,).
        both_ways: Whether to look back too.
    """
    return np.correlate(takings, takings, "full" if options.get("both_ways") else "same")


def spectrum(takings, method=None):
    """Find the rhythms.

    Args:
        takings: Array of shape (n,).
    """
    return np.fft.rfft(takings, (method or {"points": 64})["points"]) / takings.sum()


def smoothed(takings):
    """Even them out, for one till or several."""
    if takings.ndim == 1:
        takings = takings[None]
    return (takings / takings.sum()).squeeze()


def blurred(takings, mode="full"):
    """Spread them over three days.

    Args:
        takings: Array of shape (n,).
        mode: As NumPy takes it.
    """
    return np.convolve(takings, np.ones(3), mode)


def bare(table):
    return table.T
'''
TESTS = """
import numpy as np

from inn import *


def test_all():
    with open("log/runs", "a") as log:
        log.write("x")
    square = np.arange(1.0, 17).reshape(4, 4)
    bill(square, square), lengths(np.array([[0.0, 1], [1, 3], [3, 4]])), squeezed(square), bare(square)
    fullest(np.ones((2, 3, 4))), running(np.ones(5)), pooled([np.ones(3), np.ones(3)])
    lagged(np.ones(5)), spectrum(np.ones(5)), smoothed(np.ones(5)), blurred(np.ones(5))
"""
HAD_SHAPES = ("inn.squeezed", "inn.lagged", "inn.spectrum")
SAVED = CODE.replace("\n", "\r\n").encode("latin-1")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("inn")
    (root / "inn.py").write_bytes(SAVED)
    (root / "test_inn.py").write_text(TESTS.replace("log/runs", (root / "log/runs").as_posix()))
    (root / "pyproject.toml").write_text('[tool.seqcli]\nwritable = ["log"]\n')

    def run(command, *options):
        line = [sys.executable, "-m", "seqcli", command, "inn.py", "--tests", "test_inn.py", *options]
        done = subprocess.run(line, cwd=root, capture_output=True, check=False)
        return done.returncode, done.stdout, done.stderr.decode(), (root / "inn.py").read_bytes()

    return {
        "diff": run("annotate"),
        "test runs": len((root / "log/runs").read_text()),
        "write": run("annotate", "--write"),
        "again": run("annotate"),
        "lint": run("lint", "-v", "--output-format", "json"),
    }


def test_the_diff_changes_nothing_and_is_what_write_adds(runs):
    status, diff, _, file = runs["diff"]
    assert (status, file) == (1, SAVED)
    added = {line[1:] for line in diff.splitlines() if line[:1] == b"+" and line[:3] != b"+++"}
    assert runs["write"][:2] == (0, b"")
    assert set() < set(runs["write"][3].splitlines()) - set(SAVED.splitlines()) <= added


def test_the_tests_run_once_for_all_the_drafts(runs):
    assert runs["test runs"] == 1


def test_the_file_only_gains_text(runs):
    new = runs["write"][3]
    rest = iter(new)
    assert all(byte in rest for byte in SAVED)
    assert new.count(b"\n") == new.count(b"\r\n")


def test_what_was_written_verifies(runs):
    status, output, *_ = runs["lint"]
    claims = [each for each in json.loads(output)["claims"] if each["target"] not in HAD_SHAPES]
    assert status == 0
    assert {each["status"] for each in claims} == {"verified"}
    assert [(each["target"], each["text"]) for each in sorted(claims, key=lambda each: each["line"])] == [
        ("inn.bill", "(n_guests, n_dishes)"),
        ("inn.bill", "(n_dishes, n)"),
        ("inn.bill", "(n_guests, n)"),
        # It takes further columns, but picks two by number.
        ("inn.lengths", "(n, 2)"),
        ("inn.lengths", "(n,)"),
        # It borrows the spans of the other's test.
        ("inn.arrivals", "(n, 2)"),
        ("inn.arrivals", "(n + 1,)"),
        ("inn.row_sums", "(R, C)"),
        ("inn.row_sums", "(R,)"),
        ("inn.blurred", "(n,)"),
        ("inn.blurred", "(n + 2,)"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "inn.rounded (tips, the result): no example or test shows what it is meant to take",
        "inn.squeezed (the result): a call breaks the shape that the others suggest",
        "inn.fullest (rooms, the result): `rooms` may have other numbers of axes too",
        "inn.running (takings, the result): `takings` may have other numbers of axes too",
        "inn.pooled (tills): it is a list, whose items need not be alike",
        "inn.lagged (the result): no call gave `both_ways` a value",
        "inn.spectrum (the result): the calls do not settle its shape",
        "inn.smoothed (takings, the result): `takings` may have other numbers of axes too",
        "inn.bare (table, the result): it has no docstring",
        "Added 10 shapes to 5 docstrings in 1 file.",
    ],
)
def test_it_says_what_it_left_and_why(runs, line):
    assert line in runs["write"][2]


def test_a_size_that_is_worked_out_is_written_for_the_only_mode_that_was_seen(runs):
    assert b"(n + 2,) if ``mode='full'``" in runs["write"][3]


def test_a_second_run_has_nothing_to_add(runs):
    status, diff, summary, _ = runs["again"]
    assert (status, diff) == (0, b"")
    assert "There is no shape to add." in summary


def by_mode(*sizes):
    cases = (ShapeCase((("mode", repr(size)),), (), (Shaped("", (size,)),)) for size in sizes)
    return wanted(Inferred(tuple(cases)))


def test_two_cases_get_conditions_and_three_get_a_reason():
    cases = ((("2",), (("mode", "'2'"),)), (("3",), (("mode", "'3'"),)))
    assert by_mode("2", "3") == {Addition("result", "", cases): None}
    assert list(by_mode("2", "3", "4").values()) == ["there are more than two cases, by `mode`"]
    assert list(by_mode("2", "?").values()) == ["the calls do not settle its shape"]


def test_a_shape_goes_with_an_input_of_open_rank_whose_names_it_uses():
    case = ShapeCase((), (Shaped("x", ("size[0]",)),), (Shaped("", ("size[0]", "1")),))
    assert set(wanted(Inferred((case,), open_ranks=("x",))).values()) == {"`x` may have other numbers of axes too"}


def test_the_length_of_a_list_of_arrays_is_not_written_as_a_shape():
    case = ShapeCase((), (Shaped("x", ("n",), "sequence", holds_arrays=True),), (Shaped("", ("n",)),))
    assert list(wanted(Inferred((case,))).values()) == ["it is a list, whose items need not be alike", None]
