"""The table of commands. Flags come from the operations' signatures; this adds what only a terminal needs."""

from ..messages import N_, tr


class Command:
    def __init__(
        self, name: str, positional: str = "", example: str = "", method: str | None = None, summary: str = ""
    ) -> None:
        self.name = name
        self.method = "" if summary else method or name
        """The method of Memory that it calls. Without one, it has a function of its own in `standalone`."""
        self.positional = positional.split()
        self._example = example
        self.summary = summary

    @property
    def example(self) -> str:
        return f"memory-skill {self.name} {tr(self._example)}".strip()


GROUPS = {
    N_("Everyday"): (
        Command("init", example="demo --example", summary=N_("Create a project's memory folder, or put it under git.")),
        Command("load", example="--budget 2000"),
        Command("store", "content", N_('"Use poetry, not pip" --keywords "package manager"')),
        Command("capture", example="< messages.json"),
        Command("recall", "query", N_('"what did we decide about the cache last week" --explain')),
        Command("search", "query", N_('"slow start-up"')),
        Command("fetch", "memory_id", "k3x9q2ab"),
        Command("list", example="--date 2026-03"),
        Command("update", "memory_id content", "k3x9q2ab --importance 0.9 --pinned"),
        Command("forget", "memory_id", "k3x9q2ab"),
    ),
    N_("Upkeep"): (
        Command("drafts"),
        Command("judge", example="< verdicts.json"),
        Command("compact", example="--apply"),
        Command("promote", "memory_id"),
        Command("review", "action ids", "accept p3k9x2a"),
        Command("undo", "change_id"),
        Command("restore"),
        Command("history", "memory_id", "k3x9q2ab"),
        Command("sync", example="--remote origin"),
        Command("import", "source", "~/.openclaw/workspace", "import_from"),
        Command("check"),
        Command("stats"),
        Command("projects"),
        Command("report", example="--output memory.html"),
    ),
    N_("Relations and hand-overs"): (
        Command("connect", "from_memory_id to_memory_id relationship_type", "k3x9q2ab m7p2w4cd causes"),
        Command("disconnect", "from_memory_id to_memory_id", "k3x9q2ab m7p2w4cd"),
        Command("explore", "start_memory_id", "k3x9q2ab --mermaid"),
        Command("reflect", example="--time-window month"),
        Command("awaken"),
        Command(
            "context save", "name", N_('cache-work --description "Valkey is in; the TTLs are not"'), "save_context"
        ),
        Command("context restore", "name", "cache-work", "restore_context"),
        Command("context list", method="list_contexts"),
        Command("artifact save", "path content", "/logs/build.txt --file build.log", "save_artifact"),
        Command("artifact retrieve", "path", "/logs/build.txt", "retrieve_artifact"),
        Command("artifact delete", "path", "/logs/build.txt", "delete_artifact"),
        Command("artifact list", "prefix", method="list_artifacts"),
    ),
    N_("Hosts and set-up"): (
        Command(
            "install", example="claude-code", summary=N_("Put the skill, hooks and MCP entry in place for a host.")
        ),
        Command("uninstall", example="claude-code", summary=N_("Remove what install added.")),
        Command("doctor", summary=N_("Check the whole chain, and name each fix.")),
        Command(
            "hook",
            example="claude-code < event.json",
            summary=N_("Answer a host's event, given as JSON on standard input."),
        ),
        Command("mcp", example="--tools core", summary=N_("Serve the tools over MCP.")),
        Command(
            "token", example="create laptop --read-only", summary=N_("Create, list or revoke tokens for `mcp --http`.")
        ),
        Command("watch", summary=N_("Keep the index and vectors warm, and answer hooks' semantic queries.")),
        Command("index", example="--rebuild"),
        Command(
            "config", example="embedder local", summary=N_("Show the settings, or set one in the user's config.yaml.")
        ),
        Command("completion", example="bash", summary=N_("Print a shell completion script.")),
    ),
}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}
