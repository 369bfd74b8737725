import ast
import json
import os
import re
import socket
import sqlite3
import sys
from pathlib import Path

import pytest

from seqcli.lint.check import checker
from seqcli.lint.collect.cache import Cache
from seqcli.lint.collect.folders import FOLDER
from seqcli.lint.collect.introspection import looks_of_code
from seqcli.runtime.pool.dispatch import Pool
from seqcli.runtime.tasks import Exercise


@pytest.fixture
def ran(monkeypatch):
    """List the names of the modules whose tasks reach the workers."""
    names, run = [], Pool.run

    def spy(pool, tasks):
        names.extend(task.module.name for task in tasks)
        return run(pool, tasks)

    monkeypatch.setattr(Pool, "run", spy)
    return names


def test_only_what_depends_on_an_edit_runs_again(project, cli, found, ran):
    project(
        {
            "p/__init__.py": "",
            "p/a.py": '"""Add.\n\n>>> from p.helper import size\n>>> size()\n1\n"""',
            "p/b.py": '"""Add teh numbers.\n\n>>> open(__file__[:-4] + "data/n.txt").read()\n\'1\'\n"""',
            "p/helper.py": "def size(): return 1",
            "p/data/n.txt": "1",
        }
    )
    cold = cli("lint -v", 1).stdout
    ran.clear()
    assert cli("lint -v", 1).stdout == cold
    assert ran == []
    # A run that needs no calls records none, and so has entries of its own.
    assert found("--select EXA", 0) == []
    ran.clear()
    before = os.stat("p/helper.py")
    project({"p/helper.py": "def size(): return 2"})
    os.utime("p/helper.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert found("--select EXA") == [("EXA101", "p/a.py", 5)]
    assert set(ran) == {"p.a"}
    project({"p/data/n.txt": "2"})
    assert found("--select EXA") == [("EXA101", "p/a.py", 5), ("EXA101", "p/b.py", 4)]


@pytest.mark.parametrize("look", ["bool(list(data.glob('*.txt')))", "(data / 'a.txt').exists()"])
def test_a_file_that_was_only_listed_or_looked_for_counts(project, found, ran, look):
    example = f">>> from pathlib import Path\n>>> data = Path(__file__).with_name('data')\n>>> {look}\nTrue"
    root = project({"a.py": f'"""Look.\n\n{example}\n"""', "data/a.txt": ""})
    assert found("", 0) == []
    ran.clear()
    project({"report.txt": ""})
    assert found("", 0) == ran == []
    (root / "data/a.txt").unlink()
    assert found() == [("EXA101", "a.py", 6)]


def test_only_a_variable_that_was_read_counts(project, found, ran, monkeypatch):
    project({"a.py": '"""Look.\n\n>>> import os\n>>> os.getenv("LAB_SIZE", "1")\n\'1\'\n"""'})
    assert found("", 0) == []
    ran.clear()
    monkeypatch.setenv("LAB_OTHER", "2")
    assert found("", 0) == ran == []
    monkeypatch.setenv("LAB_SIZE", "2")
    assert found() == [("EXA101", "a.py", 5)]


def test_a_program_that_an_installed_library_starts_as_it_loads_ties_nothing_to_the_shell(
    project, found, ran, monkeypatch
):
    library = "import subprocess, sys\nsubprocess.run([sys.executable, '-S', '-c', ''])\n"
    root = project({"a.py": '"""Look.\n\n>>> import fonts\n"""', "env/site-packages/fonts.py": library})
    monkeypatch.syspath_prepend(root / "env/site-packages")
    assert found("a.py", 0) == []
    assert ran
    ran.clear()
    monkeypatch.setenv("LAB_RUN", "2")
    assert found("a.py", 0) == ran == []


def test_an_example_that_raises_is_kept_when_lines_move_in_another_module(project, found, ran):
    other = 'def first():\n    """Do.{}\n    """\n\n\nSIZE = 1\n'
    own = 'import a\n\n\ndef load():\n    """Load.\n\n    >>> load()\n    """\n    raise ValueError\n'
    project({"a.py": other.format(""), "b.py": own})
    first = found()
    assert first and ran == ["b", "b"]
    ran.clear()
    project({"a.py": other.format("\n\n    More.")})
    # The module is only imported again.
    assert (found(), ran) == (first, ["b"])


def test_probes_that_crash_are_kept_beside_an_example_that_fails(project, found, ran):
    text = '"""Add.\n\n    Args:\n        x: Array of shape (n,).\n\n    >>> 1\n    2\n    """'
    project({"a.py": f"import os\n\n\ndef total(x):\n    {text}\n    os._exit(1)\n"})
    first = found()
    assert ran
    ran.clear()
    assert (found(), ran) == (first, [])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows what a program reads")
def test_what_a_program_reads_counts(project, found, monkeypatch):
    example = ">>> import subprocess\n>>> subprocess.getoutput(f'echo $LAB_SIZE $(cat {__file__}.txt)')\n'1'"
    project({"a.py": f'"""Look.\n\n{example}\n"""', "a.py.txt": "1"})
    assert found("", 0) == []
    project({"a.py.txt": "2"})
    assert found() == [("EXA101", "a.py", 5)]
    project({"a.py.txt": "1"})
    assert found("", 0) == []
    monkeypatch.setenv("LAB_SIZE", "2")
    assert found() == [("EXA101", "a.py", 5)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows what compiled code lists")
def test_a_folder_that_compiled_code_lists_counts(project, found, ran):
    listing = "ctypes.CDLL(None).scandir(f'{__file__}.d'.encode(), ctypes.byref(ctypes.c_void_p()), None, None)"
    root = project({"a.py": f'"""Count.\n\n>>> import ctypes\n>>> {listing}\n3\n"""', "a.py.d/one": ""})
    assert found("", 0) == []
    ran.clear()
    # As another checkout has it.
    os.utime(root / "a.py.d/one", (1, 1))
    (root / "a.py.d").chmod((root / "a.py.d").stat().st_mode ^ 0o020)
    assert found("", 0) == ran == []
    project({"a.py.d/two": ""})
    assert found() == [("EXA101", "a.py", 5)]


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_a_change_in_a_database_counts(project, found, mode):
    example = ">>> import sqlite3\n>>> sqlite3.connect(__file__ + '.db').execute('select a from t').fetchall()\n[(1,)]"
    project({"a.py": f'"""Look.\n\n{example}\n"""'})
    database = sqlite3.connect("a.py.db")
    database.executescript(f"pragma journal_mode = {mode}; create table t (a); insert into t values (1)")
    assert found("", 0) == []
    database.executescript("update t set a = 2")
    assert found() == [("EXA101", "a.py", 5)]
    database.close()


def test_what_came_from_a_server_is_not_kept(project, found, ran):
    with socket.create_server(("127.0.0.1", 0)) as server:
        example = f">>> import socket\n>>> socket.create_connection({server.getsockname()}).close()"
        project({"a.py": f'"""Ask.\n\n{example}\n"""', "pyproject.toml": "[tool.seqcli]\nallow-network = true"})
        assert found("", 0) == []
        ran.clear()
        assert found("", 0) == [] and ran == ["a"]


def test_a_new_module_can_change_an_outcome(project, found):
    project({"a.py": '"""Add.\n\n>>> import helper\n>>> helper.SIZE\n1\n"""'})
    assert found("", 0) == []
    project({"helper.py": "SIZE = 2"})
    assert found() == [("EXA101", "a.py", 5)]


def test_a_crashed_example_is_tried_again_and_a_crashed_probe_is_not(project, cli, ran):
    crash = 'import os\ndef f():\n    """Stop.\n\n    {}\n    """\n    os._exit(1)'
    project(
        {
            "example.py": crash.format(">>> f()"),
            "probe.py": '"""Crash."""\n' + crash.format("Returns:\n        Array of shape (3,)."),
        }
    )
    first = cli("lint -v", 1).stdout
    assert "during a probe" in first
    ran.clear()
    assert cli("lint -v", 1).stdout == first
    assert ran == ["example"]
    ran.clear()
    project({"probe.py": Path("probe.py").read_text().replace("Crash.", "Crash at once.")})
    assert "during a probe" in cli("lint -v", 1).stdout
    # It is imported again, and no more.
    assert sorted(ran) == ["example", "probe"]


def test_a_changed_setting_is_not_answered_from_the_cache(project, found):
    project({"a.py": '"""Add teh numbers."""', "pyproject.toml": "[tool.seqcli]\nwords = ['teh']"})
    assert found("--static", 0) == []
    project({"pyproject.toml": "[tool.seqcli]"})
    assert found("--static") == [("WRD101", "a.py", 1)]


def test_only_an_edited_file_is_checked_again(project, found, report, monkeypatch):
    annotated = "from .types import Row\ndef f(x: Row): pass"
    project({"p/__init__.py": "", "p/a.py": '"""Add."""', "p/b.py": '"""Add teh numbers."""', "p/c.py": annotated})
    assert found("--static") == [("WRD101", "p/b.py", 1)]
    read, read_unit = [], checker.read_unit
    monkeypatch.setattr(checker, "read_unit", lambda unit, data: read.append(unit.module.name) or read_unit(unit, data))
    project({"p/a.py": '"""Add.\n\nAdd teh rest."""'})
    assert found("--static") == [("WRD101", "p/a.py", 3), ("WRD101", "p/b.py", 1)]
    assert read == ["p.a"]
    # The files that give aliases count, though they are no targets and did not exist.
    assert report("--static -v p/c.py p/b.py")["claims"] == []
    project({"p/types.py": "import jaxtyping\nfrom .rows import Row", "p/rows.py": "Row = Float[Array, 'n']"})
    assert len(report("--static -v p/c.py p/b.py")["claims"]) == 1
    project({"p/rows.py": "Row = int"})
    assert report("--static -v p/c.py p/b.py")["claims"] == []


@pytest.mark.parametrize(
    ("body", "looks"),
    [
        ("g.__doc__ = f.__doc__", ("templates",)),
        ("text = dedent(f.__doc__ or '')\nif 'x' in text:\n  g.__doc__ = text.format(x=1)\nreturn g", ("templates",)),
        ("try:\n  setattr(g, '__doc__', f.__doc__ % names)\nexcept AttributeError:\n  pass", ("templates",)),
        ("return f.__doc__", ("docstrings",)),
        ("a = b = ''\nfor _ in 'xy':\n  b = a\n  a = f.__doc__\nreturn b", ("docstrings",)),
        ("n = 0\nif 'x' in f.__doc__:\n  n = 1\nreturn n", ("docstrings",)),
        ("if 'x' in f.__doc__:\n  return 1", ("docstrings",)),
        ("try:\n  g.__doc__ = f.__doc__ % 1\nexcept TypeError:\n  return 1", ("docstrings",)),
        ("global text\ntext = f.__doc__", ("docstrings",)),
        ("g.__doc__ = remember(f.__doc__)", ("docstrings",)),
        ("text = inspect.getdoc(f)\nreturn lambda: text", ("docstrings",)),
        ("return Formatter('%(lineno)d')", ("lines",)),
    ],
)
def test_code_that_only_makes_docstrings_of_docstrings_does_not_depend_on_them(body, looks):
    tree = ast.parse(body)
    assert looks_of_code(tree.body, tree) == looks


def test_ctrl_c_reports_what_is_known_and_the_next_run_goes_on(project, cli, found, monkeypatch):
    example = '"""Add.\n\n>>> 1 + 1\n3\n"""'
    project({"a.py": example, "b.py": example, "c.py": example})
    cli("lint --write-baseline old.json --jobs 1 --no-cache c.py")
    ran, run = [], Pool.run

    def stop_after_one(pool, tasks):
        for task, outcome in run(pool, tasks):
            yield task, outcome
            if isinstance(task, Exercise):
                ran.append(task.module.name)
                raise KeyboardInterrupt

    monkeypatch.setattr(Pool, "run", stop_after_one)
    first = cli("lint --jobs 1 -v --write-baseline new.json --fix", 130)
    assert "a.py:4:1: EXA101" in first.stdout and "this report is incomplete" in first.stdout
    assert "the examples of b: the run was interrupted" in first.stdout
    assert "No baseline was written" in first.stderr and not os.path.exists("new.json")
    second = json.loads(cli("lint --jobs 1 --baseline old.json --output-format json", 130).stdout)
    assert [finding["path"] for finding in second["findings"]] == ["a.py", "b.py"]
    assert second["interrupted"] and not second["baseline"]["fixed"]
    assert ran == ["a", "b"]
    monkeypatch.setattr(Pool, "run", run)
    assert [path for _, path, _ in found()] == ["a.py", "b.py", "c.py"]


def test_the_slowest_docstrings_are_those_that_ran(project, cli):
    example = '"""Wait.\n\n>>> import time\n>>> time.sleep({})\n"""'
    project({"a.py": example.format(0), "b.py": example.format(0.5)})
    first = cli("lint -v")
    seconds = {name: float(time) for time, name in re.findall(r"([\d.]+) s  (\w+)", first.stderr)}
    assert seconds.keys() == {"a", "b"} and seconds["b"] >= 0.5
    assert list(seconds.values()) == sorted(seconds.values(), reverse=True)
    again = cli("lint -v")
    assert (again.stdout, again.stderr) == (first.stdout, "")
    project({"a.py": example.format(0.0)})
    assert re.findall(r" s  (\w+)", cli("lint -v").stderr) == ["a"]


def test_no_cache_writes_nothing(project, cli):
    root = project({"a.py": '"""Add."""'})
    cli("lint --static --no-cache")
    assert not (root / FOLDER).exists()


def test_a_new_version_of_a_dependency_invalidates(project, monkeypatch):
    root = project({"site-packages/dep-1.0.dist-info/METADATA": ""})
    monkeypatch.syspath_prepend(root / "site-packages")
    Cache(root).store("slot", "key", 1, [])
    assert Cache(root).load("slot", "key") == 1
    assert Cache(root).load("slot", "other key") is None
    (root / "site-packages/dep-1.0.dist-info").rename(root / "site-packages/dep-1.1.dist-info")
    assert Cache(root).load("slot", "key") is None


def test_a_file_edited_during_the_run_is_not_trusted(project):
    root = project({"a.py": "1"})
    cache = Cache(root)
    cache._started = os.stat("a.py").st_ctime_ns
    cache.store("slot", "key", 1, [(str(root / "a.py"),)])
    assert Cache(root).load("slot", "key") is None


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"WRD", b"SIG")]
)
def test_a_damaged_cache_is_rebuilt(project, cli, damage):
    root = project({"a.py": '"""Add teh numbers."""'})
    first = cli("lint --static", 1).stdout
    entries = {path: path.read_bytes() for path in (root / FOLDER).glob("v*/*")}
    for path, data in entries.items():
        path.write_bytes(damage(data))
    assert cli("lint --static", 1).stdout == first
    assert entries and entries == {path: path.read_bytes() for path in entries}


def test_a_cache_that_cannot_be_written_is_done_without(project, cli):
    project({"a.py": '"""Add."""', FOLDER: "a file"})
    assert "No findings" in cli("lint --static").stdout
