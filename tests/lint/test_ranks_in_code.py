import ast

import pytest

from seqcli.lint.code.ranks import ranks_asked_for


def asked(body):
    return ranks_asked_for(ast.parse(f"def f(x, y):\n    {body}").body[0])


@pytest.mark.parametrize(
    "body",
    [
        "return x @ y if x.ndim > 1 else x * y",
        "axes = range(-len(x.shape), 0)",
        "if x.dim() == 3:\n        y = y[None]",
        "if y is None:\n        raise ValueError\n    elif np.ndim(x) == 2:\n        return 0",
    ],
)
def test_code_that_goes_by_a_rank_means_several(body):
    assert asked(body) == {"x": False}


@pytest.mark.parametrize("body", ["assert x.ndim == 2", "if x.ndim != 2:\n        raise ValueError(x.ndim)"])
def test_code_that_demands_a_rank_means_one(body):
    assert asked(body) == {}


@pytest.mark.parametrize(
    "body", ["if x.ndim == 1:\n        x = x[:, None]", "x = x[None] if x.ndim == 1 else x", "y = x.ravel()"]
)
def test_code_that_makes_a_rank_means_that_one(body):
    assert asked(body) == {"x": True}
