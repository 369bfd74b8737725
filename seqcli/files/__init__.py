"""Array files: .npy, .npz, .params and .safetensors. They are told apart by content, and never unpickled."""

from seqcli.files.arguments import open_argument, parse_numbers, read_array, read_arrays

__all__ = ["open_argument", "parse_numbers", "read_array", "read_arrays"]
