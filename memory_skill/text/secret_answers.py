"""Secrets whose label is in the turn before: one side asks for a password, and the other replies with it.

The more plainly a turn asks, and the less else the reply holds, the less like a secret the value need look.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from . import lexicon
from .lexicon import source
from .patterns import MASK, YEAR, lazy, simplified
from .secret_looks import (
    HASH,
    MIXED,
    NAME,
    NEVER,
    ODD,
    PROSE,
    RANDOM,
    STOP,
    UUID,
    WORDS,
    look,
    look_of_a_guess,
    on_simplified,
)
from .secrets import find_secrets, labels_in, may_name_a_secret

Spoken = tuple[str, str]
"""A role and its text."""

_ASKING_CHARS = 1500
_REPLY_CHARS = 300
_SHORT_REPLY_CHARS = 100
_SHORTEST_WORD = 7
_SHORTEST_NAME = 10
_SHORTEST_ECHO = 4
_WORDS_OF_A_PASSPHRASE = 4

_SENTENCE = lazy(r"(?:[^.!?。！？\n]|[.!?](?=[A-Za-z\d]))+[.!?。！？]*")
_NEXT_WORD = lazy(r"[*`]* ([A-Za-z]+)")
_OPENING, _CLOSING = r"""[\s`*"'“‘「]*+""", r"""[\s`*"'”’」]*+"""
_BARE = on_simplified(
    rf"(?i:```\w*\n|(?:{source('SECRET_AGAIN')})(?![a-z])[:：]?)?{_OPENING}"
    rf"(?P<value>[!-~]{{4,}}?|\d{{3,4}}(?: \d{{3,4}})+|[a-z]{{3,12}}(?: [a-z]{{3,12}}){{3,23}}){_CLOSING}[.。！]?"
)
_PAIR = lazy(r"[A-Za-z][\w.@-]*[/:]([^/:]+)")
_TOKEN = lazy(r"[!-~]{4,}")
_UNUSUAL = lazy(r"[\d@#$%^&]|!.|[a-z][A-Z]")
_INTRODUCED = on_simplified(rf"(?i)(?:^|{source('LOOSE_LINK')}|[:：,，.。!！/—–\n]|^[\w.@-]+){_OPENING}$")
_ENDS_ITS_CLAUSE = on_simplified(rf"(?i) *(?:$|[^\w ])|{source('AFTER_A_PASSWORD')}")
_NAMED = on_simplified(
    rf"(?i)(?:{source('NAME_BEFORE')}|(?<![a-z])(?:{source('ABOUT_A_SECRET')})(?: ?(?:{source('SECRET_LINK')}))?)"
    rf"[:：]?{_OPENING}$"
)
_WORD = lazy(r"[A-Za-z\d]+", re.ASCII)


def _need(question: str) -> int:
    """The least look of a bare reply that is a secret: WORDS after "What is the password?", NEVER if none is named."""
    ending = simplified(question[-_ASKING_CHARS:])
    sentences = (
        [each.strip() for each in _SENTENCE.findall(ending) if each.strip()] if may_name_a_secret(ending) else []
    )
    need, question_follows = NEVER, False
    for distance, sentence in enumerate(reversed(sentences)):
        is_a_question, is_near_the_end = sentence.endswith(("?", "？")), distance <= 2
        asks = is_a_question or (is_near_the_end and not question_follows)
        for end, is_password in labels_in(sentence):
            next_word = _NEXT_WORD.match(sentence, end)
            is_what_is_asked_for = asks and (not next_word or next_word[1].lower() in STOP)  # not "password form"
            if is_password:
                need = min(need, WORDS if is_what_is_asked_for else MIXED if asks or is_near_the_end else ODD)
            else:
                need = min(need, MIXED if is_what_is_asked_for else ODD)
        question_follows = question_follows or is_a_question
    return need


def _is_a_number(value: str) -> bool:
    return value.replace(" ", "").isdigit() and not re.fullmatch(YEAR, value)


def is_odd(value: str) -> bool:
    return look_of_a_guess(value) >= ODD and not (HASH.fullmatch(value) or UUID.fullmatch(value))


def _are_chosen_words(value: str) -> bool:
    """Whether plain words may be a password, as "swordfish" may, but not "proceed" or a variable's name."""
    text = value.lower().rstrip("!")
    if len(text) < _SHORTEST_WORD or not (text[0].isalpha() and text[-1].isalpha()) or any(labels_in(text)):
        return False
    is_prose = any(word in STOP or word.endswith(PROSE) for word in text.split())
    return not is_prose and not any(lexicon.pattern(name).search(text) for name in ("ORDER", "SMALL_TALK"))


def _is_a_bare_answer(value: str, need: int) -> bool:
    if _is_a_number(value):
        return need == WORDS
    if need > MIXED:
        return is_odd(value)
    if need > WORDS and len(value) < _SHORTEST_NAME and HASH.fullmatch(value):  # a commit, where no password was asked
        return False
    looks = look(value.rstrip("!") if value.rstrip("!").isalpha() else value)
    return _are_chosen_words(value) if looks == need == WORDS else looks >= need


def _bare_answers(value: str, need: int) -> list[str]:
    """The value if it is a secret, or its second half if it is a pair such as "ana:hunter22"."""
    pair = _PAIR.fullmatch(value)
    if not pair:
        return [value] if _is_a_bare_answer(value, need) else []
    halves = [pair[1]] if len(pair[1]) > 5 and _UNUSUAL.search(pair[1]) and _is_a_bare_answer(pair[1], need) else []
    is_one_token = not re.match(r"[a-z]+[/:]", value) and look(value) == RANDOM and is_odd(value)
    return [value, *halves] if is_one_token else halves


def _values(text: str) -> Iterator[tuple[int, str]]:
    """Each unbroken piece of the text that is no plain word, without the punctuation around it, and its place."""
    for token in _TOKEN.finditer(text):
        value = token[0].lstrip("`*\"'(")
        at, value = token.end() - len(value), value.rstrip("`*\"').,;:?").removesuffix("'s")
        if _UNUSUAL.search(value):
            yield at, value


def _is_handed_over(reply: str, at: int, value: str) -> bool:
    """Whether the value closes a clause that offers it, as in "sure, hunter22" and "try hunter22 for now"."""
    if at and re.fullmatch(r"[A-Za-z]+\d", value):
        return False  # "use sqlite3"
    return bool(_INTRODUCED.search(reply, max(0, at - 40), at) and _ENDS_ITS_CLAUSE.match(reply, at + len(value)))


def _answers(reply: str, need: int) -> list[str]:
    """The secrets in a reply to a turn with this need."""
    if need == NEVER:
        return []
    reply = simplified(reply[:_ASKING_CHARS]).strip()
    if (bare := _BARE.fullmatch(reply)) and " " not in bare["value"]:
        return _bare_answers(bare["value"], need)
    if bare and need == WORDS and _is_a_bare_answer(bare["value"], need):
        return [bare["value"]]
    is_short = len(reply) <= _SHORT_REPLY_CHARS
    if need > MIXED and not is_short:
        return []
    found = [reply[start:end] for start, end, _ in find_secrets(reply) if look(reply[start:end]) >= NAME]
    for at, value in _values(reply):
        if at > _REPLY_CHARS or _NAMED.search(reply, max(0, at - 24), at):
            continue
        least = NAME if is_short and len(value) >= _SHORTEST_NAME else MIXED  # "blue-otter-77", but not "db01"
        is_likely = _is_a_number(value) or look_of_a_guess(value) >= least
        if is_odd(value) or (is_likely and (is_short or need == WORDS) and _is_handed_over(reply, at, value)):
            found += _bare_answers(value, need)
    return found


def answers_in(turns: Sequence[Spoken]) -> set[str]:
    """The values that one side gave when the other had asked for a secret."""
    found: dict[str, int] = {}
    question, need = "", NEVER
    for number, ((asker, text), (role, reply)) in enumerate(pairwise(turns), 1):
        if asker != role:
            # A long message of the assistant is an answer only to a question, not to an order that names a password.
            may_answer = role == "user" or len(reply) <= _SHORT_REPLY_CHARS or "?" in text or "？" in text
            question, need = text[-_ASKING_CHARS:], _need(text) if may_answer else NEVER
        elif role == "assistant":
            continue  # its later messages tell of the work, while a user may answer in two
        for value in _answers(reply, need):
            if value not in question:
                found.setdefault(value, number)
    return found.keys() - _words_in_use(turns, found)


def _words_in_use(turns: Sequence[Spoken], answers: dict[str, int]) -> set[str]:
    """The plain words among the answers that were said before the turn that gave them, such as a user's name."""
    plain = {value: number for value, number in answers.items() if value.isalpha()}
    said: set[str] = set()
    for number, (_, text) in enumerate(turns[: max(plain.values(), default=0)]):
        said.update(word for word in _WORD.findall(text) if plain.get(word, 0) > number)
    return said


def may_be_an_answer(prompt: str) -> bool:
    """Whether a short prompt would hold a secret, had the turn before asked for a password."""
    words = _WORD.findall(prompt.lower())
    if not _UNUSUAL.search(prompt) and not 0 < len(words) < _WORDS_OF_A_PASSPHRASE:
        # Plain words need not wait for the patterns to compile. They are prose unless none is a stop word.
        return prompt.isascii() and bool(words) and STOP.isdisjoint(words)
    is_short = len(prompt) <= _SHORT_REPLY_CHARS or not any(map(str.isspace, prompt.strip()))
    return len(prompt) <= _ASKING_CHARS and bool(_answers(prompt, WORDS if is_short else MIXED))


def without(values: set[str], texts: list[str]) -> list[str]:
    """The texts with each of the values masked, unless it is only a piece of a longer word."""
    if not values:
        return texts
    values = values | {core for value in values if len(core := value.rstrip("!?")) >= _SHORTEST_ECHO}
    # Values are looked up by their first word, so that the time does not grow with their number.
    places: dict[str, set[tuple[int, int]]] = {}
    for value in values:
        if first := _WORD.search(value):
            places.setdefault(first[0], set()).add((len(value), first.start()))
    return [_without(text, values, places) for text in texts]


def _without(text: str, values: set[str], places: dict[str, set[tuple[int, int]]]) -> str:
    kept, position = [], 0
    for word in _WORD.finditer(text):
        for length, lead in sorted(places[word[0]], reverse=True) if word[0] in places else ():
            start = word.start() - lead
            if start >= position and text[start : start + length] in values:
                kept.append(text[position:start])
                position = start + length
                break
    return MASK.join([*kept, text[position:]])


def without_answers(turns: Sequence[Spoken], before: Sequence[Spoken] = (), others: Sequence[str] = ()) -> list[str]:
    """The turns' texts, then some `others`, with each answer masked. The turns `before` are redacted already."""
    if not turns:
        return []
    values = answers_in([*before, *turns])
    role, text = turns[0]
    if not before:
        values.update(_answers(text, ODD) if _TOKEN.fullmatch(text.strip()) else ())  # its question may be unknown
    elif _follows_an_unknown_answer(role, before):
        values.update(value for _, value in _values(text[:_ASKING_CHARS]) if is_odd(value))
    texts, elsewhere = [text for _, text in turns], without(values, list(others))
    for word in [value for value in values if value.isalpha()]:
        # A plain word may mean something else later on, so it is masked only where it is given, and in the reply.
        values.remove(word)
        for number in [n for n, said in enumerate(texts) if word in said and word in _answers(said, WORDS)]:
            texts[number : number + 2] = without({word}, texts[number : number + 2])
    return without(values, texts) + elsewhere


def _follows_an_unknown_answer(role: str, before: Sequence[Spoken]) -> bool:
    """Whether a question for a secret had an answer that was masked, or that we never saw. It may be echoed now."""
    if before[-1][0] == role == "assistant" and _need(before[-1][1]) <= MIXED:
        return True
    return any(MASK in reply and _need(question) <= MIXED for (_, question), (_, reply) in pairwise(before))
