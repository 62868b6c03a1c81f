"""Whether one text bears another out, when the wording may differ."""

from . import lexicon, sameness
from .changes import revision_in
from .patterns import lazy
from .statements import THOUSANDS, filler_terms, is_unsettled, key_terms, rival_values, statement_in
from .terms import fold, stem, terms
from .thesaurus import synonyms_merged

_DATE = lazy(r"\d{4}-\d\d(?:-\d\d)?|" + lexicon.source("MODEL_DATE"))
_LIST_MARKER = lazy(r"(?:^|(?<=[\s:;：；。]))[(（]?\d{1,2}(?:[)）、]|\.(?= ))")
NUMBER = lazy(r"\d+(?:\.\d+)*")
_PART = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COUNTED = 2
"""Up to this, a number in words mostly counts what follows, as in "two traps"."""
_COVERED, _CLOSE = 0.7, 0.5


def claims(text: str) -> frozenset[str]:
    """Its terms, less those that only make a sentence stand alone."""
    return key_terms(_DATE.sub(" ", text)) - filler_terms() - key_terms(" ".join(lexicon.words("MODEL_WORDS")))


def supported_share(text: str, source: str) -> float:
    claimed, given = claims(text), key_terms(source := fold(source))
    # A reworded Chinese sentence keeps its words but makes new bigrams between them.
    found = sum(term in given or (not term.isascii() and all(c in source for c in term)) for term in claimed)
    return found / len(claimed) if claimed else 0.0


def numbers_in(text: str) -> set[str]:
    return set(NUMBER.findall(THOUSANDS.sub("", fold(text))))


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
    numbers = numbers_in(source) | {str(value) for word, value in spelt.items() if word in tokens}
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

    names = [name for name in sameness.specifics(text) if not name[0].isdigit() and not is_there(name)]
    # "Four hundred" and 八成 are beyond this check.
    unknown = () if lexicon.pattern("LONGER_NUMBER").search(lowered) else numbers_in(text) - numbers
    return sorted([*unknown, *names])


def reverses(source: str, text: str) -> bool:
    """It says much the same with the opposite sense. "Use uv, not poetry" is fair for "we moved from poetry to uv"."""
    change, denied = statement_in(source), sameness.negated_terms(text)
    is_change = revision_in(text) or ((claimed := statement_in(text)) and claimed.changed)
    if is_change and is_unsettled(source) and not is_unsettled(text) and not denied:
        return True  # the source only weighs that change, or turns it down
    if change and change.changed and denied:
        return not denied.isdisjoint(key_terms(change.value))
    is_close = min(supported_share(text, source), supported_share(source, text)) >= _CLOSE
    checks = (sameness.opposed, sameness.reordered, sameness.one_word_swapped)
    return is_close and any(check(source, text) for check in checks)


def conflicts(first: str, second: str) -> bool:
    """Something that code can see makes them two different statements."""
    checks = (sameness.opposed, sameness.one_word_swapped, sameness.reordered, rival_values)
    return any(check(first, second) for check in checks)


def covers(known: str, new: str) -> bool:
    """`known` seems to say what `new` does. This is loose, so both should come from the same turn."""
    is_said = len(claims(new)) > 1 and supported_share(new, known) >= _COVERED
    return is_said and not added_specifics(new, known) and not conflicts(known, new)
