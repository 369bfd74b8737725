"""Each doubt by its name, and each way in which a claim is only partial, on calls that are written out by hand."""

import ast
import textwrap
from dataclasses import replace

import pytest

from seqcli.docstrings.contract import Contract
from seqcli.docstrings.sections.reader import read_doc
from seqcli.evidence.calls import Call, Change
from seqcli.evidence.values import Value
from seqcli.judge.exits import exits_of
from seqcli.judge.judgement import judge
from seqcli.judge.reasons import Why

SETTINGS = [(7, 5), (11, 13)]
N_D = "Array of shape (N, D)."


def value(shape):
    if isinstance(shape, list):
        return Value("sequence", "tuple", length=len(shape), items=tuple(map(value, shape)))
    if isinstance(shape, tuple):
        return Value("array", "ndarray", shape, "float64")
    return Value({str: "text", type(None): "none"}.get(type(shape), "number"), "", literal=shape)


def call(x, result, change="size", default=(), **options):
    arguments = {name: value(each) for name, each in {"x": x, **options}.items()}
    changed = tuple(name for name in options if name not in default)
    made = Call("f", "call", "probe", arguments, ("x", *changed), changed=changed, result=value(result))
    return replace(made, change=Change(change))


def calls(rule, fields=None, **options):
    made = [call(x, rule(*x), change, **options) for x in SETTINGS for change in ("size", "values")]
    return [replace(each, **fields or {}) for each in made]


def same(n, d):
    return n, d


def doc(returns=N_D, takes=N_D, option="", more=""):
    return f"Do it.\n\nArgs:\n    x: {takes}\n    {option}\n\nReturns:\n    {returns}\n{more}"


def refused(shapes, accepted, **fields):
    changes = [Change("refused shape", "x", accepted=value(accepted(*x))) for x in shapes]
    return [replace(call(x, None), error="No", change=c, **fields) for x, c in zip(shapes, changes, strict=True)]


def returned(rule, **options):
    records = [
        (each, Value("object", "Box", items=(each.result,), fields=("held",))) for each in calls(rule, **options)
    ]
    sizes = [dict(zip("ND", each.arguments["x"].shape, strict=True)) for each, _ in records]
    return [replace(c, role="returned", result=box, sizes=s) for (c, box), s in zip(records, sizes, strict=True)]


def reasons(text, made, code=""):
    lines = textwrap.dedent(code).split("\n")
    exits = list(exits_of(ast.parse("\n".join(lines)).body[0], lambda number: lines[number - 1])) if code else []
    judgement = judge(Contract(read_doc(text)), made, {}, (), exits)
    return [(each.status, each.reason) for each in (*judgement.outputs.values(), *judgement.inputs.values())]


BOX = f"A box.\n\nAttributes:\n    held: {N_D}\n"
PAIR = "a: Array of shape (N, k).\n    b: Array of shape (N, k)."
LABELS = {"y": Value("array", "ndarray", (3,), "int64")}
DOUBTS = {
    Why.INNER_CALL: (doc(), calls(lambda n, d: (d, n), {"role": "inner"})),
    Why.GUESSED_RANK: (doc(), calls(lambda n, d: (n,), {"guessed": ("y",)})),
    Why.NO_SECOND_SETTING: (doc(), [call((7, 5), (7,))]),
    Why.SMALL_INPUT: (doc("Array of shape (N, 20)."), calls(same)),
    Why.SIZE_ONE: (doc(), [*calls(same), call((7, 1), (7,), "one")]),
    Why.SOMETIMES_HOLDS: (doc(), calls(lambda n, d: (min(n, 9), d), {"origin": "example"})),
    Why.VALUES_DECIDE: (doc(), [call((7, 5), (4, 5)), call((7, 5), (2, 5), "values"), call((11, 13), (6, 13))]),
    Why.LABELS_DECIDE: (doc(), [replace(c, arguments=c.arguments | LABELS) for c in calls(lambda n, d: (n, 3))]),
    Why.EMPTY: (doc(), [*calls(same), call((7, 5), (0,), "values")]),
    Why.OTHER_RANK: (
        doc("Array of shape (2,).", "Any."),
        [call((7,), (2,)), call((7, 5), (7, 2)), call((9, 4), (9, 2))],
    ),
    Why.UNDER_OPTION: (doc(option="loop: Whatever."), calls(lambda n, d: (n + 1, d), loop=True)),
    Why.OTHER_OPTION_VALUE: (
        doc(option="loop: Whatever."),
        calls(lambda n, d: (n + 1, d), loop=True, default=["loop"]) + calls(same, loop=False),
    ),
    Why.EMPTY_INSTANCE: (doc(), calls(lambda n, d: None, {"class_name": "C", "exit": 1}), "def f(s): return s.held"),
    Why.SHAPED_LATER: (BOX, [Call("f", "construct", "probe", attributes={"held": value(())})]),
    Why.CANDIDATE: (doc("The grid (D x N)."), calls(same)),
    Why.CANDIDATE_INPUT: (doc("Array of shape (D, N).", "The grid (N x D)."), calls(same)),
    Why.CANDIDATE_UNFIT: (doc("Any.", "The grid (N x 3)."), calls(same, {"origin": "example"})),
    Why.UNREAD_WORDS: (doc("Array of shape (N,), except on Sundays."), calls(same)),
    Why.UNREAD_CONDITION: (doc("Shape (N,) if the sun shines, otherwise (D,)."), calls(same)),
    Why.UNREAD_PRECONDITION: (
        doc("Array of shape (N // 2, D).", more="\nNote:\n    No odd sizes."),
        calls(lambda n, d: (n // 2 + 1, d)),
    ),
    Why.SPECIAL_CASE: (doc("Array of shape (N,). For several columns, it has one more axis."), calls(same)),
    Why.WARNS_OF_ONE: (
        doc("Array of shape (B, D).", "Array of shape (B, D).", more="\nNote:\n    A batch of one differs."),
        [*calls(same), call((1, 5), (5,), "one")],
    ),
    Why.ALSO_MENTIONED: (doc("Array of shape (N,). Old code gave shape (a, b)."), calls(same)),
    Why.ONE_ITEM: (doc("One vector of shape (D,) per row."), calls(same)),
    Why.SEVERAL_AXES: (doc("Array of shape (N, dims)."), calls(lambda n, d: (n, 2, 3))),
    Why.COMPONENTS: (doc("np.ndarray: [w, y, z]"), calls(lambda n, d: (3,))),
    Why.NAMES_OF_AXES: (doc(*["Array of shape (channel, time)."] * 2), calls(lambda n, d: (n, 2 * d))),
    Why.NO_BATCH: (doc("Array of shape (B, N, D)."), calls(same)),
    Why.STAR_NOT_EMPTY: (doc("Any.", "Array of shape (*, N, D)."), refused(SETTINGS, lambda n, d: (2, n, d))),
    Why.OTHER_MEANING: (BOX, returned(lambda n, d: (n + 1, d))),
    Why.MAKERS_OPTION: (BOX, returned(lambda n, d: (n,), flat=True)),
    Why.OTHER_SECTION: (doc("Array of shape (N,).", more="\nShape:\n    - Output: (N, D)\n"), calls(same)),
    Why.OTHER_ENTRY: (doc(PAIR), calls(lambda n, d: [(n, 2), (n, 3)])),
    Why.ANY_SIZE: (doc(PAIR.replace("k", "D")), calls(lambda n, d: [(2 * n, d), (n + 1, d)])),
    Why.AXIS_IS_NO_ARGUMENT: (doc("Any.", option="D: A count."), calls(same, D=3)),
}


def test_every_doubt_about_a_shape_has_a_case():
    names = list(Why)
    assert set(DOUBTS) == set(names[: names.index(Why.NO_SIZE)])


@pytest.mark.parametrize("why", DOUBTS, ids=lambda why: why.name)
def test_a_doubt_keeps_a_break_from_being_an_error(why):
    assert {
        reason and reason.why for status, reason in reasons(*DOUBTS[why]) if status in ("disputed", "contradicted")
    } == {why}


@pytest.mark.parametrize(
    ("returns", "takes"), [("(N, D)", "(N, D)"), ("(N, n_steps)", "(N, n_steps)"), ("(row, time)", "(channel, time)")]
)
def test_a_symbol_or_a_word_in_another_shape_is_a_size(returns, takes):
    text = doc(f"Array of shape {returns}.", f"Array of shape {takes}.")
    assert reasons(text, calls(lambda n, d: (n, 2 * d)))[0] == ("contradicted", None)


def test_a_method_that_has_lost_its_return_is_an_error():
    made = calls(lambda n, d: None, {"class_name": "C"})
    assert reasons(doc(), made, "def f(self):\n    self.held.copy()")[0] == ("contradicted", None)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("If True, the batch axis of the input comes first.", "contradicted"),
        ("If True, the output is transposed too.", "disputed"),
        ("If True, the input is turned, and so is what you get back.", "disputed"),
        ("If True, both sides have their axes swapped.", "disputed"),
    ],
)
def test_a_layout_flag_is_overlooked_only_if_it_speaks_of_the_input_alone(words, expected):
    text = doc(takes="Array of shape (D, N) if turned is True, otherwise (N, D).", option=f"turned: {words}")
    made = calls(same, turned=False, default=["turned"]) + calls(same, turned=True)
    assert reasons(text, made)[0][0] == expected


@pytest.mark.parametrize("name", ["axis", "along"])
def test_a_count_that_exchanges_axes_is_only_disputed_whatever_its_name(name):
    made = calls(same, default=[name], **{name: 0}) + calls(lambda n, d: (d, n), **{name: 1})
    assert reasons(doc(option=f"{name}: Where the rows end up."), made)[0][0] == "disputed"


def test_a_result_may_have_its_second_shape_where_another_input_binds_the_first():
    either = "Array of shape (N, D) or (D,)."
    made = [call(x[start:], x[start:], y=x) for x in SETTINGS for start in (0, 1)]
    assert reasons(doc(either, either, f"y: {N_D}"), made)[0] == ("verified", None)


@pytest.mark.parametrize(
    ("returns", "branch", "expected"),
    [
        (N_D, "if flat:\n        return x.T", "partial"),
        (N_D, "if flat:\n        return", "partial"),
        (N_D, "if flat:  # pragma: no cover\n        return x.T", "verified"),
        (N_D, "if flat:\n        return x.T  # pragma: no cover", "verified"),
        (N_D, "try: x\n    except KeyError:  # pragma: no cover\n        return x.T", "verified"),
        (N_D, "def inner():\n        return x.T", "verified"),
        ("Array of shape (N, D), or None.", "if flat:\n        return", "verified"),
        ("Array of shape (N, D) if flat is False.", "if flat is True:\n        return 0", "verified"),
        ("Array of shape (N, D) if flat is False.", "if not flat and x.any():\n        return 0", "partial"),
    ],
)
def test_a_return_that_can_give_the_value_has_to_be_reached(returns, branch, expected):
    code = f"def f(x, flat=False):\n    {branch}\n    return x"
    made = calls(same, {"exit": 1 if "inner" in branch else 2}, flat=False, default=["flat"])
    (status, reason), of_input = reasons(doc(returns), made, code)
    assert (status, of_input) == (expected, ("verified", None))
    assert reason == (Why.UNREACHED_RETURN(3) if expected == "partial" else None)


def test_a_result_that_is_no_array_in_some_calls_is_not_verified():
    usual = [call(x, "text") for x in SETTINGS]
    assert reasons(doc(), [*usual, *(call(x, x, "values") for x in SETTINGS)])[0][0] == "unchecked"
    assert reasons(doc(), [*calls(same), call((7, 5), "text", short=True)])[0][0] == "partial"


def test_an_option_under_which_two_axes_were_equal_is_untried():
    ((status, reason), _) = reasons(doc(), [*calls(same), call((5, 5), (5, 5), turned=True)])
    assert (status, reason.why) == ("partial", Why.RIVAL_UNDER_OPTION)


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        (lambda d: {"zones": d, "sensors": 2}, None),
        (lambda d: {"zones": 2, "sensors": d}, Why.NOT_AT_CLASS_SIZE("zones")),
        (lambda d: {"zones": d, "sensors": d}, Why.SIZES_ALIKE("zones", "sensors")),
    ],
)
def test_an_input_is_verified_only_at_the_size_that_its_class_gives(sizes, expected):
    made = [replace(call(x, None), instance_sizes=sizes(x[1])) for x in [(7, 5), (11, 13)]]
    assert reasons(doc("Any.", "Array of shape (N, zones)."), made) == [
        ("partial" if expected else "verified", expected)
    ]


def test_an_input_that_is_refused_at_the_size_that_its_class_gives_is_an_error():
    text, made = doc("Any.", "Array of shape (N, zones)."), []
    for n, zones in SETTINGS:
        sizes = {"zones": zones, "sensors": 3}
        made += [replace(call((n, 3), None), instance_sizes=sizes)]
        made += refused([(n, zones)], lambda n, d: (n, 3), instance_sizes=sizes)
    assert reasons(text, made) == [("contradicted", None)]


def test_brackets_with_no_known_size_may_list_types():
    text = "Do it.\n\nParameters\n----------\nx : (N, D) ndarray\n\nReturns\n-------\nwind : (a.Speed, a.Speed)\n"
    assert reasons(text, calls(lambda n, d: (2,)))[0] == ("disputed", Why.COMPONENTS())


def test_a_parameter_that_gives_no_size_may_stand_for_no_axis():
    text = doc("Array of shape (sizes, N).", option="*sizes: The leading axes.")
    assert reasons(text, calls(lambda n, d: (n,)))[0] == ("disputed", Why.SEVERAL_AXES("sizes"))


@pytest.mark.parametrize(
    ("takes", "expected"),
    [("(X, Y) ndarray", ("disputed", Why.COMPONENTS())), ("Array of shape (X, Y).", ("contradicted", None))],
)
def test_bare_brackets_may_list_the_components_of_an_input(takes, expected):
    text = f"Do it.\n\nParameters\n----------\nx : {takes}\n    A place.\n"
    assert reasons(text, refused(SETTINGS, lambda n, d: (d,))) == [expected]


@pytest.mark.parametrize(
    ("returns", "rule", "expected"),
    [
        ("The grid (N x D).", same, ["verified"]),
        ("The grid (N x D).", lambda n, d: (n,), ["disputed"]),
        ("A vector of length N.", lambda n, d: (n,), ["verified"]),
        ("A vector of length N.", lambda n, d: (d,), ["disputed"]),
        ("The counts (N, D).", lambda n, d: [n, d], []),
        ("The counts (N, D).", lambda n, d: (2,), []),
        ("The area, N x D.", lambda n, d: n * d, []),
    ],
)
def test_calls_tell_whether_a_candidate_is_a_claim(returns, rule, expected):
    assert [status for status, _ in reasons(doc(returns), calls(rule))[:-1]] == expected


def test_a_length_leaves_further_axes_open():
    assert reasons(doc("An array of length N."), calls(same))[0][0] not in ("disputed", "contradicted")


@pytest.mark.parametrize(
    ("returns", "count"), [("The grid (N, 3).", 1), ("The array, K x 3.", 1), ("The grid, K x 3.", 0)]
)
def test_without_a_call_a_candidate_needs_an_array_type_or_a_shared_name(returns, count):
    assert [status for status, _ in reasons(doc(returns), [])[:-1]] == ["unchecked"] * count


@pytest.mark.parametrize(
    ("remark", "status"), [("", "contradicted"), (" If it has further axes, each slice is done apart.", "disputed")]
)
def test_a_batch_that_the_result_leaves_out_may_be_told_of_once_for_all(remark, status):
    text = doc(takes="Array of shape (..., N, D).").replace("Do it.", f"Do it.{remark}")
    made = [call((*lead, *x), (*lead, *x), c) for lead in ((), (3,)) for x in SETTINGS for c in ("size", "values")]
    assert reasons(text, made)[0][0] == status


def test_a_result_is_partial_until_an_option_that_is_a_shape_has_had_a_value():
    text, unset = doc(option="out_shape: What to crop to."), calls(same, out_shape=None, default=["out_shape"])
    assert reasons(text, unset) == [("partial", Why.SHAPE_NEVER_GIVEN("out_shape")), ("verified", None)]
    assert reasons(text, [*unset, call((7, 5), (7, 5), out_shape=[7, 5])])[0] == ("verified", None)
