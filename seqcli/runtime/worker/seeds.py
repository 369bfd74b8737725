"""Seed the random generators of whichever libraries are loaded, so that two runs give the same report."""

import contextlib
import sys
from collections.abc import Callable, Mapping
from typing import Any

from seqcli.libraries.known import LIBRARIES

# Far from the seeds that people choose, so that output copied from a seeded session cannot pass without its seed.
_BASE = 1_906_011

_SEEDERS: dict[str, Callable[[Any, int], object]] = {
    "random": lambda module, seed: module.seed(seed),
    **{name: seeder for each in LIBRARIES for name, seeder in each.seeders.items()},
}


class Seeder:
    def __init__(self, seed: int) -> None:
        self._seed = _BASE + seed
        self._waiting = dict(_SEEDERS)

    def seed_new_libraries(self) -> None:
        """Seed each library once, as soon as it has been imported."""
        for name in [name for name in self._waiting if name in sys.modules]:
            # A module of that name may be a mock, or another library altogether.
            with contextlib.suppress(Exception):
                self._waiting.pop(name)(sys.modules[name], self._seed)


def advance_generators(namespace: Mapping[str, object], steps: int) -> None:
    """Move on the generators that a module made when it was imported; every fork has the same copy of them."""
    for value in list(namespace.values()):
        kind = type(value)
        if kind.__name__ in ("Random", "RandomState", "Generator") and hasattr(kind, "random"):
            for _ in range(steps):
                kind.random(value)
