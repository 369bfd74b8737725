"""`seqcli shapes` on one project whose tests use square inputs and a single size."""

import json
import subprocess
import sys

import pytest

CODE = '''
import numpy as np


def bill(orders, prices):
    return orders @ prices


def weeks(takings, width, step=1):
    (n_days,) = takings.shape
    return np.lib.stride_tricks.sliding_window_view(takings, width)[::step].copy()


def level(points):
    return points @ np.ones((3, 2))


def large(tips):
    kept = tips > 0
    return tips[kept], np.flatnonzero(kept)


def centred(table):
    return table - table.mean()


def totals(table, keep=False):
    rows, columns = table.shape
    return table.sum(axis=1, keepdims=keep)


def strengths(table):
    return np.linalg.svd(table, compute_uv=False) / table.max()


def named(spans, labels):
    if spans.shape != (len(labels), 2):
        raise ValueError("one label for each span")
    return np.append(spans[:, 0], spans[-1, 1])


def lengths(spans):
    return (spans[:, 1] - spans[:, 0]).astype(int)


def between(edges, heights):
    if edges.ndim != 1 or len(edges) != len(heights) + 1:
        raise ValueError("one height for each bin")
    return np.diff(edges) * heights


def joined(times, others):
    if (times[0], times[-1]) != (others[0], others[-1]):
        raise ValueError("they must cover the same span")
    return np.append(times, others)


def grid(times, hop=0.5):
    return np.arange(0, times.max(), hop)


def load(path):
    return np.zeros(len(path))


def rota(day):
    return np.array([day == each for each in ("mo", "tu", "we", "th", "fr", "sa", "su")])


def turned(table):
    """Turn it.

    Args:
        table: Array of shape (R, C).

    Returns:
        Array of shape (R, C).

    >>> turned(np.ones((2, 2))).shape
    (2, 2)
    """
    return table.T


def greet(name):
    return f"hello {name}"


def forgotten(table):
    return table


def distances(guests, tables):
    (n, _), (k, _) = guests.shape, tables.shape
    return np.array([[abs(guests[i] - tables[j]).sum() for j in range(k)] for i in range(n)]) / guests.sum()


def fullest(rooms):
    return rooms.max(axis=-1) / rooms.max()


def doubled(rooms):
    return 2 * rooms


def seated(guests, table):
    seats = np.zeros(table)
    seats[:] = guests
    return seats


def stamped(marks):
    return marks.dot(np.ones(len("the/stamp"))).reshape(len(marks)) / marks.sum()


def by_month(sums):
    return sums.dot(np.ones(12)).reshape(len(sums)) / sums.sum()


def gaps(guests, tables=None):
    """Measure them.

    Args:
        guests ({array-like, sparse matrix}): Where they stand.
        tables ({array-like, sparse matrix}): By default, the guests.
    """
    guests = np.asarray(guests)
    tables = guests if tables is None else np.asarray(tables)
    return np.einsum("ij,kj->ik", guests, tables)


def shares(bills, others=None):
    """Compare them.

    Args:
        others (ndarray): Of any number of axes.
    """
    (n_bills,) = bills.shape
    return np.outer(bills, bills if others is None else others)


def served(count, places):
    while places > 7:
        pass
    return np.zeros((count, places))


def tipped(bills, rates):
    return sum(bill * rate for bill, rate in zip(bills, rates)) + 0 * bills.item(0) + 0 * rates.item(0)


def scaled(table, factors):
    return np.array([row * factors.item(i) / table.sum() for i, row in enumerate(table)])


def known(names, regulars):
    return np.isin(names, regulars) / names.sum()


def drawn(tickets, count):
    """Draw some.

    Args:
        tickets: Array of shape (..., n, d).
    """
    return tickets[..., np.random.default_rng().permutation(tickets.shape[-2])[:count], :]


def halved(prices):
    """Halve them.

    Args:
        prices: A 1-D array.
    """
    return prices / 2


def thinned(plan, steps):
    return plan[tuple(slice(None, None, step) for step in steps)] / plan.sum()


def placed(links, dim):
    (n_rooms, _) = links.shape
    return (links @ links) @ np.ones((n_rooms, dim))


def chosen(menus, count):
    return np.array([menus.item(i) for i in range(count)]) / menus.item(0)


def volume(sides):
    return sides.item(0) * sides.item(1) * sides.item(2)


def trend(takings):
    return (takings.item(2) - takings.item(0)) / takings.sum()


def open_months(months):
    shifted = np.zeros_like(months)
    shifted[(np.flatnonzero(months) + 1) % 12] = 1
    return shifted


def squared(seats):
    side = int(len(seats) ** 0.5)
    return seats.reshape(side, side)


def in_use(table):
    return np.array([column for column in table.T if column.any()]).T


def restored(totals, axis, shape):
    return totals.reshape([1 if each == axis else size for each, size in enumerate(shape)])


def taxed(bills, levies):
    return bills + levies.reshape(len(bills))


def halves(stays):
    """Split them.

    Returns:
        n (ndarray): The first.
        m (ndarray): The second.
    """
    return stays.item(0) * stays, stays


def priced(rooms, rates):
    return rooms @ rates if rates.ndim > 1 else rooms * rates.sum()


class Floor:
    def __init__(self, plan):
        self._plan = plan


class Hours:
    def __init__(self, opens, closes):
        self._lengths = closes - opens


class Dense:
    def __init__(self, n_in, n_out):
        self._weights = np.ones((n_in, n_out))

    def __call__(self, x):
        return x @ self._weights


class Fitted:
    def fit(self, x):
        self._axes = x.T.copy()
        return self

    def transform(self, x):
        return x @ self._axes
'''
TESTS = """
import numpy as np
from scipy.sparse import coo_array

from inn import *

SQUARE = np.arange(1.0, 17).reshape(4, 4) ** 2
SPANS = np.array([[0.0, 1], [1, 3], [3, 4]])


def test_all():
    bill(SQUARE, SQUARE), weeks(np.arange(13.0), 7), level(np.eye(3)), large(np.arange(1.0, 6)), centred(SQUARE)
    totals(SQUARE), strengths(SQUARE), named(SPANS, list("abc")), lengths(SPANS), grid(np.arange(5.0))
    between(np.arange(7.0), np.ones(6)), load("ledger"), greet("you")
    doubled(np.ones((2, 3, 4))), seated(np.ones(3), [3])
    for day in ("mo", "tu", "we", "th", "fr"):
        rota(day)
    joined(np.arange(5.0), np.arange(5.0))
    distances(np.ones((1, 5)), np.ones((1, 5))), fullest(np.ones((2, 3, 4))), Floor(SQUARE)
    stamped(np.ones((3, 9))), by_month(np.ones((3, 12))), Hours(np.zeros(7), np.ones(7))
    gaps([[0, 1], [2, 3], [4, 5]]), shares(np.ones(3)), served(2, 3)
    tipped(np.arange(6.0), np.arange(6.0)), scaled(np.arange(1.0, 13).reshape(6, 2), np.arange(6.0))
    known(np.arange(6.0), np.arange(3.0, 9)), drawn(np.ones((5, 3)), 2), halved(np.ones(3)), thinned(SQUARE, (1, 2))
    placed(coo_array(SQUARE), 2), chosen(np.arange(1.0, 7), 6)
    volume(np.arange(1.0, 4)), trend(np.arange(1.0, 4))
    open_months(np.eye(12)[0]), squared(np.arange(4)), in_use(SQUARE), restored(np.ones((3, 5)), 1, (3, 4, 5))
    taxed(np.ones(5), np.ones((5, 1)))
    halves(np.arange(1.0, 6)), priced(np.ones(3), np.ones(5))
    Dense(4, 4)(SQUARE), Fitted().fit(SQUARE).transform(SQUARE)
"""


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    root = tmp_path_factory.mktemp("inn")
    (root / "inn.py").write_text(CODE)
    (root / "test_inn.py").write_text(TESTS)

    def run(*options):
        line = [sys.executable, "-m", "seqcli", "shapes", "inn.py", "--tests", "test_inn.py", *options]
        return subprocess.run(line, cwd=root, capture_output=True, text=True, check=True).stdout

    return [line.strip() for line in run().split("\n")], json.loads(run("--output-format", "json"))


@pytest.mark.parametrize(
    "line",
    [
        "bill(orders: (..., n, m), prices: (..., m, k)) -> (..., n, k)",
        "weeks(takings: (n_days,)) -> ((n_days - width) // step + 1, width)",
        "level(points: (..., n, 3)) -> float64 (..., n, 2)",
        # The test has three axes.
        "doubled(rooms: (..., n, m)) -> (..., n, m)",
        # The test's values all pass the filter.
        "large(tips: (n,)) -> (?,), int64 (?,)",
        # It takes further axes, but mixes the slices.
        "centred(table: (R, C)) -> (R, C)",
        "totals(table: (rows, columns)) -> (rows,)  if keep=False",
        "totals(table: (rows, columns)) -> (rows, 1)  if keep=True",
        "strengths(table: (R, C)) -> (min(R, C),)",
        "named(spans: (n, 2), labels: list (n,)) -> (n + 1,)",
        # It takes any number of columns, but `named` shows what spans are.
        "lengths(spans: (n, 2)) -> int64 (n,)",
        "between(edges: (n + 1,), heights: (n,)) -> (n,)",
        "joined(times: (n,), others: (m,)) -> (n + m,)",
        "grid(times: (n,)) -> float64 (?,)",
        "load() -> float64 (?,)",
        "rota() -> bool (7,)",
        "turned(table: (R, C)) -> (C, R)",
        "docstring: table: (R, C), result: (R, C)",
        "Dense.__call__(x: (..., n, n_in)) -> float64 (..., n, n_out)",
        "Fitted.transform(x: (..., n, ?)) -> float64 (..., n, ?)",
        # The test has one of each.
        "distances(guests: (n, m), tables: (k, m)) -> (n, k)",
        "rooms may have other numbers of axes too",
        "closes and opens may have other numbers of axes too",
        "plan may have other numbers of axes too",
        # The code takes only nine, but nothing says that it means nine.
        "stamped(marks: (n, ?)) -> float64 (n,)",
        "by_month(sums: (n, 12)) -> float64 (n,)",
        # The test passes a list, and leaves the second array out.
        "gaps(guests: (n, m)) -> (n, n)  if tables is None",
        "gaps(guests: (n, m), tables: (k, m)) -> (n, k)  if tables is not None",
        "shares(bills: (n_bills,)) -> (n_bills, n_bills)  if others is None",
        "shares(bills: (n_bills,)) -> (n_bills, ?)  if others is not None",
        # The code overlooks what one has more than the other.
        "tipped(bills: (n,), rates: (n,)) -> number",
        "scaled(table: (R, C), factors: (R,)) -> (R, C)",
        "known(names: (n,), regulars: (m,)) -> (n,)",
        "drawn(tickets: (..., n, d)) -> (..., min(n, count), d)",
        "halved(prices: (n,)) -> (n,)",
        "chosen(menus: (count,)) -> float64 (count,)",
        # The matrix is sparse, and `dim` chooses no axis.
        "placed(links: (n_rooms, n_rooms)) -> (n_rooms, dim)",
        # Both pick the third entry, but only one has no use for a fourth.
        "volume(sides: (3,)) -> number",
        "trend(takings: (n,)) -> number",
        "open_months(months: (12,)) -> (12,)",
        "squared(seats: (n,)) -> (?, ?)",
        "in_use(table: (..., R, C)) -> (..., R, ?)",
        "totals may have other numbers of axes too",
        "levies may have other numbers of axes too",
        "halves(stays: (k,)) -> (k,), (k,)",
        "rates and rooms may have other numbers of axes too",
        # At some sizes it never ends.
        "served() -> float64 (count, places)",
    ],
)
def test_signature(shapes, line):
    assert line in shapes[0]


def test_only_what_no_call_reached_is_listed_with_a_remedy(shapes):
    lines, data = shapes
    start = lines.index("Not reached, since no example or test calls it:")
    assert lines[start + 1 : start + 3] == [
        "inn.forgotten",
        "Hint: call it in an example, or in a test that --tests names.",
    ]
    assert [each["target"] for each in data["unreached"]] == ["inn.forgotten"]
    assert "1 callable without arrays" in lines[-2]


def test_json_tells_an_axis_of_the_values_from_an_unknown_one(shapes):
    found = {each["target"]: each for each in shapes[1]["signatures"]}
    large, load = (found[name]["cases"][0] for name in ("inn.large", "inn.load"))
    assert (large["results"], large["by_values"]) == ([["?"], ["?"]], [[0, 0], [1, 0]])
    assert (load["results"], load["by_values"]) == ([["?"]], [])
    assert [case["when"] for case in found["inn.totals"]["cases"]] == [{"keep": "False"}, {"keep": "True"}]
    varied = [found[f"inn.{name}"]["instance_varied"] for name in ("bill", "Dense.__call__", "Fitted.transform")]
    assert varied == [None, True, False]


def test_a_size_that_a_list_of_numbers_sets_is_no_literal(shapes):
    (seated,) = (each for each in shapes[1]["signatures"] if each["target"] == "inn.seated")
    assert {tuple(case["inputs"]["guests"]) for case in seated["cases"]} == {("?",)}


def test_nothing_to_show_is_an_error(project, cli):
    project({"empty.py": "SIZE = 3\n"})
    assert "found no public function or method in empty.py" in cli("shapes empty.py --no-cache", 2).stderr


def test_an_option_with_an_entry_for_each_axis_leaves_the_rank_open(shapes):
    (thinned,) = (each for each in shapes[1]["signatures"] if each["target"] == "inn.thinned")
    assert thinned["open_ranks"] == ["plan"]
