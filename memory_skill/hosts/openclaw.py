"""What the OpenClaw plugin does on each of the host's events."""

import os
import threading
from pathlib import Path

from ..core.entry import digest
from ..core.errors import InvalidInput
from ..core.hosts import OPENCLAW, WITH_RESULT
from ..core.results import Json, plain
from ..core.transcripts import message_in
from ..core.turns import read_turns
from ..core.validation import choice
from ..memory import Memory
from ..models.chat import ChatModel
from ..storage import off_record
from ..storage.disk import make_private_folder
from ..storage.paths import state_folder
from ..storage.registry import known_roots
from ..toolset import HOST_TOOLS, TOOLS
from . import status
from .events import on_tool
from .openclaw_sessions import conversation_of, session_key
from .worker import start_worker

_HOST = OPENCLAW.name
_LAST_MESSAGES = 200
_SLOW_TOOLS = ("capture", "hand_over", "compact", "promote", "reflect")


def _is_shared(context: Json) -> bool:
    """A sub-agent has the audience of the chat that it works for. If that is not known, it may be a group."""
    key = str(context.get("requesterKey") or context.get("sessionKey"))
    return any(marker in key for marker in (":group:", ":channel:", ":subagent:"))


def _is_from_a_person(context: Json) -> bool:
    provenance = (context.get("inputProvenance") or {}).get("kind", "external_user")
    automated = any(marker in f":{context.get('sessionKey')}:" for marker in (":subagent:", ":cron:", ":heartbeat:"))
    return (
        context.get("trigger") not in ("heartbeat", "cron", "memory")
        and provenance == "external_user"
        and not automated
    )


class Plugin:
    def __init__(self, options: Json, model: ChatModel) -> None:
        self._options, self._model = options, model
        self._standalone = options.get("memoryMode") == "standalone"
        self._memories: dict[tuple[Path, bool], Memory] = {}
        self._history: dict[str, tuple[str, list[Json]]] = {}
        """Each session key's last conversation and its messages, since `before_compaction` brings none."""
        self._not_from_people: set[str] = set()
        self._compactions: dict[str, str] = {}
        self._turns: dict[str, tuple[Json, str]] = {}
        """Each session key's context and conversation, since a tool's result names no workspace or trigger."""

    def _root(self, context: Json) -> Path:
        if name := self._options.get("projectId"):
            known = [root for root in known_roots() if name in (root.name, str(root)) and root.is_dir()]
            if len(known) > 1:
                raise InvalidInput(
                    f"projectId {name!r} names {len(known)} projects. Give one of these paths:"
                    f" {', '.join(map(str, known))}."
                )
            own = state_folder() / "spaces" / f"{''.join(filter(str.isalnum, name))[:40]}-{digest(name, length=4)}"
            make_private_folder(root := known[0] if known else own)
            return root
        return Path(
            self._options.get("workspacePath") or context.get("workspaceDir") or "~/.openclaw/workspace"
        ).expanduser()

    def _author(self, context: Json) -> dict[str, str]:
        named = {
            "agent": self._options.get("agentId") or context.get("agentId"),
            "user": self._options.get("userId"),
            "app": self._options.get("sourceApp"),
        }
        return {key: str(value) for key, value in named.items() if value}

    def _memory(self, context: Json, own: bool = False) -> Memory:
        """A call that waits for a model gets a Memory of its `own`, so that it holds up no prompt."""
        key = (self._root(context), _is_shared(context))
        if own or key not in self._memories:
            settings = {"capture_window": size} if (size := self._options.get("captureWindowSize")) else {}
            memory = Memory(
                key[0],
                audience="shared" if key[1] else "owner",
                model=self._model if context.get("hostModel") else None,
                settings=settings,
                host=_HOST,
                unattended=True,
            )
            if own:
                return memory
            self._memories[key] = memory
        return self._memories[key]

    def _call(self, context: Json, tool: str, **arguments: object) -> Json:
        if self._standalone:
            from .remote import call_remote

            return call_remote(self._options, _is_shared(context), self._author(context), tool, arguments)
        memory = self._memory(context, own=tool in _SLOW_TOOLS)
        return (TOOLS | HOST_TOOLS)[tool].call(memory.written_by(self._author(context)), arguments)

    def prompt(self, context: Json, event: Json) -> Json:
        status.note_fired(_HOST)
        self._turns.pop(key := session_key(context), None)
        is_sub_agent = ":subagent:" in key and not self._standalone
        is_wanted = is_sub_agent or _is_from_a_person(context)
        if not is_wanted or off_record.switched_off(conversation := conversation_of(context)):
            return {}
        # After a compaction the model has lost what it was given, so for recall this is a new conversation.
        options, conversation = self._options, conversation + self._compactions.get(conversation, "")
        self._turns[key] = (context, conversation)
        identity, recent = options.get("autoAwaken", True), options.get("autoOrient", True)
        if is_sub_agent:
            rules = self._memory(context).standing_rules(conversation=conversation).text if recent else ""
            return {"appendSystemContext": rules} if rules else {}
        prompt = str(event.get("currentUserMessage") or event.get("prompt") or "")
        tuning = {"top_k": options.get("topK"), "threshold": options.get("threshold")}
        recalled: Json = {}
        if self._standalone:
            standing = self._call(context, "orient", conversation=conversation, identity=identity, recent=recent)
            if options.get("autoRecall", True):
                recalled = self._call(context, "recall_for_prompt", prompt=prompt, conversation=conversation, **tuning)
        else:
            memory = self._memory(context)
            # The host keeps MEMORY.md out of group chats.
            folder = Path(context.get("workspaceDir") or memory.root)
            injected = {} if _is_shared(context) else memory.injected_by(_HOST, folder)
            standing = memory.orient(conversation, identity, recent, injected=injected)
            if options.get("autoRecall", True):
                close = self._similarities(memory, prompt)
                recalled = memory.recall_for_prompt(prompt, conversation, **tuning, similarities=close)
        texts = {"appendSystemContext": standing.get("text"), "prependContext": recalled.get("text")}
        return {key: text for key, text in texts.items() if text}

    def tool_result(self, context: Json, event: Json) -> Json:
        context, conversation = self._turns.get(session_key(context), ({}, ""))
        if not conversation or self._standalone or not self._options.get("autoRecall", True):
            return {}
        return {
            "text": on_tool(self._memory(context), WITH_RESULT, event, {"host": _HOST, "conversation": conversation})
        }

    @staticmethod
    def _similarities(memory: Memory, prompt: str) -> dict[str, float]:
        """From the vectors that exist. The rest are computed after the turn."""
        if not memory.has_embedder():
            return {}
        found: dict[str, float] = {}
        own = Memory(memory.root, host=_HOST)
        thread = threading.Thread(target=lambda: found.update(own.similarities(prompt)), daemon=True)
        thread.start()
        thread.join(1)
        return dict(found)

    def _spoken(self, context: Json, event: Json) -> list[Json]:
        """Redacted messages, less the turns that no person started. A heartbeat shares the main session's history."""
        rows = [row for row in event.get("messages") or () if isinstance(row, dict)]
        messages, skipping = [], False
        last_prompt = max((n for n, row in enumerate(rows) if row.get("role") == "user"), default=-1)
        for n, row in enumerate(rows):
            message = message_in(row)
            if row.get("role") == "user":
                key = digest(message and message["content"])
                if n == last_prompt and not _is_from_a_person(context):
                    self._not_from_people.add(key)
                kind = (row.get("provenance") or {}).get("kind", "external_user")
                skipping = key in self._not_from_people or kind != "external_user" or "HEARTBEAT" in str(message)
            messages += [message] if message and not skipping else []
        return [{"role": turn.role, "content": turn.text} for turn in read_turns(messages[-_LAST_MESSAGES:])]

    def _captures(self, context: Json, conversation: str) -> bool:
        if self._standalone and off_record.is_marked(conversation):
            return False  # the server cannot see the mark
        allowed = self._standalone or self._memory(context, own=True).settings().auto_capture
        return bool(self._options.get("autoCapture", True)) and allowed

    def turn_end(self, context: Json, event: Json) -> Json:
        messages = self._spoken(context, event)
        if not _is_from_a_person(context) or off_record.switched_off(conversation := conversation_of(context)):
            return {}
        self._history[session_key(context)] = (conversation, messages)
        if not self._captures(context, conversation):
            return {}
        window = messages[-self._options.get("captureWindowSize", 6) :]
        result = self._call(context, "capture", messages=window, conversation=conversation)
        if not self._standalone and ((memory := self._memory(context)).has_embedder() or memory.upkeep_is_due()):
            start_worker({"root": str(memory.root), "host": _HOST, "upkeep_only": True})
        return result

    def flush(self, context: Json, event: Json) -> Json:
        conversation = conversation_of(context, ending=bool(event.get("reset")))
        if off_record.switched_off(conversation):
            return {}
        self._compactions[conversation] = os.urandom(4).hex()
        last, history = self._history.pop(session_key(context), ("", []))
        messages = self._spoken(context, event) or (history if last == conversation else [])
        if not messages or not _is_from_a_person(context) or not self._captures(context, conversation):
            return {}
        return self._call(context, "hand_over", messages=messages, conversation=conversation)

    def tool(self, context: Json, event: Json) -> Json:
        return self._call(context, choice("tool", event.get("tool"), tuple(TOOLS)), **(event.get("arguments") or {}))

    def import_memory(self, context: Json, event: Json) -> Json:
        source = Path(event.get("source") or context.get("workspaceDir") or "~/.openclaw/workspace").expanduser()
        if not self._standalone:
            return dict(plain(self._memory(context).import_from(source)))
        outcomes = [
            self._call(context, "store", content=content, source_type="import", **fields)
            for content, fields in Memory.entries_in(source)
        ]
        duplicates = sum(outcome["status"] == "duplicate" for outcome in outcomes)
        return {"source": str(source), "imported": len(outcomes) - duplicates, "duplicates": duplicates}
