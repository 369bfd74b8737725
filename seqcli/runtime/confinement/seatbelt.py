"""The sandbox of macOS. A process can enter it only once, so what probes lose is granted as extensions."""

import ctypes
import json
import os

from seqcli.runtime.confinement.native import libc
from seqcli.runtime.confinement.policy import Policy

_EXTENSION = "com.apple.app-sandbox.read-write"


def profile(policy: Policy) -> str:
    """Return the rules, of which the last to match decides."""

    def under(paths: tuple[str, ...]) -> str:
        return " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in paths)

    rules = [
        "(version 1)",
        "(allow default)",
        "(deny file-write*)",
        f'(allow file-write* {under(policy.own)} (extension "{_EXTENSION}"))',
        f'(allow file-write-data {under((*policy.devices, "/dev/fd", "/dev/dtracehelper"))} (regex #"^/dev/ttys"))',
        "(deny signal)",
        "(allow signal (target same-sandbox))",
    ]
    if not policy.allow_network:
        rules += ["(deny network-outbound)", f"(allow network-outbound {under(policy.own)})"]
    return "\n".join(rules)


def restrict(policy: Policy) -> list[int]:
    """Enter the sandbox or raise OSError. Return the grants of the `writable` folders."""
    issue, consume = libc().sandbox_extension_issue_file, libc().sandbox_extension_consume
    issue.restype, consume.restype = ctypes.c_char_p, ctypes.c_int64
    tokens = [issue(_EXTENSION.encode(), os.fsencode(folder), 0) for folder in policy.writable]
    error = ctypes.c_char_p()
    if libc().sandbox_init(os.fsencode(profile(policy)), ctypes.c_uint64(0), ctypes.byref(error)):
        raise OSError(error.value)
    return [consume(token) for token in tokens if token]


def release(grants: list[int]) -> None:
    for grant in grants:
        libc().sandbox_extension_release(ctypes.c_int64(grant))
