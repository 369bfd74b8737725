"""Tell an address, which differs in every run, from any other hexadecimal number."""

import re

_HEXADECIMAL = re.compile(r"(?P<object>\bobject)?(?P<at> at )?\b0x(?P<digits>[0-9a-fA-F]{6,16})\b")
HIDDEN = "0x..."


def hide_addresses(text: str) -> str:
    """Replace the addresses in what this process has printed."""
    return _HEXADECIMAL.sub(lambda m: m[0].partition("0x")[0] + HIDDEN if _is_address(m) else m[0], text)


def _is_address(number: re.Match[str]) -> bool:
    if number["object"] and number["at"]:
        return True
    value = int(number["digits"], 16)
    # Small objects, large ones and static types each have a region of their own.
    distance = min(abs(value - id(landmark)) for landmark in (object(), bytes(4096), type))
    if value < 1 << 32:
        # Some builds have their heap this low, among the checksums and magic numbers.
        return bool(number["at"]) and distance < 1 << 27
    return distance < 1 << 36 or (bool(number["at"]) and value < 1 << 48 and value % 8 == 0)
