"""Writes the report: one self-contained HTML page for the person who reviews the memory."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Callable, Container
from dataclasses import replace
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis

from ..conversations.record import Record, conversation_of, is_record_id
from ..core.entry import Entry, score
from ..core.errors import InvalidInput
from ..core.guard_names import GUARD
from ..core.shells import command_frames
from ..exit_check import ExitCheck
from ..files.disk import write_private
from ..files.paths import template
from ..messages import counted, named, tr, user_language
from ..recall.brief import build_brief
from ..recall.reasons import injected_lately
from ..results import Hit, Json, Proposal, Report
from ..search.graph import graph_of
from ..session import Session
from ..upkeep import health
from ..upkeep.plan import preview
from ..upkeep.review import DRAFT, everything_open
from ..upkeep.steps import STEPS

_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_LITERAL = re.compile(r"/|[0-9A-Za-z]{2}")


def _stars(state: StateInline, silent: bool) -> bool:
    """Read `*` as emphasis. Unlike CommonMark, keep it in `src/**/*.py` and `2*3*4`, and accept `**注意：**先`."""
    start = state.pos
    if state.src[start] != "*" or not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    for mark in state.delimiters[start - state.pos :]:
        if _LITERAL.search(before + after):
            mark.open, mark.close = False, mark.length == 2 and before == "/" != after  # `**src/**` is bold
        elif not (before + after).isascii():
            mark.open, mark.close = bool(after.strip()), bool(before.strip())
    return True


@cache
def _renderer() -> MarkdownIt:
    # Escapes would eat the backslash of `C:\app\.env`.
    renderer = MarkdownIt("js-default", {"breaks": True}).disable(["escape", "entity", "reference", "lheading"])
    renderer.inline.ruler.at("emphasis", _stars)
    return renderer


def to_html(text: str) -> str:
    renderer = _renderer()
    tokens = renderer.parse(text)
    for token in (child for block in tokens for child in block.children or ()):
        target = str(token.attrs.get("href") or token.attrs.get("src") or "")
        if token.type == "image":
            token.type, token.content = "text", f"![{token.content}]({renderer.normalizeLinkText(target)})"
        elif token.type == "link_open":
            # The title shows where it really leads. A link to a file could not be followed from the page's folder.
            token.attrs = {"title": renderer.normalizeLinkText(target)}
            token.attrs |= {"href": target, "target": "_blank", "rel": "noreferrer"} if _WEB.match(target) else {}
    return str(renderer.renderer.render(tokens, renderer.options, {}))


_MOST_INJECTIONS = 50


def _part(name: str) -> str:
    return template(f"report/{name}").read_text("utf-8")


def script_messages() -> list[str]:
    """The messages that the page's script translates."""
    return re.findall(r'\btr\("([^"]+)"', _part("script.js"))


def _entry(entry: Entry, today: str, file: str, conversations: Container[str]) -> Json:
    """An entry as the page's script takes it."""
    turn = entry.meta.get("turn", "")
    return {
        "id": entry.id,
        "content": entry.content,
        "html": to_html(entry.content),
        "type": named(entry.type),
        "date": entry.date,
        "heading": " › ".join(entry.heading),
        "place": f"{file}:{entry.line}",
        "origin": named(entry.origin) if turn or "origin" in entry.meta else None,
        "author": entry.author or entry.meta.get("agent"),
        # It goes into a command, and anyone may have typed it.
        "turn": turn if is_record_id(turn) and conversation_of(turn) in conversations else None,
        "scope": entry.scope,
        "visibility": entry.visibility,
        "score": round(score(entry, today), 2),
        "status": entry.state and named(entry.state),
        "draft": entry.draft,
        "outdatedBy": entry.outdated_by,
        "warnings": Hit.of(entry, 0).warnings,
    }


def _card(proposal: Proposal, known: dict[str, Entry], clean: Callable[[str], str]) -> Json:
    """A proposal as the page's script takes it. `clean` removes what may not be shown."""
    is_urgent = proposal.kind in STEPS and STEPS[proposal.kind].urgent
    group = "outdated" if is_urgent else "aged" if "aged" in proposal.options else "proposal"
    sources = [known[key] for key in proposal.sources if key in known]
    # Some proposals' text only joins that of their sources, which are shown anyway.
    is_worded = proposal.kind in STEPS and (STEPS[proposal.kind].editable or "worded" in proposal.options)
    is_new = not sources or (is_worded and all(entry.content != proposal.content for entry in sources))
    text = proposal.content
    if "scope" in proposal.options:  # its sources are files, and its text may be in another process's language
        first_and_last = dict.fromkeys(f"`{proposal.sources[place]}`" for place in (0, -1))
        text = f"{counted(len(proposal.sources), 'log')} · {' … '.join(first_and_last)}"
    return {
        "id": proposal.id,
        "group": DRAFT if proposal.kind == DRAFT else group,
        "kind": named(proposal.kind),
        "reason": clean(proposal.reason),
        "html": to_html(clean(text)) if is_new else "",
        "sources": [entry.id for entry in sources],
        "diff": clean(proposal.diff),
    }


def _data(session: Session, waiting: list[Proposal], clean: Callable[[str], str]) -> Json:
    """Everything that the page shows."""
    workspace, known = session.workspace, {entry.id: entry for entry in session.view.present()}
    brief, display = build_brief(session, workspace.settings.budget, {}), cache(workspace.display)
    conversations = Record(session).files()
    # A habit quotes conversations, which are never put in a report.
    waiting = preview(session, [p for p in waiting if p.kind in STEPS])[0] + [
        p for p in waiting if p.id in known or p.kind == GUARD
    ]
    return {
        "project": workspace.project.root.name,
        "today": session.today,
        "messages": {message: tr(message) for message in script_messages()},
        "shells": command_frames(workspace.project.root),
        "stats": health.stats(session),
        "brief": {"text": clean(brief.text), "budget": brief.budget, "omitted": brief.omitted, "shown": brief.shown},
        "entries": [_entry(entry, session.today, display(entry.path), conversations) for entry in known.values()],
        # Conversations are never put in a report.
        "injections": [
            {key: item[key] for key in ("time", "moment", "why", "id")}
            for item in injected_lately(session, _MOST_INJECTIONS).injections
            if item.status not in ("quotation", "summary", "commit")
        ],
        "edges": [{**edge, "type": named(edge.type)} for edge in graph_of(session.view).edges],
        "problems": [{**problem, "path": display(problem.path)} for problem in health.problems(session)],
        "proposals": [_card(proposal, known, clean) for proposal in waiting],
    }


def write_report(session: Session, output: str | os.PathLike[str] | None) -> Report:
    """Write the page. Only the default one, outside the project, shows private entries and what was injected."""
    path = Path(output).expanduser().resolve() if output else session.workspace.state / "report.html"
    if path.suffix.lower() not in (".html", ".htm") or not (path.parent.is_dir() or not output):
        raise InvalidInput(tr("{} is not an .html file in a folder that exists. Give one such as memory.html.", path))
    # With private entries too, since the look at the repository leaves its marks for other commands.
    waiting = everything_open(session) if session.view.sees_files else []
    if output:
        # A proposal's reason or a checkpoint's name may quote what has since become private.
        public = replace(session, caller=replace(session.caller, without_private=True))
        data = _data(public, waiting, ExitCheck(session.view).cleaned)
        if private := len(session.view.private()) + len(session.view.drafts()):
            session.notify(tr("Private entries are left out ({}). A report without --output has them.", private))
    else:
        data = _data(session, waiting, str)
    page, script = _part("page.html"), _part("script.js")
    parts = {
        "LANGUAGE": user_language(),
        "NOSCRIPT": tr("This page needs JavaScript. It loads nothing from the network."),
        "HASH": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "STYLE": _part("style.css"),
        "SCRIPT": script,
        # Last, so that nothing in it is taken for a placeholder; and without `<`, so that it cannot end its element.
        "DATA": json.dumps(data, ensure_ascii=False).replace("<", "\\u003c"),
    }
    for name, text in parts.items():
        page = page.replace(f"@{name}@", text, 1)
    write_private(path, page.encode(errors="replace"), sync=False)
    return Report(path=str(path), entries=len(data["entries"]))
