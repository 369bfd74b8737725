"""`pytest --seqcli`. pytest loads this module in every run, so all but the flag waits until the flag is given."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("seqcli").addoption(
        "--seqcli",
        action="store_true",
        help="lint docstrings with seqcli, one item each: those under the given paths, or else the project's",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("seqcli"):
        from seqcli.pytest_items import Docstrings

        config.addinivalue_line("markers", "seqcli: an item that lints one docstring")
        config.pluginmanager.register(Docstrings(config))
