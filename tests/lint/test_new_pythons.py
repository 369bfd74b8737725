"""What Python 3.14 compiles differently: annotations are evaluated on demand, and constants hold no docstring slot."""

import sys

import pytest

from seqcli.runtime.worker.signatures import live_signature

lazy_annotations = pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")

TYPED = '''
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Mode = Literal["fast", "exact"]

def flip(x: NDArray, mode: Mode = "fast", more: list[np.ndarray] | None = None) -> NDArray:
    """Flip.

    Parameters
    ----------
    x : ndarray of shape (n, m)

    Returns
    -------
    ndarray of shape (n, m)

    Examples
    --------
    >>> 1
    2
    """
    return x.T

@dataclass
class Box:
    """Hold.

    >>> Box(1).x
    2
    """
    x: NDArray

def broken(x: int.missing, y: int[0]): ...
'''


@lazy_annotations
def test_annotations_for_type_checkers_turn_no_check_off(project, found):
    project({"typed.py": TYPED})
    assert [code for code, _, _ in found("typed.py --select SHP,EXA")] == ["SHP101", "EXA101", "EXA101"]


@lazy_annotations
def test_each_annotation_is_its_value_or_else_its_text():
    module = {}
    exec(TYPED, module)
    annotations = [each.annotation for each in live_signature(module["flip"]).parameters.values()]
    assert annotations == ["NDArray", module["Mode"], "list[np.ndarray] | None"]
    assert list(live_signature(module["broken"]).parameters) == ["x", "y"]


def test_a_string_in_the_body_is_not_taken_for_a_docstring(project, found):
    project({"late.py": 'def name():\n    return "a"\n\nname.__doc__ = ">>> name()\\n1"\n'})
    assert [code for code, _, _ in found("late.py --select EXA")] == ["EXA101"]
