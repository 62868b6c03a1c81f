"""Hits as answers: each with the task or procedure that it is part of, cut down to the lines that say most."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from ..core.entry import LOG, Cue, Entry
from ..core.vocabulary import STANDING_TYPES
from ..core.wrappers import quoted
from ..index.queries import View
from ..text import structure
from ..text.patterns import lazy
from ..text.prose import sentences, shorten
from ..text.similarity import each_after
from ..text.terms import concepts_in, search_terms
from .bullets import Phrases, dated_text, given_before, may_be_given, newer_than, notes_on, topic_of

_WORTH = {
    structure.CAUSE: 0.6,
    structure.FIX: 0.6,
    structure.CAUTION: 0.5,
    structure.OUTCOME: 0.4,
    structure.PROBLEM: 0.3,
    "": 0.25,
}
"""What the first line of each part adds, beside the 1 of the line that matches best."""
_ROUTINE_WORTH = 0.15
"""Where no part is called the fix, the list of changes may hold it."""
_FADING = 0.8
"""Each further line of a part is worth this share of the one before."""
_FROM_ABOVE = 0.3
"""A line that matches is often explained by the next."""
_CUED = 1.5
"""What a line gains if the judge made it part of the answer."""
_LEAST, _LEAST_BESIDE_A_CUE = 0.3, 0.6
_FIRST_ANSWER, _FURTHER_ANSWER, _CUED_ANSWER = 600, 400, 800
"""An answer takes no further line that would make it longer than this."""
_SHORT, _LONGEST_LINE = 300, 400
_WHOLE_TASK, _WHOLE_PROCEDURE = 350, 900
"""Up to these lengths they are not cut."""
_LONGEST_READ, _MOST_PIECES = 10_000, 200
_UNDONE_WITHIN = 3
_BLOCKS = lazy(r"(?ms)^[ \t]*```.*?(?:^[ \t]*```[^\n]*|\Z)|[^\n]+")


@lru_cache(maxsize=4096)
def _terms_in(text: str) -> frozenset[str]:
    found = set(search_terms(text))
    return frozenset(found | concepts_in(found).keys())


class Piece:
    """An entry, or a line or code block of a long one."""

    def __init__(self, entry: Entry, key: str, text: str, role: str, above: "Piece | None" = None) -> None:
        self.entry, self.key, self.text = entry, key, text
        self.role = role or (structure.CAUTION if structure.warns(text) else "")
        self.above = above
        """The line that it stands under, and makes no sense without."""
        self.terms = _terms_in(text)
        self.worth = 0.0
        self.shown = False


def _leads_in(line: str) -> bool:
    return line.rstrip("* ").endswith((":", "：")) or line.startswith("#")


def _depth(line: str) -> int:
    return 2 * (len(line) - len(line.lstrip())) + (not _leads_in(line))


def _pieces(entry: Entry) -> list[Piece]:
    text, role = dated_text(entry), structure.role_of(entry.content, entry.heading[1:])
    if len(text) <= _SHORT or (len(text) <= _LONGEST_LINE and (entry.shape == "row" or "\n" not in text)):
        return [Piece(entry, entry.id, text, role)]
    pieces: list[Piece] = []
    for block in filter(str.strip, _BLOCKS.findall(text[:_LONGEST_READ])):
        is_long = len(block) > _LONGEST_LINE and "```" not in block
        for part in [shorten(each, _LONGEST_LINE) for each in sentences(block)] if is_long else [block]:
            above = pieces[-1] if pieces else None
            is_below = part.lstrip()[0] in "-+`0123456789" or part.startswith((" ", "* "))
            while above and not ((is_below or above is pieces[-1]) and _depth(above.text) < _depth(part)):
                above = above.above
            own = structure.label_role(part) or (above.role if above else role)
            pieces.append(Piece(entry, f"{entry.id}#{len(pieces)}", part, own, above))
    if len(pieces) > _MOST_PIECES or len(text) > _LONGEST_READ:
        pieces[_MOST_PIECES:] = [Piece(entry, f"{entry.id}#rest", "…", structure.ROUTINE)]
    for piece in pieces[1:]:
        piece.above = piece.above or pieces[0]  # an entry opens with its point
    return pieces


class Unit:
    """A task, a numbered list or a single entry, around the hit that leads to it."""

    def __init__(
        self, lead: Entry, number: int, score: float, entries: Sequence[Entry], total: int = 1, cues: Sequence[Cue] = ()
    ) -> None:
        self._total, self.cues = total, cues
        self.cued = {entry_id for cue in cues for entry_id in cue.ids}
        """The entries that the judge bound into this answer."""
        self.lapsed: list[Entry] = []
        """Its steps, fixes and cued lines that no longer hold. What holds instead is given ahead of it."""
        self.lead, self.number, self.score, self.entries = lead, number, score, entries
        self.title = structure.task_title(lead.heading)
        self.title_terms = _terms_in(" ".join(self.title[-2:]))
        self.pieces = [piece for entry in entries for piece in _pieces(entry)]
        self.terms = self.title_terms.union(*(piece.terms for piece in self.pieces))
        self._later: list[Entry] | None = None
        self.why, self.pointer = "", f"{lead.id}#"
        self.hide()

    def hide(self) -> None:
        self.size = 0
        """Of its text, once it is shown or pointed to."""
        for piece in self.pieces:
            piece.shown = False

    def weigh(self, weights: Mapping[str, float]) -> None:
        matches = [sum(weights[term] for term in piece.terms & weights.keys()) for piece in self.pieces]
        # The title may be all that matches, and then a stray word says little about a line.
        best = max(sum(weights.get(term, 0) for term in self.title_terms), *matches) or 1
        count: dict[str, int] = {}
        carried, routine = 0.0, 0 if self.has(structure.FIX) else _ROUTINE_WORTH
        for piece, match in zip(self.pieces, matches, strict=True):
            if len(self.pieces) > 1 and _leads_in(piece.text) and piece is not self.pieces[-1]:
                carried = max(match / best, carried)  # it is shown with what it leads to
                continue
            count[piece.role] = count.get(piece.role, -1) + 1
            own = _WORTH.get(piece.role, routine) * _FADING ** count[piece.role]
            piece.worth = (match / best if self.pieces[1:] else 1) + own + carried
            piece.worth += _CUED * (piece.entry.id in self.cued)
            carried = _FROM_ABOVE * max(match / best, carried)

    def later(self, view: View) -> list[Entry]:
        """What has to be given ahead of it: whatever overturned a part of it, and its later twins."""
        if self._later is None:
            instead = filter(None, (newer_than(view, entry) for entry in self.lapsed))
            found = {entry.id: entry for entry in [*given_before(view, self.lead), *instead]}
            self._later = [entry for entry in found.values() if entry.id != self.lead.id]
        return self._later

    def is_known(self, given: set[str]) -> bool:
        """What matters most in it was given before."""
        best = max(self.pieces, key=lambda piece: piece.worth)
        return best.key in given or best.entry.id in given

    def has(self, *wanted: str) -> bool:
        return any(piece.role in wanted for piece in self.pieces)

    def needed_for(self, piece: Piece) -> list[Piece]:
        """What must be shown with it, lest it mislead."""
        told = [each for each in self.pieces if each.role != structure.ROUTINE or each.entry.step or each is piece]
        longest = _WHOLE_PROCEDURE if all(entry.step for entry in self.entries) else _WHOLE_TASK
        if sum(len(each.text) for each in told) > longest:
            # An attempt that was undone comes with the line that says so, and with what came next.
            later = self.pieces[self.pieces.index(piece) + 1 :] if piece.entry.kind == LOG else []
            undone = next(
                (n for n, each in enumerate(later[:_UNDONE_WITHIN]) if structure.shows(each.text, "undone")), None
            )
            told = [piece, *([] if undone is None else later[undone : undone + 2])]
        for each in told:
            if each.above and each.above not in told:
                told.append(each.above)
        return [each for each in told if not each.shown]

    def _body(self, entry: Entry) -> str:
        parts = [piece.text if piece.shown else "…" for piece in self.pieces if piece.entry is entry]
        kept = [part for n, part in enumerate(parts) if part != "…" or parts[n - 1 : n] != ["…"]]
        return "\n".join(kept).replace("\n…", " …").replace("\n\n", "\n")

    def text(self, say: Phrases) -> str:
        lead, topic = self.lead, topic_of(self.title)
        shown = [entry for entry in self.entries if any(p.shown and p.entry is entry for p in self.pieces)]
        is_partial = len(shown) < self._total > 1 or not shown
        if shown and (self._total == 1 or not (topic or lead.step)):  # the first line stands in for a title
            lead = shown.pop(0)
            topic, notes = topic_of(lead.heading, 40), notes_on(lead, say)
            head = f"{topic and topic + ': '}{self._body(lead)}".replace("\n", "\n  ")
        else:
            head, notes = topic or shorten(self.entries[0].content, 60), notes_on(lead, say, of_its_file=bool(shown))
        notes += [say("in part")] if is_partial else []
        lines, part, header = [f"- {head} [{'; '.join(filter(None, [*notes, lead.date, lead.id]))}]"], self.title, ""
        for entry in shown:
            body = self._body(entry).removeprefix(f"{header}\n")
            header = entry.content.partition("\n")[0] if entry.shape == "row" else ""
            if entry.heading not in (part, self.title, ()):
                body = f"{entry.heading[-1]}: {body}"
            own = [note for note in notes_on(entry, say) if note not in notes]
            if own or entry.path != lead.path:
                body += f" [{'; '.join(filter(None, [*own, entry.date, entry.id]))}]"
            marker, part = f"{entry.step}." if entry.step else "-", entry.heading
            lines.append(f"  {marker} {body}".replace("\n", "\n    "))
        return quoted("\n".join(lines))


def _steps(number: int, group: Mapping[int, Entry]) -> list[Entry]:
    """The numbered list that this entry is in."""
    first = last = number
    while first - 1 in group and 0 < group[first - 1].step <= group[first].step:
        first -= 1
    while last + 1 in group and group[last + 1].step >= group[last].step:
        last += 1
    return [group[n] for n in range(first, last + 1)]


def _stands_alone(view: View, entry: Entry) -> bool:
    """Whether it may be shown beside a hit. An earlier value is shown only as a hit, which brings the later with it."""
    return may_be_given(entry) and not entry.outdated_by and not view.later_twins(entry)


def _is_a_fix(entry: Entry) -> bool:
    return structure.role_of(entry.content, entry.heading[1:]) == structure.FIX


def _inherit_cues(view: View, found: list[tuple[Entry, float, int]], cues: dict[str, list[Cue]]) -> dict[str, int]:
    """Put what replaced a retired hit in its place, with its cues. Returns the number by which each was found."""
    numbers: dict[str, int] = {}
    for place, (entry, score, number) in enumerate(found):
        if entry.replaced_by and entry.id in cues and (heir := newer_than(view, entry)):
            cues[heir.id] = [*cues.get(heir.id, ()), *(cue._replace(ids=[heir.id]) for cue in cues[entry.id])]
            found[place] = heir, score, view.number_of(heir.id) or number
            numbers.setdefault(heir.id, number)
    return numbers


def units_of(view: View, found: Iterable[tuple[Entry, float, int]], most: int) -> list[Unit]:
    """The units around some hits, each given with its score and number. Each cue of a task makes a unit of its own."""
    found = list(found)
    units: list[Unit] = []
    cues_by_id = view.cues_of([entry for entry, _, _ in found])
    inherited = _inherit_cues(view, found, cues_by_id)
    taken: set[str] = set()
    bound: set[str] = set()
    for lead, score, number in found:
        cues = cues_by_id.get(lead.id, [])
        if len(units) == most:
            break
        if lead.id in (bound if cues else taken) or not may_be_given(lead):
            continue
        entries, group = [lead], view.group_of(number) if lead.in_task or lead.step else {}
        if number in group and group[number].path == lead.path:  # else a copy elsewhere stands for that line
            group[number] = lead
            entries = [each for each in group.values() if each.in_task] if lead.in_task else _steps(number, group)
        members = dict.fromkeys(entry_id for cue in cues for entry_id in cue.ids)
        if elsewhere := view.many(key for key in members if all(key != entry.id for entry in entries)):
            # A cue binds only entries that still have it.
            still = {key for key, own in view.cues_of(elsewhere).items() if any(cue in cues for cue in own)}
            entries += [entry for entry in elsewhere if entry.id in still]
            entries.sort(key=lambda entry: (entry.date or "", entry.path, entry.line))
        free = (each for each in entries if each is lead or each.id in members or cues or each.id not in taken)
        held = [each for each in free if each is lead or _stands_alone(view, each)]
        units.append(unit := Unit(lead, inherited.get(lead.id, number), score, held, len(entries), cues))
        unit.lapsed = [e for e in entries if e not in held and (e.id in members or e.step or _is_a_fix(e))]
        taken.update(each.id for each in held)
        bound.update(members)
    return units


def _with_newer(view: View, units: Sequence[Unit]) -> dict[Unit, list[Unit]]:
    """Each unit, with those that have to be shown before it."""
    ahead: dict[Unit, list[Unit]] = {}
    for unit in units:
        ahead[unit] = []
        for newer in unit.later(view):
            own = next((u for u in [*units, *ahead] if u.entries[0].id == newer.id and u.entries == [newer]), None)
            if not own:
                own = Unit(newer, unit.number, unit.score, [newer])
                own.weigh(dict.fromkeys(unit.terms, 1.0))  # in case it is too long to give whole
            own.why = own.why or unit.why
            ahead[unit].append(own)
            ahead.setdefault(own, [])
    return ahead


def _time_of(entry: Entry) -> tuple[str, int]:
    """With no date, a rule is taken to hold today, and a fact to be older than any log."""
    return (entry.date, entry.line) if entry.date else ("9" if entry.type in STANDING_TYPES else "", 0)


def _show(unit: Unit, pieces: list[Piece], room: int, say: Phrases) -> bool:
    """Add some lines to a unit's text, unless that would make it longer than `room`."""
    if unit.size + sum(len(piece.text) for piece in pieces) > room:
        return False
    for piece in pieces:
        piece.shown = True
    size = len(unit.text(say)) + 1
    if size <= room:
        unit.size = size
    for piece in pieces:
        piece.shown = size <= room
    return size <= room


def _fill(unit: Unit, room: int, length: int, say: Phrases, given: set[str], least: float | None = None) -> None:
    """Show a unit's best line, and further good ones up to `length`. If not even one fits `room`, only name it."""
    if least is None:
        least = _LEAST_BESIDE_A_CUE if unit.cues else _LEAST
    for piece in sorted(unit.pieces, key=lambda piece: -piece.worth):
        needed = [each for each in unit.needed_for(piece) if each.key not in given or each is piece.above]
        if needed and piece.key not in given and (piece.worth >= least or not unit.size):
            is_cued = piece.entry.id in unit.cued or unit.lead.type in STANDING_TYPES
            _show(unit, needed, min(room, max(_CUED_ANSWER * is_cued, length)) if unit.size else room, say)
    if not unit.size and unit.pointer not in given:
        _show(unit, [], room, say)


def chosen(view: View, units: Sequence[Unit], room: int, say: Phrases, given: set[str]) -> list[Unit]:
    """The units that have something new to show in `room`, the latest first. What overturned one leads it, in full."""
    for unit in units:
        unit.hide()
    newer = _with_newer(view, [unit for unit in units if not unit.is_known(given)])

    def room_for(unit: Unit) -> int:
        return room - sum(other.size for other in newer if other is not unit)

    for place, unit in enumerate(unit for unit in units if unit in newer):
        for later in newer[unit]:
            hidden = [piece for piece in later.pieces if not piece.shown]
            if not _show(later, hidden, room_for(later), say):
                _fill(later, room_for(later) * 3 // 4, room, say, set(), least=0)
        shown = {piece.key for other in newer if other is not unit for piece in other.pieces if piece.shown}
        if all(any(piece.shown for piece in later.pieces) for later in newer[unit]) and not unit.is_known(shown):
            _fill(unit, room_for(unit), _FURTHER_ANSWER if place else _FIRST_ANSWER, say, given | shown)
    latest = sorted((unit for unit in newer if unit.size), key=lambda u: (_time_of(u.lead), u.score), reverse=True)
    leading = {unit.lead.id: unit for unit in latest}
    ahead = {unit: [leading[e.id] for e in unit.later(view) if e.id in leading] for unit in latest}
    return each_after(ahead)
