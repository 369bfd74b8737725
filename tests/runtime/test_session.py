"""How whole docstrings are judged."""

import subprocess
import sys

import pytest

# Each docstring, with its status and either the kinds of its failures or words from the reason for skipping it.
CASES = {
    "module globals": (">>> double(2), _hidden\n(4, 7)", "passed", ""),
    "implied names": (">>> np.ones(1), lib.sub.double(1), other.VALUE\n(array([1.]), 2, 5)", "passed", ""),
    "usual alias": (">>> tf.ones(1)\n1", "skipped", "`tensorflow`"),
    "abbreviated package": (">>> lb.sub.double(1)\n2", "passed", ""),
    "abbreviation without that member": (">>> lb.nothing\n2", "failed", "name"),
    "reader's model": (">>> model.fit(double(2))", "skipped", "reader"),
    "reader's function": (">>> loss = model(batch)", "skipped", "reader"),
    "module left unimported": (">>> x = math.pi", "failed", "name"),
    "misspelt variable": (">>> weights = 1\n>>> double(weigths)", "failed", "name"),
    "function under an old name": (">>> y = twice(2)", "failed", "name"),
    "file that a library misses": (">>> raise OSError('no trajectory in', len('a.dcd'))", "skipped", "file"),
    "long double": (">>> np.longdouble(1)\n1.0", "passed", ""),
    "missing program": (
        ">>> import subprocess\n>>> subprocess.check_call('no-such-tool', shell=True)",
        "skipped",
        "program",
    ),
    "missing configuration": (">>> raise RuntimeError('the solver is not configured')", "skipped", "program"),
    "wrong configuration": (">>> raise ValueError('no configuration has that name')", "failed", "exception"),
    "input of another program": (">>> $CONTROL", "skipped", "sketch"),
    "prompts for output": (".. code-block:: python\n\n  print([1])\n  >>> [1\n", "skipped", "mark output"),
    "second device": (">>> lib.devices = lambda: [0]\n>>> lib.devices()[1]", "skipped", "devices"),
    "setup": (">>> FROM_SETUP\n1", "passed", ""),
    "private submodule": (">>> _private.x\n1", "failed", "name"),
    "undefined once": (">>> y = F.relu(1)\n>>> y\n1\n>>> y + 1\n2", "failed", "name"),
    "update of a failed value": (">>> y = []\n>>> y = 1 / 0\n>>> y += 1", "failed", "exception"),
    "class as doctest names it": (">>> class A: pass\n>>> A\n<class 'lib.sub.A'>", "passed", ""),
    "class as Sphinx names it": (">>> class A: pass\n>>> A\n<class 'A'>", "passed", ""),
    "class as a prompt names it": (">>> class A: pass\n>>> A\n<class '__main__.A'>", "passed", ""),
    "class misnamed": (">>> class A: pass\n>>> A\n<class '__main__.B'>", "failed", "output"),
    "name error in the library": (">>> broken()", "failed", "exception"),
    "wrong output": (">>> x = 2\n>>> double(x)\n5", "failed", "output"),
    "wrong print": (">>> for i in other.VALUE, 1: print(i)\n5\n2", "failed", "output"),
    "independent faults": (">>> 1 / 0\n>>> double(1)\n3", "failed", "exception output"),
    "after a star import": (">>> from lib.gone import *\n>>> helper(1)\n1", "failed", "exception"),
    "after a failed filling": (">>> x = []\n>>> broken(x)\n>>> x[0]\n1", "failed", "exception"),
    "after a failed out": (">>> x = np.zeros(1)\n>>> y = np.add(1, out=x)\n>>> x\narray([1.])", "failed", "exception"),
    "through an alias": (">>> x = y = []\n>>> x.append()\n>>> y\n[1]", "failed", "exception"),
    "through a function": (">>> f = lambda: y\n>>> g = f\n>>> y = 1 / 0\n>>> g()\n1", "failed", "exception"),
    "through a key": (">>> setattr(lib, 'k')\n>>> getattr(lib, 'k')\n1", "failed", "exception"),
    "through the last value": (">>> 1 / 0\n1\n>>> _ + 1\n2", "failed", "exception"),
    "global state": (
        ">>> np.set_printoptions(digits=1)\n>>> np.ones(1) / 4\narray([9.])",
        "failed",
        "exception",
    ),
    "after broken syntax": (">>> x = 1\n>>> x = 2 +\n>>> x\n3", "failed", "syntax"),
    "output gathered from a failure": (">>> print(1 / 0)\n>>> print(2)\n1\n2", "failed", "exception"),
    "two faults of one function": (">>> double(y=1)\n>>> double(1)\n3", "failed", "exception output"),
    "two faults on one input": (">>> x = [1]\n>>> y = broken(x)\n>>> double(x)\n[1]", "failed", "exception output"),
    "a new last value": (">>> 1 / 0\n>>> 1\n1\n>>> _\n2", "failed", "exception output"),
    "bound anew": (">>> x = 1 / 0\n>>> x = 1\n>>> x\n2", "failed", "exception output"),
    "nothing returned": (">>> [].sort()\n[]", "failed", "output"),
    "syntax": (">>> print 1", "failed", "syntax"),
    "expected exception": (">>> 1 / 0\nTraceback (most recent call last):\n  ...\nZeroDivisionError: x", "passed", ""),
    "exception alone": (">>> 1 / 0\nZeroDivisionError: division by zero", "passed", ""),
    "other exception": (">>> 1 / 0\nTraceback (most recent call last):\nValueError: x", "failed", "exception"),
    "no exception": (">>> x = 1\nTraceback (most recent call last):\nValueError: x", "failed", "output"),
    "exception detail": (
        ">>> 1 / 0  # doctest: -IGNORE_EXCEPTION_DETAIL\nTraceback (most recent call last):\nZeroDivisionError: x",
        "failed",
        "exception",
    ),
    "tab": (">>> print('a\\tb', len('\t'))\na\tb 1", "passed", ""),
    "output left out": (">>> double(1)", "passed", ""),
    "output gathered": (">>> print(1)\n>>> print(2)\n1\n2", "passed", ""),
    "result left out": (">>> print(1) or 2\n1", "passed", ""),
    "may vary": (">>> 1  # may vary\n2", "passed", ""),
    "marker under the output": (">>> 1\n2  # random", "passed", ""),
    "hedge": (">>> 1  # the exact output may differ\n2", "skipped", "comment"),
    "something else varies": (">>> 1  # the batch size may vary\n2", "failed", "output"),
    "differs from another": (">>> 1  # the result will differ from double(1)\n2", "failed", "output"),
    "word in a comment": (">>> 1  # nothing is left uninitialized\n2", "failed", "output"),
    "call in a comment": (">>> np.ones(1)  # not np.empty(1)\narray([2.])", "failed", "output"),
    "beside uninitialised": (">>> x = np.empty(2)\n>>> double(1.0)\n3.0", "failed", "output"),
    "shape of uninitialised": (">>> x = np.empty((2, 3))\n>>> x.shape\n(3, 2)", "failed", "output"),
    "from uninitialised": (">>> n = 2\n>>> x = np.empty(n)\n>>> y = x + 1\n>>> y\narray([1.5, 7.5])", "skipped", ""),
    "ignore want": (">>> # xdoctest: +IGNORE_WANT('why')\n>>> 1\n2", "passed", ""),
    "random": (">>> np.random.rand(2)\narray([0.1, 0.2])", "skipped", "random"),
    "random generator": (">>> np.random.default_rng().random()\n0.123", "skipped", "random"),
    "module's generator": (">>> RNG.random()\n0.123", "skipped", "random"),
    "clock": (">>> import time; time.time_ns()\n5", "skipped", "random"),
    "beside an address": (">>> object(), 1\n(<object object at 0x7f0011aa>, 2)", "failed", "output"),
    "seeded": (">>> np.random.default_rng(0).random()\n0.123", "failed", "output"),
    "shape of random": (">>> np.random.rand(2, 3).shape\n(3, 2)", "failed", "output"),
    "uninitialised": (">>> np.empty(2)\narray([1.5, 7.5])", "skipped", ""),
    "skipped": (">>> import os\n>>> # xdoctest: +SKIP('why')\n>>> 1\n2", "skipped", "marked"),
    "skip ends": (">>> # doctest: +SKIP('why')\n>>> 1\n2\n>>> # doctest: -SKIP\n>>> 3\n4", "failed", "output"),
    "one line skipped": (">>> 1\n1\n>>> show()  # doctest: +SKIP", "passed", ""),
    "after a skip": (">>> x = load()  # doctest: +SKIP\n>>> x.shape\n(2,)", "skipped", "skipped"),
    "requires": (">>> # xdoctest: +REQUIRES(env:NO_SUCH_THING)\n>>> 1\n2", "skipped", "env:NO_SUCH_THING"),
    "requirement met": (">>> # xdoctest: +REQUIRES(module:os)\n>>> 1\n2", "failed", "output"),
    "lower case": (">>> # xdoctest: +skip\n>>> 1\n2", "skipped", "marked"),
    "no sign": (">>> 1  # xdoctest: SKIP\n2", "skipped", "marked"),
    "a word after a flag": (">>> 1  # doctest: +ELLIPSIS, skip nothing\n2", "failed", "output"),
    "disabled": ("Example:\n  >>> # DISABLE_DOCTEST\n  >>> 1\n  2", "skipped", "marked"),
    "after a disabled one": ("Example:\n  >>> # SCRIPT\n  >>> f()\n\nExample:\n  >>> 1\n  2", "failed", "output"),
    "comment that disables nothing": (">>> # Disable the cache\n>>> 1\n2", "failed", "output"),
    "ignored section": ("Ignore:\n  >>> f()\n\nExample:\n  >>> 1\n  2", "failed", "output"),
    "variable differs": (">>> # xdoctest: +REQUIRES(env:NO_SUCH_THING!=1)\n>>> 1\n2", "failed", "output"),
    "variable is not equal": (">>> # xdoctest: +REQUIRES(env:NO_SUCH_THING==1)\n>>> 1\n2", "skipped", "env:"),
    "await": (">>> import asyncio\n>>> x = await asyncio.sleep(0, 2)\n>>> await asyncio.sleep(0, x)\n2", "passed", ""),
    "wrong await": (">>> import asyncio\n>>> await asyncio.sleep(0, 1)\n2", "failed", "output"),
    "importorskip": (">>> pytest.importorskip('not_installed_here')\n>>> 1\n2", "skipped", "not_installed_here"),
    "pytest fails": (">>> pytest.fail('no')", "failed", "exception"),
    "remote data": (">>> 1  # doctest: +REMOTE_DATA\n2", "skipped", "remote data"),
    "ignore output": (">>> 1  # doctest: +IGNORE_OUTPUT\n2", "passed", ""),
    "close floats": (">>> 1 / 7, 1e-12, 2.0  # doctest: +FLOAT_CMP\n(0.14285750, 0, 2)", "passed", ""),
    "far floats": (">>> 1 / 7  # doctest: +FLOAT_CMP\n0.14295750", "failed", "output"),
    "close sizes": (">>> 1000000  # doctest: +FLOAT_CMP\n1000001", "failed", "output"),
    "skip directive": (".. doctest-skip::\n\n  >>> f()\n\n>>> 1\n2", "failed", "output"),
    "skip directive for Windows": (".. doctest-skip:: win32\n\n  >>> 1\n  2", "failed", "output"),
    "skip all": (".. doctest-skip-all\n\nText.\n\n>>> f()\n\nText.\n\n>>> g()", "skipped", "marked"),
    "version too low": (".. doctest-requires:: os, numpy>=99\n\n  >>> 1\n  2", "skipped", "numpy>=99"),
    "version met": (".. doctest-requires:: numpy>=1\n\n  >>> 1\n  2", "failed", "output"),
    "listed as skipped": (">>> 1\n2", "skipped", "marked"),
    "listed as needy": (">>> 1\n2", "skipped", "not_installed_here"),
    "listed as served": (">>> 1\n2", "failed", "output"),
    "options on two lines": (".. doctest::\n  :options: +ELLIPSIS,\n    +SKIP\n\n  >>> 1\n  2", "skipped", "marked"),
    "setup with prompts": (".. testsetup::\n\n  >>> a = 1\n\n>>> a\n1", "passed", ""),
    "group's setup with prompts": (".. testsetup:: *\n\n  >>> a = 1\n  >>> b = a\n\n>>> b\n1", "passed", ""),
    "setup in a comment": ("..\n  >>> a = 1\n\n>>> a\n1", "passed", ""),
    "example in a comment": (".. not yet\n\n  >>> 1\n  2\n\n>>> 1\n1", "passed", ""),
    "after an empty comment": ("..\n\n  >>> 1\n  2", "failed", "output"),
    "optional package": (">>> import not_installed_here\n>>> 1\n2", "skipped", "`not_installed_here`"),
    "optional feature": (">>> raise ImportError('the solver is not available')", "skipped", "not installed"),
    "namesake": (">>> other.norm", "failed", "exception"),
    "imported on purpose": (">>> from lib import other\n>>> other.norm", "failed", "exception"),
    "value named as a submodule": (">>> len(other)\n3", "failed", "name"),
    "warning shown bare": (">>> import warnings\n>>> warnings.warn('it is old')\nit is old", "skipped", "warning"),
    "warning shown as printed": (">>> 2\nUserWarning: careful\n2", "skipped", "warning"),
    "wrong beside a warning": (">>> import warnings\n>>> warnings.warn('it is old') or 1\n2", "failed", "output"),
    "raises on purpose": (">>> 1 / 0  # gives a ZeroDivisionError", "skipped", "comment"),
    "said to fail": (">>> 1 / 0  # this fails", "skipped", "comment"),
    "comment on an error term": (">>> 1 / 0  # the relative error", "failed", "exception"),
    "own module gone": (">>> import lib.gone", "failed", "exception"),
    "own name gone": (">>> from lib import gone", "failed", "exception"),
    "gpu": (">>> raise AssertionError('Torch not compiled with CUDA enabled')", "skipped", "GPU"),
    "kernel": (">>> raise RuntimeError('The kernel `fast` is not registered.')", "skipped", "not built for the CPU"),
    "dtype of a kernel": (">>> raise RuntimeError('add_cpu not implemented for Half')", "failed", "exception"),
    "fault before a need": (">>> 1\n2\n>>> import not_installed_here", "failed", "output"),
    "file": (">>> np.load('weights.npy')", "skipped", "file"),
    "sketch": (">>> model = ...\n>>> model.fit()", "skipped", "sketch"),
    "placeholder": (">>> double(<your number>)", "skipped", "sketch"),
    "ellipsis as index": (">>> np.ones(2)[..., 5]", "failed", "exception"),
    "snippet": ("Examples:\n  .. code-block:: python\n\n    double(1)", "passed", ""),
    "broken snippet": ("Examples:\n  .. code-block:: python\n\n    double(y)", "skipped", "`y`"),
    "broken skipif": (".. doctest::\n  :skipif: nope\n\n  >>> 1\n  1", "failed", "exception"),
}
SOURCE = """
import numpy as np
RNG = np.random.default_rng()
_hidden = 7
__doctest_skip__ = ["listed as " + "skip*"]
__doctest_requires__ = {("listed as needy", "other"): ["not_installed_here"], "listed as served": ["numpy"]}
def double(x):
    return 2 * x
def broken():
    return missing
del np
"""


@pytest.fixture(scope="module")
def results(run_texts, write_module, tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    for name in ("lib.__init__", "lib._private", "lib.other"):
        write_module(root, name, "VALUE = 5")
    module = write_module(root, "lib.sub", SOURCE)
    return run_texts({key: case[0] for key, case in CASES.items()}, module, setup="FROM_SETUP = 1")


@pytest.mark.parametrize("case", CASES)
def test_verdict(results, case):
    _, status, words = CASES[case]
    result = results[case]
    assert result.status == status, result
    if status == "skipped":
        assert words in result.reason
    else:
        assert [failure.kind for failure in result.failures if not failure.doubt] == words.split()


def test_a_failure_says_when_a_name_was_only_taken_for_a_submodule(results):
    assert "nothing defines `other`" in results["namesake"].failures[0].got
    assert "nothing defines" not in results["imported on purpose"].failures[0].got


@pytest.mark.parametrize(
    ("case", "printed"),
    [
        ("wrong output", "The docstring shows:\n5\nThe code gives:\n4\n"),
        ("wrong print", "The docstring shows:\n5\n2\nThe code gives:\n5\n1\n"),
        ("name error in the library", "The example raises NameError: name 'missing' is not defined\n"),
        ("syntax", "The example raises SyntaxError: "),
    ],
)
def test_a_reproducer_runs_as_it_stands(results, tmp_path, case, printed):
    script = results[case].failures[0].reproducer
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert run.stdout.startswith(printed)
