"""Rules about the shapes of inputs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from seqcli.docstrings.claims.model import Claim
from seqcli.lint.call_text import refusal_reproducer, reproducer, show_call
from seqcli.lint.findings import Checked, Problem
from seqcli.lint.registry import rule
from seqcli.lint.subject import Subject
from seqcli.lint.verdicts import Judgement, judge, never_seen, simplicity
from seqcli.lint.verdicts.problems import bound_sizes, shape_report
from seqcli.runtime.binding import Binding, Input, bind, inputs_of
from seqcli.runtime.calls import Call
from seqcli.shapes.shape import Named

_MAY_DIFFER = re.compile(r"\b(?:differ\w*|vary|need not|broadcast\w*|any number|arbitrary)\b", re.IGNORECASE)
_QUALIFIED = re.compile(
    r"\b(?:if|when|unless|only|depend\w*|otherwise|either|for (?!each|every|all|the\b)|must be square)", re.IGNORECASE
)


@rule("SHP111")
def refused_input_shape(subject: Subject) -> Iterator[Problem | Checked]:
    '''The code refuses an input of the documented shape.

    A call that raises proves nothing by itself. This is reported only beside a control: a call that succeeds and
    differs in nothing but the shape of that input.

    Bad::

        def weigh(x, weights):
            """Take a weighted sum of each row.

            Args:
                x: array of shape (N, D).
                weights: array of shape (N,).
            """
            return x @ weights

    Good::

        def weigh(x, weights):
            """Take a weighted sum of each row.

            Args:
                x: array of shape (N, D).
                weights: array of shape (D,).
            """
            return x @ weights
    '''
    judgement = judge(subject)
    attributes = {verdict.claim for verdict in judgement.verdicts}
    accepted = {found.claim for _, binding in judgement.calls for found in binding.fitting}
    misnamed = {found.claim for found, *_ in _misnamed(judgement)}
    for claim in judgement.claims.inputs:
        if claim in attributes:
            continue
        problem = _refusal(claim, subject, judgement)
        if claim in misnamed or (problem and problem.severity is None):
            yield Checked(claim.at, "contradicted", claim.about)
        else:
            yield Checked(claim.at, "verified", claim.about) if claim in accepted else never_seen(claim, subject)
        if problem:
            yield problem


def _refusal(claim: Claim, subject: Subject, judgement: Judgement) -> Problem | None:
    for call in sorted((call for call in subject.calls if call.error and "accepted" in call.facts), key=simplicity):
        found = next(
            (each for each in inputs_of(call, judgement.claims) if each.claim is claim and each.name == call.varied),
            None,
        )
        if found is None or found.value.shape is None or _taken_elsewhere(found, call, judgement):
            continue
        refused, accepted = found.value.shape, tuple(call.facts["accepted"])
        scope = bind(call, judgement.claims, subject.symbols).scopes[0]
        alternative = next((each for each in claim.promised if each.shape.rank == len(refused)), claim.promised[0])
        problem = Problem(
            alternative.at,
            f"`{call.varied}` is documented as {alternative.shape}, "
            f"but the shape {refused} is refused where {accepted} is accepted",
            details=(("call", show_call(call)), ("sizes", bound_sizes(scope, [])), ("error", call.error or "")),
            reproducer=refusal_reproducer(
                call, f"the shape {accepted} is accepted", f"the documented shape {refused} is refused:"
            ),
        )
        if call.facts["documented"] and _QUALIFIED.search(f"{claim.type} {claim.words}"):
            doubt = ("doubt", "the entry may say in words when each shape applies")
            return replace(problem, severity="note", details=(*problem.details, doubt))
        return problem
    return None


def _taken_elsewhere(found: Input, refused: Call, judgement: Judgement) -> bool:
    """Tell whether another call takes that shape, so that this one failed for its sizes or its options."""
    for call, binding in judgement.allowed_calls:
        shapes = [each.value.shape for each in binding.fitting if each.claim is found.claim]
        if not shapes or shapes[0] is None or len(shapes[0]) != len(found.value.shape or ()):
            continue
        sizes = list(binding.scopes[0].sizes.values())
        alike = len(set(sizes)) == len(sizes) and call.changed.keys() == refused.changed.keys()
        if alike or refused.facts["documented"]:
            return True
    return False


@rule("SHP112")
def wrong_input_symbol(subject: Subject) -> Iterator[Problem]:
    '''Two inputs are documented with one symbol for an axis, but the result's shape tells their sizes apart.

    The docstring contradicts itself, and makes a restriction up. The usual cause is a copied line.

    Bad::

        def products(x, y):
            """Multiply every row with every other.

            Args:
                x: array of shape (n_x, D).
                y: array of shape (n_x, D).

            Returns:
                An array of shape (n_x, n_y).
            """
            return x @ y.T

    Good::

        def products(x, y):
            """Multiply every row with every other.

            Args:
                x: array of shape (n_x, D).
                y: array of shape (n_y, D).

            Returns:
                An array of shape (n_x, n_y).
            """
            return x @ y.T
    '''
    for found, call, written, meant in _misnamed(judge(subject)):
        assert call.result
        shape = found.claim.promised[0].shape
        yield Problem(
            found.claim.at,
            f"`{found.name}` is documented as {shape}, "
            f"but its axis `{written}` may have another size, which the result calls `{meant}`",
            f"write `{meant}` for that axis",
            (("call", show_call(call)), ("observed", str(call.result.shape))),
            reproducer(call, "", shape_report(call.result, f"{found.name} {shape}, passed as {found.value.shape}")),
        )


def _misnamed(judgement: Judgement) -> list[tuple[Input, Call, str, str]]:
    """Return each input whose symbol the result contradicts, with a call, that symbol and the result's."""
    found: dict[Claim, tuple[Input, Call, str, str]] = {}
    for call, binding in sorted(judgement.calls, key=lambda pair: simplicity(pair[0])):
        if call.role == "call" and len(binding.misfits) == 1 and (names := _symbols_apart(call, binding, judgement)):
            found.setdefault(binding.misfits[0].claim, (binding.misfits[0], call, *names))
    return list(found.values())


def _symbols_apart(call: Call, binding: Binding, judgement: Judgement) -> tuple[str, str] | None:
    misfit, sizes = binding.misfits[0], binding.scopes[0].sizes
    result = next((results.slots[0].claim for results in judgement.claims.results), None)
    if not (
        result
        and result.promised
        and call.result
        and call.result.kind == "array"
        and call.result.shape
        and misfit.value.shape
    ):
        return None
    inputs = {name for claim in judgement.claims.inputs for each in claim.alternatives for name in each.shape.names}
    written, returned = misfit.claim.promised[0].shape, result.promised[0].shape
    if _MAY_DIFFER.search(misfit.claim.words) or (written.rank, returned.rank) != (
        len(misfit.value.shape),
        len(call.result.shape),
    ):
        return None
    clashes = [
        (str(each), size)
        for each, size in zip(written.dimensions, misfit.value.shape, strict=True)
        if sizes.get(str(each), size) != size
    ]
    for dimension, size in zip(returned.dimensions, call.result.shape, strict=True):
        free = (
            isinstance(dimension, Named)
            and dimension.name not in inputs
            and dimension.name not in binding.scopes[0].values
        )
        if (
            free
            and len(clashes) == 1
            and clashes[0][1] == size
            and size not in sizes.values()
            and Named(clashes[0][0]) in returned.dimensions
        ):
            return clashes[0][0], str(dimension)
    return None


@rule("SHP113", "note")
def example_breaks_input_shape(subject: Subject) -> Iterator[Problem]:
    '''An example passes an input in a shape that the docstring does not allow.

    Code may accept more than it promises, so this is only a note. Such a call says nothing about the results.

    Bad::

        def total(x):
            """Add everything up.

            Args:
                x: array of shape (N,).

            >>> float(total(np.ones((2, 3))))
            6.0
            """
            return x.sum()

    Good::

        def total(x):
            """Add everything up.

            Args:
                x: array of shape (N,).

            >>> float(total(np.ones(6)))
            6.0
            """
            return x.sum()
    '''
    reported = set()
    for call, binding in judge(subject).calls:
        own = (
            call.origin == "example"
            and call.expression
            and call.expression.rpartition("(")[0][-12:] in subject.doc.text
        )
        for found in binding.misfits if own else ():
            if found.claim not in reported and found.claim.promised:
                reported.add(found.claim)
                documented = " or ".join(str(each.shape) for each in found.claim.promised)
                message = f"`{found.name}` is documented as {documented}, but an example passes {found.value.shape}"
                yield Problem(found.claim.at, message, details=(("call", show_call(call)),))
