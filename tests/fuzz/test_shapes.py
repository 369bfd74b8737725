from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from seqcli.docstrings.claims.comments import commented_shapes
from seqcli.docstrings.claims.reader import read_claims
from seqcli.docstrings.sections.reader import read_doc
from seqcli.shapes.conditions import parse_condition
from seqcli.shapes.expressions import Array, Unknown, parse_expression
from seqcli.shapes.notation import unmarked
from seqcli.shapes.scope import Scope
from seqcli.shapes.shape import parse_shapes, spliced
from seqcli.shapes.unify import bind_input, compare, evaluated

VALUES = {"k": 3, "zero": 0, "rate": 0.5, "flag": True, "mode": "a", "out": None, "size": (2, 3), "x": Array((2, 3))}
VALUES |= {"huge": 2**70, "inf": float("inf"), "nan": float("nan"), "words": ("a", "b"), "empty": ()}
ATOMS = st.sampled_from([*VALUES, "N", "T", "d_1", "0", "1", "2", "99", "1.5", "1e999", "1j", "'a'", "None", "..."])
FORMS = [
    *(f"{{}} {sign} {{}}" for sign in ("+", "-", "*", "/", "//", "%", "**", "<", "==", "in", "and", "or")),
    *(f"{name}({{}})" for name in ("floor", "ceil", "int", "round", "abs", "len", "min", "max", "sum", "prod")),
    *("({})", "({},)", "({}, {})", "-{}", "not {}", "{}[{}]", "{}[{}:]", "{}.shape", "{}.size({})", "{}.numel()"),
    *("round({}, {})", "int({}, {})", "max({}, {})", "{} if {} else 1", r"\frac{{{}}}{{{}}}", r"\lfloor {} \rfloor"),
]
FORMULAS = st.recursive(ATOMS, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=6)
AXES = FORMULAS | st.sampled_from(["*", "...", "*size", "[k,] N", "d_1, ..., d_K", "*x.shape", "time steps", ""])
INSIDES = st.lists(AXES | st.text(max_size=3), max_size=4).map(", ".join)
WORDS = [
    *("array of shape ", "list of ", "tuple ", "same shape as x", "scalar", "float", " or ", " and ", " if ", " when "),
    *(" otherwise ", " unless ", "flag is True", "mode is 'a'", ", where N = ", " where T is ", "N = N - 1", "T = "),
    *(
        "x.shape",
        " + ",
        ":math:`",
        "\n        ",
        "\n\n        .. math:: ",
        "\n        - ",
        ". ",
        ", ",
        "  # ",
        "\u00b2",
    ),
    *"()[]{}`\\$*'_",
]
PROSE = st.lists(st.sampled_from(WORDS) | FORMULAS | INSIDES.map("shape ({})".format), max_size=8).map("".join)
STYLES = [
    "Parameters\n----------\nx : {}\n    {}\n\nReturns\n-------\ny : {}\n    {}",
    "Args:\n    x ({}): {}\n\nReturns:\n    {}\n\nAttributes:\n    w: {}",
    "{}\n\nShape:\n    - Input: {}\n    - Output: {}\n    - state: {}",
    "Inputs:\n    - **x**: {}\n\nOutputs: {}\n    - **y**: {}\n\n{}",
    ":param x: {}\n:type x: {}\n:return: {}\n:rtype: {}",
    "Return an {} {}\n\n>>> y = f(x)  # {}\n>>> y  # shape {}",
]
DOCSTRINGS = st.builds(str.format, st.sampled_from(STYLES), PROSE, PROSE, PROSE, PROSE)
SIZES = st.lists(st.integers(0, 4), max_size=4).map(tuple)


def check_matching(shape, sizes, scope):
    assert evaluated(shape, scope).startswith("(")
    assert not compare(shape, sizes, scope).fits or shape.rank in (None, len(sizes))
    for bound in bind_input(shape, sizes, scope):
        assert shape.rank in (None, len(sizes))
        assert scope.sizes.items() <= bound.sizes.items()


@given(FORMULAS)
def test_a_formula_has_a_value_or_is_unknown(text):
    scope = Scope({"N": 2}, values=VALUES)
    assert scope.holds(parse_condition(text)) in (True, False, None)
    if expression := parse_expression(text):
        with suppress(Unknown):
            expression.value(scope.lookup)
        assert scope.holds(expression) in (True, False, None)


@given(INSIDES, SIZES)
def test_any_shape_can_be_matched(text, sizes):
    for shape in filter(None, (*parse_shapes(text), spliced(f"x.shape + ({text})"))):
        check_matching(shape, sizes, Scope({"N": 2}, values=VALUES))


@given(DOCSTRINGS, SIZES)
@example("Returns\n-------\ny : array of shape (nan[N],)", (0,))
@example("Returns\n-------\ny : array of shape (inf[N],)", (0,))
def test_any_claim_points_into_its_docstring_and_can_be_matched(text, sizes):
    assert len(unmarked(text)) == len(text)
    claims = read_claims(read_doc(text))
    scope = Scope(definitions=claims.definitions, values=VALUES)
    for claim in claims:
        for fragment in (claim.at, *(each.at for each in claim.alternatives)):
            assert fragment.text and text[fragment.start : fragment.end] == fragment.text
        for alternative in claim.alternatives:
            assert scope.holds(alternative.condition) in (True, False, None)
            check_matching(alternative.shape, sizes, scope)
    for start, end in (each.span for group in claims.definitions.values() for each in group):
        assert 0 <= start <= end <= len(text)
    for comment in commented_shapes(text):
        assert text[slice(*comment.span)] in comment.line
