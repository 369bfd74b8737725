"""SIG: documented choices that the code does not have."""

import ast
from collections.abc import Iterator

from seqcli.docstrings.model import Entry
from seqcli.docstrings.prose.choices import is_restricted, offered_values, stated_choices
from seqcli.docstrings.prose.defaults import Literal
from seqcli.evidence.calls import Call
from seqcli.lint.check.registry import rule
from seqcli.lint.check.subject import Subject
from seqcli.lint.code.guards import find_guards
from seqcli.lint.code.trees import with_bases
from seqcli.lint.explain.observations import refusal
from seqcli.lint.findings import Problem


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
    refused: dict[tuple[str, object], Call] = {
        (call.change.name, value.literal): call
        for call in subject.calls
        if call.change and call.tried("refused choice") and (value := call.passed(call.change.name))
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
    for guard in find_guards(subject, name):
        choices = offered_values(entry)
        # Unless most of them pass, they are no values of this parameter.
        if not choices or 2 * sum(choice.value in guard.listed for choice in choices) < len(choices):
            return
        stopped = [choice for choice in choices if choice.value not in guard.allowed]
        for choice in stopped:
            if not is_restricted(subject.doc, entry, str(choice.value)):
                details = (("source", f"line {guard.line} lets only {', '.join(map(repr, guard.listed))} through"),)
                yield Problem(choice.at, _message(name, choice), details=details)
        if stopped:
            return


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
    return is_restricted(subject.doc, entry, choice)
