"""The one way into the linter, for the command line, Sphinx and pytest alike."""

import os
from collections.abc import Sequence
from typing import Any

from seqcli.lint.cache import Cache, code_digest
from seqcli.lint.findings import Edit, Finding, Place, PlacedClaim
from seqcli.lint.results import Linted, Report, Unreached
from seqcli.lint.runner import Progress, Runner
from seqcli.lint.settings import Options, Settings
from seqcli.lint.targets.discovery import discover
from seqcli.runtime.tasks import from_json, to_json


def lint(
    targets: Sequence[str], settings: Settings, options: Options | None = None, progress: Progress | None = None
) -> Report:
    """Lint paths and dotted names, or the project's own packages if there are none.

    Ignores are applied. The baseline is not: `seqcli.lint.baseline.apply_baseline` does that.
    """
    options = options or Options()
    progress = progress or (lambda activity, done, total: None)
    cache = Cache(settings.root) if options.cache else None
    with Runner(settings, options.job_count, cache, progress) as runner:
        units = discover(targets, settings, None if options.static else runner.resolve)
        runner.linted_files = tuple(file for unit in units for file in (unit.module.file, unit.conf) if file)
        slot = repr((list(targets), os.getcwd(), options.static, options.probes, settings.select))
        key = (
            repr((units, settings, code_digest("lint", "runtime", "judge", "evidence", "docstrings", "shapes")))
            if cache
            else ""
        )
        if cache and (stored := cache.load(slot, key)):
            return _report_from_json(stored)
        # Loading the rules takes longer than all the rest of a cached run.
        from seqcli.lint.pipeline import lint_units

        report = lint_units(units, settings, options, runner, progress)
        if cache and runner.repeatable:
            cache.store(slot, key, _report_to_json(report), [runner.linted_files], total=True)
        return report


def _report_to_json(report: Report) -> dict[str, Any]:
    return {
        "findings": [_row(finding) for finding in report.findings],
        "docstrings": [
            [item.target, _row(item.place), [_row(claim) for claim in item.claims], to_json(item.examples)]
            for item in report.docstrings
        ],
        "unreached": [_row(file) for file in report.unreached],
        "codes": report.codes,
        "paths": report.paths,
    }


def _row(record: Any) -> list[Any]:
    values = (getattr(record, name) for name in record.__slots__)
    return [_row(value) if isinstance(value, Place | Edit) else value for value in values]


def _report_from_json(data: dict[str, Any]) -> Report:
    def place(row: list[Any]) -> Place:
        path, line, column, text, (start, end) = row
        return Place(path, line, column, text, (start, end))

    findings = tuple(
        Finding(
            code, severity, target, place(at), message, hint, from_json(details), reproducer, edit and Edit(*edit), text
        )
        for code, severity, target, at, message, hint, details, reproducer, edit, text in data["findings"]
    )
    docstrings = tuple(
        Linted(target, place(at), tuple(PlacedClaim(place(row[0]), *row[1:]) for row in claims), from_json(examples))
        for target, at, claims, examples in data["docstrings"]
    )
    unreached = tuple(Unreached(*row) for row in data["unreached"])
    return Report(findings, docstrings, unreached, tuple(data["codes"]), tuple(data["paths"]))
