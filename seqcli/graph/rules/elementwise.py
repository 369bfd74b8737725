"""Operators that work element by element, and those that make an array from nothing."""

from itertools import zip_longest

from seqcli.graph.node import Node
from seqcli.graph.rules.registry import operator, replaced
from seqcli.graph.site import Site

_UNARY = """
    Activation Dropout BlockGrad stop_gradient MakeLoss make_loss identity _copy Cast cast amp_cast clip
    SoftmaxActivation L2Normalization LRN zeros_like ones_like reverse flip smooth_l1
    relu sigmoid hard_sigmoid softsign tanh sinh cosh sin cos tan arcsin arccos arctan arcsinh arccosh arctanh
    exp expm1 log log1p log2 log10 sqrt rsqrt cbrt rcbrt square reciprocal abs sign negative erf erfinv gamma gammaln
    round rint ceil floor trunc fix degrees radians logical_not _contrib_div_sqrt_dim
    _plus_scalar _minus_scalar _rminus_scalar _mul_scalar _div_scalar _rdiv_scalar _mod_scalar _rmod_scalar
    _power_scalar _rpower_scalar _maximum_scalar _minimum_scalar _equal_scalar _not_equal_scalar
    _greater_scalar _greater_equal_scalar _lesser_scalar _lesser_equal_scalar
    _PlusScalar _MinusScalar _RMinusScalar _MulScalar _DivScalar _RDivScalar _PowerScalar _MaximumScalar _MinimumScalar
"""
_BINARY = """
    elemwise_add elemwise_sub elemwise_mul elemwise_div _add _plus _sub _minus _mul _div _mod _power _maximum _minimum
    _hypot _equal _not_equal _greater _greater_equal _lesser _lesser_equal _grad_add
    _Plus _Minus _Mul _Div _Power _Maximum _Minimum
"""
_BROADCAST = """
    add plus sub minus mul div mod power maximum minimum hypot equal not_equal greater greater_equal lesser lesser_equal
    logical_and logical_or logical_xor
"""


@operator(_UNARY, waits_for="none")
@operator(_BINARY, inputs=2, waits_for="none")
@operator("add_n ElementWiseSum", inputs=(1, None), waits_for="none")
def same_shape(site: Site) -> None:
    site.share([*site.inputs, site.outputs[0]])


@operator(" ".join(f"broadcast_{name}" for name in _BROADCAST.split()), inputs=2, waits_for="all")
def broadcast(site: Site) -> None:
    sizes = []
    for pair in zip_longest(*(reversed(array.shape) for array in site.inputs), fillvalue=1):
        if min(pair) > 1 and pair[0] != pair[1]:
            site.refuse(f"cannot broadcast size {pair[0]} against size {pair[1]}")
        # An unknown size could be anything against 1, but cannot change a larger size.
        sizes.append(max(pair) if max(pair) > 1 else min(pair))
    site.fix_result(reversed(sizes))


@operator("where", inputs=3, waits_for="none")
def where(site: Site) -> None:
    condition, *choices = site.inputs
    site.share([*choices, site.outputs[0]])
    if site.result:
        # A vector chooses whole rows.
        site.fix(condition, site.result[:1] if len(condition.shape) == 1 else site.result)


@operator("softmax log_softmax softmin", inputs=(1, 2), waits_for="none")
def softmax(site: Site) -> None:
    site.expect_inputs(1 + site.node.flag("use_length"))
    site.share([site.inputs[0], site.outputs[0]])
    if site.data and len(site.inputs) == 2:
        site.fix_parameters(replaced(site.data, site.axis(site.node.integer("axis", -1))) or (1,))


def _leaky_output(node: Node, output: int) -> str | None:
    """The random variant also puts out the slopes that it drew."""
    names = ("output", "mask") if node.text("act_type") == "rrelu" else ("output",)
    return names[output] if output < len(names) else None


@operator("LeakyReLU", inputs=(1, 2), waits_for="none", output_name=_leaky_output)
def leaky_relu(site: Site) -> None:
    site.share([site.inputs[0], *site.outputs.values()])
    # PReLU's slopes are one for each channel by default, but may be any shape that broadcasts.
    if site.data and len(site.inputs) == 2 and not site.inputs[1].decided and len(site.inputs[1].shape) < 2:
        site.fix_parameters(site.data[1:2] or site.data)


@operator("_zeros _ones _full _random_uniform _random_normal", inputs=0, waits_for="none")
def filled(site: Site) -> None:
    site.fix(site.outputs[0], site.node.shape("shape"))
