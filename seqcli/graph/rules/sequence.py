"""The sequence operators and the fused recurrent layer."""

from seqcli.graph.node import Node
from seqcli.graph.rules.registry import operator, replaced
from seqcli.graph.site import Site

_GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}


@operator("SequenceMask SequenceReverse SequenceLast", inputs=(1, 2))
def sequence(site: Site) -> None:
    site.expect_inputs(1 + site.node.flag("use_sequence_length"))
    time_axis = int(site.node.choice("axis", ("0", "1"), "0"))
    if len(site.data) < 2:
        site.refuse("needs data with a time axis and a batch axis")
    site.fix_parameters((site.data[1 - time_axis],))
    site.fix_result(replaced(site.data, time_axis) if site.node.op == "SequenceLast" else site.data)


def _layer_output_name(node: Node, output: int) -> str | None:
    names = ["output"]
    if node.flag("state_outputs"):
        names += ["state_output", "statecell_output"] if node.text("mode") == "lstm" else ["state_output"]
    return names[output] if output < len(names) else None


@operator("RNN", inputs=(3, 5), output_name=_layer_output_name)
def recurrent(site: Site) -> None:
    node = site.node
    mode = node.choice("mode", tuple(_GATES))
    site.expect_inputs(3 + (mode == "lstm") + node.flag("use_sequence_length"))
    if len(site.data) != 3:
        site.refuse("needs data of shape (steps, batch, features)")
    steps, batch, features = site.data
    hidden, layers, directions = node.count("state_size"), node.count("num_layers"), 1 + node.flag("bidirectional")
    width = node.count("projection_size", hidden)

    def cell_size(input_size: int) -> int:
        projection = width * hidden if node.text("projection_size") else 0
        return _GATES[mode] * hidden * (input_size + width + 2) + projection

    flat = directions * (cell_size(features) + (layers - 1) * cell_size(directions * width)) if features else 0
    states = [(layers * directions, batch, width)]
    if mode == "lstm":
        states.append((layers * directions, batch, hidden))
    site.fix_parameters((flat,), *states, (batch,))
    results = [(steps, batch, directions * width), *states]
    for output, array in site.outputs.items():
        site.fix(array, results[output])
