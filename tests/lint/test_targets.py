import ast
import sys

import pytest

from seqcli.errors import SeqcliError
from seqcli.lint.config.settings import load_settings
from seqcli.lint.targets.discovery import discover
from seqcli.lint.targets.scripts import barred_by_content

LIBRARY = {
    "pyproject.toml": "",
    "src/lib/__init__.py": "from .core import *\nfrom . import _base as base\nraise RuntimeError",
    "src/lib/_base.py": "class Base:\n    def fit(self): ...\ndef helper(): ...",
    "src/lib/core.py": "from lib._base import Base\nclass Model(Base): ...\nAlias = Model",
    "src/lib/api.py": "from ._base import helper\n__all__ = ['helper']",
    "src/lib/lazy/__init__.py": "",
    "src/lib/lazy/__init__.pyi": "from ..core import Model as Model",
    "tests/test_lib.py": "",
    "setup.py": "",
}


def units(*targets):
    return discover(targets, load_settings(), None)


def names(*targets):
    return [unit.module.name for unit in units(*targets)]


@pytest.mark.parametrize(
    ("target", "home", "qualname"),
    [
        ("lib.Model", "lib.core", "Model"),
        ("lib.Alias", "lib.core", "Model"),
        ("lib.lazy.Model", "lib.core", "Model"),
        ("lib.base.helper", "lib._base", "helper"),
        ("lib.Model.fit", "lib._base", "Base.fit"),
    ],
)
def test_a_dotted_name_is_followed_without_importing(project, target, home, qualname):
    project(LIBRARY)
    assert [(unit.module.name, unit.only) for unit in units(target)] == [(home, (qualname,))]
    assert "lib" not in sys.modules


def test_a_module_stands_for_what_it_exports(project):
    project(LIBRARY)
    assert [(unit.module.name, unit.only) for unit in units("lib.api")] == [
        ("lib._base", ("helper",)),
        ("lib.api", None),
    ]


def test_the_default_target_is_the_packages_or_the_setting(project):
    project(LIBRARY)
    assert names() == names("lib", "src", "lib.Model") == ["lib", "lib._base", "lib.api", "lib.core", "lib.lazy"]
    project({"pyproject.toml": "[tool.seqcli]\ntargets = ['lib.core', 'setup.py']"})
    assert names() == ["setup", "lib._base", "lib.core"]


@pytest.mark.parametrize(
    ("target", "message", "hint"),
    [
        ("lib.Modle", "cannot find `Modle` in `lib`", "--static"),
        ("lib.core.Modle.fit", "cannot find `Modle` in `lib.core`", "`Model`"),
        ("lbi", "not a file, a folder or an installed module", "`lib`"),
        ("setpu.py", "no file or folder", "`setup.py`"),
        ("pyproject.toml", "not a .py", ""),
    ],
)
def test_a_missing_target_is_refused(project, target, message, hint):
    project(LIBRARY)
    with pytest.raises(SeqcliError, match=message) as caught:
        units(target)
    assert hint in (caught.value.hint or "")


def test_ignored_excluded_and_foreign_files_are_skipped(project):
    skipped = ["env/a.py", ".tox/a.py", "build/a.py", "gen/a.py", "p/x_pb2.py", "p/old/a.py", "p/deep/local.py"]
    root = project(
        dict.fromkeys([*skipped, "env/pyvenv.cfg", "p/__init__.py", "p/build/__init__.py", "p/keep_pb2.py"], "")
        | {".gitignore": "/gen/\r\n*_pb2.py\n!keep_*\n", "p/.gitignore": "deep/**"}
        | {"pyproject.toml": "[tool.seqcli]\nexclude = ['p/old']"}
    )
    (root / "p/loop").symlink_to(root)
    (root / "p/twin.py").symlink_to(root / "p/keep_pb2.py")
    assert names(".") == names("p") == ["p", "p.build", "p.keep_pb2"]
    assert names("gen") == ["a"]
    assert names("p/old/a.py") == []


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"tools/a.py": "import b"}, "a"),
        ({"examples/numpy/a.py": "import numpy"}, "a"),
        ({"space/a.py": "from space import b"}, "space.a"),
        ({"space/a.py": "", "space/b.py": "from . import a"}, "space.a"),
        ({"space/pkg/a.py": "from space.pkg import b", "space/pkg/__init__.py": ""}, "space.pkg.a"),
        ({"twin/twin/twin.py": "from twin.twin import f", "twin/twin/__init__.py": ""}, "twin.twin"),
        ({"src/space/pkg/a.py": ""}, "space.pkg.a"),
        ({"pkg/plain/a.py": "", "pkg/__init__.py": ""}, "pkg.plain.a"),
        ({"lib/space/a.py": "", "pyproject.toml": "[tool.seqcli]\nimport-roots = ['lib']"}, "space.a"),
    ],
)
def test_a_file_gets_its_dotted_name(project, files, name):
    project(files)
    assert names(next(iter(files))) == [name]


def test_scripts_and_tests_are_barred_unless_named(project):
    files = ["setup.py", "docs/conf.py", "p/__main__.py", "p/tests/util.py", "p/a_test.py", "conftest.py"]
    project(dict.fromkeys(files, ""))
    assert all(unit.barred for unit in units("."))
    assert not any(unit.barred for unit in units(".", *files[:3], "p/tests", *files[4:]))


@pytest.mark.parametrize(
    ("code", "barred"),
    [
        ("train()", True),
        ("result = train()", True),
        ("import numpy as np\nx = np.load('a.npy')", True),
        ("for i in range(3): pass", True),
        ("class A:\n    x = open('f', 'w')", True),
        ("def f(x=launch()): ...", True),
        ("from os import remove as list\nlist('a')", True),
        ("import runner", True),
        ("from tools import job", True),
        ("raise SystemExit(main())", True),
        ("raise ImportError('needs a GPU')", False),
        ("import numpy as np\nEYE = np.eye(3)\ndef f(): train()", False),
        ("from typing import TypeVar\nimport logging\nT = TypeVar('T')\nlog = logging.getLogger()", False),
        ("def f(): ...\nf.__doc__ = 'a {}'.format(1)", False),
        ("if __name__ == '__main__':\n    train()", False),
    ],
)
def test_a_loose_file_that_does_work_is_barred(project, code, barred):
    root = project({"runner.py": "print(1)", "tools/job.py": "print(1)"})
    assert bool(barred_by_content(root / "a.py", ast.parse(code))) == barred


def test_a_module_covers_what_it_shows_from_elsewhere_in_its_package(project, report):
    names = ("plain", "starred", "inner", "listed", "private", "unlisted", "helper")
    source = "".join(f'def {name}():\n    """Do teh work."""\n' for name in names)
    project(
        {
            "atlas/__init__.py": "",
            "atlas/_src/__init__.py": "",
            "atlas/_src/work.py": source,
            "atlas/_src/some.py": "from .work import starred",
            "atlas/maps/__init__.py": "from os.path import join\nfrom .._src.some import *\n"
            "from atlas._src.work import plain as shown, private as _private",
            "atlas/maps/facade.py": "from atlas._src.work import inner",
            "atlas/maps/chosen.py": "from atlas._src.work import listed, unlisted\n__all__ = ['listed']",
            "atlas/maps/user.py": "from atlas._src.work import helper\ndef use(): helper()",
        }
    )
    targets = {finding["target"] for finding in report("--static atlas.maps")["findings"]}
    assert targets == {f"atlas._src.work.{name}" for name in names[:4]}
