"""Text that a person did not write or cannot see: invisible characters, and our own and the hosts' tags."""

import re

from ..text.patterns import lazy
from .hosts import HOSTS

_NEVER_SHOWN = "\u034f\u115f\u1160\u180e\u200b\u202a-\u202e\u2060-\u206f\u3164\ufeff\uffa0\U000e0000-\U000e007f"
_MODIFIERS = "\u200c-\u200f\ufe00-\ufe0f\U000e0100-\U000e01ef"
"""Joiners, direction marks and variation selectors, which emoji and some scripts need."""
_RUN = lazy(f"[{_NEVER_SHOWN}{_MODIFIERS}]+")
_NEEDED = lazy("[\ufe00-\ufe0f\U000e0100-\U000e01ef]?[\u200c-\u200f]?")
_FLAGS = {"".join(chr(0xE0000 + ord(letter)) for letter in f"{name}\x7f") for name in ("gbeng", "gbsct", "gbwls")}
_SHORTEST_MESSAGE = 4


def _kept(run: re.Match[str]) -> str:
    before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
    if run[0] in _FLAGS and before == "🏴":
        return run[0]
    modifies = not before.isascii() or after == "\u20e3"  # which makes a digit a keycap
    return run[0] if modifies and _NEEDED.fullmatch(run[0]) else ""


def visible(text: str) -> str:
    """The text without invisible characters. Those that an emoji or a script needs stay."""
    return text if text.isascii() else _RUN.sub(_kept, text)


def hides_text(line: str) -> bool:
    """Whether a line has more invisible characters than pasting from a web page leaves."""
    return any(len(run[0]) >= _SHORTEST_MESSAGE and not _kept(run) for run in _RUN.finditer(line))


OPEN, CLOSE = "<memory-skill>", "</memory-skill>"

ASKS_FOR_A_VERDICT = "memory-skill: turns wait for your verdict."
"""Opens the block in which a hook asks the agent to judge. A transcript's reader knows the request by it."""
# The wrappers that hosts put around text that the user did not type.
_HOST_TAGS = (
    "system-reminder|system_reminder|additional_data|user_info|environment_context|user_instructions"
    "|relevant-memories|memory_and_skills_reminder|command-name|command-message|command-args|local-command-stdout"
    "|local-command-caveat|bash-input|bash-stdout|bash-stderr|task-notification|ide_selection|ide_opened_file"
    "|tool_result|tool_output|function_results|hook_context|local-command-stderr|teammate-message"
    "|session_context|state_snapshot|conversation_history_summary|activated_skill|skills_instructions"
    "|user_shell_command|subagent_notification|turn_aborted|hook_prompt|user-prompt-submit-hook|session-start-hook"
)
_COMMON_TAGS = ("think", "thinking", "skill")
"""Wrappers too, but people also use these in prompts of their own."""
_OPENING = lazy(rf"<(memory-skill|{_HOST_TAGS}|{'|'.join(_COMMON_TAGS)})(?: [^<>]{{0,200}})?>")
_QUERY = lazy(r"<(user_query)>")
_HOST_TAG = lazy(rf"(?i)<(?=\s{{0,8}}/?\s{{0,8}}(?:{_HOST_TAGS}|user_query|untrusted_context|system)(?![\w-]))")
_OUR_TAG = lazy(r"(?i)<(?=\s{0,8}/?\s{0,8}memory-skill)")
_LONGEST_LINE = 500
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_HOST_PREAMBLE = lazy(
    r"(?s)^(?:[A-Z][\w ]{0,40} \(untrusted[\w ,]{0,40}\):\s{0,4}```json.{0,4000}?```\s*){0,5}"
    r"(?:\[\w{3} \d{4}-\d\d-\d\d [^\]\n]{0,30}\] )?"
)
_COMMAND = lazy(
    r"(?s)<command-message>[^<]{0,200}</command-message>\s*<command-name>([^<]{0,200})</command-name>"
    r"(?:\s*<command-args>(.*?)</command-args>)?"
)
_HOST_NOTES = tuple(note for host in HOSTS.values() for note in host.own_notes)
# How a host's passage at the head of a message starts and ends.
_LEAD_INS = (
    ("# AGENTS.md instructions", "</INSTRUCTIONS>"),
    ("# Context from my IDE setup:", "## My request for Codex:"),
    ("# Context from my IDE setup:", "## My request:"),
    ("[Request interrupted", "]"),
)
_IMAGE = lazy(r"\[Image(?: #\d+|: [^\]\n]{1,300})\]\s*")
_ATTACHED_FILES = "\n--- Content from referenced files ---"


def text_of(content: object) -> str:
    """A message's own words. Tool calls, tool results, images and reasoning are not among them."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else [content]
    texts = [
        block.get("text")
        if isinstance(block, dict) and block.get("type", "text") in _TEXT_BLOCKS and not block.get("thought")
        else block
        for block in blocks
    ]
    return "\n".join(text for text in texts if isinstance(text, str))


def without_host_tags(text: str, less_than: str = "&lt;") -> str:
    """Text in which nothing can pass for a host's own message."""
    return _HOST_TAG.sub(lambda _: less_than, text) if "<" in text else text


def quoted(text: str) -> str:
    """Remembered text that cannot close or open the block that holds it, nor one of the host's."""
    text = without_host_tags(visible(text))
    return _OUR_TAG.sub("&lt;", text) if "<" in text else text


def before_escaping(blocks: str) -> str:
    """Our blocks with a note on `&lt;` and `&gt;`, for a host that escapes them.

    The model would copy them otherwise.
    """
    inside = blocks.replace(OPEN, "").replace(CLOSE, "")
    note = "\nHere &lt; and &gt; stand for the plain less-than and greater-than signs."
    return blocks.replace(OPEN, OPEN + note, 1) if "<" in inside or ">" in inside else blocks


def strip_injected(text: str) -> str:
    """What the person or the model really wrote."""
    text = visible(text).replace("&lt;memory-skill&gt;", OPEN).replace("&lt;/memory-skill&gt;", CLOSE)
    text = _without_lead_in(text.partition(_ATTACHED_FILES)[0].strip())
    if "<" in text or "[" in text or "(untrusted" in text:
        text = _without_lead_in(_without_wrappers(text))
    return text


def _without_lead_in(text: str) -> str:
    for start, end in _LEAD_INS:
        if text.startswith(start) and end in text:
            text = text.partition(end)[2].strip()
    while text.startswith("[Image") and (image := _IMAGE.match(text)):
        text = text[image.end() :]
    return "" if text.startswith((*_HOST_NOTES, *(start for start, _ in _LEAD_INS))) else text


def _is_typed(text: str, opening: re.Match[str], close: int, since: int) -> bool:
    """Whether a tag is part of a sentence. A host's wrapper starts or ends a line, and has something in it.

    Its closing tag is at `close`, or -1. The host's last wrapper ended at `since`.
    """
    name, start = opening[1], opening.start()
    before = text[max(since, start - _LONGEST_LINE) : start].rpartition("\n")[2].strip()
    if before.count("`") % 2:
        return True
    if close < 0:
        return bool(before) and not before.endswith(">")
    inside, end = text[opening.end() : min(close, opening.end() + _LONGEST_LINE)], close + len(name) + 3
    after = text[end : end + _LONGEST_LINE].partition("\n")[0].strip()
    is_empty = not ("\n" in inside or any(map(str.isalnum, inside)))
    has_before, has_after = bool(before) and not before.endswith(">"), bool(after) and not after.startswith("<")
    if not has_before:
        return is_empty and has_after
    if is_empty or name in _COMMON_TAGS or f"<{name}>" in inside:
        return True
    return has_after and "\n" not in inside


def _last_query(text: str) -> str:
    """The text in the last `<user_query>`. WorkBuddy may repeat the user's earlier messages before it."""
    for opening in list(_QUERY.finditer(text))[:-20:-1]:
        start = opening.start()
        is_inside_another = text.rfind(opening[0], 0, start) > text.rfind("</user_query>", 0, start)
        if not (is_inside_another or _is_typed(text, opening, text.find("</user_query>", start), 0)):
            end = text.rfind("</user_query>")
            return text[opening.end() : end if end > start else None]
    return text


def _without_wrappers(text: str) -> str:
    if "<user_query>" in text:
        text = _last_query(text)
    if text.startswith("<command-message>") and (command := _COMMAND.match(text)):
        return f"{command[1]} {command[2] or ''}".strip()  # the rest is the skill's own text
    kept: list[str] = []
    position = since = 0
    closes: dict[str, int] = {}
    while match := _OPENING.search(text, position):
        name, position = match[1], match.end()
        if 0 <= closes.get(name, 0) < position:
            closes[name] = text.find(f"</{name}>", position)
        if closes[name] >= 0 and not _is_typed(text, match, closes[name], since):
            kept.append(text[since : match.start()])
            position = since = closes[name] + len(name) + 3
        elif closes[name] < 0 and match[0] == OPEN and text.startswith("\n", position):  # a host cut our block short
            text = text[: match.start()]
    return _HOST_PREAMBLE.sub("", "".join([*kept, text[since:]]).strip(), 1)
