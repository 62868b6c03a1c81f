"""Whether a sentence can be understood alone, and whether it is unmistakably a standing rule."""

from . import lexicon
from .cues import Sentence, plain, size, split
from .patterns import lazy
from .sameness import specifics
from .terms import runs

_LONGEST_RULE = 45  # words
_FEW, _A_SENTENCE, _EXPLAINS_ITSELF = 2, 3, 9  # words
_LABEL = lazy(r"^(?:\[ \]\s*)?(?:[^:：\n]{1,20}[:：]\**\s*)?")
# Code, a dotted or mixed-case name, a word that is set against another, or a Latin word right after Chinese.
_TOOL = lazy(
    r"(?a)[`@]|\w+[./_]\w|[a-z]*[A-Z]|[\w-]+,? (?:not|never) |(?:(?<=[^\x00-\u303f])|(?<=[^\x00-\u303f] ))[a-z]"
)
_DOUBTS = ("TEMPORARY", "SPECULATION", "SYMPTOM")


def without_lead_in(sentence: Sentence) -> Sentence:
    """Without "I told you," and the like, so that a repeat is found as one."""
    lead = sentence.find("LEAD_IN")
    return sentence.after(lead.end()) if lead and lead.end() < len(sentence.plain) else sentence


def substance(sentence: Sentence) -> float:
    """How many of its words name something."""
    text = lexicon.pattern("EMPTY_WORDS").sub(" ", lexicon.pattern("POINTER").sub(" ", sentence.plain))
    stop_words, stop_characters = lexicon.words("STOP_WORDS"), lexicon.characters("STOP_CHARACTERS")
    text = "".join(" " if character in stop_characters else character for character in text)
    return size(" ".join(run for run in runs(text) if run not in stop_words))


def needs_context(sentence: Sentence) -> bool:
    # A pronoun is clear once the sentence has named an action and a thing.
    pronoun = sentence.find("PRONOUN")
    unclear = pronoun and substance(sentence._replace(plain=sentence.plain[: pronoun.start()])) < 2
    return bool(unclear) or sentence.has("POINTER")


def means_nothing(sentence: Sentence) -> bool:
    return needs_context(sentence) and substance(sentence) < 2


def is_clear(sentence: Sentence) -> bool:
    """It needs no context, and nothing ties it to the task at hand."""
    return not needs_context(sentence) and not any(map(sentence.has, _DOUBTS))


def under_condition(sentence: Sentence, position: int) -> bool:
    """An "if" or a "when" comes before the position."""
    return bool(lexicon.pattern("CONDITION").search(sentence.plain, 0, position))


def _chooses_a_tool(sentence: Sentence) -> bool:
    choice = sentence.find("TOOL_CHOICE")
    return bool(choice and _TOOL.match(sentence.text, choice.end()))


def _is_rule(sentence: Sentence) -> bool:
    # "Must always" of the work is a rule; of a button, it is a specification.
    blanket = sentence.has("BLANKET") and sentence.has("PROJECT_NOUN") and not sentence.has("ORDER")
    stands = blanket or sentence.has("STANDING_RULE") or sentence.has("CUSTOM") or _chooses_a_tool(sentence)
    whole = substance(sentence) >= 1 and size(sentence.text) <= _LONGEST_RULE and sentence.text[-1] not in ":："
    return stands and whole and is_clear(sentence) and not sentence.has("PREFERENCE")


def rule_in(sentence: Sentence) -> Sentence | None:
    """The sentence if it is a standing rule, or else its closing clauses if they are one."""
    if sentence.has("TEMPORARY") or sentence.has("SPECULATION"):
        return None
    joints = lexicon.pattern("CLAUSE_JOINT").finditer(sentence.plain)
    endings = [sentence.after(joint.end()) for joint in joints if not under_condition(sentence, joint.start())]
    return next(filter(_is_rule, [sentence, *endings]), None)


def opens_with_rule(text: str) -> bool:
    return any(rule_in(sentence) == sentence for sentence in split(text)[:1])


def without_label(text: str) -> str:
    """Without an opening such as "TODO:" or an empty checkbox."""
    return _LABEL.sub("", text, 1)


def is_clear_alone(text: str) -> bool:
    """A line such as "go with option B" is no use away from its day. A long text explains itself."""
    words = without_label(text)
    named = substance(sentence := Sentence(words, plain(words)))
    names_something = named >= _FEW and (size(words) >= _A_SENTENCE or bool(specifics(words)))
    is_status = sentence.has("STATUS") and not any(map(sentence.has, ("ADVICE", "OBLIGATION", "CONDITION", "REASON")))
    is_whole = names_something and is_clear(sentence) and not is_status
    return is_whole or named >= _EXPLAINS_ITSELF or opens_with_rule(words)
