import numpy as np
import pytest

from seqcli import SeqcliError, ops
from seqcli.ops.weight_names import group_layers

DATA = np.random.default_rng(0).normal(size=(4, 3, 2))
ROLES = {"i2h_weight": "weight_ih", "h2h_weight": "weight_hh", "i2h_bias": "bias_ih", "h2h_bias": "bias_hh"}
GLUON, PYTORCH = "{side}{k}_{role}", "{torch}_l{k}{reverse}"


def named(pattern, gates=3, layers=2, sides="lr"):
    """Return the same weights, with 5 hidden units, under any naming."""
    random, params = np.random.default_rng(1), {}
    for k in range(layers):
        for side in sides:
            for (role, torch), rest in zip(ROLES.items(), [[5 * len(sides) if k else 2], [5], [], []], strict=True):
                name = pattern.format(k=k, side=side, role=role, torch=torch, reverse="_reverse" * (side == "r"))
                params[name] = random.normal(size=[5 * gates, *rest])
    return params


@pytest.mark.parametrize(
    ("pattern", "layers", "sides"),
    [
        (PYTORCH, 11, "lr"),
        ("module.encoder.0." + PYTORCH, 2, "lr"),
        ("arg:model_gru0_" + GLUON, 11, "lr"),
        ("_unfused.{k}.{side}_cell.{role}", 2, "lr"),
        ("0._unfused.{k}.{role}", 2, "l"),
        ("{side}_cell.{role}", 1, "lr"),
        ("model_cell1_{role}", 1, "l"),
        ("cell.{torch}", 1, "l"),
    ],
)
def test_every_naming_gives_one_result_inside_a_whole_model(pattern, layers, sides, assert_all_close):
    model = named(pattern, 3, layers, sides) | named("other_" + GLUON, gates=4) | {"dense.weight": np.ones((15, 5))}
    model |= {"dense.bias": np.ones(15), "data": DATA, "lengths": np.arange(5)}
    assert_all_close(ops.gru(DATA, model), ops.gru(DATA, named(GLUON, 3, layers, sides)))


def test_layers_are_listed_by_prefix():
    model = named("arg:first_" + GLUON) | named("second." + PYTORCH) | named("third." + PYTORCH, gates=1)
    assert list(group_layers(model)) == ["first_", "second.", "third."]
    with pytest.raises(SeqcliError, match=r"2 layers .* 'first_', 'second\.'"):
        ops.gru(DATA, model)


def test_pytorch_layer_without_biases(assert_all_close):
    params = named(PYTORCH)
    weights = {name: array for name, array in params.items() if "weight" in name}
    output = ops.gru(DATA, weights)
    assert_all_close(output, ops.gru(DATA, {name: array * (name in weights) for name, array in params.items()}))
    assert len(ops.gru_grad(DATA, weights, grad_output=output.output)) == 1 + len(weights)


@pytest.mark.parametrize(
    ("pattern", "missing"),
    [
        (GLUON, "r1_h2h_bias"),
        (GLUON, "l0_h2h_weight"),
        (PYTORCH, "bias_ih_l1_reverse"),
        ("_unfused.{k}.{side}_cell.{role}", "_unfused.1.r_cell.i2h_bias"),
    ],
)
def test_missing_weight_is_named_like_the_others(pattern, missing):
    params = named(pattern)
    del params[missing]
    with pytest.raises(SeqcliError, match=f"has no {missing},"):
        ops.gru(DATA, params)


@pytest.mark.parametrize(
    ("params", "options", "message"),
    [
        ({"kernel": np.ones(3)}, {}, "no recurrent weights; its names are: 'kernel'"),
        (named(GLUON, gates=4), {}, r"no gru layer: l0_h2h_weight has shape \(20, 5\), which is that of lstm"),
        (named(GLUON) | named(PYTORCH), {}, "twice, as l0_i2h_weight and as weight_ih_l0"),
        (named(GLUON) | {"l0_h2h_weight": np.ones((5, 15))}, {}, r"l0_h2h_weight has shape \(5, 15\), .* \(15, 5\)"),
        (named(GLUON) | {"l0_h2h_weight": np.ones(75)}, {}, "must be a matrix"),
        (named(GLUON) | {"l0_i2h_weight": np.ones((15, 7))}, {}, "data has 2 features .* expects 7"),
        (named(GLUON) | {"l0_i2h_bias": np.ones(15, "V2")}, {}, "l0_i2h_bias must hold integers or floats"),
        (named(GLUON) | {"l999999999_i2h_bias": np.ones(15)}, {}, "has no l2_i2h_weight"),
        (named(GLUON) | {"l1_h2r_weight": np.ones((2, 5))}, {}, "only lstm"),
        (named(GLUON) | {"l0_i2h_weight": np.ones((15, 2), "i1")}, {}, "l0_i2h_weight has dtype int8"),
        (named(PYTORCH) | {"bias_l0": np.ones(15)}, {}, "would not use: 'bias_l0'"),
        (named(PYTORCH) | {"weight_ih_l2_orig": np.ones((15, 10))}, {}, "would not use: 'weight_ih_l2_orig'"),
        (named(PYTORCH, sides="l") | named(PYTORCH + "_backward", sides="l"), {}, "not use: 'weight_ih_l0_backward'"),
        (named(PYTORCH) | {"layernorm.weight": np.ones(15)}, {}, "would not use: 'layernorm.weight'"),
        (named("rnn." + PYTORCH) | {"rnn.zoneout": np.ones(())}, {}, "would not use: 'rnn.zoneout'"),
        (named("a." + PYTORCH) | {"b.bias_ih_l0": np.ones(15), "b.weight_ih_l0_orig": 0}, {}, "2 layers"),
        (named(GLUON), {"hidden_size": 4}, "hidden_size is 4, but for these weights it is 5"),
        (named(GLUON), {"num_layers": 1}, "num_layers is 1"),
        (named(GLUON), {"bidirectional": False}, "bidirectional is False"),
    ],
)
def test_refusal_names_the_cause(params, options, message):
    with pytest.raises(SeqcliError, match=message):
        ops.gru(DATA, params, **options)
