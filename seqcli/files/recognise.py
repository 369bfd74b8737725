"""Tell from its first bytes what a file is, and say so if it holds no arrays."""

import re
from typing import Literal

from seqcli.errors import SeqcliError
from seqcli.files import npy
from seqcli.files.stored import COPY_AGAIN

HEAD_BYTES = 512
Format = Literal[".npy", "zip", ".params", ".safetensors", "HDF5", "pickle", "ONNX", "MessagePack", "text", "raw"]

UNPACK = "decompress it first, or pipe it in and name the input `-`."

FORMATS: dict[Format, bytes] = {
    ".npy": re.escape(npy.MAGIC),
    "zip": rb"PK(\x03\x04|\x05\x06)",
    ".params": rb"\x12\x01\x00{14}",
    ".safetensors": rb'.{4}\x00{4}\s*\{\s*["}]',
    "HDF5": rb"\x89HDF\r\n\x1a\n",
}
# These have no signature of their own, so a raw dump may start in the same way.
LIKELY_FORMATS: dict[Format, bytes] = {
    "pickle": rb"\x80[\x02\x03][]}(c\x8a]|\x80[\x04\x05][]}\x95]"
    rb"|\([dl]p\d|c(numpy|copy_reg|collections)\b|[]}]q[\x00\x01]",
    "ONNX": rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a\x42]",
    "MessagePack": rb"([\x81-\x8f]|\xde..)([\xa1-\xbf]|\xd9.)\w",
}
BINARY_KINDS = [
    (rb"\Z", "is empty (0 bytes)", "check that the program which wrote it ran to its end."),
    (rb"\x93(N(U(MP?)?)?)?\Z", "is truncated: it ends inside its header", COPY_AGAIN),
    (rb"(\xef\xbf\xbd|\xc2\x93|\?)NUMPY", "is a .npy file that was re-encoded as text", "copy it again as binary."),
    (rb"\x1f\x8b", "is compressed with gzip", UNPACK),
    (rb"BZh[1-9]", "is compressed with bzip2", UNPACK),
    (rb"\xfd7zXZ", "is compressed with xz", UNPACK),
    (rb"\x28\xb5\x2f\xfd", "is compressed with zstd", UNPACK),
    (rb"\x89HDF", "is an HDF5 file whose line ends were changed", "copy it again as binary."),
    (rb"MATLAB ", "is a MATLAB file", "read it with scipy.io.loadmat and write the array with np.save."),
    (rb".{4}TFL3", "is a TensorFlow Lite model, which seqcli does not read", "use the .keras file that it came from."),
]
TEXT_KINDS = [
    (r"version https://git-lfs", "is a Git LFS pointer, not the file itself", "fetch the file with `git lfs pull`."),
    (r"(?i)<(!doctype|html|head|body|\?xml)", "is an HTML or XML page", "download the raw file, not its page."),
    (r'[\[{\s]*[\[{]\s*"', "is JSON or similar text", "load it in Python and write the array with np.save."),
]


def recognise(name: str, head: bytes, described: bool = False) -> Format:
    """Tell a file's format. One that the user has `described` by a dtype is a dump, unless it has a signature."""
    for format_, pattern in (FORMATS if described else FORMATS | LIKELY_FORMATS).items():
        if re.match(pattern, head, re.DOTALL):
            return format_
    # The last character may have been cut in two.
    text = as_text(head)[: -1 if len(head) == HEAD_BYTES else None]
    is_text = not re.search(r"[\x00-\x08\x0e-\x1f\ufffd]", text)
    # Small integers can pass for text, but hardly for numbers.
    if described and head and not (is_text and re.search(r"(?m)^[\s\[{]*[-+]?\.?\d[-+.\deE]*([\s,;\]}]|$)", text)):
        return "raw"
    for signature, what, hint in BINARY_KINDS:
        if re.match(signature, head, re.DOTALL):
            raise SeqcliError(f"{name} {what}.", hint)
    if not is_text:
        raise SeqcliError(
            f"{name} is in no format that seqcli knows; it may be a raw dump, as `tofile` and `fwrite` write.",
            "a raw dump stores no dtype or shape, so give them after its name, as in FILE:float32:7,3,5.",
        )
    for start, what, hint in TEXT_KINDS:
        if re.match(start, text.lstrip()):
            raise SeqcliError(f"{name} {what}.", hint)
    return "text"


def as_text(content: bytes) -> str:
    """Decode UTF-8, or the UTF-16 that a redirection in PowerShell writes."""
    return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
