"""What a note itself calls its lesson, pitfall or decision."""

from . import lexicon
from .patterns import lazy

_LABELS = {
    kind: lazy(
        rf"(?im)(?:^[ \t]*(?:[-*+] |\d\d?[.)] )?[^\w\n]{{0,4}}?|(?<=[。；！])|(?<=[.;!] ))"
        rf"(?P<label>\**(?:{lexicon.source('LABEL_PREFIX')})?(?!{lexicon.source('CAVEATS')})"
        rf"(?:{lexicon.source('TYPE_HEADINGS', kind)})"
        # A "Decision to make" is none.
        rf"(?:(?! (?:{lexicon.source('PREPOSITION')}))(?:{lexicon.source('TITLE_ENDING')}))?"
        r"(?: ?\d)?(?: ?[(（][^()（）\n]{1,30}[)）])?\** ?[:：]\**)"
    )
    for kind in ("lesson", "decision")
}
_ITEM = lazy(r"\s*(?:[-*+]|\d\d?[.)]) ")


def labelled_part(text: str) -> tuple[str, str] | None:
    """The type, and the text from the label to the end of its line or list. A label that opens the text takes all."""
    for kind, pattern in _LABELS.items():
        if not (match := pattern.search(text)) or text.count("```", 0, match.start()) % 2:
            continue
        if not any(map(str.isalnum, text[: match.start("label")])):
            return kind, text
        first, *rest = text[match.start("label") :].split("\n")
        line = text[text.rfind("\n", 0, match.start("label")) + 1 :]
        indent, lines = len(line) - len(line.lstrip(" ")), [first]
        for following in rest:
            sibling = _ITEM.match(following) and _ITEM.match(line) and not following.startswith(" " * (indent + 1))
            if sibling or not following.strip() or not following.startswith(" " * indent):
                break
            lines.append(following[indent:])
        return kind, "\n".join(lines)
    return None
