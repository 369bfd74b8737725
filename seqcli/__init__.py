"""Make the documentation of array operators provably true."""

from seqcli.errors import SeqcliError, SeqcliWarning

__all__ = ["SeqcliError", "SeqcliWarning", "__version__"]
__version__ = "0.1.0"
