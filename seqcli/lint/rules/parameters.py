"""SIG: parameters that the docstring has and the code lacks, and the reverse."""

import ast
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from seqcli.docstrings.defaults import STRING
from seqcli.docstrings.model import Entry, Fragment
from seqcli.docstrings.prose import without_blocks
from seqcli.docstrings.signature import Parameter, Signature
from seqcli.lint.code import identifiers, with_bases
from seqcli.lint.findings import Problem
from seqcli.lint.registry import rule
from seqcli.lint.subject import Subject

_PLAIN_DECORATOR = re.compile(r"(?:method|cache|dataclass|overload|override|final|contextmanager|jit|no_grad)$")
_SETTING = re.compile(
    r"(?=[IiWwUuSsPp])\b(?:(?P<condition>[Ii]f|[Ww]hen|[Uu]nless)|[Ww]ith|[Ss]et|[Ss]etting|[Pp]ass|[Pp]assing|[Uu]se)\s+"
    r"(?::attr:)?(?P<mark>`{0,2})(?P<name>[a-z][a-z0-9_]{2,40})"
    rf"(?:`{{0,2}}\s*==?\s*|`{{0,2}}\s+(?P<verb>is)\s+(?:set\s+to\s+)?)`{{0,2}}(?P<value>True\b|False\b|{STRING})"
)


@rule("SIG101")
def unknown_parameter(subject: Subject) -> Iterator[Problem]:
    '''The docstring describes a parameter that the callable does not accept.

    A reader who passes it gets a ``TypeError``. The usual cause is a rename.

    Bad::

        def pad(text, fill="."):
            """Pad a text.

            Args:
                text: What to pad.
                filler: What to pad it with.
            """

    Good::

        def pad(text, fill="."):
            """Pad a text.

            Args:
                text: What to pad.
                fill: What to pad it with.
            """
    '''
    signature, entries = subject.signature, subject.doc.entries("parameters")
    if signature is None or subject.kind == "property":
        return
    missing = _undocumented(signature, entries)
    named = [parameter.name for parameter in missing if not parameter.kind.startswith("any_")]
    takes_more = any(parameter.kind.startswith("any_") for parameter in signature.parameters)
    for position, entry in enumerate(entries):
        for name in entry.names:
            if name.text in signature.names or _is_no_parameter(subject, entry, name.text):
                continue
            similar = _similar(name.text, named, 0.8 if takes_more else 0.6)
            if takes_more and not similar and (signature.takes_any_keyword or position < len(signature.names)):
                continue
            similar = similar or [other for other in signature.names[position : position + 1] if other in named]
            # Some projects list the arguments of a call beside those of the constructor.
            doubtful = _in_method(subject, name.text) or (not similar and _may_be_extended(subject))
            message = f"`{subject.name}` has no parameter `{name.text}`"
            yield Problem(name, message, _suggestion(similar, signature), severity="note" if doubtful else None)


@rule("SIG102")
def unknown_parameter_in_prose(subject: Subject) -> Iterator[Problem]:
    '''A sentence sets a parameter that the callable does not accept.

    A rename is easily made in the list of parameters and missed in the text around it.

    Bad::

        def squash(x, activation="tanh"):
            """Squash a number. If nonlinearity="relu", only its negative part goes.

            Args:
                x: The number.
                activation: "tanh" or "relu".
            """

    Good::

        def squash(x, activation="tanh"):
            """Squash a number. If activation="relu", only its negative part goes.

            Args:
                x: The number.
                activation: "tanh" or "relu".
            """
    '''
    signature, doc = subject.signature, subject.doc
    if (
        signature is None
        or subject.kind == "property"
        or not any(sign in doc.text for sign in ("True", "False", "'", '"'))
    ):
        return
    if all(match["name"] in signature.names for match in _SETTING.finditer(doc.text)):
        return
    docs = (doc, subject.class_doc) if subject.class_doc else (doc,)
    listed = {name.text for each in docs for part in each.sections for entry in part.entries for name in entry.names}
    for match in _SETTING.finditer(without_blocks(doc.text)):
        name = match["name"]
        if name in signature.names or name in listed or (match["verb"] and not match["mark"] and "_" not in name):
            continue
        similar = _takers(subject, match["value"]) or _similar(name, signature.names, 0.8)
        about_other = re.search(r":(?:func|meth|class|obj):|\w\.\w|\w\(", _sentence(doc.text, match))
        if about_other or not (match["condition"] or similar):
            continue
        if any(name.strip("_") in identifiers(node) for node in with_bases(subject)) or _in_decorator(subject, name):
            continue
        # The sentence may be about some other callable, unless nothing in the module has heard of the name.
        stray = subject.tree is not None and name.strip("_") not in identifiers(subject.tree)
        if not (match["condition"] or stray):
            continue
        if (similar and (stray or subject.kind != "method")) or (stray and not signature.takes_any_keyword):
            at = Fragment(name, match.start("name"))
            message = f"`{subject.name}` has no parameter `{name}`"
            # A name that many docstrings share, and no code, is usually a setting of the whole library.
            doubtful = not similar and (subject.kind == "method" or _docstrings_with(subject, name) > 1)
            yield Problem(at, message, _suggestion(similar, signature), severity="note" if doubtful else None)


@rule("SIG105", "note")
def undocumented_parameter(subject: Subject) -> Iterator[Problem]:
    '''The docstring lists parameters and leaves one out.

    A reader takes the list to be complete. A docstring that lists none is left alone.

    Bad::

        def pad(text, fill="."):
            """Pad a text.

            Args:
                text: What to pad.
            """

    Good::

        def pad(text, fill="."):
            """Pad a text.

            Args:
                text: What to pad.
                fill: What to pad it with.
            """
    '''
    entries = subject.doc.entries("parameters")
    if subject.signature is None or not entries:
        return
    missing = _undocumented(subject.signature, subject.doc.entries("parameters", "inputs", "shape"))
    names = [f"`{each.name}`" for each in missing if not each.kind.startswith("any_") and each.name[0] != "_"]
    if names:
        yield Problem(entries[0].whole.part(0, 1), f"the list of parameters leaves out {', '.join(names)}")


def _undocumented(signature: Signature, entries: Sequence[Entry]) -> list[Parameter]:
    documented = {name.text for entry in entries for name in entry.names}
    return [parameter for parameter in signature.parameters if parameter.name not in documented]


def _is_no_parameter(subject: Subject, entry: Entry, name: str) -> bool:
    """Tell the entries that stand for something else: parts of a tuple, keys of a mapping, a removed parameter."""
    head = entry.whole.text.partition(":")[0]
    if name in ("self", "cls", "args", "kwargs") or "." in name or head.startswith("(") or "..." in head:
        return True
    if not (entry.type.text or entry.description.text) or re.search(r"\b(?:was|been) removed", entry.description.text):
        return True
    code = ast.walk(subject.node) if subject.node else ()
    keys = (getattr(node, "slice", None) or _looked_up(node) for node in code)
    return any(isinstance(key, ast.Constant) and key.value == name for key in keys) or _in_decorator(subject, name)


def _looked_up(node: ast.AST) -> ast.AST | None:
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("get", "pop") and node.args:
        return node.args[0]
    return node.left if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn) else None


def _similar(name: str, names: Sequence[str], cutoff: float) -> list[str]:
    longer = [other for other in names if other.startswith(f"{name}_") or other.endswith(f"_{name}")]
    return get_close_matches(name, names, 1, cutoff) or (longer if len(longer) == 1 else [])


def _suggestion(similar: Sequence[str], signature: Signature) -> str:
    if similar:
        return f"did you mean `{similar[0]}`?"
    return f"its parameters are {', '.join(signature.names)}." if signature.names else "it takes no parameters."


def _takers(subject: Subject, value: str) -> list[str]:
    """Return the one parameter that is known to take a string, if there is just one."""
    if value[0] not in "'\"" or subject.signature is None:
        return []
    quoted = re.compile(rf"['\"`]{re.escape(value[1:-1])}['\"`]")
    takers = {each.name for each in subject.signature.parameters if quoted.search(f"{each.default} {each.annotation}")}
    for entry in subject.doc.entries("parameters"):
        if quoted.search(_SETTING.sub("", entry.whole.text)):
            takers |= {name.text for name in entry.names if name.text in subject.signature.names}
    return list(takers) if len(takers) == 1 else []


def _sentence(text: str, match: re.Match[str]) -> str:
    end = re.compile(r"\.\s|\n\s*\n")
    earlier = end.split(text[max(0, match.start() - 200) : match.start()])[-1]
    return f"{earlier} {end.split(text[match.end() : match.end() + 200])[0]}"


def _may_be_extended(subject: Subject) -> bool:
    """Tell whether a decorator may add parameters that only an import would show."""
    decorators = getattr(subject.node, "decorator_list", ()) if subject.not_run else ()
    return any(not _PLAIN_DECORATOR.search(ast.unparse(decorator).partition("(")[0]) for decorator in decorators)


def _in_decorator(subject: Subject, name: str) -> bool:
    """Tell whether a decorator mentions the name: it may add the parameter, or accept it as an alias."""
    decorators = getattr(subject.node, "decorator_list", ())
    if isinstance(subject.node, ast.ClassDef):
        decorators = [
            *decorators,
            *(each for node in subject.node.body for each in getattr(node, "decorator_list", ())),
        ]
    return any(re.search(rf"\b{re.escape(name)}\b", ast.unparse(decorator)) for decorator in decorators)


def _docstrings_with(subject: Subject, name: str) -> int:
    nodes = ast.walk(subject.tree) if subject.tree else ()
    return sum(isinstance(node, ast.Constant) and isinstance(node.value, str) and name in node.value for node in nodes)


def _in_method(subject: Subject, name: str) -> bool:
    methods = (node for owner in with_bases(subject) if isinstance(owner, ast.ClassDef) for node in owner.body)
    calls = (node for node in methods if isinstance(node, ast.FunctionDef) and node.name in ("forward", "__call__"))
    return any(name.lower() in identifiers(node.args) for node in calls)
