"""Faulty modules give one finding at the fault, and their corrections give none. See the READMEs beside the data."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

DATA = Path(__file__).parents[1] / "data"
MARKER = re.compile(r"<<(.*?)\|\|(.*?)>>", re.DOTALL)
FAMILIES = {
    "shape": ("SHP",),
    "layout": ("LAY", "SHP"),
    "signature": ("SIG",),
    "dtype": ("DTY",),
    "example": ("EXA", "SHP"),
    "wording": ("WRD",),
}
RUN_SCRIPTS = """
import contextlib, io, json, sys
printed = {}
for name, script in json.load(sys.stdin).items():
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(compile(script, name, "exec"), {"__name__": "__main__"})
    printed[name] = output.getvalue()
print(json.dumps(printed))
"""


@dataclass(frozen=True)
class Case:
    good: str
    bad: str = ""
    codes: tuple[str, ...] = ()
    lines: tuple[int, int] = (0, 0)


def marked_cases():
    text = "".join(path.read_text() for path in sorted(DATA.glob("shapes/*.txt")))
    for name, code, body in re.findall(r"(?ms)^=== (\w+) ?(\w*)\n(.*?)(?=^=== |\Z)", text):
        source = "import numpy as np\n" + body
        if marker := MARKER.search(source):
            first = source.count("\n", 0, marker.start()) + 1
            lines = (first, first + marker[1].count("\n"))
            yield name, Case(MARKER.sub(r"\2", source), MARKER.sub(r"\1", source), (code,), lines)
        else:
            yield name, Case(source)


def reported_cases():
    for label in json.loads((DATA / "docstrings/cases.json").read_text()):
        folder = DATA / "docstrings" / label["id"]
        fault = ((folder / "bad.py").read_text(), FAMILIES[label["family"]], label["lines"]) if label["lines"] else ()
        yield "reported_" + label["id"].replace("-", "_"), Case((folder / "good.py").read_text(), *fault)


CASES = dict([*marked_cases(), *reported_cases()])
FAULTY = [name for name, case in CASES.items() if case.bad]
# These rules judge by a call, so each finding must come with a way to repeat it.
SHOWN_BY_CALL = [name for name in FAULTY if CASES[name].codes[0].startswith(("SHP", "LAY11"))]


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    for name, case in CASES.items():
        (folder / f"good_{name}.py").write_text(case.good)
        if case.bad:
            (folder / f"bad_{name}.py").write_text(case.bad)
    command = [sys.executable, "-m", "seqcli", "lint", ".", "--no-cache", "-v", "--output-format", "json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def printed(outcome, tmp_path_factory):
    """Run the reproducers in another folder, and return what each prints. One interpreter serves all, to save time."""
    scripts = {name: each["reproducer"] or "" for name in FAULTY for each in faults(outcome, f"bad_{name}")[:1]}
    command, folder = [sys.executable, "-c", RUN_SCRIPTS], tmp_path_factory.mktemp("elsewhere")
    done = subprocess.run(command, input=json.dumps(scripts), cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def faults(outcome, module):
    return [each for each in outcome["findings"] if each["path"] == f"{module}.py" and each["severity"] != "note"]


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_reported_once_and_at_its_line(outcome, name):
    case, (finding,) = CASES[name], faults(outcome, f"bad_{name}")
    assert finding["code"].startswith(case.codes)
    assert case.lines[0] <= finding["line"] <= case.lines[1]


@pytest.mark.parametrize("name", CASES)
def test_a_truthful_module_gives_no_finding(outcome, name):
    assert faults(outcome, f"good_{name}") == []


@pytest.mark.parametrize("name", SHOWN_BY_CALL)
def test_a_correction_is_verified_and_not_merely_passed_over(outcome, name):
    assert {each["status"] for each in outcome["claims"] if each["path"] == f"good_{name}.py"} == {"verified"}


@pytest.mark.parametrize("name", SHOWN_BY_CALL)
def test_the_reproducer_prints_the_shape_that_was_observed(outcome, printed, name):
    (finding,) = faults(outcome, f"bad_{name}")
    observed = re.search(r"but (?:it )?is (\(.*\))$|the shape (\(.*?\)) is refused", finding["message"])
    assert printed[name]
    if observed:
        assert observed[observed.lastindex] in printed[name].rpartition("observed:")[2]
