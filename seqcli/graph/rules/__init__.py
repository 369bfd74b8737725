"""One shape rule for each MXNet operator. Importing a family registers its rules."""

from seqcli.graph.rules import axes, elementwise, layers, reshape, sequence
from seqcli.graph.rules.registry import OPERATORS

__all__ = ["OPERATORS", "axes", "elementwise", "layers", "reshape", "sequence"]
