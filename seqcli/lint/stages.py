"""Units in, report out: survey the files, gather evidence, run the rules."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from seqcli.evidence.codec import Codec
from seqcli.lint.check.checker import Checker
from seqcli.lint.collect.by_file import Stage, by_file
from seqcli.lint.collect.drafts import Drafts
from seqcli.lint.collect.earlier import Earlier
from seqcli.lint.collect.gather import gather
from seqcli.lint.collect.inferring import gather_for_inference
from seqcli.lint.collect.lacking import lacking_shapes
from seqcli.lint.collect.survey import Docstring, Survey, survey
from seqcli.lint.collect.tests import run_tests, tally
from seqcli.lint.collect.workers import Workers
from seqcli.lint.config.selection import EXERCISED_FAMILIES, PROBED_FAMILIES, selected_codes
from seqcli.lint.config.settings import Options, Settings
from seqcli.lint.results import REPORT_CODEC, Report
from seqcli.lint.signatures import signatures_in
from seqcli.lint.targets.discovery import Heir, Unit
from seqcli.lint.targets.modules import is_package
from seqcli.runtime.tasks import Module, Witnessed

_SURVEY_CODEC = Codec(Survey, Docstring, Unit, Heir, Module)


def lint_units(
    units: list[Unit], settings: Settings, options: Options, workers: Workers, witnessed: Witnessed | None, code: str
) -> Report:
    """`code` is a digest of our own source."""
    codes = selected_codes(settings)
    examples = any(code.startswith(EXERCISED_FAMILIES) for code in codes)
    record = any(code.startswith(PROBED_FAMILIES) for code in codes)
    probes = options.probes and record
    drafts = workers.drafts or Drafts()
    surveys = [Survey(unit, _data(unit, drafts)) for unit in units]
    not_run, called = None, []
    if options.static:
        not_run = "--static runs nothing"
    elif examples or options.infer or "SRC102" in codes or any(unit.module.file is None for unit in units):
        reading = Stage("Reading files", _survey_all, _SURVEY_CODEC, "", code, _needs_no_neighbours)
        surveys = [replace(each, data=blank.data) for blank, each in by_file(reading, surveys, workers)]
        if witnessed is None and settings.tests and (record or examples or options.infer):
            watched = options.tests and (record or options.infer)
            witnessed = run_tests(units, settings, workers, not watched, watched and options.infer)
        read, seen = surveys, witnessed or Witnessed()
        surveys = gather(read, workers, seen, examples=examples, probes=probes, record=record)
        if options.infer:
            called = gather_for_inference(
                read, workers, seen, lacking_shapes(surveys) if options.only_lacking else None
            )
        drafts.evidence.update({each.unit.module.file: Earlier(each) for each in surveys})
        # Once the pool's threads are gone, the checking processes are forks, and need no copy of the evidence.
        workers.close()
    else:
        not_run = "no selected rule needs anything to be run"
    earlier = drafts.evidence if options.static else {}
    checker = Checker(settings, codes, not_run, options.thorough and not workers.interrupted, earlier)
    kind = repr((os.getcwd(), not_run, checker.thorough, settings.select, bool(witnessed)))
    checking = Stage("Checking files", checker, REPORT_CODEC, kind, code + repr(settings))
    return replace(
        Report.join((report for _, report in by_file(checking, surveys, workers)), codes),
        confined=workers.confined,
        tests=tally(witnessed, surveys if record else called or surveys) if witnessed else None,
        interrupted=workers.interrupted,
        signatures=signatures_in(called),
        paces=tuple(each for _, each in sorted(workers.pacing.taken.items())),
    )


def _data(unit: Unit, drafts: Drafts) -> bytes | None:
    if unit.module.file and unit.module.file in drafts.files:
        return drafts.files[unit.module.file]
    try:
        return Path(unit.module.file).read_bytes() if unit.module.file else None
    except OSError:
        # The checker will meet the error again, and report it.
        return None


def _survey_all(blanks: Sequence[Survey]) -> list[Survey]:
    return [replace(survey(blank.unit, blank.data), data=None) for blank in blanks]


def _needs_no_neighbours(blank: Survey) -> bool:
    """Whether a file outside a package may be imported depends on the scripts that it imports."""
    return blank.unit.is_page or is_package(Path(blank.unit.module.file or "").parent)
