"""Patterns that most texts cannot match. Looking for a substring is some thirty times as fast as trying them."""

import re
from collections.abc import Iterator


class Guarded:
    """Each match of the pattern must hold or touch one of `needs`, in lower case if the pattern ignores case."""

    def __init__(self, pattern: str, flags: int = 0, *, needs: tuple[str, ...]) -> None:
        self.pattern = re.compile(pattern, flags)
        self._needs = needs
        self._ignores_case = bool(flags & re.IGNORECASE)

    def may_match(self, text: str) -> bool:
        return any(map((text.lower() if self._ignores_case else text).__contains__, self._needs))

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(text) if self.may_match(text) else None

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self.pattern.finditer(text) if self.may_match(text) else iter(())
