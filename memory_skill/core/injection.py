"""The wrapper around text that the product gives to an agent, and the removal of such text from a turn."""

from ..language.patterns import lazy

OPEN, CLOSE = "<memory-skill>", "</memory-skill>"

# Ours, and the wrappers that hosts put around text that the user did not type.
_TAGS = (
    "memory-skill|system-reminder|system_reminder|additional_data|user_info|environment_context|user_instructions"
    "|relevant-memories|memory_and_skills_reminder|command-name|command-message|command-args|local-command-stdout"
    "|local-command-caveat|bash-input|bash-stdout|bash-stderr|task-notification|ide_selection|ide_opened_file"
    "|tool_result|tool_output|function_results|hook_context|think|thinking"
)
_OPENING = lazy(rf"<({_TAGS})(?: [^<>]{{0,200}})?>")
_HOST_PREAMBLE = lazy(
    r"(?s)^(?:[A-Z][\w ]{0,40} \(untrusted[\w ,]{0,40}\):\s{0,4}```json.{0,4000}?```\s*){0,5}"
    r"(?:\[\w{3} \d{4}-\d\d-\d\d [^\]\n]{0,30}\] )?"
)


def strip_injected(text: str) -> str:
    """What the person or the model really wrote."""
    if "<" not in text and "[" not in text and "(untrusted" not in text:
        return text.strip()
    if "<user_query>" in text:
        text = text.rpartition("<user_query>")[2].partition("</user_query>")[0]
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
