"""Commit messages as `recall` and `fetch` give them."""

from ..conversations.browse import ASKED_FOR, fetched
from ..index.filters import Filters
from ..results import Fetched, Hit
from ..session import Session
from .search import answering, with_id


def recall(session: Session, query: str, filters: Filters) -> list[Hit]:
    first, last = filters.start or "", filters.end or "9999"
    return [each.as_hit(session) for each in answering(session, query, ASKED_FOR) if first <= each.time[:10] <= last]


def fetch(session: Session, wanted: str) -> Fetched | None:
    if not (commit := with_id(session, wanted)):
        return None
    head = f"commit {commit.hash} {commit.time} {commit.author}"
    return fetched(commit.as_hit(session), "\n\n".join([head, commit.text, "\n".join(commit.files)]).strip())
