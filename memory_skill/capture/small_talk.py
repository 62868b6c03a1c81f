"""Whether a whole conversation is too slight to be worth a call to the model, as a greeting is."""

import re

from ..conversations.messages import Turn
from ..text import lexicon
from ..text.cues import asks, size, whole
from ..text.resuming import says_only
from ..text.sameness import is_negated
from ..text.standing import substance
from ..text.statements import USE_WORDS
from ..text.terms import terms
from . import rule_gate

# In words, as `size` counts them: a Chinese word of two characters is a little over one.
_ONE_WORD, _LONGEST_GREETING, _LONGEST_REPLY = 1.5, 6, 80


def _is_idle(text: str) -> bool:
    """Whether a text is one word, or a few that name next to nothing. "Hello" and "evening" do not count."""
    if size(text) > _LONGEST_GREETING:
        return False
    empty = [*lexicon.words("FRAMING_WORDS"), *lexicon.words("TIME_WORDS")]
    rest = re.sub("|".join(rf"\b{word}\b" if word.isascii() else word for word in empty), " ", text.lower())
    words = re.findall(r"[a-z\d']+|\w", rest)
    if words and not (words[-1].isascii() or substance(whole(words[-1]))):  # a closing particle
        words.pop()
    if size(" ".join(words)) < _ONE_WORD or whole(text).has("SMALL_TALK"):
        return True
    is_bare_question = asks(whole(text)) and size(text) < 2 * _ONE_WORD
    return substance(whole(rest)) < (_ONE_WORD if is_bare_question else 1)


def is_only_greeting(turns: list[Turn], context: list[Turn]) -> bool:
    """The user said a few words that choose and forbid nothing, and the assistant reported no work.

    A second message may agree to a proposal, so it is always worth a call, unless it takes leave.
    """
    talk = context + turns
    said = [turn.text for turn in talk if turn.role == "user" and not says_only(turn.text, "leaving")]
    if len(said) > 1 or talk[0].role != "user" or any(size(turn.text) > _LONGEST_REPLY for turn in talk):
        return False
    text = "".join(said)
    is_choice = is_negated(text) or any(word in USE_WORDS for word in terms(text))
    return _is_idle(text) and not is_choice and not any(rule_gate.judge(turns, context))
