"""Cut signals into frames."""

from framing.windows import energy, frame

__all__ = ["energy", "frame"]
