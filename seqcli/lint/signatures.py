"""Each public callable's signature, with what its source adds: names, a place, and its docstring's shapes."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from seqcli.docstrings.contract import Contract
from seqcli.docstrings.model import MAX_DOCSTRING_CHARACTERS, SectionKind
from seqcli.docstrings.sections.reader import read_doc
from seqcli.docstrings.source.annotations import AnnotationReader, Annotations
from seqcli.docstrings.source.places import Places
from seqcli.docstrings.source.text import UnreadableSource
from seqcli.evidence.reasons import NoPackage, NoValue, in_words
from seqcli.infer.inference import Convention, conventions_in, infer
from seqcli.infer.naming import NO_CLAIMS, Hints
from seqcli.lint.check.locator import Locator
from seqcli.lint.code.axis_names import axis_names, whole_numbers
from seqcli.lint.code.ranks import ranks_asked_for
from seqcli.lint.collect.survey import Docstring, Survey, read_unit
from seqcli.lint.results import PlacedSignature
from seqcli.lint.targets.paths import shown_path
from seqcli.plans.claims import Claims
from seqcli.plans.syntax import FUNCTIONS
from seqcli.shapes.shape import Shape


def signatures_in(surveys: Sequence[Survey]) -> tuple[PlacedSignature, ...]:
    conventions: defaultdict[str, frozenset[Convention]] = defaultdict(frozenset)
    for survey in surveys:
        for docstring in survey.docstrings:
            conventions[survey.unit.module.package] |= conventions_in(docstring.calls)
    return tuple(each for survey in surveys for each in _of_file(survey, conventions[survey.unit.module.package]))


def _of_file(survey: Survey, conventions: frozenset[Convention]) -> Iterator[PlacedSignature]:
    module = survey.unit.module
    try:
        source, definitions = read_unit(survey.unit, survey.data)
    except UnreadableSource:
        return
    reader = source and AnnotationReader(source, module.file or "")
    defined = {each.qualname: None if each.index is None else definitions[each.index] for each in survey.docstrings}
    claims = {
        each.qualname: _claims(each, reader.read(own) if reader and (own := defined[each.qualname]) else Annotations())
        for each in survey.docstrings
    }
    siblings = _by_parameter(list(claims.values()))
    numbers = whole_numbers(source.tree) if source else frozenset()
    for docstring in sorted(survey.docstrings, key=lambda each: (each.index is None, each.index)):
        qualname, definition = docstring.qualname, defined[docstring.qualname]
        owner, _, name = qualname.rpartition(".")
        # A layer's shapes mostly stand in the docstring of its class.
        stated = claims.get(owner, NO_CLAIMS) if name in ("forward", "__call__") else NO_CLAIMS
        stated = claims[qualname] if any(True for _ in claims[qualname]) else stated
        node = definition.node if definition else None
        listed = _keywords(docstring, node), _listed(docstring, "returns")
        hints = Hints(stated, axis_names(node), siblings, numbers, ranks_asked_for(node), *listed)
        inferred = infer(docstring.calls, hints, conventions)
        if docstring.kind in ("class", "property") and not any(each.inputs or each.results for each in inferred.cases):
            continue
        target = f"{module.name}.{qualname}"
        places = Places(source, definition, docstring.text) if source and definition else None
        place = Locator(target, shown_path(module.file) if places and module.file else None, source, places).header()
        reason, remedy = ("", "") if inferred.cases else _why_unreached(docstring, survey)
        shapes = tuple(
            (each.about, " or ".join(str(it.shape) for it in each.promised)) for each in stated if each.promised
        )
        yield PlacedSignature(target, place, qualname, inferred, reason, remedy, shapes)


def _claims(docstring: Docstring, annotated: Annotations) -> Claims:
    # `seqcli lint` reports a docstring that cannot be read.
    with suppress(Exception):
        if len(docstring.text) <= MAX_DOCSTRING_CHARACTERS:
            return Contract(read_doc(docstring.text), annotated=annotated).claims
    return NO_CLAIMS


def _listed(docstring: Docstring, section: SectionKind) -> frozenset[str]:
    with suppress(Exception):
        entries = read_doc(docstring.text[:MAX_DOCSTRING_CHARACTERS]).entries(section)
        return frozenset(name.text for entry in entries for name in entry.names if name.text.isidentifier())
    return frozenset()


def _keywords(docstring: Docstring, node: ast.AST | None) -> frozenset[str]:
    if not (isinstance(node, FUNCTIONS) and node.args.kwarg):
        return frozenset()
    return _listed(docstring, "parameters") - {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}


def _by_parameter(every: list[Claims]) -> dict[str, tuple[Shape, ...]]:
    counts: defaultdict[str, Counter[Shape]] = defaultdict(Counter)
    for claim in (claim for claims in every for claim in claims.inputs):
        counts[claim.name].update(each.shape for each in claim.promised if each.of != "items")
    return {name: tuple(shape for shape, _ in shapes.most_common()) for name, shapes in counts.items()}


def _why_unreached(docstring: Docstring, survey: Survey) -> tuple[str, str]:
    call_it = "call it in an example, or in a test that --tests names"
    if docstring.not_run:
        return docstring.not_run + (f" ({survey.failure.message})" if survey.failure else ""), ""
    match docstring.obstacle:
        case NoPackage(name):
            return in_words(docstring.obstacle), f"install `{name}`"
        case NoValue(parameter):
            return in_words(docstring.obstacle), f"{call_it}, or add `{parameter}` to [tool.seqcli.samples]"
    return in_words(docstring.obstacle) if docstring.obstacle else "no example or test calls it", call_it
