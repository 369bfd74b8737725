import json

from click.testing import CliRunner

from seqcli.cli import main

SOURCE = '''
def table():
    """Print two paragraphs.

    >>> table()
        old
    >>> F.a()
    >>> F.b()
    >>> np.random.rand()
    0.123
    """
    print("a\\\\b\\n\\nc")


def code():
    """Show a directive.

    .. testcode::

        print("a\\\\n\\\\nb")

    .. testoutput::

        old
    """
'''


def test_findings_point_at_the_fault_and_the_fix_makes_the_output_true(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "shown.py"
    file.write_text(SOURCE)

    def findings(*flags):
        result = CliRunner().invoke(main, ["lint", "shown.py", "--select", "EXA", "--output-format", "json", *flags])
        return [(f["code"], f["severity"], f["line"], f["column"]) for f in json.loads(result.stdout)["findings"]]

    assert findings("-v", "--fix") == [
        ("EXA101", "error", 6, 9),
        ("EXA103", "error", 7, 9),
        ("EXA101", "note", 10, 5),
        ("EXA101", "error", 24, 9),
    ]
    assert file.read_text() == SOURCE
    assert findings("--fix", "--unsafe-fixes") == [("EXA103", "error", 9, 9)]
    assert "    >>> table()\n    a\\\\b\n    <BLANKLINE>\n    c\n" in file.read_text()
    assert '        a\n\n        b\n    """' in file.read_text()


def test_relative_imports_work_in_a_namespace_package_under_src(project, found):
    example = '"""Show.\n\n>>> X\n2\n"""\n'
    project({"src/ns/b.py": "X = 1", "src/ns/sub/c.py": example + "from ..b import X"})
    assert found("src") == [("EXA101", "src/ns/sub/c.py", 4)]


def test_running_out_of_memory_names_the_setting(project, report):
    project({"a.py": '"""Allocate.\n\n>>> x = bytearray(1 << 60)\n>>> x[0]\n0\n"""'})
    (finding,) = report("a.py")["findings"]
    assert (finding["code"], finding["line"]) == ("EXA105", 3)
    assert "memory-limit" in finding["hint"]


def test_a_message_about_long_output_shows_where_it_differs(lint_modules):
    source = f'"""Count.\n\n>>> print(*range(100, 130))\n{" ".join(map(str, range(100, 129)))} 7\n"""\n'
    (finding,) = lint_modules([source], "--select EXA")[source]["findings"]
    assert finding["message"] == "the example prints `... 128 129`, but the docstring shows `... 128 7`"
