"""What a baseline holds claims to. Each function of one module is one case, so two runs serve them all."""

import json
from pathlib import Path

import pytest

from seqcli.lint.baseline.file import ClaimEntry, read_baseline
from seqcli.lint.baseline.matching import apply_baseline, write_baseline
from seqcli.lint.config.settings import Options, Settings
from seqcli.lint.findings import Place, PlacedClaim
from seqcli.lint.gate import apply_gate
from seqcli.lint.results import Footing, Linted, Report
from seqcli.lint.run import lint

PADDED = "np.vstack([x, x[:1]]) if pad else x + 0"


def function(name, body="x + 0", result="Array of shape (n, k).", comment=""):
    return (
        f'def {name}(x, pad=False):{comment}\n    """Do it.\n\n    Args:\n        x: Array of shape (n, k).\n'
        f'        pad: Whether to append a row.\n\n    Returns:\n        {result}\n    """\n    return {body}\n'
    )


def layer(name, start="pass", body="x + 0"):
    method = function("apply", body).replace("(x,", "(self, x,").replace("\n", "\n    ")
    return f'class {name}:\n    """A layer."""\n    def __init__(self):\n        {start}\n    {method}\n'


def formula(text):
    return function("formula", "np.vstack([x, x])", f"Array of shape (m, k), where m = {text}.")


# The code before, the code after, and the errors that the change brings.
CASES = {
    "same": (function("same"), function("same"), set()),
    "broken": (function("broken"), function("broken", "np.times(x)"), {"SHP121"}),
    "disputed": (function("disputed"), function("disputed", PADDED), {"SHP121"}),
    "vague": (function("vague"), function("vague", result="Array of shape (rows, columns)."), {"SHP121"}),
    "formula": (formula("2 * n"), formula("2 * j"), {"SHP121"}),
    "true": (function("true"), function("true", "x.T", "Array of shape (k, n)."), set()),
    "removed": (function("removed"), function("removed", result="The same."), set()),
    "prose": (function("prose"), function("prose", result="All n rows and k columns (a copy)."), set()),
    "unclosed": (function("unclosed"), function("unclosed", result="Array of shape (n, k."), {"SHP121"}),
    "words": (function("words"), function("words", result="Array of shape n by j."), {"SHP121"}),
    "optional": (function("optional"), function("optional", "__import__('not_installed_here').f(x)"), set()),
    "known": (function("known", PADDED), function("known", PADDED), set()),
    "respaced": (function("respaced", PADDED), function("respaced", PADDED, "Array of shape (n,k)."), set()),
    "reworded": (function("reworded", PADDED), function("reworded", PADDED, "Array of shape (n, j)."), {"SHP122"}),
    "renamed": (function("before", PADDED), function("renamed", PADDED), set()),
    "added": ("", function("added", PADDED), {"SHP122"}),
    "ignored": (function("ignored"), function("ignored", "np.times(x)", comment="  # seqcli: ignore[SHP121]"), set()),
    "never": (function("never", "1 / 0"), function("never", "[][0]"), set()),
    "Method.apply": (layer("Method"), layer("Method", body="np.times(x)"), {"SHP121"}),
    "Unbuilt.apply": (layer("Unbuilt"), layer("Unbuilt", start="1 / 0"), {"SHP121"}),
}


def module(column):
    return "import numpy as np\n" + "".join(case[column] for case in CASES.values())


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """The folder, with a baseline of the code before, and the report on the code after."""
    root = tmp_path_factory.mktemp("gate")
    file, settings = root / "m.py", Settings(root, baseline="known.json")
    file.write_text(module(0))
    write_baseline(lint([str(file)], settings, Options(cache=False)), root / "known.json")
    file.write_text(module(1))
    return settings, lint([str(file)], settings, Options(cache=False))


@pytest.mark.parametrize("name", CASES)
def test_a_change_fails_only_if_it_takes_proof_away(changed, name):
    settings, report = changed
    findings = [each for each in apply_gate(report, settings, Options()).findings if each.target == f"m.{name}"]
    assert {each.code for each in findings if each.severity == "error"} == CASES[name][2]
    assert "SRC106" not in {each.code for each in findings}


def test_an_error_shows_the_call(changed):
    settings, report = changed
    errors = {each.target: each for each in apply_gate(report, settings, Options()).faults}
    assert "fails in every call" in errors["m.broken"].message
    assert "no attribute 'times'" in dict(errors["m.broken"].details)["error"]
    assert "pad=True" in dict(errors["m.disputed"].details)["call"] and errors["m.disputed"].reproducer
    assert "was verified as `(n, k)`; it now reads `(rows, columns)`" in errors["m.vague"].message


def test_writing_accepts_changes_and_keeps_what_lacks_evidence(changed):
    settings, report = changed
    again = settings.root / "again.json"
    again.write_bytes((settings.root / "known.json").read_bytes())
    write_baseline(report, again)
    assert apply_baseline(report, again).faults == ()
    statuses = {each.target: each.status for each in read_baseline(again).claims if each.about == "result"}
    assert (statuses["m.optional"], statuses["m.added"]) == ("verified", "disputed")
    assert not {"m.before", "m.removed", "m.broken"} & set(statuses)


@pytest.mark.parametrize("options", [Options(static=True, cache=False), Options(probes=False, cache=False)])
def test_a_run_without_probes_passes_and_keeps_the_record(changed, options):
    settings, _ = changed
    report = lint([str(settings.root / "m.py")], settings, options)
    assert apply_gate(report, settings, options).faults == ()
    copy = settings.root / "copy.json"
    copy.write_bytes((settings.root / "known.json").read_bytes())
    write_baseline(report, copy, options)
    assert ("m.broken", "verified") in {(each.target, each.status) for each in read_baseline(copy).claims}


def test_version_1_knows_no_claims_so_no_dispute_is_new(changed):
    settings, report = changed
    (settings.root / "old.json").write_text('{"version": 1, "findings": []}')
    assert apply_baseline(report, settings.root / "old.json").faults == ()


FAILS = (("error", "TypeError"),)


@pytest.mark.parametrize(
    ("before", "status", "footing", "fails"),
    [
        ({"sources": ["probes"]}, "unchecked", Footing(failure=FAILS), True),
        ({"sources": ["probes"]}, "unchecked", Footing(hindered=True, out_of_time=True), False),
        ({"sources": ["tests", "probes"]}, "unchecked", Footing(missing=("tests",), failure=FAILS), False),
        ({"sources": ["tests", "probes"]}, "unchecked", Footing(("tests",), failure=FAILS), True),
        ({"sources": ["examples", "probes"]}, "unchecked", Footing(missing=("examples",), failure=FAILS), False),
        ({"sources": []}, "unchecked", Footing(failure=FAILS), False),
        ({"cut_short": "same"}, "disputed", Footing(digest="same"), False),
        ({"cut_short": "same"}, "disputed", Footing(digest="other"), True),
        ({"status": "contradicted"}, "disputed", Footing(), False),
        ({"status": "rank_only"}, "disputed", Footing(), True),
        ({"path": "moved.py", "target": "moved.f", "sources": ["probes"]}, "unchecked", Footing(failure=FAILS), True),
        ({"path": "moved.py", "target": "moved.g", "sources": ["probes"]}, "unchecked", Footing(failure=FAILS), False),
    ],
)
def test_what_a_verdict_rested_on_decides(project, before, status, footing, fails):
    entry = ClaimEntry("m.py", "m.f", "SHP101", "result", "(n,)", "verified")._asdict() | before
    root = project({"m.py": "", "known.json": json.dumps({"version": 2, "findings": [], "claims": [entry]})})
    place = Place("m.py", 1, 1)
    claim = PlacedClaim(place, "(n,)", "result", status, code="SHP101", wording="(n,)")
    report = Report(docstrings=(Linted("m.f", place, (claim,), None, footing),), codes=("SHP101", "SHP121", "SHP122"))
    assert bool(apply_baseline(report, root / "known.json").faults) == fails


def test_a_known_finding_moves_with_its_object_but_is_not_copied(project, cli, found):
    typo = 'def f():\n    """Add the the numbers."""\n'
    project({"a.py": typo})
    cli("lint --static --write-baseline known.json .")
    project({"b.py": typo})
    assert found("--static --baseline known.json .") == [("WRD102", "b.py", 2)]
    Path("a.py").unlink()
    assert found("--static --baseline known.json .", 0) == []


@pytest.mark.parametrize("claims", ["{}", "[1]", '[{"path": "m.py"}]'])
def test_damaged_claims_are_refused(project, cli, claims):
    project({"m.py": '"""Add."""', "known.json": f'{{"version": 2, "findings": [], "claims": {claims}}}'})
    assert "claim" in cli("lint --static --baseline known.json", 2).stderr
