"""`doctor`: each link of the chain, and the fix for those that are broken."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from datetime import datetime, timedelta

from ..capture.model_gate import chat_model
from ..core.errors import MemorySkillError
from ..core.results import Json, Result
from ..core.vocabulary import HOSTS
from ..language.prose import shorten
from ..memory import Memory
from ..models.chat import ask
from ..models.replies import list_in
from ..search.vectors import embedder_of
from ..storage.errorlog import log_path
from . import status
from .hook_setup import steps_for
from .profiles import NEXT_STEPS
from .settings_files import edited


def _finding(name: str, state: str, detail: str, fix: str = "") -> Json:
    return {"name": name, "status": state, "detail": detail, "fix": fix}


def _storage(memory: Memory) -> Iterator[Json]:
    workspace = memory.catalog.workspace
    stats, folder = memory.stats(), workspace.project.folder
    if stats.problems:
        yield _finding("files", "fail", f"{stats.problems} problems", "`memory-skill check` names each one.")
    elif not workspace.project.exists:
        yield _finding("files", "note", f"{memory.root} has no memory yet", "`memory-skill init`, or store something.")
    elif not os.access(folder if folder.exists() else memory.root, os.W_OK):
        yield _finding("files", "fail", f"{folder} is read-only", "Mend its permissions.")
    else:
        yield _finding("files", "ok", f"{stats.entries:,} entries; {workspace.project.layout} layout in {folder}")
    for space in stats.spaces:
        if space["headroom"] < 0:
            command = "memory-skill compact" + " --global" * (space["scope"] == "global")
            yield _finding(
                "budget",
                "note",
                f"the {space['scope']} MEMORY.md is {-space['headroom']:,} characters over",
                f"`{command}`",
            )
    index = memory.catalog.index
    if not index.notice and index.db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
        yield _finding("index", "fail", "it is damaged", "`memory-skill index --rebuild`")
    else:
        yield _finding(
            "index",
            "fail" if index.notice else "ok",
            "in memory only" if index.notice else str(index.path),
            index.notice,
        )
    retry = "`echo [] | memory-skill capture` retries them; add --flush to use the rules."
    yield (
        _finding("queue", "note", f"{stats.queued} turns wait for the model", retry)
        if stats.queued
        else _finding("queue", "ok", "empty")
    )


def _models(memory: Memory) -> Iterator[Json]:
    settings = memory.catalog.workspace.settings
    try:
        if model := chat_model(memory.catalog):
            list_in(ask(model, 'Answer with this JSON and nothing else: {"memories": []}', "Go."), "memories")
        yield _finding("model", "ok", f"{settings.llm_model} answers" if model else "none; the gate uses rules")
    except MemorySkillError as error:
        yield _finding(
            "model", "fail", str(error), "Check llm_model, llm_base_url and llm_api_key with `memory-skill config`."
        )
    try:
        if embedder := embedder_of(memory.catalog):
            embedder.embed(["ready"])
        vectors = memory.index().vectors
        yield _finding(
            "embedder",
            "ok",
            "none; recall uses words" if vectors is None else f"{settings.embedder}, {vectors:,} vectors",
        )
    except MemorySkillError as error:
        yield _finding("embedder", "fail", str(error), "Mend that, or run `memory-skill config embedder none`.")


def _hosts(memory: Memory) -> Iterator[Json]:
    for host in HOSTS:
        for root in (memory.root, None):
            # The hooks' file, or OpenClaw's config: we are installed if removing us would change it.
            path, (add, remove) = next(
                (path, edits) for path, edits in steps_for(host, root) if not isinstance(edits, bytes)
            )
            command = f"`memory-skill install {host}{'' if root else ' --global'}`"
            data = path.read_bytes() if path.is_file() else b""
            try:
                if b"memory" not in data or edited(path, data, remove) == data:
                    continue
                current = host == "openclaw" or edited(path, data, add) == data
            except MemorySkillError as error:
                yield _finding("hooks", "fail", str(error), f"Mend the file, then run {command}.")
                break
            fired = status.fired_file(host)
            if not current:
                yield _finding("hooks", "fail", f"{host}: incomplete, or for another Python", command)
            elif fired.exists():
                yield _finding(
                    "hooks",
                    "ok",
                    f"{host}: last fired {time.strftime('%Y-%m-%d %H:%M', time.localtime(fired.stat().st_mtime))}",
                )
            else:
                yield _finding("hooks", "note", f"{host}: installed, but never fired", NEXT_STEPS[host])
            break


def _errors() -> Json:
    since = f"{datetime.now() - timedelta(1):%Y-%m-%d %H:%M}"
    lines = log_path().read_text("utf-8", "replace").splitlines() if log_path().exists() else []
    if recent := [line for line in lines if line[23:30] == " ERROR " and line >= since]:
        return _finding(
            "errors",
            "note",
            f"{len(recent)} in the last day, lately: {shorten(recent[-1][30:], 140)}",
            f"Read {log_path()}.",
        )
    return _finding("errors", "ok", "none in the last day")


def examine(memory: Memory) -> Result:
    hosts = list(_hosts(memory)) or [_finding("hooks", "note", "no host is connected", "`memory-skill install HOST`")]
    checks = [*_storage(memory), *_models(memory), *hosts, _errors()]
    return Result(checks=checks, problems=[check for check in checks if check["status"] == "fail"])
