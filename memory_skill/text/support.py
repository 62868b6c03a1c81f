"""The numbers and names that a model's text adds to its source."""

from . import lexicon, sameness
from .patterns import lazy
from .prose import sentences
from .terms import fold, is_ideographic, stem, terms
from .thesaurus import synonyms_merged

_DATE = lazy(r"\d{4}-\d\d(?:-\d\d)?|" + lexicon.source("MODEL_DATE"))
_LIST_MARKER = lazy(r"(?:^|(?<=[\s:;：；。]))[(（]?\d{1,2}(?:[)）、]|\.(?= ))")
_NUMBER = lazy(r"\d+(?:\.\d+)*")
_PART = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COUNTED = 2
"""Up to this, a number in words mostly counts what follows, as in "two traps"."""
_THOUSANDS = lazy(r"(?<=\d)[,_](?=\d{3})")
_NUMBER_WORDS = frozenset(lexicon.words("NUMBER_WORDS"))


def _specifics(text: str) -> set[str]:
    """Numbers, names, identifiers and flags: what no rewording may add, drop or change."""
    found = set()
    for sentence in sentences(text):
        for position, token in enumerate(sameness.tokens(sentence)):
            if token.lower() in _NUMBER_WORDS:
                found.add(token.lower())
            elif not is_ideographic(token) and any(map(str.isalnum, token)):
                token = token.removesuffix("'s")
                plain = token.replace("-", "").isalpha() and token[0] != "-" and token[1:] == token[1:].lower()
                if not plain or (position and token[0].isupper() and token != "I"):
                    found.add(token)
    return found


def _numbers_in(text: str) -> set[str]:
    return set(_NUMBER.findall(_THOUSANDS.sub("", fold(text))))


def _counts(text: str) -> set[tuple[str, str]]:
    """Each number with what it counts: the next word, or the next two characters."""
    words, spelt = [*sameness.tokens(text.lower()), "", ""], lexicon.table("NUMBERS")
    return {
        (str(spelt.get(word, word)), stem(after) if after.isascii() else after + further)
        for word, after, further in zip(words, words[1:], words[2:], strict=False)
        if word in spelt or word.isdigit()
    }


def added_specifics(text: str, source: str, may_count: bool = True) -> list[str]:
    """The numbers and names that the source has in no form. `300/min` has 300, and a dotted path has its class."""
    text = _LIST_MARKER.sub(" ", _DATE.sub(" ", text))
    lowered, words, spelt = fold(source).lower(), set(terms(source)), lexicon.table("NUMBERS")
    meanings = synonyms_merged(words)
    tokens = set(sameness.tokens(lowered))
    numbers = _numbers_in(source) | {str(value) for word, value in spelt.items() if word in tokens}
    numbers |= {number.rsplit(".", cut)[0] for number in numbers if number.count(".") > 1 for cut in (1, 2)}

    def is_there(name: str) -> bool:
        if name in spelt:
            value, given = str(spelt[name]), _counts(source)
            things = {thing for number, thing in _counts(text) - given if number == value}
            if any(thing in things for _, thing in given):  # the source has another number of them
                return False
            return 0 < spelt[name] <= (_COUNTED if may_count else 1) or value in numbers
        if synonyms_merged(set(terms(name.lower()))) <= meanings:
            return True
        parts = [part.lower() for part in _PART.findall(name)]
        return name.lower() in (*lexicon.words("USER_WORDS"), *tokens) or all(
            words.issuperset(terms(part)) or (len(part) > 2 and part in lowered) for part in parts
        )

    names = [name for name in _specifics(text) if not name[0].isdigit() and not is_there(name)]
    # "Four hundred" and 八成 are beyond this check.
    unknown = () if lexicon.pattern("LONGER_NUMBER").search(lowered) else _numbers_in(text) - numbers
    return sorted([*unknown, *names])
