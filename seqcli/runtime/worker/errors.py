"""What an exception from other people's code says, and where it comes from."""

import os
import re
from collections.abc import Iterator, Sequence

from seqcli.runtime.tasks import is_installed
from seqcli.runtime.worker.usage import OURS

MAX_MESSAGE = 1000
_LONGEST_LINE = 300


def message_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def describe_error(error: BaseException) -> str:
    text = message_of(error).strip()
    return f"{type(error).__name__}: {text[:MAX_MESSAGE]}" if text else type(error).__name__


def error_line(error: BaseException) -> str:
    """Describe it in one short line, which is the same in every run."""
    text = " ".join(message_of(error)[: 4 * _LONGEST_LINE].split())
    return f"{type(error).__name__}: {re.sub('0x[0-9a-f]{6,}', '0x...', text)[:_LONGEST_LINE]}"


def chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def asks_to_skip(error: BaseException) -> bool:
    """Tell whether this is how pytest or unittest ends a test that cannot run, as `pytest.importorskip` does."""
    return any(kind.__name__ in ("OutcomeException", "SkipTest") for kind in type(error).__mro__) and (
        type(error).__name__ != "Failed"
    )


def cause_of(error: BaseException, packages: Sequence[str]) -> str:
    """Return a text that errors share if one change to the project would end them all, or "" if there is none."""
    if isinstance(error, SyntaxError) and error.filename and os.path.isabs(error.filename):
        return error.filename
    if isinstance(error, ImportError):
        return describe_error(error)
    steps, step = [], error.__traceback__
    while step:
        steps.append(step)
        step = step.tb_next
    for depth, step in enumerate(reversed(steps)):
        code = step.tb_frame.f_code
        if is_own(code.co_filename, step.tb_frame.f_globals.get("__name__"), packages):
            # Unlike its line, the number of an instruction outlasts an edit to a docstring above it.
            place = f"{code.co_filename}:{code.co_qualname}:{step.tb_lasti}"
            # A line that only passes the call on, as a decorator's does, lets many errors through.
            return f"{place}: {describe_error(error) if depth else type(error).__name__}"
    return ""


def is_own(file: str, module: object, packages: Sequence[str]) -> bool:
    """Tell whether a module belongs to the project, which may be an installed one."""
    in_package = str(module).partition(".")[0] in packages
    return os.path.isabs(file) and (in_package or not (is_installed(file) or file.startswith(OURS)))
