"""The blocks that a task runs: its own, as its module restricts them, and the setup of the files that it includes."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from seqcli.docstrings.examples.blocks import Block, find_examples
from seqcli.docstrings.examples.marks import restricted
from seqcli.docstrings.model import Fragment
from seqcli.runtime.tasks import Exercise


def blocks_to_run(task: Exercise) -> tuple[Block, ...]:
    blocks = find_examples(task.text) if task.run_examples else ()
    if not blocks:
        return ()
    for requires in _restrictions(task):
        blocks = tuple(replace(b, statements=tuple(restricted(s, requires) for s in b.statements)) for b in blocks)
    return (*_included_setup(task), *blocks)


def _restrictions(task: Exercise) -> Iterator[tuple[str, ...]]:
    """Read doctestplus's lists from the live module, since many are filled in only when a package is missing."""
    names = vars(sys.modules[task.module.name]) if task.module else {}
    if _lists(names.get("__doctest_skip__"), task.qualname):
        yield ()
    requirements = names.get("__doctest_requires__")
    for patterns, packages in requirements.items() if isinstance(requirements, dict) else ():
        if _lists(patterns, task.qualname):
            yield from ((f"module:{package}",) for package in _strings(packages))


def _lists(patterns: object, qualname: str) -> bool:
    return any(fnmatchcase(qualname or ".", pattern) for pattern in _strings(patterns))


def _strings(value: object) -> list[str]:
    items = value if isinstance(value, list | tuple | set | frozenset) else [value]
    return [item for item in items if isinstance(item, str)]


def _included_setup(task: Exercise) -> Iterator[Block]:
    for offset, text in task.included:
        # A failure is reported at the directive that includes the file.
        at = Fragment(task.text[offset:].partition("\n")[0], offset)
        for block in find_examples(text):
            if block.prepares:
                statements = tuple(replace(each, at=at, want="", want_at=None) for each in block.statements)
                yield replace(block, statements=statements)
