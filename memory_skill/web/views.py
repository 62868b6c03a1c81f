"""What each tab of the page shows. A view takes the address's parameters, and changes nothing."""

from collections.abc import Callable, Mapping

from ..conversations.record import Record, conversation_of, is_record_id
from ..conversations.summaries import Validity
from ..core.entry import GLOBAL, PROJECT, Entry
from ..core.errors import NotFound
from ..entries.feedback import occasions_of
from ..files.cues import read_words
from ..guards.holding import broken_by, reason_for
from ..guards.overview import use_of
from ..index.filters import Filters
from ..messages import tr
from ..recall.calls import recall_for_call, recall_for_error
from ..recall.prompt import recall_for_prompt
from ..recall.reasons import in_words
from ..results import Json
from ..search.ranking import Weights
from ..search.recall import recall
from ..session import Session
from ..upkeep import health, review
from ..upkeep.history import history
from . import told
from .items import Items
from .render import render

Asked = Mapping[str, str]
PAGE, _CARDS, _RULES_AT_FIRST = 25, 10, 12
_MOST_PROBLEMS = 50


def _start(asked: Asked) -> int:
    text = asked.get("start", "")
    return int(text) if text.isdecimal() and len(text) < 9 else 0


def _paging(asked: Asked, total: int, size: int = PAGE) -> Json:
    return {"start": _start(asked), "size": size, "total": total}


def _review(session: Session, asked: Asked) -> Json:
    start, items = _start(asked), Items(session)
    shown, total = review.page_of(session, slice(start, start + _CARDS), "more" in asked, asked.get("space") == GLOBAL)
    return {"cards": list(map(items.card, shown)), "paging": _paging(asked, total, _CARDS), "waiting": total}


def _memory(session: Session, asked: Asked) -> Json:
    view, items, start, show = session.view, Items(session), _start(asked), asked.get("show", "")
    rules: list[Entry] = []
    rule_count = 0
    if query := asked.get("q", "").strip():
        hits = recall(session, query, start + PAGE + 1, Filters(), Weights(), "relevance", None, None, False)
        found, total = view.many(hit.id for hit in hits[start : start + PAGE]), len(hits)
    elif show == "rules":
        found, total = view.rules(PAGE, start)
    elif show in ("drafts", "private"):
        every = view.drafts() if show == "drafts" else view.private()
        found, total = every[start : start + PAGE], len(every)
    else:
        rules, rule_count = view.rules(_RULES_AT_FIRST, 0) if not (show or start) else ([], 0)
        found, total = view.page(Filters(), None, show == "history", "created_desc", PAGE, start)
        found = [entry for entry in found if all(entry.id != rule.id for rule in rules)]
    return {
        "rules": items.entries(rules),
        "rule_count": rule_count,
        "entries": items.entries(found),
        "paging": _paging(asked, total),
    }


def _entry(session: Session, asked: Asked) -> Json:
    view, items = session.view, Items(session)
    entry = view.get(asked.get("id", ""))
    source, record = entry.meta.get("turn", ""), Record(session)
    turns = (
        record.read(conversation_of(source))
        if is_record_id(source) and conversation_of(source) in record.files()
        else []
    )
    related = [(relation, other) for relation, key, _ in entry.relations if (other := view.find(key))]
    number = view.number_of(entry.id)
    near = [] if number is None else [other for other in view.group_of(number).values() if other.id != entry.id]
    return {
        "near": items.entries([other for other in near if not other.state]),
        "entry": items.entry(entry), "cues": view.cues_of([entry]).get(entry.id, []),
        "is_studied": view.was_studied(entry),
        "later": items.entries(view.many([entry.replaced_by or entry.outdated_by or ""])),
        "related": [(relation, items.entry(other)) for relation, other in related],
        "turn": next((turn for turn in turns if turn.id == source), None),
        "history": history(session, entry.id, PAGE, with_commits="git" in asked),
        "unwanted": [(why, in_words(session, entry, "prompt", why) or why) for why in occasions_of(session, entry.id)],
    }  # fmt: skip


def _trial(session: Session, kind: str, text: str) -> list[Json]:
    """What a prompt, a command or an error would get in a new conversation, leaving the brief aside."""
    if kind == "command":
        held = [entry for entry, _ in broken_by(session, use_of(session, "Bash", text))]
        given = reason_for(session, held) if held else recall_for_call(session, [], text, "", None)
    else:
        given = recall_for_error(session, text, "", None) if kind == "error" else recall_for_prompt(session, text)
    reasons = {hit.id: (hit.explain or {}).get("why", "") for hit in given.hits}
    return list(told.pieces(session, given.text, {"command": "call", "error": "error"}.get(kind, "prompt"), reasons))


def _told(session: Session, asked: Asked) -> Json:
    found, total = told.conversations(session, _start(asked), PAGE // 2)
    name, text = asked.get("id") or (found[0]["id"] if found else ""), asked.get("q", "").strip()
    return {
        "conversations": found, "paging": _paging(asked, total, PAGE // 2), "chosen": name,
        "moments": told.moments(session, name) if name and not text else [],
        "trial": _trial(session, asked.get("kind", ""), text) if text else None,
    }  # fmt: skip


def _conversations(session: Session, asked: Asked) -> Json:
    record, start = Record(session), _start(asked)
    names = list(record.files())
    opened = [(name, record.open(name)) for name in names[start : start + _CARDS]]
    return {"conversations": [pair for pair in opened if pair[1].turns], "paging": _paging(asked, len(names), _CARDS)}


def _conversation(session: Session, asked: Asked) -> Json:
    record, name = Record(session), conversation_of(asked.get("id", ""))
    if name not in record.files():
        raise NotFound(tr("That conversation is no longer kept."))
    kept, validity = record.open(name), Validity(session)
    made = [entry for entry in session.view.from_conversation(name) if entry.state != "forgotten"]
    return {
        "name": name, "turns": kept.turns, "entries": Items(session).entries(made),
        "summaries": [(each, read_words(each.cue).get("asks", []), validity.holds(each)) for each in kept.summaries],
    }  # fmt: skip


def _status(session: Session, _: Asked) -> Json:
    problems, display = health.problems(session), session.workspace.display
    shown = [(f"{display(problem.path)}:{problem.line}", problem.message) for problem in problems[:_MOST_PROBLEMS]]
    return {
        "stats": health.stats(session, len(problems)), "problems": shown, "judge": health.judge_of(session),
        "guards_on": session.settings.guards,
        "changes": history(session, None, _CARDS).changes,
    }  # fmt: skip


_VIEWS: dict[str, Callable[[Session, Asked], Json]] = {
    "review": _review, "memory": _memory, "entry": _entry, "told": _told, "conversations": _conversations,
    "conversation": _conversation, "status": _status, "failure": lambda _session, _asked: {},
}  # fmt: skip
_OF_THE_FILES = ("memory", "entry", "status")
"""In the global space these know nothing of the project."""


def page(session: Session, name: str, asked: Asked, frame: Mapping[str, object]) -> str:
    """One page as HTML. `frame` has what only its server knows: addresses, other spaces, and what was just done."""
    session.caller.require_local(tr("The page"))
    if name not in _VIEWS:
        raise NotFound(tr("There is no such page."))
    is_global = asked.get("space") == GLOBAL
    with session.in_space(GLOBAL if is_global and name in _OF_THE_FILES else PROJECT) as own:
        values = _VIEWS[name](own, asked)
    if "waiting" not in values:
        values["waiting"] = 0 if is_global else review.count_waiting(session)
    return render(
        name, **values, **frame, view=name, asked=asked, is_global=is_global, live=True, stamp=session.index.stamp()
    )
