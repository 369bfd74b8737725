"""LAY: promises of a view or of work in place, and that everything follows a layout option."""

import ast
import re
from collections.abc import Iterator

from seqcli.docstrings.layouts import entry_for, sentences
from seqcli.docstrings.model import Doc, Fragment
from seqcli.docstrings.promises import Promise, read_promises
from seqcli.lint.call_text import reproducer, script, show_call
from seqcli.lint.findings import Checked, Problem
from seqcli.lint.observations import as_arguments, layout_options_of, measured_layouts, successes, unchecked
from seqcli.lint.registry import rule
from seqcli.lint.subject import Subject
from seqcli.runtime.calls import Call, Value

_WATCH = """\
import numpy
def watch(function, *args, **kwargs):
    view = lambda x: numpy.from_dlpack(x.detach()) if hasattr(x, "detach") else numpy.asarray(x)
    inputs = [view(x) for x in (*args, *kwargs.values()) if hasattr(x, "shape")]
    before = [x.tobytes() for x in inputs]
    result = function(*args, **kwargs)
    result = view(result[0] if isinstance(result, (tuple, list)) else result)
    print("shares memory with an input:", any(numpy.shares_memory(result, x) for x in inputs))
    print("changed an input:", before != [x.tobytes() for x in inputs])"""

_EVIDENCE = {"view": "copy_of", "no copy": "rearranged", "in place": "instead_of"}
_RESULTS = r"(?:outputs?|results?|return(?:ed)?\s+\w+)"
_EVERYTHING = re.compile(
    rf"\b(?P<firm>everything\s+(?:that\s+is\s+)?returned|(?:all|every|each|both)\s+(?:of\s+)?(?:the\s+|its\s+)?(?:inputs?\s+and\s+(?:all\s+|every\s+)?)?"
    rf"(?:{_RESULTS}|tensors?|arrays?)|(?:and|including)\s+(?:the\s+)?(?:\w+\s+)?states?)\b"
    rf"|\binputs?\s+and\s+(?:the\s+)?(?:outputs|results|output\s+(?:tensors|arrays))\b",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(
    r"\b(?:except|apart\s+from|other\s+than|but|regardless|whatever|always|unaffected|independent\w*|excluding|only|"
    r"(?:not|never)\s+(?:\w+\s+)?(?:apply|applies|affect\w*|follow|change\w*|depend))\b",
    re.IGNORECASE,
)


@rule("LAY102")
def broken_memory_promise(subject: Subject) -> Iterator[Problem | Checked]:
    '''The docstring promises a view, no copy or work in place, and a call shows otherwise.

    Whoever writes through the "view", or drops the result of work "in place", loses the change with no error. A
    promise with a caveat, such as "if possible", is left alone.

    Bad::

        def backwards(x):
            """Return a view with the steps reversed.

            Args:
                x: Array of shape (T, C).
            """
            return x[list(reversed(range(len(x))))]

    Good::

        def backwards(x):
            """Return a view with the steps reversed.

            Args:
                x: Array of shape (T, C).
            """
            return x[::-1]
    '''
    for promise in read_promises(subject.doc):
        about = f"promise: {promise.kind}"
        calls = [call for call in successes(subject) if call.facts.get("promise") == promise.key]
        kept = [call.facts["shares"] or (promise.kind == "in place" and call.facts["changed"]) for call in calls]
        evidence = _EVIDENCE[promise.kind]
        broken = [call for call, holds in zip(calls, kept, strict=True) if not holds and call.facts[evidence]]
        if broken:
            yield Checked(promise.at, "contradicted", about)
            yield _broken(promise, broken[0], broken[0].facts[evidence], sometimes=any(kept))
        elif promise.kind == "in place" and calls and not any(kept) and (name := _only_rebound(subject, calls[0])):
            yield Checked(promise.at, "contradicted", about)
            message = f"the work is not done in place: `{name}` is unchanged, as the code only binds the name again"
            yield Problem(promise.at, message, details=(("call", show_call(calls[0])),))
        else:
            yield Checked(promise.at, "verified", about) if any(kept) else unchecked(subject, promise.at, about)


def _only_rebound(subject: Subject, call: Call) -> str | None:
    """Return the array that a function assigns to, if it has no way to write to any. Other values cannot help then."""
    nodes = list(ast.walk(subject.node)) if subject.kind == "function" and subject.node else []
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    may_write = any(
        isinstance(node, ast.AugAssign)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call))
        or (isinstance(node, ast.keyword) and re.search("out|copy|place|overwrite", node.arg or "out"))
        or (isinstance(node, ast.Attribute) and node.attr.endswith("_"))
        or (isinstance(node, ast.Return) and node.value)
        for node in nodes
    )
    if may_write or not all(isinstance(node, ast.Name) for node in stored):
        return None
    arrays = (name for name, value in call.arguments.items() if value.kind == "array")
    return next((name for name in arrays if name in map(ast.unparse, stored)), None)


def _broken(promise: Promise, call: Call, name: str, *, sometimes: bool) -> Problem:
    message = f"the result is a copy: it shares no memory with `{name}`"
    if promise.kind == "in place":
        message = f"the work is not done in place: `{name}` is unchanged, and the result is a new array"
    return Problem(
        promise.at,
        message,
        "it holds for arrays in C order only; say so." if sometimes else None,
        (("call", show_call(call)),),
        script(call.setup, f"{_WATCH}\nwatch({as_arguments(call)})\n") if call.expression else None,
    )


@rule("LAY104")
def result_ignores_layout(subject: Subject) -> Iterator[Problem]:
    '''The docstring says that all inputs and results follow a layout option, and one does not.

    It is usually the state of a recurrent layer. A reader takes its first axis for the batch.

    Bad::

        def scan(x, batch_first=False):
            """Give the running sums and the last of them.

            Args:
                x: Array of shape (T, N, C), or (N, T, C) if batch_first is True.
                batch_first: Whether all inputs and outputs have the batch axis first.
            """
            sums = x.cumsum(axis=int(batch_first))
            return sums, (sums[:, -1] if batch_first else sums[-1])[None]

    Good::

        def scan(x, batch_first=False):
            """Give the running sums and the last of them.

            Args:
                x: Array of shape (T, N, C), or (N, T, C) if batch_first is True.
                batch_first: Whether the batch axis comes first. It does not apply to the state.
            """
            sums = x.cumsum(axis=int(batch_first))
            return sums, (sums[:, -1] if batch_first else sums[-1])[None]
    '''
    for option in layout_options_of(subject):
        calls = measured_layouts(subject, option)
        if len(calls) < 2 or not (said := _said_of_everything(subject.doc, option)):
            continue
        at, firm = said
        for call, other in ((calls[0], calls[1]), (calls[1], calls[0])):
            data, batch = call.arguments[call.facts["data"]].shape or (), call.facts["batch"]
            for (path, shape), (_, unmoved) in zip(_arrays(call.result), _arrays(other.result), strict=False):
                if (
                    shape == unmoved
                    and len(shape) == len(data)
                    and batch in shape
                    and shape.index(batch) > data.index(batch)
                ):
                    # "Inputs and outputs" may mean the sequences alone, if the state's shape is given elsewhere.
                    doubtful = not firm and len(subject.doc.entries("returns", "outputs")) > 1
                    yield Problem(
                        at,
                        f"result{path} ignores `{option}`: its batch axis is always {shape.index(batch)}",
                        "name the exception.",
                        (("call", show_call(call)), (f"result{path}", str(shape))),
                        reproducer(call, path, f'print("the batch is {batch}:", value.shape)'),
                        severity="note" if doubtful else None,
                    )
                    return


def _said_of_everything(doc: Doc, option: str) -> tuple[Fragment, bool] | None:
    """Find the words that put every result under an option, unless an exception is named anywhere."""
    entry = entry_for(doc, option)
    about = [each for each in sentences(doc) if option in each.text or "layout" in each.text]
    about += sentences(doc, entry.description) if entry else ()
    if any(_EXCEPTION.search(each.text) for each in about):
        return None
    found = [
        (each.part(*match.span()), bool(match["firm"])) for each in about for match in _EVERYTHING.finditer(each.text)
    ]
    return max(found, key=lambda pair: pair[1], default=None)


def _arrays(value: Value | None, path: str = "") -> Iterator[tuple[str, tuple[int, ...]]]:
    if value and value.kind == "array":
        yield path, value.shape or ()
    elif value and value.kind == "sequence":
        for index, item in enumerate(value.items):
            yield from _arrays(item, f"{path}[{index}]")
