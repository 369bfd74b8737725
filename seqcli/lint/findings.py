"""What a rule yields. Places are fragments of the docstring; the engine turns them into lines and columns."""

from dataclasses import dataclass
from typing import Literal

from seqcli.docstrings.model import Fragment

Severity = Literal["error", "warning", "note"]
Status = Literal["verified", "rank_only", "contradicted", "unchecked"]


@dataclass(frozen=True, slots=True)
class Fix:
    """Replace a fragment of the docstring. An unsafe fix may be hiding a bug in the code."""

    at: Fragment
    replacement: str
    safe: bool = True


@dataclass(frozen=True, slots=True)
class Problem:
    """A fault in one docstring. `details` are labelled lines of evidence, such as ``("call", "f(x)")``."""

    at: Fragment
    message: str
    hint: str | None = None
    details: tuple[tuple[str, str], ...] = ()
    reproducer: str | None = None
    fix: Fix | None = None
    # Set only to lower the rule's own severity for a doubtful case.
    severity: Severity | None = None


@dataclass(frozen=True, slots=True)
class Checked:
    """How far one claim about an array was checked. For an unchecked one: why, and what would make it checkable."""

    at: Fragment
    status: Status
    # What the claim is about, such as "result output", "input x" or "attribute coef_".
    about: str
    reason: str | None = None
    remedy: str | None = None
