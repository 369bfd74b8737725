"""Docstrings that are built to make a regular expression or a search blow up."""

import signal

import pytest

from seqcli.docstrings.claims.comments import commented_shapes
from seqcli.docstrings.claims.reader import read_claims
from seqcli.docstrings.sections.reader import read_doc
from seqcli.shapes.scope import Scope
from seqcli.shapes.shape import parse_shapes
from seqcli.shapes.unify import bind_input, compare

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="a blow-up could not be interrupted")

RUNS = [
    *" \n([){`\\*,.-_'a1#",
    *("()", "(a, b) or ", "\\frac{", "if a ", "when a is 1, ", "otherwise ", "of ", "list of ", "only ", "shape "),
    *("shape (", "same shape as x ", "x.shape + ", "N = ", "N = N + 1, ", "tuple (a, ", ":a", "2x", "of length "),
]
PLACES = [
    "Parameters\n----------\nx : array of shape (N,) {0} shape (N, 2) if {0}\n",
    "Returns\n-------\ny : ndarray\n    Of shape (N,) {0} shape (N, 2) if {0}, where N = {0}\n",
    "Shape:\n    - Output: :math:`(N)` {0} :math:`(N, {0})`\n",
    "Return an array of shape (N,). {0} where N is {0}\n\n>>> y  # {0}",
]


@pytest.fixture(autouse=True)
def stop_a_blow_up():
    """Each test needs a small part of this much processor time; quadratic work soon needs more."""
    before = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("this input blows up"))
    signal.setitimer(signal.ITIMER_PROF, 10)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, before)


@pytest.mark.parametrize("piece", RUNS)
def test_a_long_run_does_not_hide_the_shape_before_it(piece):
    run = piece * (60_000 if len(piece) == 1 else 12_000 // len(piece))
    for place in PLACES:
        text = place.format(run)
        claims = read_claims(read_doc(text))
        assert next(iter(claims)).at.text.startswith("(N")
        assert set(claims.definitions) <= {"N"}
        assert commented_shapes(text) == []


def test_a_megabyte_of_entries_is_read():
    entry = "    x{}: An array of shape (N, 3) if wide is True. " + "These words say nothing of it. " * 30 + "\n"
    text = "Summary.\n\nArgs:\n" + "".join(map(entry.format, range(1100)))
    assert len(text) > 2**20
    assert len(read_claims(read_doc(text)).inputs) == 1100


def test_many_stars_against_many_axes():
    (shape,) = parse_shapes("*, " * 30 + "3")
    assert not compare(shape, (2,) * 32, Scope()).fits
    assert not list(bind_input(shape, (2,) * 32, Scope()))


@pytest.mark.parametrize(
    "size", ["9**9**9", "9^{9^{9}}", "9" * 900, "round(1, -9**9)", "((2**62)**62)**62", "1e999999999"]
)
def test_a_huge_size_is_not_worked_out(size):
    comparisons = [compare(shape, (2, 5), Scope()) for shape in parse_shapes(f"2, {size}")]
    assert all(each.compared == 1 or not each.fits for each in comparisons)


def test_definitions_that_each_use_all_the_others():
    names = [f"N{i}" for i in range(12)]
    clauses = "".join(f"    Here {name} = {' + '.join(names)} if {' or '.join(names)}.\n" * 4 for name in names)
    claims = read_claims(read_doc(f"Returns\n-------\ny : ndarray of shape (N0,)\n{clauses}"))
    assert len(claims.definitions) == len(names)
    assert compare(next(iter(claims)).promised[0].shape, (2,), Scope(definitions=claims.definitions)).compared == 0
