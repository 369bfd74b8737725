"""SIG: documented choices that the code does not have."""

import ast
import re
from collections.abc import Iterator

from seqcli.docstrings.choices import braced_values, stated_choices
from seqcli.docstrings.defaults import Literal
from seqcli.docstrings.layouts import sentences
from seqcli.docstrings.model import Entry
from seqcli.lint.code import with_bases
from seqcli.lint.findings import Problem
from seqcli.lint.guards import find_guard
from seqcli.lint.observations import refusal
from seqcli.lint.registry import rule
from seqcli.lint.subject import Subject

_OFFERS = re.compile(r"""['"`{]|[Oo]ne of|[Ee]ither|s are""")
_ONLY_SOME = re.compile(r"\bonly\s+\S+\s+is\s+(?:currently\s+)?(?:implemented|supported)", re.IGNORECASE)
_RESTRICTS = re.compile(
    r"\b(?:only|requires?|needs?|must|unless|\d-?D|not (?:yet )?(?:supported|available|implemented))\b"
)


@rule("SIG104")
def refused_choice(subject: Subject) -> Iterator[Problem]:
    '''The code does not know a value that the docstring offers for an option.

    It is reported only if the call succeeds with another value, and fails with this one just as it does with nonsense.
    A choice that merely does not suit the other arguments is therefore left alone. Where no call shows it, the rule
    looks in the source for a check that every call must pass, and that lists other values only.

    Bad::

        def pool(x, how="max"):
            """Reduce the rows.

            Args:
                x: Array of shape (N, C).
                how: Either "max" or "average".
            """
            return {"max": x.max, "mean": x.mean}[how](axis=1)

    Good::

        def pool(x, how="max"):
            """Reduce the rows.

            Args:
                x: Array of shape (N, C).
                how: Either "max" or "mean".
            """
            return {"max": x.max, "mean": x.mean}[how](axis=1)
    '''
    refused = {
        (call.varied, call.facts["refused_choice"]): call for call in subject.calls if "refused_choice" in call.facts
    }
    for entry in subject.doc.entries("parameters"):
        for name in (name.text for name in entry.names):
            shown = [each for each in stated_choices(entry) if (name, each.value) in refused] if refused else []
            for choice in shown:
                if not _works_elsewhere(subject, entry, name, str(choice.value)):
                    yield refusal(choice.at, _message(name, choice), refused[name, choice.value], f"another `{name}`")
            if not shown:
                yield from _stopped_by_guard(subject, entry, name)


def _stopped_by_guard(subject: Subject, entry: Entry, name: str) -> Iterator[Problem]:
    choices = [*stated_choices(entry), *braced_values(entry)] if _OFFERS.search(entry.whole.text) else []
    if not choices or not (guard := find_guard(subject, name)):
        return
    # Unless most of them pass, they are no values of this parameter.
    passing = sum(choice.value in guard.listed for choice in choices)
    for choice in choices if 2 * passing >= len(choices) else ():
        if choice.value not in guard.allowed and not _is_restricted(subject, entry, str(choice.value)):
            details = (("source", f"line {guard.line} lets only {', '.join(map(repr, guard.listed))} through"),)
            yield Problem(choice.at, _message(name, choice), details=details)


def _message(name: str, choice: Literal) -> str:
    return f"`{name}={choice.value!r}` is documented, but refused"


def _works_elsewhere(subject: Subject, entry: Entry, name: str, choice: str) -> bool:
    """Tell whether a call, the code or the entry suggests that a choice is for other inputs than the probe's."""
    values = (
        table[name]
        for call in subject.calls
        if not call.error
        for table in (call.arguments, call.options)
        if name in table
    )
    if any(value.literal == choice for value in values):
        return True
    tests = (node for owner in with_bases(subject) for node in ast.walk(owner) if isinstance(node, ast.Compare))
    if any(getattr(node, "value", None) == choice for test in tests for node in ast.walk(test)):
        return True
    return _is_restricted(subject, entry, choice)


def _is_restricted(subject: Subject, entry: Entry, choice: str) -> bool:
    return bool(_ONLY_SOME.search(entry.description.text)) or any(
        choice in sentence.text and _RESTRICTS.search(sentence.text)
        for sentence in sentences(subject.doc, entry.description)
    )
