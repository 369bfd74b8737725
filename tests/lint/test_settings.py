import pytest

from seqcli.errors import SeqcliError
from seqcli.lint.config.settings import load_settings


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("selct = ['SHP']", "did you mean `select`"),
        ("memory_limit = 1", "did you mean `memory-limit`"),
        ("timeout = '5'", "must be a number of seconds"),
        ("timeout = nan", "must be a number of seconds"),
        ("fail-under = 101", "from 0 to 100"),
        ("memory-limit = 'lots'", "2 GiB"),
        ("allow-network = 1", "true or false"),
        ("exclude = [1]", "list of strings"),
        ("terms = ['a']", "table of strings"),
        ("setup = 'import'", "Python code"),
        ("import-roots = ['nowhere']", "does not exist"),
        ("select = ['SHAPE']", "no rule code starts with `SHAPE`"),
        ("per-file-ignores = {'a.py' = ['E501']}", "no rule code starts with `E501`"),
        ("select = [", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(project, cli, line, message):
    project({"pyproject.toml": f"[tool.seqcli]\n{line}", "a.py": '"""Add."""'})
    result = cli("lint --static", 2)
    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(("value", "size"), [("'2 GiB'", 2 << 30), ("'1.5g'", 3 << 29), ("512", 1 << 29), ("0", 0)])
def test_memory_limit(project, value, size):
    project({"pyproject.toml": f"\ufeff[tool.seqcli]\r\nmemory-limit = {value}"})
    assert load_settings().memory_limit == size


def test_settings_are_found_above_the_target_and_then_above_the_current_folder(project):
    root = project(
        {
            "pyproject.toml": "[tool.seqcli]\nwords = ['a']",
            "b/pyproject.toml": "[tool.seqcli]\nwords = 'b'",
            "b/x.py": "",
        }
    )
    assert load_settings(["b/x.py"]).words == load_settings(folder=root / "b/deep").words == ("b",)
    assert load_settings(["some.module"]).words == ("a",)


def test_a_file_that_is_not_utf8_is_refused(project):
    project({"pyproject.toml": "[tool.seqcli]".encode("utf-16")})
    with pytest.raises(SeqcliError, match="not UTF-8"):
        load_settings()
