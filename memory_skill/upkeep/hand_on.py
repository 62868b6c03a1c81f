"""`promote ID --to AGENTS.md`: an entry as a plain bullet in an instruction file, for those who lack this tool."""

from pathlib import Path

from ..core import validation
from ..core.entry import Entry
from ..core.errors import Conflict, InvalidInput
from ..core.hosts import INSTRUCTION_FILES
from ..core.vocabulary import GENERIC_TITLES, SECTION_TITLES
from ..files.buffer import Buffer
from ..files.findings import DISAGREES
from ..files.notation import as_item
from ..files.scan import instruction_file
from ..files.sections import is_section, section_of
from ..index.instructions import instructions_of
from ..messages import tr
from ..results import Plan
from ..session import Session
from ..text import lexicon
from ..text.prose import language, spelt_like
from ..text.reach import as_meant, ban_in
from ..text.secrets import masked
from .diffs import attach_diffs
from .proposals import propose


def _titles(entry: Entry) -> list[str]:
    """The headings that say what the entry is about, where it holds, or that it is a ban."""
    return [
        title
        for title in (() if entry.shape in ("file", "summary") else entry.heading)
        if title not in GENERIC_TITLES
        if not any(is_section(title, section) for section in SECTION_TITLES)
    ]


def _append(buffer: Buffer, text: str, section: str, topic: str) -> None:
    """Under the entry's topic or the section's own title, since the file's last heading may be about anything."""
    headings, lines = buffer.document.headings, as_item(text)
    titles = (topic,) if topic else lexicon.titles(section)
    # A heading below another, other than the file's title, has that one's limits.
    outer = [n for n, each in enumerate(headings) if all(above.level >= each.level for above in headings[1:n])]
    outer = [n for n in outer if headings[0].level == 1 or headings[0].level >= headings[n].level]
    own = next((n for n in outer if headings[n].title in titles), None)
    end = len(buffer.lines) if own is None or own + 1 == len(headings) else headings[own + 1].line
    while end and not buffer.lines[end - 1].strip():
        end -= 1
    if own is None:
        title = topic or spelt_like(lexicon.title(language(buffer.text or text), section), buffer.text or text)
        lines = [*[""] * bool(end), f"## {title}", "", *lines]
    elif not buffer.lines[end - 1].startswith(("- ", "* ", "  ")):
        lines = ["", *lines]
    buffer.splice(end, end, lines)
    if not any(text.split("\n")[0] in entry.content for entry in buffer.document.entries if entry.shape != "block"):
        raise Conflict(tr("The entry would not be read at that place in {}. Add it by hand.", buffer.path))


def hand_on(session: Session, entry: Entry, name: str) -> Plan:
    """It is never committed, not even under `git_commit`: the edit is for a person to review."""
    validation.choice(tr("instruction file"), name, INSTRUCTION_FILES)
    if (path := instruction_file(session.workspace.project, name)) is None:
        raise Conflict(tr("{} is a link that leads outside the project's own documents. Edit it by hand.", name))
    if (DISAGREES, name) in entry.marks:
        raise InvalidInput(tr("{} disagrees with {}. Correct one of them, or reject that in `review`.", entry.id, name))
    if "expires" in entry.meta:
        raise InvalidInput(tr("{} expires, which a line in {} cannot. Add it by hand.", entry.id, name))
    with session.write_lock():
        session.refresh()
        change = session.new_change("promote")
        _, written = change.as_written(entry)
        when = entry.meta.get("when")
        text = entry.content + (f" ({lexicon.message(language(entry.content), 'when', when)})" if when else "")
        titles = _titles(entry)
        topic = " > ".join(title for title in titles if not ban_in(title))
        # Alone, a "Don't" stays a heading. Beside a topic it would be missed there.
        text, topic = (as_meant(text, titles), topic) if topic else (text, "".join(titles[:1]))
        is_clean = change.exit_check.cleaned(text) == masked(text) and change.exit_check.cleaned(topic) == topic
        if not (change.exit_check.may_leave(written) and is_clean and masked(topic) == topic):
            raise InvalidInput(
                tr("{} holds a secret or quotes a private entry. Reword it with `update` first.", entry.id)
            )
        if instructions_of(session.index).saying(text, name, titles):
            raise InvalidInput(tr("{} already says this.", name))
        _append(change.buffer(Path(path)), text, section_of(entry.type), topic)
        change.ids, change.summary = [entry.id], tr("Add {} to {}", entry.id, name)
        proposal = propose("promote", [entry], tr("Added to {}. Review the edit, then commit it.", name), text)
        proposal.diff = attach_diffs(change, [])
        buffers = change.commit()
        session.saved.extend(buffer.path for buffer in buffers)
    session.leave_fresh(buffers)
    return Plan(proposals=[proposal], applied=True, waiting=0, diff=proposal.diff)
