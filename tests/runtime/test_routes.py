"""Tasks share imports, and no task gains one from another."""

import pytest

from seqcli.runtime.pool.routes import Planner
from seqcli.runtime.tasks import Exercise

IMPORTING = ">>> import lib.extra, kit.tool\n>>> from kit import tool\n>>> import lib.plugin"
FORGETFUL = {
    "own submodule": ">>> import lib\n>>> lib.extra.VALUE\n1",
    "another package's": ">>> import kit\n>>> kit.tool.VALUE\n1",
    "imported too late": ">>> import kit\n>>> kit.tool.VALUE\n1\n>>> import kit.tool",
    "import that is skipped": ">>> import kit\n>>> import kit.tool  # doctest: +SKIP\n>>> hasattr(kit, 'tool')\nTrue",
    "effect of an import": ">>> lib.FORMATS\n['png']",
}


@pytest.fixture
def core(tmp_path, write_module):
    for name in ("kit.__init__", "kit.tool", "lib.extra"):
        write_module(tmp_path, name, "VALUE = 1")
    write_module(tmp_path, "lib.__init__", "FORMATS = []")
    write_module(tmp_path, "lib.plugin", "import lib\nlib.FORMATS.append('png')")
    return write_module(tmp_path, "lib.core")


def test_a_missing_import_fails_beside_examples_that_have_it(core, run_texts):
    results = run_texts(FORGETFUL | {"first": IMPORTING, "second": IMPORTING}, core)
    assert {key for key, result in results.items() if result.status != "passed"} == set(FORGETFUL)


def test_a_module_gets_ahead_only_the_imports_that_it_leads_to(core, tmp_path, write_module):
    sources = {"a": "from kit import VALUE, tool", "b": "from . import a", "c": '"""\nimport kit.tool\n"""\nimport kit'}
    modules = [core, *(write_module(tmp_path, f"lib.{name}", source) for name, source in sources.items())]
    routes = Planner([]).plan([Exercise(module, "", "") for module in modules])
    ahead = [[name for step in route if step.action == "preload" for name in step.names] for route in routes]
    assert ahead == [[], ["kit", "kit.tool"], ["kit", "kit.tool"], ["kit"]]
