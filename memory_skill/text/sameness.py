"""Whether two texts say the same. Similarity only finds candidates; these guards decide."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from . import lexicon
from .patterns import lazy, simplified
from .prose import sentences
from .statements import filler_terms, key_terms, rival_values
from .terms import STOP_WORDS, fold, is_ideographic, stem, terms
from .thesaurus import synonyms_merged

# Code, then words with the signs that belong to them, then any other single character.
_TOKEN = lazy(
    r"[-+$#@~./\\]{0,3}[^\W\u3040-\U0010ffff]+(?:(?:[-./\\:'@]{1,3}|,(?=\d{3}))[^\W\u3040-\U0010ffff]+){0,40}[+#%]{0,2}|!=|!(?=\w)|\S"
)
_PUNCTUATION = frozenset(".,;:!\"'`()。、“”‘’「」—–")
_QUOTED = lazy(r'[`"“「]([^`"”」\n]{1,200})[`"”」]')
_EMPHASIS = lazy(r"\*\*(?=\S)([^*\n]{1,200})\*\*(?!\w)")
# The longest first, so that "can't" is replaced before "n't".
_SAME_WORDS = sorted(lexicon.table("SAME_WORDS").items(), key=lambda pair: -len(pair[0]))
_FILLERS = frozenset(lexicon.words("FILLERS"))
_OPENERS = lazy(rf"(?i)^(?:{lexicon.source('OPENERS')}){{1,4}}")
_GRAMMAR = lexicon.pattern("GRAMMAR")
_PROGRESSIVE = lexicon.pattern("PROGRESSIVE")
_REASON = lexicon.pattern("REASON", re.IGNORECASE)
_NEGATION = lexicon.pattern("NEGATION", re.IGNORECASE)
_CLAUSE_END = lazy(r"[,.;，。；]\s|[，。；]|" + lexicon.source("CONTRAST"))
_NUMBER_WORDS = frozenset(lexicon.words("NUMBER_WORDS"))


def tokens(text: str) -> list[str]:
    text = _EMPHASIS.sub(r"\1", fold(text))
    for short, full in _SAME_WORDS:
        text = text.replace(short, full)
    return [token for token in _TOKEN.findall(text) if token not in _PUNCTUATION]


def _is_word(token: str) -> bool:
    return token.isalpha() and (token[1:].islower() or len(token) == 1)


def _canonical(token: str, position: int) -> str:
    """Plain words lose their case, and nothing else: `ldap` is not `ldaps`, nor `user` the table `users`."""
    return token.lower() if _is_word(token) and (len(token) > 1 or not position) else token


def _traditional_quotes(text: str) -> list[str]:
    """A label that reads "設定" is not one that reads "设定"."""
    return [] if text.isascii() else [quoted for quoted in _QUOTED.findall(text) if simplified(quoted) != quoted]


@lru_cache(maxsize=8192)
def essence(text: str) -> tuple[str, ...]:
    """The text without what a restatement may change. Order, numbers, names, signs and negation all remain."""
    if "\n" in text and ("```" in text or "\n " in text):
        return tuple(text.split("\n"))  # in code, every character counts
    found = tokens(_OPENERS.sub("", fold(text), 1) or text)
    if len(found) > 3 and all(token.istitle() for token in found):
        found = [token.lower() if len(token) > 1 else token for token in found]  # a headline's capitals are not names
    last = len(found) - 1
    kept = [
        _canonical(token, position)
        for position, token in enumerate(found)
        if not (position < last and (token if position else token.lower()) in lexicon.words("ONE_LETTER_FILLERS"))
        and not (token.lower() in _FILLERS and (_is_word(token) and (position < last or not token.isascii())))
    ]
    # Inside backticks, punctuation matters: `git add .`
    code = [piece for piece in text.split("`")[1::2] if any(word in _PUNCTUATION for word in piece.split())]
    return tuple(kept + code + _traditional_quotes(text)) or (text,)


def _spelling(words: tuple[str, ...]) -> str:
    """The words with their compounds closed up. "Not able" is not "notable", so small words stay apart."""
    return "".join(
        word if word.isalpha() and word.islower() and len(word) > 2 and word not in STOP_WORDS else f" {word} "
        for word in words
    )


def restates(known: str, new: str) -> bool:
    """Whether two texts have the same words in the same order, but for filler, case, inflection and punctuation."""
    ours, theirs = essence(known), essence(new)
    if ours == theirs:
        return True
    if "\n" in known or "`" in known + new:
        return False
    if not (known.isascii() or new.isascii()):
        is_quoted_alike = _traditional_quotes(known) == _traditional_quotes(new)
        return is_quoted_alike and essence(_GRAMMAR.sub("", known)) == essence(_GRAMMAR.sub("", new))
    if _spelling(ours) == _spelling(theirs):
        return True
    # "is playing" says what "plays" does. Any other ending may make another name, as in `user` and `users`.
    verbs = {verb.lower() for verb in _PROGRESSIVE.findall(f"{known}\n{new}")}
    return len(ours) == len(theirs) and all(
        a == b or ({a, b} & verbs and stem(a) == stem(b)) for a, b in zip(ours, theirs, strict=True)
    )


class Known:
    """Many texts, of which those that a new one restates are found without trying each."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._by_key: defaultdict[str, list[str]] = defaultdict(list)
        for text in texts:
            for key in self._keys(text):
                self._by_key[key].append(text)

    @staticmethod
    def _keys(text: str) -> set[str]:
        words = essence(text if text.isascii() else _GRAMMAR.sub("", text))
        return {"".join(words), "".join(map(stem, words))}

    def restated_by(self, new: str) -> list[str]:
        return [text for key in self._keys(new) for text in self._by_key.get(key, ()) if restates(text, new)]


def specifics(text: str) -> set[str]:
    """Numbers, names, identifiers and flags: what no rewording may add, drop or change."""
    found = set()
    for sentence in sentences(text):
        for position, token in enumerate(tokens(sentence)):
            if token.lower() in _NUMBER_WORDS:
                found.add(token.lower())
            elif not is_ideographic(token) and any(map(str.isalnum, token)):
                token = token.removesuffix("'s")
                plain = token.replace("-", "").isalpha() and token[0] != "-" and token[1:] == token[1:].lower()
                if not plain or (position and token[0].isupper() and token != "I"):
                    found.add(token)
    return found


def missing_specifics(source: str, text: str) -> list[str]:
    """The specifics of `source` that `text` lacks."""
    present = {token.removesuffix("'s") for token in tokens(text)}
    lowered = {token.lower() for token in present}
    return sorted(
        item for item in specifics(source) if item not in present and not (item.isalpha() and item.lower() in lowered)
    )


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def negated_terms(text: str) -> set[str]:
    """The terms that follow a negation within its clause."""
    found: set[str] = set()
    for clause in _CLAUSE_END.split(text):
        if len(parts := _NEGATION.split(clause)) == 2:
            found.update(terms(parts[1]))
    return found


def opposed(first: str, second: str) -> bool:
    """One text denies what the other affirms."""
    shared = set(terms(first)) & set(terms(second))
    a, b = negated_terms(first) & shared, negated_terms(second) & shared
    if a and b:
        return not a & b
    double = any(len(_NEGATION.findall(text)) > 1 and not negated_terms(text) for text in (first, second))
    return bool(a or b) and not double


def with_denials(text: str) -> str:
    """The text with "X over Y" as "X not Y", and without the negations that deny nothing."""
    text = lexicon.pattern("SEEMS_TO_DENY", re.IGNORECASE).sub("", text)
    return lexicon.pattern("DENIES", re.IGNORECASE).sub(lambda match: "".join(match.groups("")) + " not ", text)


def contradict(first: str, second: str) -> bool:
    """A stricter `opposed`, for telling a person that two texts disagree."""
    texts = with_denials(first), with_denials(second)
    # In "X is forbidden" the negation reaches back, so there is no telling what it denies.
    if all(map(is_negated, texts)) and not all(map(negated_terms, texts)):
        return False
    return opposed(*texts) and overlap(set(key_terms(first)), set(key_terms(second))) >= 0.6


def closest_clause(text: str, within: str) -> str:
    wanted = set(terms(text))
    return max(_CLAUSE_END.split(within), key=lambda clause: overlap(wanted, set(terms(clause))))


def reordered(first: str, second: str) -> bool:
    """The same words with two of them swapped, as in "A calls B" and "B calls A"."""
    a, b = essence(first), essence(second)
    return a != b and sorted(map(str.lower, a)) == sorted(map(str.lower, b))


def one_word_swapped(first: str, second: str, even_small: bool = False) -> bool:
    """The same sentence but for one thing, as in "indent with tabs" and "indent with spaces".

    `even_small` counts words that are no search terms too, such as "before" and "after".
    """
    a, b = essence(first), essence(second)
    differing = [(x, y) for x, y in zip(a, b, strict=False) if x != y]
    if len(a) != len(b) or not differing or len(differing) > (2 if is_ideographic(differing[0][0]) else 1):
        return False
    left, right = (synonyms_merged(set(terms("".join(side)))) for side in zip(*differing, strict=True))
    return left != right if left and right else even_small and not (left or right)


def compatible(first: str, second: str) -> bool:
    """Nothing that code can see tells the two apart. A model or a person must still say that they are the same."""
    differ = missing_specifics(first, second) or missing_specifics(second, first)
    return not (differ or opposed(first, second) or reordered(first, second) or is_negated(first) != is_negated(second))


def agree(first: str, second: str) -> bool:
    """A looser test than `compatible`, for lessons worded independently: nothing shows that they conflict."""
    numbers = [{item for item in specifics(text) if item[0].isdigit()} for text in (first, second)]
    # "Never X" and "Y, not X" can agree, so names and negations count only when the wording is close.
    close = overlap(*(set(key_terms(text) - filler_terms()) for text in (first, second))) >= 0.75
    names_differ = missing_specifics(first, second) and missing_specifics(second, first)
    return not (
        rival_values(first, second)
        or (all(numbers) and numbers[0] != numbers[1])
        or one_word_swapped(first, second)
        or (close and (names_differ or opposed(first, second)))
    )


def overlap(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0
