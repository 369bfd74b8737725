"""What a test leaves in a module is noticed, and what it does not touch is no change."""

import types

import pytest

from seqcli.runtime.worker.watching.leftovers import Holdings


def steps():
    yield
    yield
    yield


def colours():
    while True:
        yield from ("red", "red", "blue")


def counting():
    count = 0
    while True:
        yield (count := count + 1)


@pytest.mark.parametrize(
    "make",
    [
        steps,
        colours,
        counting,
        lambda: iter([1, 1, 1]),
        lambda: iter(range(3)),
        lambda: iter("aaa"),
        lambda: iter(dict.fromkeys("abc")),
        lambda: enumerate(reversed([1, 1, 1])),
    ],
)
def test_an_iterator_has_changed_only_if_it_has_moved(make):
    module = types.ModuleType("lab")
    module.held = {"cycle": make()}
    holdings = Holdings(module)
    for _ in range(3):
        assert not holdings.has_changed()
        next(module.held["cycle"])
        assert holdings.has_changed()


def test_an_iterator_that_hides_its_place_has_always_changed():
    module = types.ModuleType("lab")
    module.held = iter(int, 1)
    assert Holdings(module).has_changed()
