"""Whether two texts say the same, and which numbers and names one adds to another."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from . import lexicon
from .numbers import in_digits, small_numbers, values_in
from .patterns import lazy, simplified
from .prose import sentences
from .terms import STOP_WORDS, fold, is_ideographic, stem, synonyms_merged, terms

# Code, then words with the signs that belong to them, then any other single character.
_TOKEN = lazy(r"[-+$#@~./\\]{0,3}\w+(?:(?:[-./\\:'@]{1,3}|,(?=\d{3}))\w+){0,40}[+#%]{0,2}|!=|\S")
_STANDS_ALONE = lazy(r"([^\x00-\u303f])")
_PUNCTUATION = frozenset(".,;:!\"'`()。、“”‘’「」—–")
_QUOTED = lazy(r'[`"“「]([^`"”」\n]{1,200})[`"”」]')
_EMPHASIS = lazy(r"\*\*(?=\S)([^*\n]{1,200})\*\*(?!\w)")
# The longest first, so that "can't" is replaced before "n't".
_SAME_WORDS = sorted(lexicon.table("SAME_WORDS").items(), key=lambda pair: -len(pair[0]))
_FILLERS = frozenset(lexicon.words("FILLERS"))
_ONE_LETTER_FILLERS = frozenset(lexicon.words("ONE_LETTER_FILLERS"))
_OPENERS = lazy(rf"(?i)^(?:{lexicon.source('OPENERS')}){{1,4}}")
_GRAMMAR = lexicon.pattern("GRAMMAR")
_PROGRESSIVE = lexicon.pattern("PROGRESSIVE")


def tokens(text: str) -> list[str]:
    text = _EMPHASIS.sub(r"\1", fold(text))
    for short, full in _SAME_WORDS:
        text = text.replace(short, full)
    spaced = text if text.isascii() else " ".join(_STANDS_ALONE.split(text))
    return [token for token in _TOKEN.findall(spaced) if token not in _PUNCTUATION]


def _is_word(token: str) -> bool:
    return token.isalpha() and (token[1:].islower() or len(token) == 1)


def _without_filler(found: list[str]) -> list[str]:
    """The tokens as they are compared. A plain word loses its case, but not its ending: `ldap` is not `ldaps`."""
    kept, last = [], len(found) - 1
    for position, token in enumerate(found):
        lowered = token.lower()
        if position < last and (token if position else lowered) in _ONE_LETTER_FILLERS:
            continue
        if lowered in _FILLERS and _is_word(token) and (position < last or not token.isascii()):
            continue
        loses_case = lowered != token and _is_word(token) and (len(token) > 1 or not position)
        kept.append(lowered if loses_case else token)
    return kept


def _traditional_quotes(text: str) -> list[str]:
    """The quotations in Traditional characters. A label that reads "設定" is not one that reads "设定"."""
    return [] if text.isascii() else [quoted for quoted in _QUOTED.findall(text) if simplified(quoted) != quoted]


@lru_cache(maxsize=8192)
def essence(text: str) -> tuple[str, ...]:
    """The text without what a restatement may change. Order, numbers, names, signs and negation all remain."""
    if "\n" in text and ("```" in text or "\n " in text):
        return tuple(text.split("\n"))  # in code, every character counts
    found = tokens(_OPENERS.sub("", fold(text), 1) or text)
    if len(found) > 3 and all(token.istitle() for token in found):
        found = [token.lower() if len(token) > 1 else token for token in found]  # a headline's capitals are not names
    kept = _without_filler(found)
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
    """A set of texts that finds the ones which a new text restates, without trying each."""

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


_DATE = lazy(r"\d{4}-\d\d(?:-\d\d)?|" + lexicon.source("MODEL_DATE"))
_LIST_MARKER = lazy(r"(?:^|(?<=[\s:;：；。]))[(（]?\d{1,2}(?:[)）、]|\.(?= ))")
_NUMBER = lazy(r"\d+(?:\.\d+)*")
_PART = lazy(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LETTERS_FOR_A_SLIP = 5
_COUNTED = 2
"""Up to this, a number in words mostly counts what follows, as in "two traps"."""
_THOUSANDS = lazy(r"(?<=\d)[,_](?=\d{3})")
_NUMBER_WORDS = frozenset(lexicon.words("NUMBER_WORDS"))


def _specifics(text: str) -> set[str]:
    """Numbers, names, identifiers and flags: what no rewording may add, drop or change."""
    found = set()
    for sentence in sentences(text):
        for position, token in enumerate(tokens(sentence)):
            if token.lower() in _NUMBER_WORDS:
                found.add(token.lower())
            elif not is_ideographic(token) and any(map(str.isalnum, token)):
                token = token.removesuffix("'s")
                letters = token.replace("-", "") if set(token[1::2]) != {"."} else token[::2]  # "e.g" is no name
                plain = letters.isalpha() and token[0] != "-" and token[1:] == token[1:].lower()
                if not plain or (position and token[0].isupper() and token != "I"):
                    found.add(token)
    return found


def _numbers_in(text: str) -> set[str]:
    return set(_NUMBER.findall(_THOUSANDS.sub("", fold(text))))


def _counts(text: str) -> set[tuple[str, str]]:
    """Each number with what it counts: the next word, or the next two characters."""
    words, spelt = [*tokens(text.lower()), "", ""], small_numbers()
    return {
        (str(spelt.get(word, word)), stem(after) if after.isascii() else after + further)
        for word, after, further in zip(words, words[1:], words[2:], strict=False)
        if word in spelt or word.isdigit()
    }


def _is_swapped(name: str, word: str) -> bool:
    """Whether a word is a name with two neighbouring letters swapped, as fast typing leaves it."""
    swaps = (name[:n] + name[n + 1] + name[n] + name[n + 2 :] for n in range(len(name) - 1))
    return len(word) == len(name) and word in swaps


def added_specifics(text: str, source: str, may_count: bool = True) -> list[str]:
    """The numbers and names that the source has in no form. `300/min` has 300, and a dotted path has its class."""
    text = _LIST_MARKER.sub(" ", _DATE.sub(" ", in_digits(text)))
    lowered, words, spelt = fold(source).lower(), set(terms(source)), small_numbers()
    meanings = synonyms_merged(words)
    written, whole = set(tokens(lowered)), in_digits(lowered)  # 三十 has no 三
    numbers = _numbers_in(source) | values_in(lowered) | {str(spelt[word]) for word in spelt.keys() & tokens(whole)}
    numbers |= {number.rsplit(".", cut)[0] for number in numbers if number.count(".") > 1 for cut in (1, 2)}

    def is_there(name: str) -> bool:
        if name in spelt:
            value, given = str(spelt[name]), _counts(whole)
            things = {thing for number, thing in _counts(text) - given if number == value}
            if any(thing in things for _, thing in given):  # the source has another number of them
                return False
            return 0 < spelt[name] <= (_COUNTED if may_count else 1) or value in numbers
        if synonyms_merged(set(terms(name.lower()))) <= meanings:
            return True
        if len(name) >= _LETTERS_FOR_A_SLIP and name.isalpha() and any(_is_swapped(name.lower(), w) for w in written):
            return True
        parts = [part.lower() for part in _PART.findall(name)]
        return name.lower() in (*lexicon.words("USER_WORDS"), *written) or all(
            words.issuperset(terms(part)) or (len(part) > 2 and part in lowered) for part in parts
        )

    names = [name for name in _specifics(text) if not name[0].isdigit() and not is_there(name)]
    return sorted([*_numbers_in(text) - numbers, *names])
