"""The fields of a result are held to the shapes that its class, or its entry, documents."""

import subprocess
import sys

MODULE = '''
from collections import OrderedDict
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple, TypedDict

import numpy as np


@dataclass
class Ranges:
    """Ranges.

    Attributes:
        limits: Array of shape (rows, 2).
    """

    limits: np.ndarray


class Cuts(NamedTuple):
    """Cuts.

    Attributes:
        cuts: Array of shape (3, columns).
    """

    cuts: np.ndarray


class Totals(TypedDict):
    """Totals.

    Attributes:
        twice: Array of shape (rows, columns).
    """

    twice: np.ndarray


@dataclass
class ModelOutput(OrderedDict):
    """Output.

    Args:
        hidden (`np.ndarray` of shape `(rows, columns, config.width)`): The states.
    """

    hidden: np.ndarray = None


@dataclass
class Halved:
    """A picture, whose symbols are its own.

    Attributes:
        picture: Array of shape (rows, columns).
    """

    picture: np.ndarray


@dataclass
class ModelConfig:
    width: int = 6


class Model:
    def __init__(self, config: ModelConfig):
        self.config = config

    def forward(self, x=None):
        """Embed.

        Args:
            x: Array of shape (rows, columns).
        """
        return ModelOutput((x[..., None] * np.ones(self.config.width))FLIP)


def ranges(x):
    """Find ranges.

    Args:
        x: Array of shape (rows, columns).
    """
    return 1, Ranges(np.quantile(x, [0, 1], axis=1).TFLIP)


def cuts(x):
    """Find quartiles.

    Args:
        x: Array of shape (rows, columns).
    """
    return Cuts(np.quantile(x, [0.25, 0.5, 0.75], axis=0)FLIP)


def totals(x) -> Totals:
    """Double.

    Args:
        x: Array of shape (rows, columns).
    """
    return {"twice": (2 * x)FLIP}


def halve(x):
    """Halve.

    Args:
        x: Array of shape (rows, columns).
    """
    return Halved(x[::2])


def keyed(x):
    """Copy.

    Args:
        x: Array of shape (rows, columns).

    Returns:
        A dict with these keys:

        - "same": array of shape (rows, columns).
        - "turned": array of shape (columns, rows).
    """
    return {"turned": x.TFLIP, "same": xFLIP}


def bunch(x):
    """Copy.

    Parameters
    ----------
    x : ndarray of shape (rows, columns)

    Returns
    -------
    found : object
        It has the following attributes.

        copy : ndarray of shape (rows, columns)
            The same values.
        count : int
            How many.
    """
    return SimpleNamespace(count=x.size, copy=xFLIP)
'''
FIELDS = {"limits", "cuts", "twice", "hidden", "same", "turned", "copy"}


def statuses(report, module):
    claims = (each for each in report["claims"] if each["path"] == f"{module}.py")
    return {each["about"].split()[-1]: each["status"] for each in claims if each["about"] != "input x"}


def test_fields_are_verified_or_contradicted(project, report):
    project({"right.py": MODULE.replace("FLIP", ""), "wrong.py": MODULE.replace("FLIP", ".T")})
    found = report("-v --select SHP right.py wrong.py")
    assert statuses(found, "right") == dict.fromkeys(FIELDS, "verified") | {"picture": "disputed"}
    assert statuses(found, "wrong") == dict.fromkeys(FIELDS, "contradicted") | {"picture": "disputed"}
    errors = [each for each in found["findings"] if each["severity"] == "error"]
    assert [(each["path"], each["code"] in ("SHP101", "SHP102")) for each in errors] == [("wrong.py", True)] * 7
    script = "".join(each["reproducer"] for each in errors)
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert shown.count("observed: (") == len(FIELDS)
