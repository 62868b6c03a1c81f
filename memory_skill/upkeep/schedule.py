"""Whether unattended upkeep and studying are due. Hooks ask on every turn, so this stays cheap."""

from contextlib import suppress
from datetime import timedelta

from ..core.entry import LOG
from ..core.vocabulary import IMPORTS_COMMITS
from ..files.state import State
from ..session import Session
from ..text.dates import ordinal


def is_due(session: Session) -> bool:
    """Whether upkeep is due: after the interval, or once a day while a MEMORY.md is over its budget."""
    workspace = session.workspace
    if workspace.settings.auto_compact == "off" or session.caller.shared or not session.index.totals["entries"]:
        return False
    days = ordinal(session.today) - ordinal(workspace.database.get("upkeep"))
    if days == 0:
        return False
    for space in workspace.spaces:
        with suppress(OSError):
            budget = workspace.long_term_budget(space)
            size = space.long_term.stat().st_size
            if size > 4 * budget or (size > budget and len(session.view.read_text(space.long_term)) > budget):
                return True
    return not 0 < days < workspace.settings.compact_every_days


def has_new_commits(session: Session) -> bool:
    if not session.workspace.database.get(IMPORTS_COMMITS):
        return False
    from ..commits.imports import is_behind

    return is_behind(session)


def mark_done(session: Session) -> None:
    session.workspace.database.put("upkeep", {"": session.today}, durable=False)


_PAUSE_SECONDS = 600
LONGEST_WAIT = _PAUSE_SECONDS
"""A worker stays for this long. After a failure the pause is longer, and a later hook starts the next attempt."""
_PROMPT_REQUESTS = 5
"""This many of a day's requests need not wait for the pause."""
_BACKLOG_SHARE = 0.75
"""Of the allowance. The rest is kept for what is written later that day."""
_MOST_HALVINGS = 4
_FEW = 200


class Pace:
    """How much studying may cost today: half of the daily cap, for all projects together."""

    def __init__(self, session: Session) -> None:
        self._session, self._own = session, session.workspace.database.get("study") or {}
        use = State().get("study-use") or {}
        self._requests = use["requests"] if use.get("day") == session.today else 0
        self._allowance = session.settings.model_calls_per_day // 2
        self.halvings: int = self._own.get("halvings", 0)
        """How often the portions were halved, since the model failed on them."""

    @property
    def allows_backlog(self) -> bool:
        return self._requests < self._allowance * _BACKLOG_SHARE

    @property
    def allows_news(self) -> bool:
        """The cap is for a host's client. An endpoint is only paced."""
        return self._requests < self._allowance or not self._session.uses_host_client

    @property
    def seconds_left(self) -> float:
        failures = self._own.get("failures", 0)
        pause = _PAUSE_SECONDS * 4 ** min(failures, 3) if failures or self._requests >= _PROMPT_REQUESTS else 0
        return float(max(pause - abs(self._session.now.timestamp() - self._own.get("time", 0)), 0))

    def _note(self, **values: float) -> None:
        self._own |= values
        self._session.workspace.database.put("study", {"": self._own}, durable=False)

    def count_request(self) -> None:
        self._requests += 1
        State().put("study-use", {"": {"day": self._session.today, "requests": self._requests}}, durable=False)
        self._note(time=self._session.now.timestamp())

    def count_failure(self, may_be_too_much: bool) -> None:
        halvings = min(self.halvings + may_be_too_much, _MOST_HALVINGS)
        self._note(failures=self._own.get("failures", 0) + 1, halvings=halvings)

    def count_success(self) -> None:
        """Portions grow again by a step each day."""
        is_new_day = self._own.get("day", 0) != (day := ordinal(self._session.today))
        self._note(failures=0, day=day, halvings=max(self.halvings - (is_new_day and "day" in self._own), 0))


def has_news(session: Session, scope: str | None = None) -> bool:
    """Whether an entry of today or yesterday is unstudied, or a few long-term ones are."""
    yesterday = (session.now - timedelta(days=1)).date().isoformat()
    waiting = [entry for entry in session.view.unstudied(scope, _FEW + 1, yesterday) if "turn" not in entry.meta]
    return 0 < len(waiting) <= _FEW or any(entry.kind == LOG for entry in waiting)


def seconds_until_study(session: Session) -> float | None:
    """How long until entries are next studied unasked. None if none wait, or none will be today."""
    if session.settings.auto_compact == "off" or session.caller.shared or not session.chat_model:
        return None
    pace = Pace(session)
    is_wanted = session.view.has_unstudied() if pace.allows_backlog else pace.allows_news and has_news(session)
    return pace.seconds_left if is_wanted else None
