"""Tell from its first bytes what a file is, and say so if it holds no arrays."""

import re
from typing import Literal

from seqcli.errors import SeqcliError
from seqcli.files import npy
from seqcli.files.stored import COPY_AGAIN

HEAD_BYTES = 512
Format = Literal[".npy", ".npz", ".params", ".safetensors"]

FROM_PYTORCH = "convert it with np.savez(file, **{k: v.numpy() for k, v in torch.load(path).items()})."
FROM_PICKLE = "load it in Python if you trust it, pad ragged sequences, and write it with np.save or np.savez."
UNPACK = "decompress it first, or pipe it in and name the input `-`."

FORMATS: dict[Format, bytes] = {
    ".npy": re.escape(npy.MAGIC),
    ".npz": rb"PK(\x03\x04|\x05\x06)",
    ".params": rb"\x12\x01\x00{14}",
    ".safetensors": rb'.{4}\x00{4}\s*\{\s*["}]',
}
BINARY_KINDS = [
    (rb"\Z", "is empty (0 bytes)", "check that the program which wrote it ran to its end."),
    (rb"\x93(N(U(MP?)?)?)?\Z", "is truncated: it ends inside its header", COPY_AGAIN),
    (rb"(\xef\xbf\xbd|\xc2\x93|\?)NUMPY", "is a .npy file that was re-encoded as text", "copy it again as binary."),
    (rb"\x1f\x8b", "is compressed with gzip", UNPACK),
    (rb"BZh[1-9]", "is compressed with bzip2", UNPACK),
    (rb"\xfd7zXZ", "is compressed with xz", UNPACK),
    (rb"\x28\xb5\x2f\xfd", "is compressed with zstd", UNPACK),
    (rb"\x89HDF", "is an HDF5 file", "read it with h5py and write the array with np.save."),
    (rb"MATLAB ", "is a MATLAB file", "read it with scipy.io.loadmat and write the array with np.save."),
    (rb"\x80\x02\x8a\x0al\xfc\x9c", "is a PyTorch checkpoint, a pickle, which seqcli never unpickles", FROM_PYTORCH),
    (
        rb"\x80[\x02\x03][]}(c]|\x80[\x04\x05]\x95|\([dl]p\d|cnumpy\.|[]}]q[\x00\x01]",
        "is a pickle, which seqcli never unpickles",
        FROM_PICKLE,
    ),
]
TEXT_KINDS = [
    (r"version https://git-lfs", "is a Git LFS pointer, not the file itself", "fetch the file with `git lfs pull`."),
    (r"(?i)<(!doctype|html|head|body|\?xml)", "is an HTML or XML page", "download the raw file, not its page."),
    (r"[\[{]", "is JSON or similar text", "load it in Python and write the array with np.save."),
    (
        r"([^\n]*\n)?[ \t]*[-+.\d][-+.\deE]*[,;\s]",
        "is CSV or similar text",
        'convert it with np.save(file, np.loadtxt(path, delimiter=",")).',
    ),
    (r"", "is text, not an array file", "write the array with np.save."),
]


def recognise(name: str, head: bytes) -> Format:
    for format_, pattern in FORMATS.items():
        if re.match(pattern, head, re.DOTALL):
            return format_
    raise _say_what_it_is(name, head)


def _say_what_it_is(name: str, head: bytes) -> SeqcliError:
    for signature, what, hint in BINARY_KINDS:
        if re.match(signature, head):
            return SeqcliError(f"{name} {what}.", hint)
    text = head.decode("utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
    # The last character may have been cut in two.
    if not re.search(r"[\x00-\x08\x0e-\x1f\ufffd]", text[:-1]):
        what, hint = next((what, hint) for pattern, what, hint in TEXT_KINDS if re.match(pattern, text.lstrip()))
        return SeqcliError(f"{name} {what}.", hint)
    return SeqcliError(
        f"{name} has no .npy, .npz, .params or .safetensors header; it may be a raw dump, as `tofile` writes.",
        "a raw dump stores no dtype or shape; convert it with np.save(file, np.fromfile(path, dtype).reshape(shape)).",
    )
