"""Inference on calls that are written down here, and not made."""

import ast
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqcli.evidence.calls import Call, Change
from seqcli.evidence.values import Value
from seqcli.infer.formulas import formula_for
from seqcli.infer.inference import infer
from seqcli.infer.naming import Hints
from seqcli.lint.code.axis_names import axis_names

FORMULAS = (
    *("n", "n - 1", "2 * n + 1", "n + m", "n * m", "min(n, m)", "max(n, m)", "n // 2 + 1", "(n + 2) // 3"),
    *("n * (n + 1) // 2", "(n + m - 1) // m", "(n - m) // k + 1", "n - m + 1"),
)
POINTS = [(20, 3, 2), (21, 3, 2), (43, 3, 2), (20, 4, 2), (20, 9, 2), (20, 3, 5), (31, 6, 3), (8, 9, 1), (22, 2, 7)]


def value(plain):
    if isinstance(plain, tuple):
        return Value("array", "ndarray", plain, "float64")
    return Value("number", type(plain).__name__, (), literal=plain)


def call(result, origin="probe", **arguments):
    values = {name: value(each) for name, each in arguments.items()}
    changed = tuple(name for name, each in arguments.items() if each is True)
    change = Change("size") if origin == "probe" else None
    return Call("f", "call", origin, values, tuple(values), changed=changed, result=value(result), change=change)


def results(calls):
    return [(case.when, case.results[0].axes) for case in infer(calls, Hints()).cases]


@pytest.mark.parametrize("text", FORMULAS)
def test_a_formula_comes_back(text):
    columns = dict(zip("nmk", zip(*POINTS, strict=True), strict=True))
    sizes = [max(eval(text, dict(zip("nmk", point, strict=True))), 0) for point in POINTS]
    assert formula_for(sizes, columns).written(str) == text


@settings(max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 6), st.integers(1, 6), st.integers(0, 9)), min_size=1, max_size=5))
def test_a_formula_holds_at_every_point_and_has_more_points_than_variables(points):
    n, m, sizes = zip(*points, strict=True)
    if formula := formula_for(sizes, {"n": n, "m": m}):
        assert [max(eval(formula.written(str), {"n": a, "m": b}), 0) for a, b, _ in points] == list(sizes)
        assert len(set(points)) > len(formula.variables)


SMALL = st.integers(1, 4)
SHAPES = st.lists(SMALL, min_size=1, max_size=2).map(tuple)
CALLS = st.builds(call, SHAPES, st.sampled_from(["test", "probe"]), x=SHAPES, k=SMALL, flag=st.booleans())


@settings(max_examples=80, deadline=None)
@given(st.lists(CALLS, min_size=1, max_size=7).flatmap(lambda calls: st.tuples(st.just(calls), st.permutations(calls))))
def test_the_order_of_the_calls_does_not_matter(orders):
    assert infer(orders[0], Hints()) == infer(orders[1], Hints())


def test_the_sizes_of_one_or_two_real_calls_settle_nothing():
    calls = [call((4, 3), "test", x=(4, 4)), call((5, 3), "test", x=(5, 5))]
    assert results(calls[:1]) == results(calls) == [((), ("?", "?"))]


def test_one_real_call_against_a_formula_unsettles_it():
    calls = [call((n,), x=(n,)) for n in (3, 5, 8, 9)]
    assert results(calls) == [((), ("n",))]
    assert results([*calls, call((1000,), "test", x=(4000,))]) == [((), ("?",))]


def test_a_number_is_unknown_while_a_parameter_that_never_changed_may_set_it():
    assert results([call((n, 6), x=(n,), bins=5) for n in (3, 8, 9)]) == [((), ("n", "?"))]
    assert results([call((n, 6), x=(n,), bins=n % 3) for n in (3, 8, 9)]) == [((), ("n", "6"))]


def test_the_default_case_comes_first_and_names_only_the_option_that_decides():
    sizes = [(3, 7), (5, 7), (3, 9), (4, 2)]
    calls = [
        call((m if flip else n,), x=(n, m), flip=flip, loud=loud)
        for n, m in sizes
        for flip in (True, False)
        for loud in (True, False)
    ]
    assert results(calls) == [((("flip", "False"),), ("n",)), ((("flip", "True"),), ("m",))]


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("*batch, rows, _ = x.shape", {("x", -2): "rows"}),
        ("x = np.asarray(x); n, last = len(x), x.size(-1)", {("x", 0): "n", ("x", -1): "last"}),
        ("x = x.T; rows, columns = x.shape", {}),
    ],
)
def test_the_names_that_code_gives_to_axes(body, names):
    assert axis_names(ast.parse(f"def f(x): {body}").body[0]) == names


def test_many_axes_are_open_until_other_ranks_have_been_tried():
    made = [call((n,), x=(n, 4, 2), y=(n, 4)) for n in (3, 5)]
    assert infer(made, Hints()).open_ranks == ("x",)
    assert infer([*made, replace(made[0], change=Change("ranks", ""))], Hints()).open_ranks == ()
