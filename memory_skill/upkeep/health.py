"""The state of the memory and its models: `check`, `stats`, `projects`, and the library's part of `doctor`."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..bans.faults import fault_in
from ..conversations.record import Record
from ..conversations.turns import Turns
from ..core import limits
from ..core.entry import GLOBAL, PRIVATE_FOLDER, PROJECT
from ..core.errors import MemorySkillError
from ..core.hosts import HOSTS
from ..entries.host_copies import open_copies
from ..exit_check import ExitCheck
from ..files.registry import known_roots
from ..files.spaces import Space, enclosing_project, project_space
from ..git.run import Git, GitError, checkout_of
from ..messages import counted, named, tr, user_language
from ..models.chat import ChatModel, EndpointModel
from ..models.client_logins import chosen, is_barred, read_records
from ..models.host_client import GOOGLE_LOGIN, HostClient, TierRefused
from ..models.quota import Postponed, usage_on
from ..recall.import_hints import import_hints
from ..results import Check, Finding, KnownProject, Problem, Projects, SpaceStats, Stats
from ..search.graph import graph_of
from ..session import Session
from . import citations
from .vanished import vanished_problem

_OLDEST_GIT, _OLDEST_SQLITE = "2.31", "3.32"


def problems(session: Session) -> list[Problem]:
    """Everything that `check` reports about the files, by path and line."""
    view, workspace = session.view, session.workspace
    if not view.sees_files:
        return []
    if session.index.totals["problems"] and session.index.totals["language"] != user_language():
        session.index.discard()  # its messages are in another process's language
        session.refresh()
    found = view.problems() + citations.dead_links(view) + ExitCheck(view).artifact_problems()
    if vanished := vanished_problem(session):
        found.append(vanished)
    for path, line, relation, target in graph_of(view).dangling:
        # A global entry may point into a project that is not this one.
        if workspace.scope_of(path) == PROJECT and not (relation == "supersedes" and view.copies(target)):
            advice = tr("Fix the link, or remove it with `disconnect`.")
            message = tr("`{}` points to {}, which does not exist. {}", relation, target, advice)
            found.append(Problem(path=path, line=line, message=message))
    for entry in view.brought_back() if workspace.is_team and not workspace.project.ahead else ():
        message = tr("A merge brought this line back after {} was forgotten or reworded. Delete the line.", entry.id)
        found.append(Problem(path=entry.path, line=entry.line, message=message))
    faults = ((entry, fault_in(entry.meta, session.today)) for entry in view.guards())
    found += [Problem(path=entry.path, line=entry.line, message=fault) for entry, fault in faults if fault]
    for entry in view.private():
        if PRIVATE_FOLDER not in workspace.subfolder(entry.path).split("/"):
            advice = tr("`memory-skill update {} --visibility private` moves it out.", entry.id)
            message = tr("A private entry is in a file that git and hosts see. {}", advice)
            found.append(Problem(path=entry.path, line=entry.line, message=message))
    for space in workspace.spaces:
        if (files := list(space.private.rglob("*.md"))) and (git := checkout_of(space.private)):
            message = tr(
                "Git sees this private file. Put `*` in {}, and `git rm --cached` it.", space.private / ".gitignore"
            )
            with suppress(GitError):
                found += [Problem(path=str(path), line=1, message=message) for path in git.not_ignored(files)]
    return sorted(found, key=lambda problem: (problem.path, problem.line))


def check(session: Session) -> Check:
    if session.view.sees_files and (stale := len(citations.look_up(session))):
        session.notify(tr("Entries that name what the repository no longer has: {}. `list` marks them.", stale))
    encodings = session.index.files_not_in_utf8() if session.view.sees_files else {}
    return Check(problems=problems(session), entries=session.view.count_present(), encodings=encodings)


def _space_stats(session: Session, space: Space) -> SpaceStats:
    workspace = session.workspace
    sizes = {
        path: max(stamp[0], 0)
        for folder, names in session.index.listing().items()
        for name, stamp in names.items()
        if workspace.scope_of(path := f"{folder}{os.sep}{name}") == space.scope
    }
    size, budget = sizes.get(str(space.long_term), 0), workspace.long_term_budget(space)
    used = len(session.view.read_text(space.long_term)) if 0 < size <= limits.FILE_BYTES else size
    return SpaceStats(
        scope=space.scope, layout=space.layout, folder=str(space.folder), files=len(sizes), bytes=sum(sizes.values()),
        entries=sum(session.view.count_types(space.scope).values()),
        long_term_chars=used, long_term_budget=budget, headroom=budget - used,
    )  # fmt: skip


def judge_of(session: Session) -> str:
    """The name of the model or the client that judges. Empty if there is none."""
    model = session.chat_model
    return session.settings.llm_model or str(getattr(model, "host", ""))


def stats(session: Session, known_problems: int | None = None) -> Stats:
    view = session.view
    types, (first, last) = view.count_types(), view.day_range()
    live = sum(types.values())
    result = Stats(
        entries=live, history=view.count_present() - live, types=types, relations=len(graph_of(view).edges),
        first_date=first, last_date=last,
    )  # fmt: skip
    if view.sees_files:
        result.spaces = [_space_stats(session, space) for space in session.workspace.spaces]
        result.proposals = len(session.workspace.database.all("proposal"))
        result.queued = Turns(session).count_waiting()
        result.drafts, result.conversations = len(view.drafts()), len(Record(session).files())
        result.studied, result.unstudied, _ = view.count_studied()
        result.model = usage_on(session.today)
        result.problems = len(problems(session)) if known_problems is None else known_problems
        result.last_upkeep = session.workspace.database.get("upkeep")
    return result


def projects(session: Session) -> Projects:
    session.caller.require_local(tr("Listing projects"))
    current = session.workspace.project.root
    return Projects(
        projects=[
            KnownProject(
                name=space.root.name,
                path=str(space.root),
                layout=space.layout if space.exists else None,
                missing=not space.root.is_dir(),
                current=space.root == current,
            )
            for space in map(project_space, known_roots())
        ]
    )


def finding(name: str, status: str, detail: str, fix: str = "") -> Finding:
    return Finding(name=name, status=status, detail=detail, fix=fix)


def _versions() -> Finding:
    git = ""
    with suppress(GitError):
        git = Git(Path(sys.prefix)).text("version").removeprefix("git version ")
    for name, version, oldest in (("SQLite", sqlite3.sqlite_version, _OLDEST_SQLITE), ("git", git, _OLDEST_GIT)):
        if version and _numbers(version) < _numbers(oldest):
            return finding("versions", "fail", f"{name} {version}", tr("Install {} {} or newer.", name, oldest))
    return finding("versions", "ok", f"SQLite {sqlite3.sqlite_version}, git {git or named('missing')}")


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:2]]


def _host_memory(session: Session) -> Iterator[Finding]:
    """The hosts' own memory folders that are read, and why any is not."""
    found, display = session.workspace.host_memory, session.workspace.display
    for folder, host in found.folders.items():
        yield finding("files", "ok", tr("the notes of {} in {} reach the other agents", host, display(folder)))
    for folder, host in found.mixed.items():
        detail = tr("the notes of {} in {} are not read: they may be another project's", host, display(folder))
        yield finding("files", "note", detail, tr("It names two folders alike. Give one of them a name in ASCII."))
    for usual, host in found.redirected.items():
        detail = tr("the notes of {} are not read: the project's settings name their folder", host)
        yield finding("files", "note", detail, tr("If that folder is yours, make {} a link to it.", display(usual)))
    if stale := len(open_copies(session)):
        detail = tr("notes that no longer hold in the hosts' own memory: {}", stale)
        yield finding("files", "note", detail, "`memory-skill review --kind host-copy`")


def diagnose_storage(session: Session) -> Iterator[Finding]:
    session.caller.require_local(tr("A diagnosis"))
    project, index, counts = session.workspace.project, session.index, stats(session)
    if counts.problems:
        yield finding("files", "fail", tr("{} problems", counts.problems), tr("`memory-skill check` names each one."))
    elif not project.exists:
        fix = tr("`memory-skill init`, or store something.")
        yield finding("files", "note", tr("{} has no memory of its own yet", project.root), fix)
    elif not os.access(project.folder if project.folder.exists() else project.root, os.W_OK):
        yield finding("files", "fail", tr("{} is read-only", project.folder), tr("Fix its permissions."))
    else:
        detail = tr("{}; {} layout in {}", counted(counts.entries, "entry"), project.layout, project.folder)
        yield finding("files", "ok", detail)
    if session.view.read_text(project.folder / ".gitignore") == "*\n":
        yield finding("files", "note", tr("git ignores this memory"), tr("`memory-skill init` lets git see it."))
    if outer := enclosing_project(project.root):
        fix = tr("To use that here, run `memory-skill import {}` there, and delete this one.", project.root)
        yield finding("files", "note", tr("{} has memory of its own, which is not read here", outer), fix)
    yield from (finding("files", "note", *hint) for hint in import_hints(session, tr))
    yield from _host_memory(session)
    yield _versions()
    for space in counts.spaces:
        if space.headroom < 0:
            fix = "`memory-skill compact --global`" if space.scope == GLOBAL else "`memory-skill compact`"
            detail = tr("the {} MEMORY.md is {:,} characters over", named(space.scope), -space.headroom)
            yield finding("budget", "note", detail, fix)
    if index.notice:
        yield finding("index", "fail", tr("in memory only"), index.notice)
    elif index.is_intact():
        yield finding("index", "ok", str(index.path))
    else:
        yield finding("index", "fail", tr("it is damaged"), "`memory-skill index --rebuild`")
    if counts.queued:
        retry = tr("`echo [] | memory-skill capture --flush` has them judged now, within the daily cap.")
        yield finding("queue", "note", tr("turns that wait for a judge: {}", counts.queued), retry)
    else:
        yield finding("queue", "ok", named("empty"))


_TRIAL = 'Answer with this JSON and nothing else: {"memories": []}'


def _name_of(session: Session, model: ChatModel) -> str:
    """Which model is called, and with which login."""
    if isinstance(model, HostClient):
        return tr("{} (model: {}; login: {})", model.program, *model.describe())
    if isinstance(model, EndpointModel):
        return tr("{} (login: {})", session.settings.llm_model, model.login())
    return tr("the host's own model")


def _without_model(session: Session) -> Finding:
    record = chosen(read_records(), session.workspace.host, session.workspace.project.root)
    fix = tr(GOOGLE_LOGIN) if record and is_barred(HOSTS[record["host"]]) else ""
    return finding("model", "note" if fix else "ok", tr("none; rules draft, and the agent confirms"), fix)


def _trial(session: Session, model: ChatModel) -> Finding:
    """Call the model once, and report what came of it. The call counts towards the daily cap."""
    name = tr("the host's own model")
    try:
        name = _name_of(session, model)
        if session.uses_host_client and usage_on(session.today).calls >= session.settings.model_calls_per_day:
            detail = tr("{}: {}", name, tr("not tried, as today's calls are used up"))
            return finding("model", "note", detail, tr("Raise model_calls_per_day."))
        session.call_model(model, _TRIAL, "Go.", "memories")
    except TierRefused as error:
        return finding("model", "note", tr("{}: {}", name, error), tr("Run `memory-skill doctor` again."))
    except Postponed as error:
        return finding("model", "fail", tr("{}: {}", name, error), tr("Turns wait until it answers. Try again later."))
    except MemorySkillError as error:
        fix = tr("Check llm_model, llm_base_url and llm_api_key with `memory-skill config`.")
        again = tr("Check that the client runs and is logged in, then `memory-skill install HOST` again.")
        return finding("model", "fail", tr("{}: {}", name, error), again if session.uses_host_client else fix)
    return finding("model", "ok", tr("{} answers", name))


def _embedder_trial(session: Session) -> Finding:
    from ..search import vectors  # it loads numpy

    try:
        embedder = vectors.embedder_of(session)
        if not embedder:
            return finding("embedder", "ok", tr("none; recall uses words"))
        embedder.embed(["ready"])
        count = vectors.warm_up(session, False)
    except MemorySkillError as error:
        fix = tr("Do as that says, or run `memory-skill config embedder none`.")
        return finding("embedder", "fail", str(error), fix)
    return finding("embedder", "ok", tr("{}, {:,} vectors", session.settings.embedder, count))


def diagnose_models(session: Session) -> Iterator[Finding]:
    model = session.chat_model
    yield _trial(session, model) if model else _without_model(session)
    use = usage_on(session.today)
    if use.calls:
        calls = (
            tr("{} of {}", use.calls, session.settings.model_calls_per_day) if session.uses_host_client else use.calls
        )
        detail = tr("{} today, {} failed", calls, use.failures)
        detail += tr(", lately: {}", use.last_failure) if use.failures else ""
        yield finding("calls", "note" if use.failures else "ok", detail)
    yield _embedder_trial(session)
