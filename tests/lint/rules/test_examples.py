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
