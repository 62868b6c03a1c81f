"""Writes the report: one read-only HTML page, from the page's templates, to keep or send."""

import os
from dataclasses import replace
from pathlib import Path

from ..core.entry import GLOBAL
from ..core.errors import InvalidInput
from ..core.vocabulary import HABIT
from ..entries.host_copies import HOST_COPY
from ..exit_check import ExitCheck
from ..files.disk import write_private
from ..index.filters import Filters
from ..messages import tr
from ..recall.brief import build_brief
from ..results import Report
from ..session import Session
from ..upkeep import health, review
from .items import Items
from .render import render

MOST_ENTRIES, MOST_CARDS = 3000, 200


def write_report(session: Session, output: str | os.PathLike[str] | None) -> Report:
    """Write the page. Only the default one, outside the project, shows private entries. None shows conversations."""
    path = Path(output).expanduser().resolve() if output else session.workspace.state / "report.html"
    if path.suffix.lower() not in (".html", ".htm") or not (path.parent.is_dir() or not output):
        raise InvalidInput(tr("{} is not an .html file in a folder that exists. Give one such as memory.html.", path))
    # With private entries too, since the look at the repository leaves its marks for other commands.
    waiting = review.everything_open(session) if session.view.sees_files else []
    waiting = [p for p in waiting if p.kind not in (HABIT, HOST_COPY)]  # these quote conversations and hosts' notes
    shown = replace(session, caller=replace(session.caller, without_private=bool(output)))
    # A proposal's reason or a checkpoint's name may quote what has since become private.
    clean = ExitCheck(session.view).cleaned if output else str
    private = len(session.view.private()) + len(session.view.drafts()) if output else 0
    if private:
        session.notify(tr("Private entries are left out ({}). A report without --output has them.", private))
    view, items, problems = shown.view, Items(shown, clean), health.problems(shown)
    rules, _ = view.rules(MOST_ENTRIES, 0)
    entries, total = view.page(Filters(), None, True, "created_desc", MOST_ENTRIES, 0)
    entries = [entry for entry in entries if not entry.draft and entry.id not in {rule.id for rule in rules}]
    # An offer for the global space names other projects.
    cards = review.with_diffs(shown, [p for p in waiting if not (output and p.kind == "promote")][:MOST_CARDS])
    page = render(
        "report", live=False, project=session.workspace.project.root.name, today=session.today,
        cards=list(map(items.card, cards)), rules=items.entries(rules), entries=items.entries(entries),
        problems=[(f"{session.workspace.display(each.path)}:{each.line}", each.message) for each in problems],
        brief=clean(build_brief(shown, session.settings.budget, {}).text), stats=health.stats(shown, len(problems)),
        has_global=any(entry.scope == GLOBAL for entry in rules + entries),
        left_out={"private": private, "entries": max(total - MOST_ENTRIES, 0), "cards": len(waiting) - len(cards)},
    )  # fmt: skip
    write_private(path, page.encode(), sync=False)
    return Report(path=str(path), entries=len(rules) + len(entries))
