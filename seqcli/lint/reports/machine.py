"""The reports that programs read: JSON, SARIF 2.1.0 and GitHub annotations."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from seqcli import __version__
from seqcli.lint.findings import Finding, Place
from seqcli.lint.reports.plain import closing_lines, listed, printable
from seqcli.lint.results import Report

JSON_VERSION = 1
_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render_json(report: Report, verbose: bool) -> str:
    findings = [
        {"code": finding.code, "severity": finding.severity, **_position(finding.place), "target": finding.target}
        | {"message": finding.message, "reproducer": finding.reproducer, "fixable": finding.edit is not None}
        | {"hint": finding.hint, "details": [list(row) for row in finding.details]}
        for finding in listed(report, verbose)
    ]
    summary = {"docstrings": len(report.docstrings), "claims": report.claim_counts, "examples": report.example_counts}
    summary["confined"] = report.confined
    data: dict[str, Any] = {"version": JSON_VERSION, "findings": findings, "summary": summary}
    if report.tests:
        summary["tests"] = asdict(report.tests)
    if report.unreached:
        data["unreached"] = [
            {"path": file.path, "reason": file.reason, "only_read": file.only_read} for file in report.unreached
        ]
    if report.baselined or report.fixed:
        data["baseline"] = {"known": report.baselined, "fixed": report.fixed}
    if verbose:
        data["claims"] = [
            {"target": docstring.target, **_position(claim.place), "about": claim.about, "status": claim.status}
            | {"text": claim.text, "reason": claim.reason, "remedy": claim.remedy}
            for docstring in report.docstrings
            for claim in docstring.claims
        ]
    return _dumps(data)


def render_sarif(report: Report, verbose: bool) -> str:
    import seqcli.lint.rules  # noqa: F401
    from seqcli.lint.check.registry import RULES

    findings = listed(report, verbose)
    codes = sorted({finding.code for finding in findings})
    rules = [
        {"id": rule.code, "name": rule.name, "shortDescription": {"text": rule.summary}, "help": {"text": rule.page}}
        | {"defaultConfiguration": {"level": rule.severity}}
        for rule in map(RULES.__getitem__, codes)
    ]
    results = [
        {"ruleId": finding.code, "ruleIndex": codes.index(finding.code), "level": finding.severity}
        | {"message": {"text": _sarif_text(finding)}, "locations": [_sarif_location(finding)]}
        for finding in findings
    ]
    driver = {"name": "seqcli", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return _dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]})


def render_github(report: Report, verbose: bool) -> str:
    return "\n".join([*map(_annotation, listed(report, verbose)), *closing_lines(report, verbose)])


def _dumps(data: dict[str, Any]) -> str:
    # Every character beyond ASCII is escaped, and so is the one sequence that a CI runner obeys inside a line.
    return json.dumps(data, indent=1).replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b")


def _position(place: Place) -> dict[str, Any]:
    return {"path": place.path, "line": place.line, "column": place.column}


def _lines(finding: Finding) -> list[str]:
    lead = finding.message if finding.place.line else f"{finding.target}: {finding.message}"
    rows = [*finding.details, *([("hint", finding.hint)] if finding.hint else [])]
    return [printable(line) for line in "\n".join([lead, *(f"{label}: {text}" for label, text in rows)]).split("\n")]


def _end_column(place: Place) -> int:
    return (place.column or 1) + max(place.mark[1] - place.mark[0], 1)


def _sarif_text(finding: Finding) -> str:
    # SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
    return "\n".join(_lines(finding)).replace("{", "{{").replace("}", "}}").replace("](", "\\](")


def _sarif_location(finding: Finding) -> dict[str, Any]:
    place = finding.place
    location: dict[str, Any] = {"logicalLocations": [{"fullyQualifiedName": finding.target}]}
    if place.path and place.line:
        uri = Path(place.path).as_uri() if os.path.isabs(place.path) else quote(os.fsencode(place.path))
        region = {"startLine": place.line, "startColumn": place.column, "endColumn": _end_column(place)}
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, "region": region}
    return location


def _annotation(finding: Finding) -> str:
    place = finding.place
    properties: dict[str, object] = {}
    if place.line:
        properties = {"file": place.path, "line": place.line, "col": place.column, "endColumn": _end_column(place)}
    properties["title"] = f"seqcli {finding.code}"
    written = ",".join(
        f"{name}={printable(str(value)).replace('%', '%25').replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    message = "%0A".join(line.replace("%", "%25") for line in _lines(finding))
    return f"::{'notice' if finding.severity == 'note' else finding.severity} {written}::{finding.code} {message}"
