"""Units in, report out: survey the files, gather evidence, run the rules."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from seqcli.lint.check.checker import Checker
from seqcli.lint.collect.gather import gather
from seqcli.lint.collect.survey import Survey, survey
from seqcli.lint.collect.tests import run_tests, tally
from seqcli.lint.collect.workers import Progress, Workers
from seqcli.lint.config.selection import EXERCISED_FAMILIES, PROBED_FAMILIES, selected_codes
from seqcli.lint.config.settings import Options, Settings
from seqcli.lint.parallel import map_batches
from seqcli.lint.results import Report
from seqcli.lint.targets.discovery import Unit
from seqcli.runtime.tasks import Witnessed

Result = TypeVar("Result")


def lint_units(
    units: list[Unit],
    settings: Settings,
    options: Options,
    workers: Workers,
    progress: Progress,
    witnessed: Witnessed | None,
) -> Report:
    codes = selected_codes(settings)
    examples = any(code.startswith(EXERCISED_FAMILIES) for code in codes)
    probes = options.probes and any(code.startswith(PROBED_FAMILIES) for code in codes)
    sizes = [_size(unit) for unit in units]

    def each(activity: str, function: Callable[[Sequence[Survey]], list[Result]], items: list[Survey]) -> list[Result]:
        results: list[Result] = []
        for result in map_batches(function, items, sizes, options.job_count):
            results.append(result)
            progress(activity, len(results), len(items))
        return results

    surveys = [Survey(unit) for unit in units]
    not_run = None
    if options.static:
        not_run = "--static runs nothing"
    elif examples or "SRC102" in codes or any(unit.module.file is None for unit in units):
        surveys = each("Reading files", _survey_all, surveys)
        if witnessed is None and settings.tests and any(code.startswith(PROBED_FAMILIES) for code in codes):
            witnessed = run_tests(units, settings, workers)
        surveys = gather(surveys, workers, witnessed or Witnessed(), examples=examples, probes=probes)
    else:
        not_run = "no selected rule needs anything to be run"
    checker = Checker(settings, codes, not_run, options.thorough)
    return replace(
        Report.join(each("Checking files", checker, surveys), codes),
        confined=workers.confined,
        tests=tally(witnessed, surveys) if witnessed else None,
    )


def _survey_all(blanks: Sequence[Survey]) -> list[Survey]:
    return [survey(blank.unit) for blank in blanks]


def _size(unit: Unit) -> int:
    try:
        return os.path.getsize(unit.module.file or "")
    except OSError:
        return 0
