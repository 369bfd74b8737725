"""SIG: documented choices that the code does not have."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from seqcli.docstrings.prose.choices import choices_in_type, read_choices, repeated_choice, stated_choices
from seqcli.docstrings.prose.defaults import mentions
from seqcli.judge.choices import Guard, Refused, judge_choices
from seqcli.judge.reasons import Why
from seqcli.lint.check.registry import rule
from seqcli.lint.check.subject import Subject
from seqcli.lint.code.guards import find_guards
from seqcli.lint.code.literals import literal_strings
from seqcli.lint.code.trees import has_constant, with_bases
from seqcli.lint.explain.observations import refusal
from seqcli.lint.findings import Problem


@rule("SIG104")
def refused_choice(subject: Subject) -> Iterator[Problem]:
    '''The code does not know a value that the docstring offers for an option.

    It is reported only if the call succeeds with another value, and fails with this one just as it does with nonsense.
    A choice that merely does not suit the other arguments is therefore left alone. Where no call shows it, the rule
    looks in the source for a check that every call must pass, and that lists other values only.

    Choices may stand in braces, in quotes, in a list, or as ``sum|mean|max``. It is a note to review if the entry says
    that the choice does not always work, if the code tests for it, so that it may suit other inputs, or if the code
    accepts none of the values that a description lists.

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
    for entry in subject.doc.entries("parameters"):
        choices = read_choices(subject.doc, entry)
        for name in (name.text for name in entry.names if choices):
            guards, is_tested_for = find_guards(subject, name), partial(_is_tested_for, subject)
            yield from (
                _problem(name, each) for each in judge_choices(name, choices, subject.calls, guards, is_tested_for)
            )


def _problem(name: str, refused: Refused) -> Problem:
    verdict, by = refused.verdict, refused.by
    message = f"`{name}={refused.value!r}` is documented, but refused"
    if isinstance(by, Guard):
        details = (("source", f"line {by.line} lets only {', '.join(map(repr, by.listed))} through"),)
        return Problem(verdict.at, message, details=details, doubt=verdict.doubt)
    return replace(refusal(verdict.at, message, by, f"another `{name}`"), doubt=verdict.doubt)


def _is_tested_for(subject: Subject, value: object) -> bool:
    tests = (node for owner in with_bases(subject) for node in ast.walk(owner) if isinstance(node, ast.Compare))
    return any(has_constant(test, value) for test in tests)


@rule("SIG106", "note")
def inconsistent_choices(subject: Subject) -> Iterator[Problem]:
    '''A list of choices repeats one, or disagrees with the parameter's ``Literal`` annotation.

    A repeat usually stands where another choice was meant. It is a note to review, since the annotation may be the
    one that is out of date. Only a list in braces, in the place of the type, is taken to be complete.

    Bad::

        def rounded(x, direction="up"):
            """Round a number.

            Args:
                x: The number.
                direction ({"up", "up"}): Which way.
            """

    Good::

        def rounded(x, direction="up"):
            """Round a number.

            Args:
                x: The number.
                direction ({"up", "down"}): Which way.
            """
    '''
    for entry in subject.doc.entries("parameters"):
        if not entry.names:
            continue
        name, listed = entry.names[0].text, choices_in_type(entry)
        if repeat := repeated_choice(entry):
            yield Problem(
                repeat.at, f"the choices of `{name}` list {repeat.at.text} twice", doubt=str(Why.MERE_REPEAT())
            )
        annotation = subject.contract.annotations.get(name, "")
        offered = (stated_choices(entry) or listed) if annotation else ()
        if not offered or not (allowed := literal_strings(subject, annotation)):
            continue
        doubt = str(Why.STALE_ANNOTATION())
        # Unless one of them is allowed, they are no values of this parameter.
        for each in offered if listed or any(each.value in allowed for each in offered) else ():
            if each.value not in allowed:
                yield Problem(
                    each.at, f"`{name}={each.value!r}` is documented, but its annotation forbids it", doubt=doubt
                )
        if listed and not repeat and (missing := [each for each in allowed if not mentions(entry, each)]):
            message = f"the choices of `{name}` leave out {', '.join(map(repr, missing))}, which its annotation allows"
            yield Problem(entry.type, message, doubt=doubt)
