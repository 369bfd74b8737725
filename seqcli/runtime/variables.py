"""The environment variables that workers are given, and those on which their results can depend."""

import os
import re

_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA", "RAYON")
OF_WORKERS = {
    **{f"{name}_NUM_THREADS": "1" for name in _THREAD_POOLS},
    "VECLIB_MAXIMUM_THREADS": "1",
    "MPLBACKEND": "Agg",
    "PYTHONHASHSEED": "0",
    "PYTHONOPTIMIZE": "",
    "PYTHONWARNINGS": "",
    "PYTHONBREAKPOINT": "0",
    "BROWSER": "true",
    "COLUMNS": "80",
    "LINES": "24",
    "NO_COLOR": "1",
}
# Shells, terminals and pytest change these from one command to the next, and each worker has folders of its own.
_BOOKKEEPING = re.compile(
    r"_|OLDPWD|PWD|SHLVL|PYTEST_(?:CURRENT_TEST|XDIST_\w+)|LC_TERMINAL\w*|PYTHON(?:UNBUFFERED|STARTUP)"
    r"|HOME|USERPROFILE|TMPDIR|TEMP|TMP"
)
# What the interpreter, the C library and the numerical libraries read in compiled code, where we cannot watch.
_READ_NATIVELY = re.compile(
    r"LANG|LANGUAGE|TZ|PYTHON\w+|(?:LC|LD|DYLD|OMP|KMP|MKL|OPENBLAS|NPY|NUMPY|HDF5|GDAL|PROJ|OPENCV|ARROW|POLARS"
    r"|CUDA|CUBLAS|CUDNN|NVIDIA|HIP|ATEN|TORCH|PYTORCH|DNNL|ONEDNN|XLA|TF|FLAGS|ORT)_\w+"
)


def counts(name: str) -> bool:
    return name not in OF_WORKERS and not _BOOKKEEPING.fullmatch(name)


def all_variables() -> list[tuple[str, str]]:
    return sorted(item for item in os.environ.items() if counts(item[0]))


def read_natively() -> list[tuple[str, str]]:
    return [item for item in all_variables() if _READ_NATIVELY.fullmatch(item[0])]
