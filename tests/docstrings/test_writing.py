import pytest

from seqcli.docstrings.contract import Contract
from seqcli.docstrings.sections.reader import read_doc
from seqcli.docstrings.writing.additions import Addition
from seqcli.docstrings.writing.habits import Habits
from seqcli.docstrings.writing.layout import Frame
from seqcli.docstrings.writing.writer import is_missing, write_shapes
from seqcli.plans.signature import Parameter


def given(name, *axes):
    return Addition("input", name, ((axes, ()),))


def result(*axes, member=None):
    return Addition("result", "", ((axes, ()),), member)


X, OUT = given("x", "n", "m"), result("n")
PAIR = [result("n", member=(0, 2)), result("m", "2", member=(1, 2))]
PADDED = Addition("result", "", ((("n",), (("pad", "False"),)), (("n + 2",), (("pad", "True"),))))
NUMPY = "S.\n\nParameters\n----------\n"
GOOGLE = "S.\n\nArgs:\n    a: A thing.\n"


def write(text, additions, project=(), names="x", width=79, indent=""):
    parameters = [Parameter(name, "either", default or None) for name, _, default in map(split, names.split())]
    habits = Habits(map(read_doc, project))
    written = write_shapes(read_doc(text), parameters, additions, habits, Frame(indent, '"""', width))
    again = Contract(read_doc(written.text))
    assert not any(is_missing(each, again, parameters) for each in written.claims)
    return written


def split(word):
    return word.partition("=")


def check(marked, additions, **options):
    """What stands between « and » is to be added."""
    parts = marked.replace("»", "«").split("«")
    written = write("".join(parts[::2]), additions, **options)
    assert (written.text, written.left) == ("".join(parts), {})


@pytest.mark.parametrize(
    "marked",
    [
        NUMPY + "x : ndarray« of shape (n, m)»\n    Rows.\n\nReturns\n-------\nndarray« of shape (n,)»\n    Sums.\n",
        NUMPY + "x : array of int« of shape (n, m)», optional\n«\nReturns\n-------\nndarray of shape (n,)\n»",
        NUMPY
        + "x« : ndarray of shape (n, m)»\n    Rows.\n\n«Returns\n-------\nndarray of shape (n,)\n\n»Notes\n-----\nN.",
        "S.\n\nArgs:\n    x (Tensor): Rows«, with shape (n, m)».\n\nReturns:\n    Tensor: Sums«, with shape (n,)»\n",
        "S.\n\nArgs:\n    x: Rows. Any will do.« It has shape (n, m).»\n«\nReturns:\n    Array of shape (n,).\n»",
        "S.\n\n:param x: Rows«, with shape (n, m)».\n:returns: The array« with shape (n,)».\n",
        "S.\n\n:param x: Rows«, with shape (n, m)».\n:type x: array\n«:returns: Array of shape (n,).\n»",
        "S.\n\n«:param x: Array of shape (n, m).\n:returns: Array of shape (n,).\n»:raises OSError: Never.\n",
        "S.\n\n## Args\n\n- `x`: Rows«, with shape `(n, m)`».\n«\n## Returns\n\nArray of shape `(n,)`.\n»",
        "S.«\n\nParameters\n----------\nx : ndarray of shape (n, m)\n\nReturns\n-------\nndarray of shape (n,)\n»",
    ],
)
def test_each_dialect(marked):
    check(marked, [X, OUT])


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("np.ndarray, shape=(k,3)", "array«, shape=(n,m)»"),
        ("(k, 3) ndarray", "«(n, m) »array"),
        ("[k, 3] array", "«[n, m] »array"),
        ("array [shape=(k, 3)]", "array« [shape=(n, m)]»"),
        ("array with shape ``(k, 3)``", "array« with shape ``(n, m)``»"),
    ],
)
def test_the_projects_type_lines(theirs, ours):
    check(f"{NUMPY}x : {ours}\n", [X], project=[f"{NUMPY}a : {theirs}\n"])


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("Some, with shape :math:`(*, D)`.", r"Rows«, with shape :math:`(*, \text{n\_days})`»."),
        ("Some. Shape: [k, 3].", "Rows«. Shape: [..., n_days]»."),
        ("An array of shape ``(k, 3)``.", "Rows«, of shape ``(..., n_days)``»."),
    ],
)
def test_the_projects_prose(theirs, ours):
    check(f"S.\n\nArgs:\n    x: {ours}\n", [given("x", "...", "n_days")], project=[f"S.\n\nArgs:\n    a: {theirs}\n"])


def test_a_new_section_follows_the_project():
    marked = "S.«\n\n\tArguments:\n\t\tx: Tensor of shape (n, m).\n\t»"
    check(marked, [X], project=["S.\n\nArguments:\n  a: A tensor.\n"], indent="\t")


def test_a_new_list_of_parameters_is_complete():
    check("S.«\n\nParameters\n----------\nk : int, optional\nx : ndarray of shape (n, m)\n»", [X], names="k=3 x")
    check("S.«\n\nShape:\n    x: Array of shape (n, m).\n»", [X], names="x k", project=[GOOGLE])


def test_a_new_entry_stands_where_the_signature_has_it():
    check("S.\n\nArgs:\n    a: A.\n«    x: Array of shape (n, m).\n»    b: B.\n", [X], names="a x b")
    check(f"{NUMPY}a : int\n\nb : int\n«\nx : ndarray of shape (n, m)\n»", [X], names="a b x")


def test_tuples():
    check("S.\n\nReturns\n-------\na : array« of shape (n,)»\nb : array« of shape (m, 2)»\n", PAIR)
    check("S.\n\nReturns:\n    A pair of sums«, with shapes (n,) and (m, 2)».\n", PAIR)
    check("S.\n\nReturns:\n    Sums and ends«, as a tuple with shapes (n,) and (m, 2)».\n", PAIR)
    check(GOOGLE + "«\nReturns:\n    A tuple with shapes (n,) and (m, 2).\n»", PAIR)


def test_two_cases():
    check("S.\n\nReturns:\n    Sums«, with shape (n,) if ``pad=False``, or (n + 2,) otherwise».\n", [PADDED])
    ranks = Addition("result", "", ((("n",), (("x.ndim", "1"),)), (("n", "m"), (("x.ndim", "2"),))))
    check("S.\n\nReturns:\n    Sums«, with shape (n,) if ``x`` is 1-D, or (n, m) if ``x`` is 2-D».\n", [ranks])


def test_wrapping():
    check("S.\n\nArgs:\n    x: All of the rows«, with\n        shape (n, m)».\n", [X], width=30)
    check(f"{NUMPY}x : ndarray, optional\n    Rows«, with shape (n, m)».\n", [X], width=30)


@pytest.mark.parametrize(
    "words", ["The (x, y) points", "Speeds [m/s]", "Shares of [0 1]", "Values of P(X)", "Rows (see Notes)"]
)
def test_brackets_without_sizes_are_no_shape(words):
    check(f"S.\n\nArgs:\n    x: {words}«, with shape (n, m)».\n", [X])


def test_a_type_that_is_a_phrase_gets_no_shape_at_its_end():
    check(f"{NUMPY}x : one for each day\n    Takings«, with shape (n, m)».\n", [X])


def test_a_shared_entry():
    check(f"{NUMPY}x, y : array« of shape (n, m)»\n", [X, given("y", "n", "m")], names="x y")
    written = write(f"{NUMPY}x, y : array\n", [X, given("y", "n")], names="x y")
    assert not written.insertions
    assert "shares its entry" in written.left[X]


@pytest.mark.parametrize(
    ("text", "addition", "why"),
    [
        (f"{NUMPY}x : [n, m}} array\n", X, "speaks of a shape"),
        *(
            (f"S.\n\nArgs:\n    x: {each} vectors.\n", X, "speaks of")
            for each in ("[N; 3]", "``[T]``", "|H, W, 3|", "[nc dim dim]")
        ),
        (f"{NUMPY}x : n*t float array\n", X, "speaks of a shape"),
        ("S.\n\nReturns:\n    sums: The sums.\n    mask: True where the point\n    is kept.\n", PAIR[1], "no place"),
        ("S.\n\nArgs:\n    x: One of:\n\n        - rows\n        - columns\n", X, "no place"),
        ("S.\n\nReturns\n-------\na : array\nb : array\n", OUT, "lists 2 results"),
        (f"{NUMPY}x : float > 0, optional\n", X, "is no array"),
        ("S.\n\nReturns:\n    Sums and ends.\n", PAIR[0], "an entry each"),
    ],
)
def test_what_is_left_alone(text, addition, why):
    written = write(text, [addition])
    assert written.text == text
    assert why in written.left[addition]
