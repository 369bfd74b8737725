"""Gather the calls from which signatures are inferred. No rule sees the probes among them."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace

from seqcli.docstrings.source.text import UnreadableSource
from seqcli.evidence.extents import topic
from seqcli.lint.collect.crediting import Evidence, Owner
from seqcli.lint.collect.gather import describe_modules
from seqcli.lint.collect.survey import Docstring, Survey, can_run_examples, read_unit
from seqcli.lint.collect.workers import Workers
from seqcli.plans.syntax import is_private
from seqcli.runtime.tasks import Exercise, Exercised, Seed, Witnessed

_CALLED = ("__call__", "__getitem__")
_LARGEST_LENT = 100_000


def gather_for_inference(
    surveys: Sequence[Survey], workers: Workers, witnessed: Witnessed, only: Container[Owner] | None
) -> list[Survey]:
    """Return the surveys of the modules, with a record for each definition, whether or not it has a docstring.

    `only` names what to probe, if not all.
    """
    surveys = describe_modules([_with_all(each) for each in surveys if not each.unit.is_page], workers)
    seeds: defaultdict[tuple[str, str], list[Seed]] = defaultdict(list)
    for seed in witnessed.seeds:
        seeds[seed.module, seed.qualname.removesuffix(".__init__")].append(seed)
    lenders: defaultdict[str, list[Seed]] = defaultdict(list)
    for seed in sorted(witnessed.seeds, key=lambda seed: (seed.qualname, seed.test, seed.data)):
        lenders[seed.module] += [seed] * (not seed.owner and len(seed.data) <= _LARGEST_LENT)
    tasks: dict[tuple[object, str], Exercise] = {}
    for survey in surveys:
        for each in (each for each in survey.docstrings if not each.not_run):
            module, has_examples = survey.unit.module, can_run_examples(each)
            own = tuple(sorted(seeds[module.name, each.qualname], key=lambda seed: (seed.owner, seed.test)))
            # Without a docstring or a call, nothing says what a function takes.
            probe = is_public(each) and bool(own or has_examples or (each.kind == "function" and each.text))
            probe = probe and (only is None or (module, each.qualname) in only)
            if probe or has_examples:
                task = Exercise(module, each.qualname, each.text, has_examples, probe, seeds=own, infer=True)
                if probe and not own and each.kind == "function" and (lent := _lent(lenders[module.name], each.text)):
                    task = replace(task, seeds=lent, borrows=True)
                tasks[module, each.qualname] = task
    outcomes = workers.exercise(list(tasks.values()))
    evidence = Evidence()
    for outcome in outcomes.values():
        evidence.add(outcome.calls, None)
    evidence.add(witnessed.calls, None)

    def with_calls(survey: Survey, docstring: Docstring) -> Docstring:
        task = tasks.get((survey.unit.module, docstring.qualname))
        own = outcomes.get(task, Exercised()) if task else Exercised()
        return replace(docstring, calls=evidence.about(docstring, set())[0], obstacle=own.obstacle)

    return [
        replace(survey, docstrings=tuple(with_calls(survey, each) for each in survey.docstrings if is_public(each)))
        for survey in surveys
    ]


def _lent(seeds: Sequence[Seed], docstring: str) -> tuple[Seed, ...]:
    """Return a call of a neighbour for each kind of array that a docstring mentions."""
    found = {topic(name): seed for seed in reversed(seeds) for name in seed.arrays}
    return tuple(dict.fromkeys(seed for word, seed in found.items() if word and word in docstring))


def is_public(docstring: Docstring) -> bool:
    name = docstring.qualname.rpartition(".")[2]
    is_special = name.startswith("__") and name not in _CALLED
    return docstring.kind not in ("module", "page") and not (is_special or is_private(docstring.qualname))


def _with_all(survey: Survey) -> Survey:
    try:
        definitions = read_unit(survey.unit, survey.data)[1]
    except UnreadableSource:
        return survey
    written = {each.qualname for each in survey.docstrings}
    bare = {name: index for name, index in survey.bare if name not in written and not definitions[index].is_accessory}
    added = (Docstring(name, definitions[index].kind, "", index) for name, index in bare.items())
    docstrings = (*survey.docstrings, *filter(is_public, added))
    return replace(survey, docstrings=docstrings, wanted=survey.wanted or any(map(is_public, docstrings)))
