"""The `rule` decorator. A rule is a pure generator; its name is the rule's name and its docstring is the rule's page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from seqcli.lint.findings import Checked, Problem, Severity
from seqcli.lint.subject import Subject

Check = Callable[[Subject], Iterator[Problem | Checked]]


@dataclass(frozen=True, slots=True)
class Rule:
    code: str
    severity: Severity
    check: Check


RULES: dict[str, Rule] = {}


def rule(code: str, severity: Severity = "error") -> Callable[[Check], Check]:
    """Register a rule.

    Its docstring gives a summary line, why the fault matters, and then two whole modules as literal blocks under
    ``Bad::`` and ``Good::``. A test lints both.
    """

    def register(check: Check) -> Check:
        RULES[code] = Rule(code, severity, check)
        return check

    return register
