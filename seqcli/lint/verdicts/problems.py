"""Putting a contradiction into words, with its evidence."""

from dataclasses import replace

from seqcli.docstrings.claims.model import Claim
from seqcli.docstrings.model import Fragment
from seqcli.lint.call_text import reproducer, show_call, show_value
from seqcli.lint.findings import Fix, Problem
from seqcli.lint.subject import Subject
from seqcli.lint.verdicts import Verdict
from seqcli.lint.verdicts.sightings import Sighting
from seqcli.lint.verdicts.suggestions import right_shape
from seqcli.runtime.calls import Value
from seqcli.shapes.expressions import Unknown
from seqcli.shapes.notation import unmarked
from seqcli.shapes.scope import Definition, Scope
from seqcli.shapes.shape import Named, Shape, split_outside_brackets
from seqcli.shapes.unify import compare, evaluated, expected


def called(claim: Claim) -> str:
    role = "attribute" if claim.role == "input" and claim.position is None and claim.listed else claim.role
    return f"{role} `{claim.name}`" if claim.name and claim.name.lower() != "output" else f"the {role}"


def observed_text(value: Value) -> str:
    if value.kind == "number":
        return "a scalar"
    return str(value.shape) if value.kind == "array" else f"a {value.type} of {value.length}: {show_value(value)}"


def shape_report(value: Value, documented: str) -> str:
    """Return the last line of a reproducer, which prints the claim beside the shape of `value`."""
    shape = "tuple(value.shape)" if value.kind == "array" else "tuple(getattr(value, 'shape', ()))"
    if value.kind in ("sequence", "mapping"):
        items = "value" if value.kind == "sequence" else "value.values()"
        shape = f"type(value).__name__, [tuple(getattr(item, 'shape', ())) for item in {items}]"
    return f"print({f'documented: {documented}; observed:'!r}, {shape})"


def bound_sizes(scope: Scope, shapes: list[Shape]) -> str:
    names = list(dict.fromkeys([*scope.sizes, *(name for shape in shapes for name in sorted(shape.names))]))
    parts = []
    for name in names:
        try:
            parts.append(f"{name}={expected(Named(name), scope)[0][0]}")
        except Unknown:
            continue
    return ", ".join([*parts, *(f"{label}={max(axes, key=len)}" for label, axes in scope.stars.items())])


def contradiction(verdict: Verdict, subject: Subject) -> Problem:
    """Describe the simplest call that breaks a claim; as a note if the docstring has an excuse for every such call."""
    sighting = (verdict.broken or verdict.doubtful)[0]
    assert sighting.alternative
    claim, value, scope = verdict.claim, sighting.observed.value, sighting.scope
    written = sighting.alternative.shape
    suggestion = right_shape(sighting, verdict.sightings) if verdict.broken else None
    formula = (
        None if suggestion and set(suggestion.dimensions) == set(written.dimensions) else _formula_at_fault(sighting)
    )
    claimed = str(written) if str(written) == evaluated(written, scope) else f"{written} = {evaluated(written, scope)}"
    listed = (
        [written]
        if sighting.comparison.wrong
        else [each.shape for each in claim.promised if scope.holds(each.condition) is not False]
    )
    documented = claimed if len(listed) == 1 else " or ".join(dict.fromkeys(map(str, listed)))
    details = [("call", show_call(sighting.call)), ("sizes", bound_sizes(scope, listed))]
    details += [("formula", f"{formula.symbol} = {formula.value.text}")] if formula and formula.value else []
    details += [("claimed", documented), ("observed", observed_text(value))]
    problem = Problem(
        Fragment(subject.doc.text, 0).part(*formula.span) if formula else sighting.alternative.at,
        f"{called(claim)} is documented as {documented}, but is {observed_text(value)}",
        None if formula or not suggestion else _hint(suggestion, verdict),
        tuple(pair for pair in details if pair[1]),
        reproducer(sighting.call, sighting.observed.path, shape_report(value, documented)),
        _fix(sighting, suggestion, verdict) if suggestion and not formula else None,
    )
    if verdict.broken:
        return problem
    return replace(problem, severity="note", details=(*problem.details, ("doubt", sighting.reason)))


def _hint(suggestion: Shape, verdict: Verdict) -> str:
    always = all(
        each.alternative != verdict.broken[0].alternative or _also_fits(suggestion, each) for each in verdict.fitting
    )
    return f"the code gives {suggestion}" + ("" if always else " in this case")


def _also_fits(shape: Shape, sighting: Sighting) -> bool:
    return sighting.sizes is not None and compare(shape, sighting.sizes, sighting.scope).fits


def _formula_at_fault(sighting: Sighting) -> Definition | None:
    for dimension in sighting.comparison.wrong[:1]:
        if isinstance(dimension, Named) and dimension.name not in sighting.scope.sizes:
            for each in sighting.scope.definitions_in_force(dimension.name):
                if each.value and each.span != (0, 0) and not each.value.text.isidentifier():
                    return each
    return None


def _fix(sighting: Sighting, suggestion: Shape, verdict: Verdict) -> Fix | None:
    """Rewrite the shape, keeping the author's own spelling of each axis, if the new one holds in every call."""
    assert sighting.alternative
    at, written = sighting.alternative.at, sighting.alternative.shape
    seen = [each for each in verdict.sightings if each.alternative == sighting.alternative]
    inside = at.text[1:-1]
    items = [item for item in split_outside_brackets(inside, ",") if item]
    if at.text[0] not in "([" or "\n" in inside or unmarked(inside) != inside or "\\right" in inside:
        return None
    if len(items) != len(written.dimensions) or not all(_also_fits(suggestion, each) for each in seen):
        return None
    spelled = dict(zip(written.dimensions, items, strict=True))
    new = [spelled.get(each, str(each)) for each in suggestion.dimensions]
    comma = "," if len(new) == 1 and at.text[0] == "(" else ""
    return Fix(at, f"{at.text[0]}{', '.join(new)}{comma}{at.text[-1]}", safe=False)
