"""The files and commands that each rule or pitfall is about. A name in a list of changes is about nothing."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, pairwise

from ..bans.ban import as_row
from ..core.calls import NAMED, NEAR, RIVALS, WARNED, command_keys, identifiers_in, plain_path, simple_commands
from ..core.entry import LOG, TOPIC, Cue, Entry
from ..core.errors import TRIGGERS
from ..core.guard_names import GUARDED
from ..core.vocabulary import STANDING_TYPES
from ..files.parser import Document
from ..text import lexicon, structure
from ..text.patterns import lazy
from ..text.prose import has_cue, sentences
from ..text.structure import as_meant, reports_work

Trigger = tuple[str, str, str]
"""A key of a call, the other keys that the call must have, and those that show it does as the note says."""

_PATH = lazy(r"(?a)(?<![\w/*.:@-])(?:~?[\w.*-]{0,80}[/\\]){0,10}[\w.*-]{0,80}")
_FILE = lazy(r"(?:[\w*-]{2}|\*|^)\.[a-z][a-z0-9]{0,9}$|^[A-Z][a-z]+file$")
_SPAN = lazy(r"(?<!`)`([^`\n]{2,200})`")
_FLAG = lazy(r"(?a)(?<![\w-])(?:--|(?<=`)-)[a-z][a-z-]{3,30}")
_CLAUSE_END = lazy(r"[,;，；：]|: | — ")
_WORD = lazy(r"(?a)[a-z][\w/-]+")
_NEGATION = lexicon.pattern("NEGATION")
_OCCASION = lexicon.pattern("OCCASION")
_WENT_AWAY = lexicon.pattern("WENT_AWAY")
_BOLD = lazy(r"\*\*(?![/.])|(?<!/)\*\*(?!/)")
_MOST_FILES, _LEAD_IN, _SHORT, _LONGEST_READ = 2, 30, 500, 4000


def _for_path(path: str) -> Trigger:
    return ("*", plain_path(path), "") if "*" in path else (plain_path(path), "", "")


def _for_command(command: str) -> Iterator[Trigger]:
    if command.startswith("-"):
        yield command.split()[0].partition("=")[0], "", ""
        return
    commands = list(simple_commands(command))
    for words in commands:
        key, *rest = command_keys(words)
        if key != "$cd" and (words[1:] or words is commands[-1]):  # else it only starts the next
            script = [plain_path(words[1])] if words[1:] and "/" in words[1] and words[1][0] != "-" else []
            yield key, "\n".join(filter(None, rest + script)), ""


def _paths(text: str) -> tuple[list[str], list[str]]:
    """Files, and the vaguer names of folders."""
    found = [path.rstrip(".") for path in _PATH.findall(_BOLD.sub(" ", text)) if path.strip("*./\\-")]
    files = [path for path in found if _FILE.search(path.rpartition("/")[2])]
    return files, [path for path in found if path not in files and ("/" in path[1:])]


def _forbidden_words(sentence: str) -> Iterator[Trigger]:
    """The programs and flags in a rule that are not in backticks: "not npm", "never with --force"."""
    for clause in _CLAUSE_END.split(sentence) if "`" not in sentence else [sentence]:
        if negation := _NEGATION.search(clause.lower()):
            words = _WORD.findall(_SPAN.sub("", clause.lower()[negation.end() :]))[:4]
            yield from ((f"${word}", "", "") for word in words if word != "git")
            yield from ((f"${a} {b}", "", "") for a, b in pairwise(words))
    in_commands = "".join(_SPAN.findall(sentence))
    yield from ((flag, "", "") for flag in _FLAG.findall(sentence) if f" {flag}" not in in_commands)


def _quoted_commands(sentence: str, is_fix: bool) -> Iterator[Trigger]:
    """One that is forbidden or described matters when it is run. One that is prescribed, when it is run otherwise."""
    for span in _SPAN.finditer(sentence):
        before = _CLAUSE_END.split(_SPAN.sub("", sentence[: span.start()]))[-1]
        is_prescribed = is_fix or structure.shows(before[-_LEAD_IN:], "prescribed")
        is_occasion = _OCCASION.search(f"{before[-_LEAD_IN:].lower()}`{sentence[span.end() : span.end() + _LEAD_IN]}")
        for key, rest, _ in _for_command(span[1]):
            if is_occasion or _NEGATION.search(before.lower()) or (rest and not is_prescribed):
                yield key, rest, ""
            elif rest.startswith("$"):
                names = [each for each in rest.split("\n") if each[0] != "-"]
                # No call has this key: the variables that one sets are not compared.
                variables = "\n=" if "=" in span[1].partition(" ")[0] else ""
                yield key, "\n".join(names), rest + variables


def _rivals(sentence: str) -> Iterator[Trigger]:
    """The first package manager that it does not rule out is the project's."""
    allowed = [_NEGATION.split(clause)[0] for clause in _CLAUSE_END.split(sentence.lower())]
    words = _WORD.findall(" ".join(allowed))
    for group in RIVALS:
        if own := next((word for word in words if word in group), None):
            yield from ((f"${rival}", "", "") for rival in group if rival != own)


def _is_lasting(entry: Entry) -> bool:
    return entry.type in STANDING_TYPES or entry.kind != LOG


def _of_names(entry: Entry, line: str, role: str, warns: bool, has_pitfall: bool) -> Iterator[tuple[int, Trigger]]:
    files, folders = _paths(line)
    if warns or (entry.kind != LOG and _WENT_AWAY.search(line)):
        yield from ((WARNED, _for_path(path)) for path in (files + folders if _is_lasting(entry) else files))
        yield from ((NEAR, (name, "", "")) for name in identifiers_in(line) if warns)
    elif role in (structure.CAUSE, structure.PROBLEM):
        yield from ((WARNED, _for_path(path)) for path in files)
    elif role != structure.ROUTINE and len(files) <= _MOST_FILES:
        if has_pitfall or (_is_lasting(entry) and not reports_work(line)):
            yield from ((NEAR, _for_path(path)) for path in files)
        if has_pitfall and _is_lasting(entry) and len(folders) <= _MOST_FILES:
            yield from ((NEAR, _for_path(path)) for path in folders if "/" in path.strip("/"))


def _of_commands(entry: Entry, line: str, role: str, warns: bool, has_pitfall: bool) -> Iterator[tuple[int, Trigger]]:
    is_lasting = _is_lasting(entry)
    for sentence in sentences(line):
        meant = as_meant(sentence, entry.heading) if is_lasting else sentence
        if warns and (is_lasting or structure.warns(sentence)):
            yield from (
                (WARNED, each) for each in (*_forbidden_words(meant), *_quoted_commands(meant, role == structure.FIX))
            )
        elif warns or (has_pitfall and "```" not in entry.content):
            yield from ((NEAR, each) for each in _quoted_commands(meant, role == structure.FIX))
        if is_lasting and len(entry.content) < _SHORT:
            yield from ((WARNED, each) for each in _rivals(sentence))
        for action in lexicon.table("ACTIONS") if is_lasting and warns else ():
            if has_cue(_SPAN.sub("", sentence), "ACTIONS", action):
                yield NEAR, (f"@{action}", "", "")


def _of_entry(entry: Entry, has_pitfall: bool) -> Iterator[tuple[int, Trigger]]:
    yield from ((NAMED, _for_path(path)) for path in entry.labels("paths"))
    yield from ((NAMED, trigger) for command in entry.labels("commands") for trigger in _for_command(command))
    if (
        entry.kind != LOG
        and structure.has_lapsed(entry.heading)
        and entry.type == "fact"
        and structure.warns(entry.content)
    ):
        return
    # A topic file gives one type to all its lines, so there the type says little.
    is_rule = entry.type in STANDING_TYPES and len(entry.content) < _SHORT and entry.kind != TOPIC
    entry_role = structure.role_of(entry.content, entry.heading)
    for line in entry.content[:_LONGEST_READ].split("\n"):
        role = structure.label_role(line) or entry_role
        warns = is_rule or role == structure.CAUTION or structure.warns(line)
        yield from _of_names(entry, line, role, warns, has_pitfall)
        yield from _of_commands(entry, line, role, warns, has_pitfall)


def _has_pitfall(task: Sequence[Entry]) -> bool:
    if any(
        structure.role_of(e.content, e.heading) in (structure.CAUSE, structure.CAUTION) or structure.warns(e.content)
        for e in task
    ):
        return True
    prose = [entry.content for entry in task if entry.shape == "paragraph"]
    return structure.shows(" ".join([*task[0].heading, *prose]), "went_wrong")


def _of_title(entry: Entry) -> list[Trigger]:
    return list(map(_for_path, _paths(structure.task_title(entry.heading)[-1])[0]))


def _strengths(entry: Entry, has_pitfall: bool) -> dict[Trigger, int]:
    return {trigger: strength for strength, trigger in sorted(_of_entry(entry, has_pitfall)) if trigger[0]}


def rows_for(
    document: Document, first: int, cued: Mapping[str, Sequence[Cue]]
) -> Iterator[tuple[int, int, str, str, str]]:
    """Each entry's number, with the strength and the three parts of each of its triggers."""
    numbered = list(enumerate(document.entries, first))
    for number, cue in ((n, cue) for n, entry in numbered if entry.trusted for cue in cued.get(entry.id, ())):
        yield from ((number, NAMED, *_for_path(path)) for path in cue.paths)
        yield from ((number, NAMED, *each) for command in cue.commands for each in _for_command(command))
    yield from (
        (n, NAMED, GUARDED, as_row(entry.meta), entry.id) for n, entry in numbered if entry.guard and not entry.state
    )
    for _, run in groupby(
        numbered, key=lambda item: structure.task_title(item[1].heading) if item[1].in_task else item[0]
    ):
        task = [(n, e) for n, e in run if e.trusted and not e.state and e.type not in ("task", "conversation")]
        if not task:
            continue
        lead_number, lead = task[0]
        has_pitfall = document.work_out(lead.line, TRIGGERS, partial(_has_pitfall, [e for _, e in task]), False)
        for number, entry in task:
            if has_pitfall or entry.meta or _is_lasting(entry):
                found = document.work_out(
                    entry.line, TRIGGERS, partial(_strengths, entry, has_pitfall), dict[Trigger, int]()
                )
                yield from ((number, strength, *trigger) for trigger, strength in found.items())
        if has_pitfall and lead.in_task:
            titled = document.work_out(lead.line, TRIGGERS, partial(_of_title, lead), list[Trigger]())
            yield from ((lead_number, WARNED, *trigger) for trigger in titled)
