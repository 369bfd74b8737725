"""The rules that need probes: copies, promises, choices and dtypes."""

import subprocess
import sys

import pytest

from seqcli.judge.reasons import Why


def function(signature, doc, body, imports="import numpy as np"):
    return f'{imports}\n\n\ndef f({signature}):\n    """{doc}\n    """\n    {body}\n'


def google(lead, *arguments, returns=""):
    listed = "".join(f"\n        {each}" for each in arguments)
    return f"{lead}\n\n    Args:{listed}" + (returns and f"\n\n    Returns:\n        {returns}")


def numpydoc(lead, parameter, returns):
    return f"{lead}\n\n    Parameters\n    ----------\n    {parameter}\n\n    Returns\n    -------\n    {returns}"


def layer(
    note, turn, imports="import numpy as np", base="object", method="__call__", option="batch_first", default=False
):
    return f'''{imports}


class Total({base}):
    """Sum over time.

    Args:
        {option}: {note}

    Shape:
        - Input: (T, N, C) when ``{option}={default}``, otherwise (N, T, C)
        - Output: (N, C)
    """

    def __init__(self, {option}={default}):
        super().__init__()
        self.turns = {option} != {default}

    def {method}(self, input):
        return ({turn} if self.turns else input).sum(0)
'''


def scan(note):
    doc = google(
        "Scan.", "x: Array of shape (T, N, C), or (N, T, C) if layout is 'NTC'.", f"layout: 'TNC' or 'NTC'. {note}"
    )
    return function("x, layout='TNC'", doc, "return x + 1, x.sum(axis=layout.index('T'))[None]")


def turning(option, usual, other, entry, turn="x.swapaxes(0, 1)"):
    data = f"x : ndarray of shape ({', '.join(usual)}), or ({', '.join(other)}) if {option} is '{other}'"
    doc = numpydoc("Sum.", f"{data}\n    {entry}", "float\n        The total cost.")
    return function(f"x, {option}='{usual}'", doc, f"return (x if {option} == '{usual}' else {turn} * 1).sum()")


ROWS = "x: Array of shape (N, C)."
IMAGES = "x: Images of shape (N, C, H, W), or (N, H, W, C) if data_format is 'NHWC'."
INDEX = "index: Array of shape (K,). The data type is"
ONLY_INT32 = "if index.dtype != np.int32:\n        raise TypeError('wrong index type')\n    return x[index]"
FOLDED = "return x.reshape(2, 3) if x.size == 6 else x.reshape(-1, 2, 3)"
FAULTS = [
    ("DTY101", function("x", google("Rank.", ROWS, returns="order (np.ndarray(int)): The ranks."), "return x * 2")),
    ("LAY101", layer("Whether the batch comes first.", "np.array(input.swapaxes(0, 1), order='C')")),
    ("LAY101", layer("Whether time comes first.", "input.swapaxes(0, 1) * 1", option="time_major", default=True)),
    (
        "LAY101",
        function(
            "x, data_format='NCHW'",
            google("Pool.", IMAGES, "data_format: 'NCHW' or 'NHWC'."),
            "return (x if data_format == 'NCHW' else np.moveaxis(x, 3, 1) + 0).max(axis=(2, 3))",
        ),
    ),
    ("LAY102", function("x", google("Turn the rows round, without copying.", ROWS), "return x[::-1].copy()")),
    ("LAY102", function("x", google("Flatten.", ROWS, returns="A view of `x`."), "return x.reshape(-1)")),
    ("LAY102", function("x", google("Double the rows in place.", ROWS), "x = x * 2\n    return x")),
    ("LAY102", function("x, inplace=False", google("Negate.", ROWS, "inplace: If True, work in-place."), "return -x")),
    ("LAY102", function("x", "Return a view of the first column.\n\n    :param x: a 2-D array", "return x[:, [0]]")),
    ("LAY104", scan("All inputs and outputs use this layout.")),
    (
        "SIG104",
        function(
            "x, mode='edge'",
            numpydoc("Pad.", "x : ndarray\n    mode : {'edge', 'mirror'}", "ndarray"),
            "return np.pad(x, 1, mode)",
        ),
    ),
    (
        "DTY101",
        function("x", numpydoc("Rank.", "x : ndarray of shape (n,)", "ndarray, dtype=int32"), "return x.argsort()"),
    ),
    ("DTY101", function("x", google("Scale.", ROWS, returns="Has the same dtype as `x`."), "return x * np.ones(1)")),
    ("DTY101", function("x", google("Mark.", ROWS, returns="np.ndarray: A boolean mask."), "return (x > 0) * 1.0")),
    (
        "DTY101",
        function("x", "Round.\n\n    :param x: array of shape (n,)\n    :returns: an int64 array", "return x.round()"),
    ),
    ("DTY102", function("x, index", google("Pick.", ROWS, f"{INDEX} int32 or int64."), ONLY_INT32)),
    ("DTY102", function("x, index", google("Pick.", ROWS, f"{INDEX} int64."), ONLY_INT32)),
    ("LAY101", turning("layout", "TNC", "NTC", "layout : str")),
    ("LAY101", turning("fmt", "CHW", "HWC", "fmt : {'CHW', 'HWC'}", "np.moveaxis(x, 2, 0)")),
    ("LAY101", turning("layout", "TNC", "NTC", "layout : {'TNC', 'NTC'}\n        Both are equally efficient.")),
    ("LAY102", function("x", google("In-place ReLU.", ROWS), "return np.maximum(x, 0)")),
    ("LAY102", function("x", google("Double the rows in place.", ROWS), "x = x * 2")),
    ("LAY102", function("x", google("Give the last row. It doesn't copy.", ROWS), "return x[-1].copy()")),
    ("LAY102", function("x", google("Return a view, so it can be edited.", ROWS), "return x.astype('f4')")),
    ("LAY102", function("x, copy=True", google("Negate.", ROWS, "copy: Set to False to work in place."), "return -x")),
    ("DTY101", function("x", google("Return the best columns as an int32 array.", ROWS), "return x.argmax(1)")),
    ("DTY101", function("x", google("Scale.", ROWS, returns="A uint8 image, from 0 to 255."), "return x * 255")),
    ("DTY101", function("x", google("Scale.", ROWS, returns="An array of 32-bit floats."), "return x * 2")),
    (
        "DTY102",
        function("x", google("Floor.", "x (ndarray): Real or complex rows of shape (N, C)."), "return np.floor(x)"),
    ),
    (
        "DTY102",
        function("x", google("Invert.", f"{ROWS} Its dtype is float16 or float64."), "return np.linalg.pinv(x)"),
    ),
    (
        "DTY102",
        function(
            "x, index", google("Pick.", ROWS, f"{INDEX} int32 or int64."), ONLY_INT32.replace("index type", "kind")
        ),
    ),
    (
        "LAY101",
        layer("Whether the batch comes first. Default: False", "input.swapaxes(0, 1) * 1")
        .replace("self, batch_first=False", "self, *args, **kwargs")
        .replace("batch_first != False", "kwargs.get('batch_first')"),
    ),
]
TRUE = [
    function("x", google("Fold a batch. A batch of one is a single sample.", "x: Of shape (batch, 6)."), FOLDED),
    function(
        "index, x",
        google("Look up.", "index (LongTensor): Of shape (N,).", "x: Array of shape (N,).")
        + "\n\n    >>> f(np.ones(3), np.zeros(3, int))\n    array([1., 1., 1.])",
        "assert index.dtype != x.dtype\n    return index[x] if x.dtype == int else x[index]",
    ),
    function(
        "x, how='sum', fast=True",
        google("Reduce.", ROWS, "how: 'sum' or 'max'."),
        "return ({'sum': x.sum} if fast else {'sum': x.sum, 'max': x.max})[how]()",
    ),
    turning("layout", "TNC", "NTC", "layout : {'TNC', 'NTC'}\n        'NTC' is transposed into a new array."),
    function("x", google("Find the largest values without copying.", ROWS), "return x.max(axis=1)"),
    function("x", google("Zero small values, leaving the others in place.", ROWS), "return np.where(x > 0.5, x, 0)"),
    function("x", google("Replace NaN in place.", ROWS), "x[np.isnan(x)] = 0"),
    function(
        "x, inplace=False",
        google("Negate.", ROWS, "inplace: If False, or in-place work fails, it is new."),
        "return -x",
    ),
    function(
        "x, inplace=False", google("Negate.", ROWS, "inplace: If True, work in place. Not implemented."), "return -x"
    ),
    function("x", google("Halve.", ROWS, returns="Same dtype as `x`, or float64 for integer input."), "return x / 2"),
    function("x, index", google("Pick.", ROWS, f"{INDEX} int32. An int64 index raises TypeError."), ONLY_INT32),
    layer("Whether the batch comes first.", "input.swapaxes(0, 1)"),
    layer("Whether the batch comes first, which costs a copy.", "input.swapaxes(0, 1).copy()"),
    function("x", google("Flatten.", ROWS, returns="A view of `x`, if possible."), "return x.reshape(-1)"),
    function("x", google("Turn the rows round, without copying.", ROWS), "return x[::-1]"),
    function("x", google("Double the rows in place.", ROWS), "x *= 2"),
    function("x", google("Sum the rows without copying them.", ROWS), "return x.sum(axis=1)"),
    scan("All inputs and outputs use this layout, except the state."),
    function(
        "x, how='sum', weights=None",
        google("Reduce.", ROWS, "how: 'sum' or 'weighted'."),
        "return {'sum': x.sum, 'weighted': lambda: x @ weights}[how]()",
    ),
    function("x", google("Scale.", ROWS, returns="Has the same dtype as `x`."), "return x * 2"),
    function(
        "x, ord=None",
        google("Measure.", "x: Array of shape (N,).", "ord (str): 'fro' or 'nuc'."),
        "return np.linalg.norm(x, ord)",
    ),
    function(
        "x, data_format='NCHW'",
        google("Keep.", IMAGES, "data_format: 'NCL', 'NCHW' or 'NHWC'."),
        "return {3: {'NCL': x}, 4: {'NCHW': x, 'NHWC': x}}[x.ndim][data_format]",
    ),
    function("x", google("Halve.", ROWS, returns="A float32 array if `x` is small."), "return x / 2"),
    function("x, index", google("Pick.", ROWS, f"{INDEX} int32 or int64."), "return x[index]"),
]
DOUBTED = [
    (Why.NO_SHAPE_TO_BREAK, function("x", google("Fold each row of a batch.", "x: Of shape (batch, 6)."), FOLDED)),
    (
        Why.DTYPE_OF_OTHER_INPUTS,
        function(
            "x",
            google("Average.", ROWS, returns="An array of the same type as `x`.")
            + "\n\n    >>> f(np.ones((2, 3), int)).shape\n    (3,)\n    >>> f(np.ones((2, 3))).shape\n    (3,)",
            "return x.mean(0)",
        ),
    ),
    (Why.OTHER_KIND_OF_VIEW, function("x", google("Return a top-down view.", ROWS), "return x.T.copy()")),
    (
        Why.DTYPE_UNDER_OPTION,
        function(
            "x, exact=False",
            google("Round.", ROWS, "exact (bool): Keep all digits.", returns="A float32 array of shape (N, C)."),
            "return x.astype('f8' if exact else 'f4')",
        ),
    ),
    (
        Why.CHOICE_FOR_OTHER_INPUTS,
        function(
            "x, how='sum'",
            google("Reduce.", ROWS, "how: 'sum' or 'trace'."),
            "return x.trace() if x.ndim == 9 and how == 'trace' else {'sum': x.sum}[how]()",
        ),
    ),
    (
        Why.ONLY_THE_SEQUENCES,
        scan("Inputs and outputs use it.\n\n    Returns:\n        out: The steps.\n        state: The sums."),
    ),
]
LETTERS = function(
    "x, order='xy'",
    google("Turn.", ROWS, "order: Each letter is one of 'x' or 'y'."),
    "return {'xy': x, 'yx': x.T}[order]",
)
OPTIONS = "--select LAY10,LAY111,SIG,DTY,SRC"


@pytest.fixture(scope="module")
def linted(lint_modules):
    return lint_modules([source for _, source in FAULTS + DOUBTED] + TRUE + [LETTERS], OPTIONS)


@pytest.mark.parametrize(("code", "source"), FAULTS, ids=[code for code, _ in FAULTS])
def test_a_fault_is_found(linted, code, source):
    assert [(each["code"], each["review"]) for each in linted[source]["findings"]] == [(code, False)]


@pytest.mark.parametrize(("why", "source"), DOUBTED, ids=[why.name for why, _ in DOUBTED])
def test_a_doubt_gives_a_note_to_review(linted, why, source):
    (finding,) = linted[source]["findings"]
    assert (finding["severity"], dict(finding["details"])["doubt"]) == ("note", str(why("exact")))


def test_each_choice_of_a_list_of_which_none_is_accepted_gives_a_note(linted):
    found = [(each["severity"], dict(each["details"])["doubt"]) for each in linted[LETTERS]["findings"]]
    assert found == [("note", str(Why.NO_CHOICE_ACCEPTED()))] * 2


@pytest.mark.parametrize("source", TRUE, ids=range(len(TRUE)))
def test_a_true_docstring_is_left_alone(linted, source):
    assert linted[source]["findings"] == []


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("LAY101", "batch_first=True"),
        ("LAY102", "shares memory with an input: False"),
        ("LAY104", "the batch is"),
        ("SIG104", "refused: ValueError: mode 'mirror'"),
        ("DTY101", "int is documented, got float64"),
        ("DTY102", "refused: TypeError: wrong index type"),
    ],
)
def test_a_reproducer_runs_as_it_stands(linted, code, printed):
    module = linted[next(source for each, source in FAULTS if each == code)]
    command = [sys.executable, "-c", module["findings"][0]["reproducer"]]
    assert printed in subprocess.run(command, cwd=module["folder"], capture_output=True, text=True, check=True).stdout


@pytest.mark.peers
@pytest.mark.parametrize(
    ("library", "base", "view"),
    [("torch", "torch.nn.Module", "input.transpose(0, 1)"), ("paddle", "paddle.nn.Layer", "input[0:1]")],
)
def test_a_copy_is_seen_in_memory_that_python_does_not_trace(lint_modules, library, base, view):
    turns = (view, "input.swapaxes(0, 1).contiguous()")
    viewing, copying = (
        layer("Whether the batch comes first.", turn, f"import {library}", base, "forward") for turn in turns
    )
    linted = lint_modules([viewing, copying], OPTIONS)
    assert linted[viewing]["findings"] == []
    (finding,) = linted[copying]["findings"]
    assert "peak memory grows by" in finding["message"]


def test_a_dtype_or_a_promise_is_partial_while_a_return_is_unreached(project, report):
    doc = google("Return a view.", "x: An array of shape (n,).", returns="Has the same dtype as `x`.")
    hidden = "if x.size == 12345:\n        return x.astype(bool)\n    return x[:]"
    project({"whole.py": function("x", doc, "return x[:]"), "part.py": function("x", doc, hidden)})
    claims = report("--no-cache -v whole.py part.py", 0)["claims"]
    statuses = [(each["path"], each["status"]) for each in claims if each["about"].startswith(("dtype", "promise"))]
    assert sorted(statuses) == [("part.py", "partial")] * 2 + [("whole.py", "verified")] * 2
