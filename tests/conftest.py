import shlex
import struct

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from seqcli.cli import main

SHARED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=60, **SHARED)
settings.register_profile("long", max_examples=2_000, **SHARED)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def params_bytes():
    """Return a function that lays out named arrays as MXNet's .params format does."""
    codes = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64"]

    def lay_out(arrays, *, magic=0xF993FAC9, storage=0, named=True):
        parts = [struct.pack("<3Q", 0x112, 0, len(arrays))]
        for array in arrays.values():
            fields = (magic, storage, array.ndim, *array.shape, 1, 0, codes.index(array.dtype.name))
            parts += [struct.pack(f"<Iii{array.ndim}q3i", *fields), array.tobytes()]
        names = [name.encode() for name in arrays if named]
        return b"".join([*parts, struct.pack("<Q", len(names)), *(struct.pack("<Q", len(n)) + n for n in names)])

    return lay_out


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Return a function that runs a command line in this process, in a scratch folder, and checks its status."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0, **options):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    return run
