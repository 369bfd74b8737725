"""Whatever a file or an ARRAY argument holds, only arrays or a SeqcliError may come out."""

import io
import json
import struct
from contextlib import suppress

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from seqcli import SeqcliError
from seqcli.files import read_array, read_side
from seqcli.files.arguments import parse_list

ARRAYS = {"a": np.arange(6, dtype=np.float32).reshape(2, 3), "b": np.arange(2)}
SIZES = st.sampled_from([0, 1, 2, -1, 2**31, 2**63 - 1, 2**64, True, 1.5])
TYPE_NAMES = st.sampled_from(["<f4", "|u1", ">c8", "O", "V0", "S0", "<U2", "M8[s]", "T", "(2,)f4", "f4,O", "<f1"])
TYPES = st.recursive(
    TYPE_NAMES | st.text("<>|fiuVSUM,()[]0129 ", max_size=12) | SIZES | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.lists(inner, max_size=3).map(tuple),
    max_leaves=6,
)
FIELDS = {"descr": TYPES, "fortran_order": st.booleans() | SIZES, "shape": st.lists(SIZES, max_size=4).map(tuple)}
EDITS = st.lists(st.tuples(st.integers(0, 1000), st.integers(0, 8), st.binary(max_size=8), st.booleans()), max_size=3)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "f.npz"


def edited(content, edits):
    for position, removed, inserted, overwrite in edits:
        start = position % (len(content) + 1)
        content = content[:start] + inserted + content[start + (len(inserted) if overwrite else removed) :]
    return content


def assert_read_or_refused(path, content):
    path.write_bytes(content)
    with suppress(SeqcliError):
        assert not any(array.dtype.hasobject for array in read_side(str(path), bfloat16=True).arrays.values())


@given(st.fixed_dictionaries(FIELDS), EDITS, st.sampled_from([0, 1, 2, 4, 8, 16]))
def test_npy_headers(path, fields, edits, data_bytes):
    header = edited(repr(fields).encode(), edits)
    assert_read_or_refused(path, b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + bytes(data_bytes))


@given(EDITS)
def test_params(path, params_bytes, edits):
    assert_read_or_refused(path, edited(params_bytes(ARRAYS), edits))


@given(st.sampled_from([np.savez, np.savez_compressed]), EDITS)
def test_npz(path, save, edits):
    buffer = io.BytesIO()
    save(buffer, **ARRAYS)
    assert_read_or_refused(path, edited(buffer.getvalue(), edits))


@given(EDITS)
def test_safetensors(path, edits):
    assert_read_or_refused(path, edited(safetensors.numpy.save(ARRAYS), edits))


# No slashes, so that no argument names anything outside the scratch folder.
PIECES = st.sampled_from(["f.npz", ":", "a", ",", "1", "-", ".", "e9", "nan", "[", "]", "9" * 5000, "\0", "\udcff"])


@given(st.lists(PIECES | st.text(st.characters(exclude_characters="/\\"), max_size=3), max_size=6).map("".join))
def test_array_arguments(path, argument):
    np.savez(path, **ARRAYS)
    with pytest.MonkeyPatch.context() as patch, suppress(SeqcliError):
        patch.chdir(path.parent)
        assert read_array(argument, lists=True).dtype.kind in "if"


NESTED = st.recursive(SIZES | st.floats() | st.none(), lambda inner: st.lists(inner, max_size=3), max_leaves=8)


@given(NESTED, EDITS)
def test_nested_list_arguments(value, edits):
    with suppress(SeqcliError):
        assert parse_list(edited(json.dumps(value).encode(), edits).decode("latin-1")).dtype.kind in "if"
