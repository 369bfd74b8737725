"""Whatever a model file or a dump holds, only arrays, a layer or a SeqcliError may come out."""

import io
import json
import shutil
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqcli import SeqcliError, ops
from seqcli.files import hdf5, open_argument, read_array
from seqcli.models.loading import find_layers

MODELS = Path(__file__).parents[1] / "data/models"
SPICE = st.sampled_from([b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\x80", b"\x01", b"0", b"."])
EDITS = st.lists(st.tuples(st.integers(0, 1 << 20), st.integers(0, 4), st.binary(max_size=4) | SPICE), max_size=4)
ODD = st.sampled_from(
    [None, 0, -1, 2**40, 1.5, True, "", "tanh", "LSTM", "Bidirectional", [], [[]], {}, {"config": {}}]
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    shutil.copy(MODELS / "dynamo.onnx.data", folder)
    return folder / "model"


def models(*patterns):
    return st.sampled_from(sorted(each.name for pattern in patterns for each in MODELS.glob(pattern)))


def edited(content, edits):
    """Mostly overwrite, as a length that no longer fits ends most formats at once."""
    for position, removed, inserted in edits:
        start = position % (len(content) + 1)
        content = content[:start] + inserted + content[start + (len(inserted) if removed < 3 else removed - 3) :]
    return content


def with_member(name, ending, change):
    """Change a member of an archive, and keep its checksum right."""
    content = io.BytesIO()
    with zipfile.ZipFile(MODELS / name) as source, zipfile.ZipFile(content, "w") as target:
        for member in source.namelist():
            target.writestr(member, change(source.read(member)) if member.endswith(ending) else source.read(member))
    return content.getvalue()


def assert_read_or_refused(path, content):
    path.write_bytes(content)
    with suppress(SeqcliError), open_argument(str(path)) as (file, _):
        for key in file.members:
            with suppress(SeqcliError):
                assert not file.load(key).dtype.hasobject
        for found in find_layers(file):
            with suppress(SeqcliError):
                layer = found.read()
                data = np.ones((2, 2, layer["weight_ih_l0"].shape[1]), np.float32)
                output = getattr(ops, layer.operator)(data, layer).output
                getattr(ops, f"{layer.operator}_grad")(data, layer, grad_output=output)


@given(models("*.pt", "*.ckpt"), EDITS, st.sampled_from(["data.pkl", "data.pkl", "data.pkl", "/0", None]))
def test_pytorch(path, name, edits, member):
    whole = (MODELS / name).read_bytes()
    assert_read_or_refused(
        path, with_member(name, member, lambda c: edited(c, edits)) if member else edited(whole, edits)
    )


@given(models("*.pth", "*.pkl", "*.pdparams"), EDITS)
def test_pickles(path, name, edits):
    assert_read_or_refused(path, edited((MODELS / name).read_bytes(), edits))


@given(models("*.msgpack"), EDITS)
def test_flax(path, name, edits):
    assert_read_or_refused(path, edited((MODELS / name).read_bytes(), edits))


@given(models("*.onnx"), EDITS, st.data())
def test_onnx(path, name, edits, data):
    model = onnx.load(MODELS / name, load_external_data=False)
    nodes = list(model.graph.node)
    for node in data.draw(st.lists(st.sampled_from(nodes), max_size=2)):
        if node.input and data.draw(st.booleans()):
            node.input[data.draw(st.integers(0, len(node.input) - 1))] = data.draw(st.sampled_from(nodes)).output[0]
        else:
            key = data.draw(
                st.sampled_from(["clip", "layout", "direction", "activations", "hidden_size", "perm", "axis"])
            )
            value = data.draw(st.sampled_from([0, 1, -1, 7, 0.5, "reverse", ["Relu"], [1, 0, 2]]))
            node.attribute.append(onnx.helper.make_attribute(key, value))
    assert_read_or_refused(path, edited(model.SerializeToString(), edits))


@settings(max_examples=settings().max_examples // 15)  # Each starts a process.
@given(models("*.h5"), st.randoms(use_true_random=True))
def test_hdf5(path, name, random):
    content = bytearray((MODELS / name).read_bytes())
    for _ in range(random.choice([1, 5, 30])):
        content[random.randrange(len(content))] = random.randrange(256)
    assert_read_or_refused(path, content)


@pytest.fixture(scope="module")
def unchanged_weights():
    return cache(hdf5._in_a_child)


@given(models("*.keras"), st.lists(st.tuples(st.integers(0, 10_000), ODD), max_size=3))
def test_keras_configs(path, unchanged_weights, name, changes):
    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            if "initializer" not in str(key) and key != "dtype":
                yield from places(value[key])

    def change(content):
        config = json.loads(content)
        found = list(places(config))
        for position, value in changes:
            holder, key = found[position % len(found)]
            holder[key] = value
        return json.dumps(config)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hdf5, "_in_a_child", unchanged_weights)
        assert_read_or_refused(path, with_member(name, "config.json", change))


TEXT = st.lists(st.sampled_from([*"1-.,; \n\t#[]e", "1.5", "nan", "1e999", "\r\n", "\ufeff", "x"])).map("".join)
DTYPES = st.sampled_from(["float32", "bfloat16", "bool", "uint8", "int64", ">f8", "complex64", "f", ""])
SHAPES = st.lists(st.sampled_from(["0", "1", "2", "-1", "9" * 18, "", "a"]), max_size=3).map(",".join)


@given(TEXT.map(str.encode) | st.binary(), st.lists(DTYPES, max_size=1), st.lists(SHAPES, max_size=1))
def test_dumps(path, content, dtype, shape):
    path.write_bytes(content)
    with suppress(SeqcliError):
        assert read_array(":".join([str(path), *dtype, *shape])).dtype.kind in "biufc"
