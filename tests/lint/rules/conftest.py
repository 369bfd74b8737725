import json
import shlex

import pytest
from click.testing import CliRunner

from seqcli.cli import main


@pytest.fixture(scope="session")
def lint_modules(tmp_path_factory):
    """Return a function that lints many small modules in one run, and gives each one's findings and fixed text."""

    def run(sources, options, settings="", fix=""):
        folder = tmp_path_factory.mktemp("modules")
        (folder / "pyproject.toml").write_text(f"[tool.seqcli]\n{settings}\n")
        paths = [folder / f"case_{index}.py" for index in range(len(sources))]
        for path, source in zip(paths, sources, strict=True):
            path.write_text(source)
        command = ["lint", ".", "--no-cache", "--jobs", "1", *shlex.split(options)]
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            result = CliRunner().invoke(main, [*command, "--output-format", "json"], catch_exceptions=False)
            if fix:
                CliRunner().invoke(main, [*command, *fix.split()], catch_exceptions=False)
        report = json.loads(result.stdout)
        return {
            source: {
                "findings": [each for each in report["findings"] if each["path"] == path.name],
                "folder": folder,
                "fixed": path.read_text(),
            }
            for path, source in zip(paths, sources, strict=True)
        }

    return run
