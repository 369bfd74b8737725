import gzip
import io
import os
import pickle
import struct
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from seqcli import SeqcliError
from seqcli.files import read_array, read_side, stored

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
RAGGED = np.array([[1], [1, 2]], dtype=object)
MXNET_FILES = Path(__file__).parents[1] / "data/params"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def npy(array, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, np.asanyarray(array), version)
    return buffer.getvalue()


def npz(save=np.savez, **arrays):
    buffer = io.BytesIO()
    save(buffer, **arrays)
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def with_header(descr="'<f4'", shape="(2, 3, 4)", data=b""):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}".encode()
    header += b" " * (-(len(header) + 11) % 16) + b"\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data


def read(content, key="", **options):
    Path("f.npy").write_bytes(content)
    return read_array(f"f.npy{key}", **options)


def refusal(function, *args, **options):
    with pytest.raises(SeqcliError) as caught:
        function(*args, **options)
    assert "\n" not in caught.value.message
    return f"{caught.value.message} {caught.value.hint}"


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


ORDINARY = {
    **{f"format {major}.0": npy(X, (major, 0)) for major in (1, 2, 3)},
    "python 2": with_header(shape="(2L, 3L, 4L)", data=X.tobytes()),
    "fortran order": npy(np.asfortranarray(X)),
    "renamed npz": npz(x=X),
    "compressed npz": npz(np.savez_compressed, x=np.asfortranarray(X)),
    "npz zipped by finder": zipped({"x.npy": npy(X), "__MACOSX/._x.npy": b"?"}),
    **{f"pickle {n}": pickle.dumps({"x": np.asfortranarray(X) if n % 2 else X}, n) for n in range(6)},
    "safetensors": safetensors.numpy.save({"x": X}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ORDINARY)
def test_ordinary_files_load_alike_from_disk_and_from_a_pipe(form):
    assert_same(read(ORDINARY[form]), X)
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(Path("pipe").write_bytes, ORDINARY[form])
        assert_same(read_array("pipe"), X)


@pytest.mark.parametrize("dtype", [">f4", "f2", "?", "u1", ">i8", "c8", "U3", "i4,f4"])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_dtype_and_shape_are_kept(dtype, shape):
    array = np.ones(shape, dtype)
    assert_same(read(npy(array)), array)


BROKEN = {
    "version 4": (npy(X)[:6] + b"\x04" + npy(X)[7:], "version 4.0"),
    "zero bytes": (b"", "is empty"),
    "cut magic": (npy(X)[:4], "ends inside its header"),
    "cut header": (npy(X)[:40], "ends inside its header"),
    "open bracket": (with_header(shape="(2, "), "malformed header"),
    "negative size": (with_header(shape="(-1,)"), "malformed header"),
    "unknown dtype": (with_header(descr="'<q9'"), "malformed header"),
    "deep header": (with_header(shape="-" * 50_000 + "1"), "malformed header"),
    "oversized header": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "the limit is 100,000"),
    "cut data": (npy(X)[:-6], "takes 96 bytes, but only 90"),
    "claims terabytes": (with_header(shape="(1000000, 1000000)"), "takes 4,000,000,000,000 bytes, but only 0"),
    "empty but vast": (with_header(shape=f"(0, {2**62}, {2**62})"), "impossible shape"),
    "appended": (npy(X) + npy(X), "2 arrays, appended one after another: 0, 1. choose one, as in f.npy:0"),
    "crlf": (npy(X).replace(b"\n", b"\r\n"), "takes 96 bytes, but 97 follow the header. a transfer in text mode"),
    "re-encoded": (npy(X).decode(errors="replace").encode(), "re-encoded as text"),
    "object array": (npy(RAGGED), "never unpickles. pad ragged sequences"),
    "saved dict": (npy({"x": X}), "np.savez"),
    "pickle without arrays": (pickle.dumps({"x": 1}), "holds no arrays"),
    "pickled objects": (pickle.dumps({"x": RAGGED}), "only numbers"),
    "cut pickle": (pickle.dumps({"x": X})[:-9], "truncated or damaged pickle"),
    "vast memo": (b"\x80\x02}r\xff\xff\xff\x7f.", "memo number"),
    "lfs pointer": (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 9\n", "git lfs pull"),
    "html": (b"\n\n<!DOCTYPE html>\n<html>", "HTML"),
    "decimal commas": (b"1,5;2\n3;4\n", "decimal commas"),
    "thousands": (b'"1,250.5",2\n', "mark thousands"),
    "spreadsheet error": (b"#DIV/0!,2\n3,4\n", "more than numbers"),
    "empty field": (b"1,,2\n", "empty field"),
    "json": (b'{"x": [1]}', "JSON"),
    "csv with titles": ("größe,b\r\n3,4\r\n".encode("utf-16"), "line 1, holds more than numbers"),
    "prose": (b"Not Found", "more than numbers"),
    "gzip": (gzip.compress(npy(X), mtime=0), "gzip"),
    "raw dump": (X.tobytes(), "raw dump"),
    "raw integers": (np.arange(100).tobytes(), "raw dump"),
    "empty npz": (npz(), "holds no arrays"),
    "several members": (npz(a=X, b=X), "2 arrays: a, b. choose one, as in f.npy:a"),
    "cut npz": (npz(x=X)[:-30], "truncated or damaged .npz"),
    "flipped bit in npz": (npz(x=X).replace(X.tobytes(), (-X).tobytes()), "Bad CRC"),
    "pytorch zip": (zipped({"model/data.pkl": b"", "model/data/0": b""}), "PyTorch checkpoint"),
    "other zip": (zipped({"notes.txt": b""}), "no .npy member: it holds notes.txt"),
    "cut safetensors": (ORDINARY["safetensors"][:-4], "truncated or damaged .safetensors"),
}


@pytest.mark.parametrize("form", BROKEN)
def test_broken_files_are_refused_by_name_and_cause(form):
    content, cause = BROKEN[form]
    said = refusal(read, content)
    assert said.startswith("f.npy")
    assert cause in said


def test_only_the_member_asked_for_is_read():
    content = npz(good=X, ragged=RAGGED)
    assert_same(read(content, ":good"), X)
    assert "f.npy:ragged holds pickled" in refusal(read, content, ":ragged")
    assert "did you mean `good`" in refusal(read, content, ":god")
    assert "plain .npy" in refusal(read, npy(X), ":good")


def test_an_appended_array_can_be_chosen():
    assert_same(read(npy(X) + npy(X[0]), ":1"), X[0])


def test_bfloat16_is_decoded_only_when_told_to():
    content = with_header("'<V2'", "(2,)", b"\xc0\x3f\x00\xc0")
    assert read(content).dtype == "V2"
    assert_same(read(content, bfloat16=True), np.float32([1.5, -2]))
    assert read(with_header("'<f1'", "(2,)", b"ab"), bfloat16=True).tobytes() == b"ab"


def test_safetensors_says_itself_that_it_holds_bfloat16():
    header = b'{"w":{"dtype":"BF16","shape":[2],"data_offsets":[0,4]}}'
    assert_same(read(struct.pack("<Q", len(header)) + header + b"\xc0\x3f\x00\xc0"), np.float32([1.5, -2]))


def test_missing_safetensors_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "safetensors", None)
    assert "pip install safetensors" in refusal(read, ORDINARY["safetensors"])


def test_params_written_by_mxnet():
    arrays = read_side(str(MXNET_FILES / "lstm-exported-tagger.params")).arrays
    assert (len(arrays), arrays["arg:model_lstm0_r1_i2h_weight"].shape) == (19, (12, 6))
    assert read_array(f"{MXNET_FILES}/lstm-exported-tagger.params:arg:model_dense0_bias").shape == (4,)


def test_params_in_numpy_mode_and_without_names(params_bytes):
    content = params_bytes({"a": X, "b": np.array(7)}, magic=0xF993FACA, named=False)
    assert_same(read(content, ":0"), X)
    assert_same(read(content, ":1"), np.array(7))


def test_params_of_bool_and_bfloat16(params_bytes):
    def recoded(array, old, new):
        return params_bytes({"a": array}).replace(struct.pack("<3i", 1, 0, old), struct.pack("<3i", 1, 0, new))

    assert_same(read(recoded(np.uint8([1, 0]), 3, 7)), np.array([True, False]))
    assert_same(read(recoded(np.frombuffer(b"\xc0\x3f\x00\xc0", "f2"), 2, 12)), np.float32([1.5, -2]))


@pytest.mark.parametrize(
    ("content", "key", "expected"),
    [
        (X.tobytes(), ":float32:2,3,4", X),
        (X.tobytes(), ":float32:-1x4", X.reshape(6, 4)),
        (X.astype(">f8").tobytes(), ":>f8", X.astype(">f8").ravel()),
        (b"\x08\x07\x12\x00", ":uint8", np.uint8([8, 7, 18, 0])),
        (b"abcd", ":int8", np.int8([97, 98, 99, 100])),
        (b"\xc0\x3f\x00\xc0", ":bfloat16", np.float32([1.5, -2])),
        (b"1.5, 2,\n3, -4e0,\n", "", np.array([[1.5, 2], [3, -4]])),
        (b"\xef\xbb\xbf# y\r\n1.5\t2\r\n\r\n3 -nan", "", np.array([[1.5, 2], [3, np.nan]])),
        ("1;2;3\n4".encode("utf-16"), ":float32:2,2", np.float32([[1, 2], [3, 4]])),
        (b"[[1 2]\n [3 4]]", ":int32", np.int32([[1, 2], [3, 4]])),
    ],
)
def test_dumps(content, key, expected):
    assert_same(read(content, key), expected)


@pytest.mark.parametrize(
    ("content", "key", "cause"),
    [
        (X.tobytes()[:-1], ":float32", "95 bytes, but each element takes 4"),
        (X.tobytes(), ":float32:5,5", "24 values, which do not make the shape (5, 5)"),
        (X.tobytes(), ":float32:a", "not a shape"),
        (b"1.5 2", ":int32", "exactly as int32"),
        (b"1.5 2", ":single", "no dtype"),
    ],
)
def test_a_dump_that_is_not_as_described(content, key, cause):
    assert cause in refusal(read, content, key)


def test_broken_params(params_bytes):
    content = params_bytes({"a": X})
    for end in range(16, len(content)):
        assert "truncated" in refusal(read, content[:end])
    assert "2 bytes follow its end" in refusal(read, content + b"\r\n")
    assert "sparse" in refusal(read, params_bytes({"a": X}, storage=1))
    assert "limit of 100,000 arrays" in refusal(read, struct.pack("<3Q", 0x112, 0, 2**60))


@pytest.mark.parametrize("content", [npy(X) * 3, npz(a=X, b=X, c=X)], ids=["npy", "npz"])
def test_array_count_is_limited(content, monkeypatch):
    monkeypatch.setattr(stored, "MAX_ARRAYS", 2)
    assert "limit of 2 arrays" in refusal(read, content)


def test_an_existing_file_wins_over_every_other_reading():
    np.savez("a.npz", b=X)
    for name in ("a.npz:b", "3,1"):
        Path(name).write_bytes(npy(-X))
        assert_same(read_array(name, lists=True), -X)


def test_missing_file_suggests_one_that_exists():
    np.save("out.bin", X)
    np.savez("batch.npz", x=X)
    assert refusal(read_array, "out.bin") == "out.bin: no such file. did you mean `out.bin.npy`?"
    assert refusal(read_array, "bach.npz:x") == "bach.npz: no such file. did you mean `batch.npz`?"
    assert "Is a directory" in refusal(read_array, ".")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("3,1,2", [3, 1, 2]), ("[3, -1]", [3, -1]), ("(3,)", [3]), ("7", [7]), ("[1 2]", [1, 2]), ("2.5,1", [2.5, 1])],
)
def test_lists(text, expected):
    assert_same(read_array(text, lists=True), np.array(expected))
    assert "no such file" in refusal(read_array, text)


@pytest.mark.parametrize("text", ["[[0,1],[1,0]]", "[0, 1], [1, 0]", " ((0, 1,), (1, 0)) "])
def test_nested_lists(text):
    assert_same(read_array(text, lists=True), np.array([[0, 1], [1, 0]]))
    assert "only lengths and indices can be typed" in refusal(read_array, text)


@pytest.mark.parametrize("text", ["[[0,1],[1]]", "[[0,1],[1,0]", "[[0 1] [1 0]]", "[[0,null]]", "[" * 9999 + "1"])
def test_a_bad_nested_list(text):
    assert "is not a nested list of numbers" in refusal(read_array, text, lists=True)


def test_a_bad_list_item_is_named():
    assert "'x' is not a number" in refusal(read_array, "3,x", lists=True)
    assert "no such file" in refusal(read_array, "3.npy", lists=True)
