"""The wrapper around text that the product gives to an agent, and the removal of such text from a turn."""

from ..language.patterns import lazy
from .hosts import HOSTS

OPEN, CLOSE = "<memory-skill>", "</memory-skill>"

# Ours, and the wrappers that hosts put around text that the user did not type.
_TAGS = (
    "memory-skill|system-reminder|system_reminder|additional_data|user_info|environment_context|user_instructions"
    "|relevant-memories|memory_and_skills_reminder|command-name|command-message|command-args|local-command-stdout"
    "|local-command-caveat|bash-input|bash-stdout|bash-stderr|task-notification|ide_selection|ide_opened_file"
    "|tool_result|tool_output|function_results|hook_context|think|thinking|local-command-stderr|teammate-message"
    "|session_context|state_snapshot|conversation_history_summary|skill|activated_skill|skills_instructions"
    "|user_shell_command|subagent_notification|turn_aborted|hook_prompt"
)
_OPENING = lazy(rf"<({_TAGS})(?: [^<>]{{0,200}})?>")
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
    ("[Request interrupted", "]"),
)
_ATTACHED_FILES = "\n--- Content from referenced files ---"


def before_escaping(blocks: str) -> str:
    """For a host that turns < and > into entities, which the model would then copy into commands."""
    inside = blocks.replace(OPEN, "").replace(CLOSE, "")
    note = "\nHere &lt; and &gt; stand for the plain less-than and greater-than signs."
    return blocks.replace(OPEN, OPEN + note, 1) if "<" in inside or ">" in inside else blocks


def strip_injected(text: str) -> str:
    """What the person or the model really wrote."""
    text = text.replace("&lt;memory-skill&gt;", OPEN).replace("&lt;/memory-skill&gt;", CLOSE)
    text = _without_lead_in(text.partition(_ATTACHED_FILES)[0].strip())
    if "<" in text or "[" in text or "(untrusted" in text:
        text = _without_lead_in(_without_wrappers(text))
    return text


def _without_lead_in(text: str) -> str:
    for start, end in _LEAD_INS:
        if text.startswith(start):
            text = text.partition(end)[2].strip()
    return "" if text.startswith(_HOST_NOTES) else text


def _without_wrappers(text: str) -> str:
    if "<user_query>" in text:
        text = text.rpartition("<user_query>")[2].partition("</user_query>")[0]
    if text.startswith("<command-message>") and (command := _COMMAND.match(text)):
        return f"{command[1]} {command[2] or ''}".strip()  # the rest is the skill's own text
    kept, position = [], 0
    unclosed: set[str] = set()
    while match := _OPENING.search(text, position):
        end = -1 if match[1] in unclosed else text.find(f"</{match[1]}>", match.end())
        if end >= 0:
            kept.append(text[position : match.start()])
            position = end + len(match[1]) + 3
        elif match[0] == OPEN and text[match.end() : match.end() + 1] == "\n":
            kept.append(text[position : match.start()])
            position = len(text)  # a host cut our block short
        else:
            unclosed.add(match[1])
            kept.append(text[position : match.end()])
            position = match.end()
    return _HOST_PREAMBLE.sub("", "".join([*kept, text[position:]]).strip(), 1)
