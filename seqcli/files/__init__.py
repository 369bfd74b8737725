"""Array files: NumPy's, the frameworks' and dumps. They are told apart by content, and no code in them runs."""

from seqcli.files.arguments import open_argument, parse_numbers, read_array, read_side

__all__ = ["open_argument", "parse_numbers", "read_array", "read_side"]
