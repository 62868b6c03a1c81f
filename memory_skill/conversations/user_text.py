"""What a user said themselves, apart from what they pasted or staged."""

import re

from ..text import lexicon
from ..text.cues import BULLET, QUOTATION, fold, plain, size
from ..text.patterns import lazy

_FENCED = lazy(r"(?s)\n?(```|~~~|\"\"\").*?(?:\1\n?|$)")
_OPENING_TAG = lazy(r"\s*<([\w-]{1,40})[ >]")
_CLOSING_TAG = lazy(r"</([\w-]{1,40})>")
_SET_APART = lazy(r"\s*(?:```|~~~|[>\"“「]|<[\w-]{1,40}>)")
_WORDS_OF_PROSE = 6
_LONGEST_NAME = 2.5  # in words; a longer quotation is someone's speech


def own_words(text: str) -> str:
    """The message without pasted documents, quotations, code, program output and role-play."""
    return QUOTATION.sub(_name_only, own_lines(text)).strip()


def own_lines(text: str) -> str:
    """The same with the quotations inside its sentences, which a note needs to make sense."""
    text = "\n".join(_prose_lines(_FENCED.sub("\n```\n", text)))
    blanked = plain(text)
    start, end = 0, len(text)
    if above := lexicon.pattern("PASTED_ABOVE").search(blanked):
        start = blanked.rfind("\n", 0, above.end()) + 1
    for lead in lexicon.pattern("PASTED_BELOW").finditer(blanked, start):
        # Unless it is set apart, nothing shows where a pasted text ends.
        if not _SET_APART.match(text, lead.end()):
            end = lead.end()
            break
    if role := lexicon.pattern("ROLE_PLAY").search(blanked, start, end):
        end = role.start()
    return "\n".join(line for line in text[start:end].split("\n") if line != "```").strip()


def _name_only(quotation: re.Match[str]) -> str:
    return quotation[0] if size(quotation[0]) <= _LONGEST_NAME else ""


def _prose_lines(text: str) -> list[str]:
    """The lines, with a bare fence in place of each that is code, output or a block quotation."""
    lines, closed, closer = [], set(_CLOSING_TAG.findall(text)), ""
    for line in text.splitlines():
        if not closer and (tag := _OPENING_TAG.match(line)) and tag[1] in closed:
            closer = f"</{tag[1]}>"
        if closer:
            _, found, line = line.partition(closer)
            closer = "" if found else closer
            lines.append("```")
        lines.append("```" if _is_output(line[:1000]) else line)
    return lines


def _is_output(line: str) -> bool:
    if line.lstrip().startswith(">") or (line.startswith(("    ", "\t")) and not BULLET.match(line.lstrip())):
        return True
    output = lexicon.pattern("PROGRAM_OUTPUT").search(line := line.strip())
    if not output or not output.start():
        return bool(output)
    # A sentence, or an order to remember, may well name an error or a line of code.
    words = line[: output.start()].split()
    is_prose = sum(word.isalpha() for word in words) >= _WORDS_OF_PROSE and not line.endswith((";", "{"))
    return not (is_prose or lexicon.pattern("REMEMBER").search(fold(line[:80])))
