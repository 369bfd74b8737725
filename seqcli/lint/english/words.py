"""Closed classes of words, and the verbs that are common in documentation."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def any_of(words: frozenset[str]) -> str:
    """Return a pattern that matches one of the words as a whole."""
    return rf"(?:{'|'.join(sorted(words))})(?![\w-])"


DETERMINERS = _words("a an the this these those each every its their our your any some all both no")
PREPOSITIONS = _words(
    "about above across after against along among around as at before below between by during except for from in "
    "inside into like of off on onto out outside over per through to under until upon via with within without"
)
CONJUNCTIONS = _words("and or but nor so if when where while unless because since then than although whether whereas")
RELATIVES = _words("that which who whose what how")
PRONOUNS = _words("i we you he she it they us me them him her one")
MODALS = _words("can cannot could may might must shall should will would")
AUXILIARIES = _words("is are was were has have had do does did be been being") | MODALS
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | CONJUNCTIONS | RELATIVES | PRONOUNS | AUXILIARIES | {"not"}

# These are hardly ever nouns, so they can be recognised anywhere.
PURE_VERBS = _words(
    "accept add affect agree allow appear apply assume attend become begin belong calculate carry choose come compute "
    "consist contain converge convert correspond create define denote depend describe determine differ divide exceed "
    "exist expect follow generate get give go grow include indicate keep lie make multiply need obey occur perform "
    "produce provide receive reduce refer remain represent require satisfy specify take tend vary"
)
VERBS = PURE_VERBS | _words(
    "act average call change count cover decay decide draw end equal fall flow form hold index know link list load "
    "look map mark match mean measure move output pass point pool predict project raise range read result return run "
    "sample say scale see select set share show slide sort span split stand start stay store sum support use work "
    "write yield"
)
COMPARATIVES = _words(
    "better bigger broader cheaper closer coarser deeper denser earlier easier faster fewer finer greater harder "
    "higher larger later less longer looser lower more narrower newer older other quicker rather shorter simpler "
    "slower smaller smoother sparser stricter stronger taller tighter weaker wider worse"
)


def third_person(verb: str) -> str:
    """Return the form that goes with "it", for a bare verb or for "are" and "were"."""
    irregular = {"be": "is", "are": "is", "were": "was", "have": "has"}
    if verb in irregular:
        return irregular[verb]
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "x", "ch", "sh", "o")) else "s")


BARE_FORMS = {third_person(verb): verb for verb in VERBS | {"be", "have", "do"}} | {"are": "be"}
FINITE_VERBS = VERBS | frozenset(BARE_FORMS) | AUXILIARIES
