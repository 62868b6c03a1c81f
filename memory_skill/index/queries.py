"""The entries that one caller may see, and the way to change them. Every operation starts from a Catalog."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from ..core.entry import Entry, Problem
from ..core.errors import InvalidInput, NotFound
from ..storage.workspace import Workspace
from .database import ENTRY_COLUMNS, Index, entry_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..models.chat import ChatModel
    from ..models.embedding import Embedder
    from ..storage.transaction import Transaction

PRESENT = "NOT shadow AND state NOT IN ('forgotten', 'merged')"
"""SQL for entries that can be listed and found, as history at least."""
LIVE = "NOT shadow AND state = '' AND replaced_by IS NULL AND (expires IS NULL OR expires >= :today)"
"""SQL for entries that hold today."""
MERGED_INTO = "id IN (SELECT source FROM links WHERE relation = 'into' AND target = :id)"
"""SQL for entries that were merged into the one with `:id`."""


class Catalog:
    def __init__(
        self, workspace: Workspace, audience: str = "owner", clock: Callable[[], datetime] = datetime.now
    ) -> None:
        self.workspace = workspace
        self.index = Index(workspace)
        self.shared = audience == "shared"
        self.clock = clock
        self.author: dict[str, str] = {}
        """Metadata for every entry that this caller stores."""
        self.chat_model: ChatModel | None = None
        self.embedder: Embedder | None = None
        self.confined = False
        """Set for a remote caller, who may not reach other projects."""
        self.unattended = False
        """Set by agents' edges: a space that they create stays out of git until the user runs `init`."""
        self.notices: list[str] = []
        self.commits = 0
        self.command = ""
        """Names the running operation, whose changes `undo` reverses together."""
        self.today = clock().date().isoformat()

    def refresh(self) -> None:
        self.today = self.clock().date().isoformat()
        self.workspace.refresh()
        self.index.refresh()
        if self.index.notice:
            self.notify(self.index.notice)

    @property
    def has_embedder(self) -> bool:
        return self.embedder is not None or self.workspace.settings.embedder != "none"

    def notify(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)

    def require_owner(self, what: str) -> None:
        if self.shared:
            raise InvalidInput(f"{what} is not available in a shared conversation. Ask the owner to do it in private.")

    def require_local(self, what: str) -> None:
        self.require_owner(what)
        if self.confined:
            raise InvalidInput(f"{what} reaches beyond this token's spaces. Run it on the server's command line.")

    def rows(self, columns: str, where: str, tail: str = "", **values: object) -> list[Any]:
        """Rows of visible entries. SQL is always the program's own; what users wrote goes in `values`."""
        audience = " AND shareable" if self.shared else ""
        sql = f"SELECT {columns} FROM entries WHERE ({where}){audience} {tail}"
        return self.index.db.execute(sql, {"today": self.today, **values}).fetchall()

    def count(self, where: str, **values: object) -> int:
        return int(self.rows("count(*)", where, "", **values)[0][0])

    def select(self, where: str, tail: str = "ORDER BY path, line", **values: object) -> list[Entry]:
        return [self.settle(entry_from(row)) for row in self.rows(ENTRY_COLUMNS, where, tail, **values)]

    def settle(self, entry: Entry) -> Entry:
        """Fill in the state that depends on other entries and on the date."""
        if not entry.state:
            if entry.replaced_by:
                entry.state = "superseded"
            elif entry.meta.get("expires", self.today) < self.today:
                entry.state = "expired"
        return entry

    def copies(self, entry_id: str) -> list[Entry]:
        """Every line with this id, the one that stands for it first."""
        return self.select("id = :id", "ORDER BY precedence, path, line", id=entry_id)

    def find(self, entry_id: str) -> Entry | None:
        """An entry by id. The id of a merged entry leads to what it was merged into."""
        for _ in range(20):
            entry = next(iter(self.select("id = :id AND NOT shadow", "", id=entry_id)), None)
            if entry is None or entry.state != "merged":
                return entry if entry and entry.state != "forgotten" else None
            entry_id = entry.meta.get("into", "")
        return None

    def get(self, entry_id: object) -> Entry:
        wanted = str(entry_id)[:80].encode(errors="replace").decode().strip().strip("[]").removeprefix("id:")
        if entry := self.find(wanted):
            return entry
        raise NotFound(f"No memory has the id {wanted!r}. Ids are shown by `recall` and `list`.")

    def many(self, entry_ids: Sequence[str]) -> list[Entry]:
        return [entry for entry_id in entry_ids if (entry := self.find(entry_id))]

    def problems(self) -> list[Problem]:
        if self.shared:
            return []
        sql = "SELECT * FROM problems ORDER BY path, line"
        rows = self.index.db.execute(sql) if self.index.totals.get("problems") else ()
        return self.workspace.config_problems + [Problem(*row) for row in rows]

    @contextmanager
    def change(self, action: str, undoable: bool = True) -> Iterator[Transaction]:
        """Lock, look at the files as they are now, and save what the block drafts, all or nothing."""
        from ..storage.transaction import Transaction

        with self.workspace.write_lock():
            self.refresh()
            transaction = Transaction(self.workspace, action, self.command)
            is_new = not self.workspace.project.exists
            # OpenClaw keeps its own logs in the same folder, and hiding those from git is not for us to decide.
            hides = self.unattended and is_new and self.workspace.project.layout != "openclaw"
            yield transaction
            if hides and any(draft.scope == "project" for draft in transaction.changed):
                transaction.ignore_in_git(self.workspace.project.folder)
            paths = transaction.commit(undoable)
            self.commits += bool(paths)
            if paths and is_new:
                self.workspace.reload()
            if paths and self.workspace.settings.git_commit:
                from ..storage.git import commit_quietly

                if failure := commit_quietly(self.workspace, paths, transaction.summary or action):
                    self.notify(failure)
