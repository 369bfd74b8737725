import ast
import os
import stat

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from seqcli.cli import main
from seqcli.lint.findings import Edit
from seqcli.lint.fixes.edits import apply_edits

SENTENCES = [
    ("Give the lenght.", "Give the length."),
    ("Feed a LSTM to to the end.", "Feed an LSTM to the end."),
    ("Caf\u00e9 rows have same size.", "Caf\u00e9 rows have the same size."),
    ("Use a a array.", "Use an array."),
    ("Pad with\n    with zeros.", "Pad with\n    zeros."),
    ("Keep ``teh teh`` and \\\\d.", "Keep ``teh teh`` and \\\\d."),
]
ENCODINGS = {"utf-8": "", "utf-8-sig": "", "latin-1": "# coding: latin-1\n"}


@settings(max_examples=settings.default.max_examples // 4)
@given(
    sentences=st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=4),
    encoding=st.sampled_from(list(ENCODINGS)),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    opening=st.sampled_from(['"""', "'''", 'r"""']),
    last=st.sampled_from(["", "\n"]),
    mode=st.sampled_from([0o644, 0o755, 0o600]),
)
def test_a_fix_changes_its_words_and_nothing_else(tmp_path_factory, sentences, encoding, ending, opening, last, mode):
    def written(side):
        prose = "\n    ".join(sentence[side] for sentence in sentences)
        text = (
            f"{ENCODINGS[encoding]}\f\nNAME = '\u00e9 a a lenght'  # teh teh\ndef f(n=5):\n    {opening}{prose}\n\n"
            f"    Args:\n        n: Steps. Default: {'35'[side]}.\n    {opening[-3:]}\n    return 'a array'{last}"
        )
        return text.replace("\n", ending).encode(encoding)

    path = tmp_path_factory.mktemp("fix") / "steps.py"
    path.write_bytes(written(0))
    path.chmod(mode)
    command = ["lint", str(path), "--static", "--no-cache", "--fix", "--unsafe-fixes", "--select", "WRD,SIG"]
    assert CliRunner().invoke(main, command, catch_exceptions=False).exit_code == 0
    fixed = path.stat()
    assert path.read_bytes() == written(1)
    assert stat.S_IMODE(fixed.st_mode) == mode
    assert os.listdir(path.parent) == [path.name]
    CliRunner().invoke(main, command, catch_exceptions=False)
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (fixed.st_ino, fixed.st_mtime_ns)


@given(
    replacement=st.text("ab \\\"'\n\u00e9", max_size=8),
    quote=st.sampled_from(['"""', "'''", '"', "'"]),
    raw=st.booleans(),
    tail=st.sampled_from(["", " end"]),
)
def test_any_replacement_arrives_as_it_is_or_not_at_all(replacement, quote, raw, tail):
    data = f"def f():\n    {'r' * raw}{quote}Start OLD{tail}{quote}\n    return 1\n".encode()
    start = data.index(b"OLD")
    result = apply_edits(data, [Edit(start, start + 3, replacement, True, raw, quote)])
    function = ast.parse(result).body[0]
    assert ast.unparse(function.body[1:]) == "return 1"
    if result != data or not raw:
        assert ast.get_docstring(function, clean=False) == f"Start {replacement}{tail}"


def edit(data, old, new):
    return Edit(data.index(old), data.index(old) + len(old), new, True, False, '"""')


def test_a_new_line_takes_the_ending_of_its_neighbour():
    data = b'x = 1\n"""One.\r\nTwo.\n"""\n'
    assert apply_edits(data, [edit(data, b"One.", "One.\nMore.")]) == b'x = 1\n"""One.\r\nMore.\r\nTwo.\n"""\n'


@pytest.mark.parametrize(
    ("old", "new"), [(b"1", "2"), (b"kept", "changed"), (b"ne t", "overlap"), (b"three", "\u03b1")], ids=str
)
def test_an_edit_that_cannot_be_made_does_not_stop_the_others(old, new):
    data = b'# coding: latin\n"""One two three."""\nx = 1, "kept"\n'
    assert apply_edits(data, [edit(data, b"One", "Four"), edit(data, old, new)]) == data.replace(b"One", b"Four")


@pytest.mark.parametrize(("encoding", "fixable"), [("latin-1", False), ("utf-8", True)])
def test_a_fix_that_the_encoding_cannot_hold_is_not_offered(project, report, encoding, fixable):
    project({"greek.py": f'# coding: {encoding}\n"""\n>>> print(chr(0x3B1))\na\n"""\n'})
    assert [each["fixable"] for each in report("greek.py --no-cache")["findings"]] == [fixable]


def test_a_plain_fix_makes_only_the_changes_that_keep_the_meaning(project, cli, found):
    doubtful = '''
        def f(n=5):
            """Give the lenght of a array with same size, shorter then x. It is turned on on Linux.

            Let `x` denotes a row, viewed as a list. Each of the rows are kept.

            Args:
                n: Steps. Defaults to 3.
            """
    '''
    settings = '[tool.seqcli]\nselect = ["WRD", "SIG"]\nterms = { "viewed as" = "treated as", numpy = "NumPy" }'
    root = project({"a.py": doubtful, "b.py": '"""Sum the the rows of the of the numpy array."""'})
    project({"pyproject.toml": settings})
    before = (root / "a.py").read_text()
    assert len({code for code, _, _ in found("--static --fix .")}) == 9
    assert (root / "a.py").read_text() == before
    assert (root / "b.py").read_text() == '"""Sum the rows of the NumPy array."""'


@pytest.mark.parametrize("flag", ["--fix", "--diff"])
def test_a_read_only_file_is_named_and_left_alone(project, cli, flag):
    root = project({"frozen.py": '"""Sum the the rows."""', "open.py": '"""Sum the the columns."""'})
    (root / "frozen.py").chmod(0o444)
    result = cli(f"lint --static {flag} .", 1)
    assert "frozen.py is read-only" in result.stderr
    assert (root / "frozen.py").read_text() == '"""Sum the the rows."""'
    assert "Sum the columns" in result.stdout + (root / "open.py").read_text()
    assert "Sum the rows" not in result.stdout
