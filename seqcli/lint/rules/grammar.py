"""WRD: articles and verbs that are missing or in the wrong form."""

import re
from collections.abc import Iterator

from seqcli.docstrings.prose import CODE, prose
from seqcli.lint.english import words
from seqcli.lint.english.clauses import after, before, has_main_verb
from seqcli.lint.english.cues import prose_if
from seqcli.lint.english.sounds import article_for
from seqcli.lint.english.words import any_of
from seqcli.lint.findings import Problem
from seqcli.lint.registry import rule
from seqcli.lint.rules.wording import reword
from seqcli.lint.subject import Subject

_SYMBOL = rf"(?:{CODE}++|\*{{0,2}}(?:[A-Z][A-Za-z]?\d?|[A-Z]{{3}}|[b-z]\d?)\*{{0,2}}(?![\w-]))"
_SYMBOLS = rf"{_SYMBOL}(?:(?:,\s+|,?\s+and\s+){_SYMBOL}){{0,9}}"
_CONTENT_WORD = rf"(?:(?!{any_of(words.FUNCTION_WORDS)})[A-Za-z0-9][\w-]*+|{CODE}++)"
_ARTICLE = re.compile(r"(?<![^\s(\x02])([Aa]n?)\s++(\w++)")
_LET = re.compile(
    rf"\b[Ll]et\s+(?:(?P<symbol>{_SYMBOLS}|(?:it|a)\b)|(?:(?:the|an?|each|every|this)\s+)?{_CONTENT_WORD}"
    rf"(?:\s+(?:of\s+(?:the\s+)?)?{_CONTENT_WORD}){{0,3}}?)"
    rf"\s+(?P<verb>to\s+be\b|being\b|{any_of(frozenset(words.BARE_FORMS))}|[a-z]+[^\Wsui]s(?=\s+(?:the|an?)\s))"
)
_MODAL = re.compile(
    rf"\b(?:{any_of(words.MODALS)}|(?:does|do|did)(?:n't|\s+not))\s+(?:(?:not|also|only|always|then)\s+)?"
    rf"(?P<verb>{any_of(frozenset(words.BARE_FORMS))})"
)
_DEFINITION = re.compile(
    rf"\b(?:[Ww]here|[Hh]ere,?|in\s+which|(?P<further>and))\s+(?P<symbols>{_SYMBOLS})\s+"
    r"(?P<word>(?:for|the|an?)(?![\w-])|(?=(?:number|length|size)\s+of|batch\s+size))"
)
_RELATION = re.compile(r"[=<>\u2264\u2265]|\\(?:[gln]eq?|in|sim|approx|to)\b")
_TAKES_OBJECT = words.PREPOSITIONS - {"as"} | words.FINITE_VERBS | {"having", "sharing", "using", "keeping", "exactly"}
_NEEDS_THE = re.compile(
    r"\b(?:(?P<same>same)\b(?![-'\"]|\s+(?:padding|mode|conv\w*|or|and)\b)"
    r"|(?:last|first|following)(?=\s+(?:axis|dimension|dim|row|column|element|formula|equation|example)\b))"
)
_EACH = re.compile(
    rf"\b(?:[Ee]ach|[Ee]very\s+one|[Oo]ne)\s+of\s+(?:them|which|these|those|"
    rf"(?:(?:the|these|those|its|their|our)\s+)?(?:{_CONTENT_WORD}\s+){{0,3}}?(?:[a-z-]+s|children|criteria|data|{CODE}++)"
    rf"(?:\s+(?:in|of)\s+(?:the\s+)?{_CONTENT_WORD})?)"
    rf"\s+(?P<verb>{any_of(words.VERBS | {'are', 'were', 'have', 'do'})})"
    rf"|\b[Ee](?:ach|very)\s+(?!other|time){_CONTENT_WORD}(?<!s)\s+(?P<auxiliary>are|have|were)\b"
)

_ARTICLE_CUE = re.compile(r"[Aa](?<=[\s(].)(n?)\s+(?=(\w+))")
_VERB_CUE = re.compile(
    rf" (?:let|(?:{any_of(words.MODALS)}|do(?:es)?(?:n't)?|did(?:n't)?) "
    r"(?:(?:not|also|only|always|then) ){0,2}(?:\w+s|are)) "
)
_DEFINITION_CUE = re.compile(r"(?:here|in which) (?:\S+ ){1,20}?(?:for|the|an?|number|length|size|batch) ")
_THE_CUE = re.compile(r" (?<! the )(?:same|(?:last|first|following) (?:ax|dim|row|col|el|form|eq|ex))")
_EACH_CUE = re.compile(r" (?:(?:each|one) of|e(?:ach|very) \S+ (?:are|have|were)) ")


@rule("WRD103", "warning")
def wrong_article(subject: Subject) -> Iterator[Problem]:
    '''The choice of "a" or "an" does not follow the sound of the next word.

    The sound decides, not the letter: "an ndarray", "an LSTM", "a uniform sample". Where speakers differ, as with
    "SQL", both pass.

    Bad::

        def step(x):
            """Feed one step to a LSTM cell."""

    Good::

        def step(x):
            """Feed one step to an LSTM cell."""
    '''
    raw = _ARTICLE_CUE.findall(f" {subject.doc.text}")
    text = prose(subject.doc) if any(article_for(word) == ("a" if n else "an") for n, word in raw) else ""
    for match in _ARTICLE.finditer(text):
        article, word = match.groups()
        right = article_for(word)
        if right is None or right == article.lower() or word.lower() in words.FUNCTION_WORDS - {"one", "in", "out"}:
            continue
        if article in ("a", "A") and _is_variable(subject, text, match):
            continue
        yield reword(subject, match.span(1), right, f'"{word}" takes "{right}", not "{article.lower()}"')


def _is_variable(subject: Subject, text: str, match: re.Match[str]) -> bool:
    earlier, word = before(text, match.start()), match[2]
    if word in words.BARE_FORMS or (word in ("in", "out", "x") and not text.startswith("-", match.end())):
        return True
    if match[1] == "A" and earlier not in ([], ["-"], ["*"]):
        return True
    if earlier[-1:] in (["the"], ["array"], ["matrix"], ["vector"], ["tensor"], ["parameter"]):
        return True
    # No noun phrase ends with an adverb, and none that begins with "a" is a plural.
    ends_phrase = not after(text, match.end()) or after(text, match.end())[0] in words.FUNCTION_WORDS | {",", ")"}
    if ends_phrase and re.search(r"(?:ly|wise|[^siu]s|self|ed)$|^[a-z]$|^(?:instead|equal|up|only|again)$", word):
        return True
    return len(word) == 1 and subject.signature is not None and match[1] in subject.signature.names


@rule("WRD104", "warning")
def inflected_verb(subject: Subject) -> Iterator[Problem]:
    '''The verb after "let", or after a word such as "must" or "will", is not in its bare form.

    ``Let x represents`` and ``will returns`` make a reader go back over the sentence.

    Bad::

        def scale(x, w):
            """Scale the rows. Let `w` represents their weights."""

    Good::

        def scale(x, w):
            """Scale the rows. Let `w` represent their weights."""
    '''
    text = prose_if(subject.doc, _VERB_CUE)
    for match in (*_LET.finditer(text), *_MODAL.finditer(text)):
        verb, later = " ".join(match["verb"].split()), after(text, match.end())
        bare = "be" if verb in ("to be", "being") else words.BARE_FORMS.get(verb, verb[:-1])
        may_be_noun = bare not in words.PURE_VERBS | {"be", "have", "do"}
        if match.re is _LET:
            # In "let `n` samples be drawn", the verb is still to come.
            if may_be_noun and not (later[:1] in (["the"], ["a"], ["an"], [CODE]) or match["symbol"]):
                continue
            if (may_be_noun or verb == "being") and ("be" in later or set(later[:1]) & words.VERBS):
                continue
            if (
                not match["symbol"]
                and set(after(text, match.start())[2 : len(match[0].split()) - 1]) & words.PURE_VERBS
            ):
                continue
        elif verb in ("is", "are") and {"that", "which", "what", "who", "you"} & set(before(text, match.start())[-2:]):
            # In "those that cannot are dropped", one clause ends where the other goes on.
            continue
        leader = match[0].split()[0].lower()
        yield reword(subject, match.span("verb"), bare, f'after "{leader}", the verb is "{bare}", not "{verb}"')


@rule("WRD105", "warning")
def definition_without_verb(subject: Subject) -> Iterator[Problem]:
    '''A clause that defines a symbol has no verb.

    ``Where M for batch size`` leaves open whether M is the size or depends on it.

    Bad::

        def score(x):
            """Give M scores, where M for the batch size."""

    Good::

        def score(x):
            """Give M scores, where M is the batch size."""
    '''
    text = prose_if(subject.doc, _DEFINITION_CUE)
    for match in _DEFINITION.finditer(text):
        if match["further"] and not _continues_definitions(before(text, match.start()), match["word"]):
            continue
        later = after(text, match.end("symbols"))
        end = next((index for index, word in enumerate(later) if word in (",", "and", ")")), len(later))
        if has_main_verb(later[:end]) or later[1:2] in (["each"], ["all"], ["every"], ["which"], ["any"]):
            continue
        if set(later[end + 1 : end + 2]) & words.FINITE_VERBS or _RELATION.search(
            subject.doc.text, *match.span("symbols")
        ):
            continue
        verb = "are" if re.search(r",|\band\b", match["symbols"]) else "is"
        right = verb if match["word"] == "for" else f"{verb} {match['word']}" if match["word"] else f"{verb} the "
        yield reword(subject, match.span("word"), right, "this definition has no verb")


def _continues_definitions(earlier: list[str], word: str) -> bool:
    """Tell "where M is the height and K for" from "where M stands for the height and K for", which is good English."""
    if word != "for" or "where" not in earlier:
        return False
    clause = earlier[earlier.index("where") + 1 :]
    return clause[1:3] == ["is", "the"] and "for" not in clause


@rule("WRD106", "warning")
def missing_article(subject: Subject) -> Iterator[Problem]:
    '''The word "the" is missing before "same", or before a word such as "last".

    Beside an option named ``"same"``, ``with same size`` can be read in two ways. Types and fragments such as "Same
    shape as x" are left alone.

    Bad::

        def add(x, y):
            """Add two arrays with same length."""

    Good::

        def add(x, y):
            """Add two arrays with the same length."""
    '''
    text = prose_if(subject.doc, _THE_CUE)
    for match in _NEEDS_THE.finditer(text):
        earlier = before(text, match.start())
        if not earlier or earlier[-1] not in (_TAKES_OBJECT if match["same"] else ("along", "over", "in", "of", "by")):
            continue
        if earlier[-1] in words.PREPOSITIONS | {"is"} and not after(text, match.end()):
            continue
        types = (entry.type for section in subject.doc.sections for entry in section.entries)
        if not any(type.start <= match.start() < type.end for type in types):
            yield reword(subject, match.span(), f"the {match[0]}", f'"the" is missing before "{match[0]}"')


@rule("WRD109", "warning")
def plural_after_each(subject: Subject) -> Iterator[Problem]:
    '''The verb after "each of" or "one of" is plural.

    The subject is "each", which is singular, however many things follow it.

    Bad::

        def unit(x):
            """Normalise. Each of the rows are scaled on its own."""

    Good::

        def unit(x):
            """Normalise. Each of the rows is scaled on its own."""
    '''
    text = prose_if(subject.doc, _EACH_CUE)
    for match in _EACH.finditer(text):
        earlier = before(text, match.start())
        # Elsewhere the phrase is an object, and the verb belongs to another subject: "the sums of each of them are".
        opens_clause = not earlier or earlier[-1] in words.CONJUNCTIONS - {"and", "or", "than"} | {
            ",",
            "that",
            "(",
            "-",
        }
        if not opens_clause and earlier[-2:] != [",", "and"] and not (earlier[-1] == "and" and has_main_verb(earlier)):
            continue
        may_be_noun = match["verb"] in words.VERBS - words.PURE_VERBS
        if may_be_noun and (
            match["verb"] in ("read", "set", "split", "run") or has_main_verb(after(text, match.end()))
        ):
            continue
        group = "verb" if match["verb"] else "auxiliary"
        right, leader = words.third_person(match[group]), match[0].split()[0].lower()
        yield reword(subject, match.span(group), right, f'"{leader}" is singular, so the verb is "{right}"')
