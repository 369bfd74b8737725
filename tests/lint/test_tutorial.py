import doctest
import re
import shutil
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_commands_print_what_the_page_shows(cli):
    shutil.copy(ROOT / "examples/lint/pooling.py", ".")
    page = (ROOT / "docs/lint-tutorial.rst").read_text()
    steps = re.findall(r"^   \$ seqcli (.*)\n((?:   (?!\$).*\n)*)", page, re.MULTILINE)
    for (line, shown), status in zip(steps, [1, 0, 1, 0], strict=True):
        printed = cli(line, status).output
        assert doctest.OutputChecker().check_output(textwrap.dedent(shown), printed, doctest.ELLIPSIS), printed
    assert "Failed: verified 0 of 5 claims" in cli("lint pooling.py --static --fail-under 1", 1).stderr
    cli("lint pooling.py --fail-under 100")
