"""What an author says in words about an example's output, in a comment or below it."""

import re

_OUTPUT = r"(?:(?:the|this|your|exact|actual) )*(?:outputs?|results?|values?|numbers|order|timings?)"
# The markers of scipy-doctest. They must open the comment: "the batch size may vary" is about something else.
_MARKER = re.compile(r"#[ \t]*(?:may vary\b|random[ \t]*(?:#|$))", re.MULTILINE | re.IGNORECASE)
_HEDGE = re.compile(
    rf"#[ \t]*(?:{_OUTPUT} )?(?:may|might|can|will) (?:vary|differ)\b(?! from)", re.MULTILINE | re.IGNORECASE
)
_SENTENCE = re.compile(r"\s*(?:[A-Za-z]+,? ){3}")


def waives_output(text: str) -> bool:
    """Tell whether a comment is a marker that turns the comparison off."""
    return bool(_MARKER.search(text))


def hedges_output(text: str) -> bool:
    """Tell whether a comment says in other words that the output is not always the same."""
    return bool(_HEDGE.search(text))


def foretells_error(source: str, error_type: str) -> bool:
    """Tell whether a comment names the error that a statement raised, or opens by saying that it fails."""
    opening = r"[ \t]*(?:(?:this|will|would|should) )*(?:raises?|throws?|fails?|error)\b"
    return bool(re.search(rf"#(?:.*\b{re.escape(error_type)}\b|(?i:{opening}))", source))


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE.match(text))
