"""Which of the hosts' own notes a reader gets. A remote caller gets none."""

from copy import copy

from ..index.queries import View
from ..session import Session


def calling_host(session: Session) -> str:
    return session.workspace.host or session.caller.author.get("agent", "")


def with_view(session: Session, view: View) -> Session:
    other = copy(session)
    other.view = view
    return other


def with_notes(session: Session, but: str = "") -> Session:
    """The session for a search, which finds the notes that still hold of every host but one."""
    hosts = set(session.workspace.host_memory.folders.values()) - {but}
    if session.caller.confined or not hosts:
        return session
    from ..index.stale_notes import withheld_ids

    return with_view(session, session.view.with_notes(hosts, withheld_ids(session.view)))


def beside_host(session: Session) -> Session:
    """The session without the entries that the calling host's own memory gives in the same words."""
    return with_view(session, session.view.beside(calling_host(session)))


def for_agent(session: Session, conversation: str = "") -> Session:
    """The session for what is given unasked: the other hosts' notes, and nothing that the agent's own host gives.

    A sub-agent may not get its host's MEMORY.md, so none of our entries is left out for it.
    """
    is_sub_agent = "/" in conversation
    return with_notes(session if is_sub_agent else beside_host(session), but=calling_host(session))
