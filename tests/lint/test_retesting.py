"""After an edit only some tests run, and the report is that of a first run.

For a longer search: EDITS=100 SEED=7 pytest tests/lint/test_retesting.py -k random
"""

import json
import os
import random
import re
import shutil

import pytest
from click.testing import CliRunner

from seqcli.cli import main
from seqcli.runtime.pool.dispatch import Pool
from seqcli.runtime.tasks import RunTests

CLAIM = '''
    """«words:Do|Work» it.

    Args:
        x: Array of shape (n, m).

    Returns:
        Array of shape (n, m).
    """
'''
# Each «name:before|after» is an edit.
FILES = {
    "pyproject.toml": '[tool.seqcli]\ntargets = ["lab"]\ntests = ["tests"]\n',
    "lab/__init__.py": f"""
import functools, warnings
import numpy as np
MEMO = {{}}
DRAW = np.random.rand
def plain(x, then=None):{CLAIM}
    return x«plain:|.T»
def common(x):{CLAIM}
    warnings.warn("old")
    return x[:, «common::|:1»]
def busy():
    return sum([«busy:1|2» for _ in range(50)])
def source():
    return np.ones((«source:2|5», 3))
def inner():
    return «cached:1|2»
@functools.cache
def cached():
    return inner()
def compute():
    return «memo:1|2»
def remembered():
    if not MEMO:
        MEMO["n"] = compute()
    return MEMO["n"]
def start():
    return [«fixture:1|2»]
def grow(items):
    items.append(1)
def count():
    return «collected:1|2»
def last():
    return «reader:1|1 + 0»
def note():
    return "«scratch:1|2»"
""",
    "tests/conftest.py": """
import pytest, lab
@pytest.fixture(scope="session")
def items():
    return lab.start()
@pytest.fixture
def one():
    return «conftest:1|2»
""",
    "tests/test_a.py": """
import numpy as np, pytest, lab
from pathlib import Path
def test_plain():
    lab.plain(lab.DRAW(3, 3), lambda rows: [np.sum(row) for row in rows])
def test_teaches():
    lab.common(lab.source())
    «own:pass|assert False»
def test_teaches_nothing():
    lab.common(np.ones((2, 3)))
@pytest.mark.parametrize("n", range(2))
def test_busy(n):
    assert {lab.busy() for _ in range(20)} == {50}
def test_data():
    assert Path(__file__).with_name("size.txt").read_text() == "1"
def test_cache_filled():
    lab.cached()
def test_fixture_made(items):
    lab.grow(items)
""",
    "tests/size.txt": "«data:1|2»",
    "tests/test_b.py": """
import numpy as np, pytest, lab
SEEN = []
def test_same_call():
    lab.common(np.ones((2, 3)))
def test_cache_used():
    assert lab.cached() == 1
def test_fixture_used(items):
    assert items == [1, 1]
def test_small_fixture(one):
    assert one == 1
@pytest.mark.parametrize("n", range(lab.count()))
def test_collected(n):
    assert n == 0
def test_leaves():
    SEEN.append(1)
def test_finds():
    assert SEEN == [lab.last()]
""",
    "tests/test_c.py": """
import pathlib, numpy as np, lab
from test_d import SIZE
«setting:|np.seterr(divide='raise')»
def test_imported():
    assert SIZE == 1
def test_saves():
    (pathlib.Path.home() / "note").write_text(lab.note())
def test_memo_filled():
    lab.remembered()
""",
    "tests/test_d.py": """
import pathlib, numpy as np, lab
SIZE = «imported:1|2»
def test_loads():
    assert (pathlib.Path.home() / "note").read_text() == "1"
def test_memo_used():
    assert lab.remembered() == 1
def test_divides():
    np.ones(1) / 0
""",
    "tests/test_added.py": "«added:|import numpy, lab\ndef test_new(): lab.common(numpy.ones((2, 3)))»",
}
EDIT = re.compile(r"«(\w+):(.*?)\|(.*?)»", re.DOTALL)
EDITS = sorted({name for text in FILES.values() for name, _, _ in EDIT.findall(text)})


def lay_out(root, edits):
    for name, marked in FILES.items():
        text, file = EDIT.sub(lambda found: found[3 if found[1] in edits else 2], marked), root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if not text:
            file.unlink(missing_ok=True)
        elif not file.exists() or file.read_text() != text:
            file.write_text(text)


def lint(root, *flags):
    """Return the report, the tests that ran, and the other tasks that did."""
    tests, others, run = set(), [], Pool.run

    def spy(pool, tasks):
        for task, outcome in run(pool, tasks):
            if isinstance(task, RunTests):
                tests.update(name.partition("::test_")[2] for name in outcome.shown)
            others.append(task)
            yield task, outcome

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        patch.setattr(Pool, "run", spy)
        result = CliRunner().invoke(main, ["lint", "-v", "--output-format", "json", *flags], catch_exceptions=False)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert report["summary"]["tests"].pop("ran") == len(tests)
    return report, tests, others


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    root = tmp_path_factory.mktemp("first")
    lay_out(root, ())
    report, tests, _ = lint(root, "--no-probes")
    assert report["summary"]["tests"]["passed"] == len(tests) == 21
    return root, report


@pytest.fixture
def checkout(first, tmp_path):
    """A copy with new times, at another depth."""
    return shutil.copytree(first[0], tmp_path / "ci" / "work", copy_function=shutil.copy)


def test_nothing_runs_in_another_checkout_and_shell(first, checkout, monkeypatch):
    for name in ("TERM", "CI", "USER", "HOME", "GITHUB_RUN_ID", "NO_COLOR", "PYTHONUNBUFFERED"):
        monkeypatch.setenv(name, "1")
    assert lint(checkout, "--no-probes") == (first[1], set(), [])


def test_rewording_runs_no_test(checkout):
    lay_out(checkout, {"words"})
    assert not [task for task in lint(checkout, "--no-probes")[2] if isinstance(task, RunTests)]


def failed(report):
    return {name.partition("::test_")[2] for name in report["summary"]["tests"]["failed"]}


def test_only_what_reached_an_edit_runs_with_what_shares_its_state(checkout):
    lay_out(checkout, {"plain", "busy", "data", "cached", "fixture", "added"})
    report, tests, _ = lint(checkout, "--no-probes")
    broken = {"busy[0]", "busy[1]", "data", "cache_used", "fixture_used"}
    assert failed(report) == broken
    assert tests == broken | {"plain", "cache_filled", "fixture_made", "new"}


def test_a_call_that_taught_nothing_counts_once_the_earlier_one_is_gone(checkout):
    lay_out(checkout, {"own", "source", "reader"})
    report, tests, _ = lint(checkout, "--no-probes")
    assert report == lint(checkout, "--no-probes", "--no-cache")[0]
    assert {"leaves", "finds"} < tests and not tests & {"same_call", "loads"}


@pytest.mark.parametrize(
    ("edit", "broken"),
    [("memo", "memo_used"), ("scratch", "loads"), ("setting", "divides"), ("imported", "imported")],
)
def test_an_edit_reaches_the_tests_that_find_what_it_left(checkout, edit, broken):
    lay_out(checkout, {edit})
    assert failed(lint(checkout, "--no-probes")[0]) == {broken}


def test_random_edits_give_the_report_of_a_first_run(checkout):
    draw, edits = random.Random(int(os.environ.get("SEED", 0))), set()
    flags = [] if "EDITS" in os.environ else ["--no-probes"]
    for step in range(int(os.environ.get("EDITS", 2))):
        edits ^= set(draw.sample(EDITS, draw.randint(1, 2)))
        lay_out(checkout, edits)
        assert lint(checkout, *flags)[0] == lint(checkout, *flags, "--no-cache")[0], f"after step {step}: {edits}"
