"""What confinement means for probes, imports and the report."""

import numpy as np
import pytest

from seqcli.runtime.confinement import landlock
from seqcli.runtime.pool import processes

pytestmark = pytest.mark.skipif(not landlock.version(), reason="needs Landlock")

MODULE = '''\
import concurrent.futures, ctypes, os, pathlib, subprocess
import numpy as np
OUT = pathlib.Path(__file__).with_name("out")
{top}
def total(x):
    """Add up each column.

    Args:
        x: Array of shape (n, d).

    Returns:
        Array of shape (d,).
    {example}
    """
    {body}
    return x.sum(0)
'''
WRITABLE = "[tool.seqcli]\nwritable = ['out']"


def module(body="pass", top="", example=""):
    return MODULE.format(body=body, top=top, example=example)


def statuses(report, name):
    return {claim["status"] for claim in report["claims"] if claim["target"] == f"{name}.total"}


def test_probes_write_no_writable_folder_even_through_what_is_open(project, report):
    save = "ctypes.CDLL(None).creat(bytes(OUT / 'kept'), 0o644)"
    root = project(
        {
            "pyproject.toml": WRITABLE,
            "out/kept": "kept",
            "plain.py": module("(OUT / 'kept').write_text('')"),
            "caught.py": module(f"if {save} < 0: return None"),
            "held.py": module("LOG.write(b'probe')", "LOG = open(OUT / 'kept', 'ab', buffering=0)"),
            "mapped.py": module("COUNTS[0] += 1", "COUNTS = np.load(OUT / 'counts.npy', mmap_mode='r+')"),
            "threaded.py": module(
                f"POOL.submit(lambda: {save}).result()",
                "POOL = concurrent.futures.ThreadPoolExecutor(1); POOL.submit(int).result()",
            ),
            "example.py": module(example="\n    >>> (OUT / 'new').touch()"),
            "program.py": module("subprocess.run('true')"),
        }
    )
    np.save(root / "out/counts.npy", np.zeros(3))
    found = report("-v plain.py caught.py held.py mapped.py threaded.py example.py program.py", 0)
    assert (root / "out/kept").read_text() == "kept" and not np.load(root / "out/counts.npy").any()
    assert (root / "out/new").exists() and found["summary"]["confined"] is True
    assert statuses(found, "mapped") == statuses(found, "example") == {"verified"}
    assert statuses(found, "plain") == statuses(found, "caught") == statuses(found, "program") == {"unchecked"}
    assert all("out/kept" in claim["reason"] for claim in found["claims"] if claim["target"] == "plain.total")


def test_a_call_that_reads_a_path_is_probed(project, report):
    source = module("open(path).close()", example="\n    >>> _ = total(np.ones((2, 2)), __file__)")
    project({"a.py": source.replace("total(x)", "total(x, path)").replace("sum(0)", "sum(1)")})
    assert "contradicted" in statuses(report("-v a.py"), "a")


def test_a_refused_import_is_no_finding_and_names_the_path(project, cli):
    root = project({"p/__init__.py": "", "p/a.py": module(top="OUT.mkdir()")})
    assert str(root.resolve() / "p/out") in cli("lint -v").stdout
    assert not (root / "p/out").exists()


def test_a_writable_folder_is_made_and_a_file_is_refused(project, cli):
    root = project({"pyproject.toml": WRITABLE, "a.py": module(example="\n    >>> (OUT / 'new').touch()")})
    assert "1 passed" in cli("lint a.py").stdout and (root / "out/new").exists()
    project({"pyproject.toml": "[tool.seqcli]\nwritable = ['a.py']"})
    assert "names the file `a.py`" in cli("lint a.py", 2).stderr


@pytest.mark.parametrize("lack", ["l.version = lambda: 0", "l.restrict = lambda policy: None"])
def test_without_confinement_there_are_no_probes_unless_allowed(project, report, cli, monkeypatch, lack):
    start = "import seqcli.runtime.worker.main"
    first = f"import seqcli.runtime.confinement.landlock as l; {lack}; "
    monkeypatch.setattr(processes, "_BOOT", processes._BOOT.replace(start, first + start))
    project({"a.py": module(example="\n    >>> 1\n    1")})
    for _ in ("cold", "cached"):
        found = report("-v a.py", 0)
        assert (found["summary"]["confined"], found["summary"]["examples"]["passed"]) == (False, 1)
        assert statuses(found, "a") == {"unchecked"}
    assert "allow-unconfined" in cli("lint a.py").stdout
    project({"pyproject.toml": "[tool.seqcli]\nallow-unconfined = true"})
    found = report("-v a.py", 0)
    assert (found["summary"]["confined"], statuses(found, "a")) == (False, {"verified"})


def test_an_installed_package_gets_its_bytecode_in_our_cache(project, report, monkeypatch):
    root = project({"site-packages/dep.py": "", "a.py": '"""Use.\n\n>>> import dep\n"""'})
    monkeypatch.syspath_prepend(root / "site-packages")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    assert report("a.py", 0)["summary"]["examples"]["passed"] == 1
    (bytecode,) = root.rglob("dep.*.pyc")
    assert bytecode.is_relative_to(root / ".seqcli_cache/libraries")
