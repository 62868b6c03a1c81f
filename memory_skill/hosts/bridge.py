"""The OpenClaw plugin's long-lived child: JSON lines on standard input and output.

The plugin sends {id, method, context, event} and gets {id, result} or {id, error}.
To borrow the host's model this sends {ask, messages} and gets {answer, text} or {answer, error}.
"""

import itertools
import json
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

from ..conversations.messages import as_json, last_messages, read_messages
from ..conversations.tool_calls import Calls
from ..conversations.transcripts import message_in
from ..core.entry import digest
from ..core.errors import InvalidInput, ModelError
from ..core.hosts import OPENCLAW, WITH_RESULT
from ..core.validation import choice
from ..files import records
from ..files.errorlog import explain
from ..files.paths import home, state_folder
from ..files.registry import known_roots
from ..memory import Memory
from ..messages import N_, tr
from ..models.chat import ChatModel, timeout_for
from ..results import Json, plain
from ..toolset import HOST_TOOLS, TOOLS
from . import status
from .events import on_tool, start_worker
from .openclaw_sessions import (
    SystemContext,
    conversation_of,
    guest_in,
    holds_others_notes,
    is_shared,
    note_compaction,
    own_space,
    session_key,
    since_compaction,
)

_HOST = OPENCLAW.name
_LAST_MESSAGES = 200
_SLOW_TOOLS = ("capture", "hand_over", "compact", "promote", "reflect")
_NOT_FOR_GUESTS = N_(
    "That is the owner's memory, and this sender is not the owner. Use memory_skill_recall and"
    " memory_skill_store, which hold this sender's own notes."
)
_OWNERS_RULE = N_("This call was not run, because it goes against a rule of the owner's. Ask the owner.")


def _is_from_a_person(context: Json) -> bool:
    provenance = (context.get("inputProvenance") or {}).get("kind", "external_user")
    automated = any(marker in f":{context.get('sessionKey')}:" for marker in (":subagent:", ":cron:", ":heartbeat:"))
    return (
        context.get("trigger") not in ("heartbeat", "cron", "memory")
        and provenance == "external_user"
        and not automated
    )


def _workspace(context: Json) -> Path:
    return Path(context.get("workspaceDir") or "~/.openclaw/workspace").expanduser()


class Plugin:
    """Answers the plugin's requests. Each public method is one of the bridge's."""

    def __init__(self, options: Json, model: ChatModel) -> None:
        self._options, self._model = options, model
        self._memories: dict[tuple[Path, bool], Memory] = {}
        self._history: dict[str, tuple[str, dict[str, list[Json]]]] = {}
        """Each session key's last conversation and its messages, since `before_compaction` brings none."""
        self._not_from_people: set[str] = set()
        self._speakers: dict[tuple[str, str], str] = {}
        self._turns: dict[str, tuple[Json, str]] = {}
        """Each session key's context and conversation, since a tool's result names no workspace or trigger."""

    def _guest(self, context: Json) -> str:
        return str(context["guest"]) if "guest" in context else guest_in(context, self._options.get("owners"))

    def _is_remote(self, context: Json) -> bool:
        """Whether this sender's memory is on a server. A guest's never is, since a server has no space for them."""
        return self._options.get("memoryMode") == "standalone" and not self._guest(context)

    def _root(self, context: Json) -> Path:
        if guest := self._guest(context):
            key = session_key(context)
            agent = key.split(":")[1] if key.startswith("agent:") else ""
            return own_space("senders", f"{agent} {guest}")
        if name := self._options.get("projectId"):
            known = [root for root in known_roots() if name in (root.name, str(root)) and root.is_dir()]
            if len(known) > 1:
                message = N_("projectId {!r} names {} projects. Give one of these paths: {}.")
                raise InvalidInput(tr(message, name, len(known), ", ".join(map(str, known))))
            return known[0] if known else own_space("spaces", name)
        return Path(self._options.get("workspacePath") or _workspace(context)).expanduser()

    def _author(self, context: Json) -> dict[str, str]:
        named = {
            "agent": self._options.get("agentId") or context.get("agentId"),
            "user": self._guest(context) or self._options.get("userId"),
            "app": self._options.get("sourceApp"),
        }
        return {key: str(value) for key, value in named.items() if value}

    def _memory(self, context: Json, own: bool = False) -> Memory:
        """The sender's Memory. A call that waits for a model gets one of its `own`, so that it holds up no prompt."""
        key = (self._root(context), is_shared(context))
        if own or key not in self._memories:
            settings = {"capture_window": size} if (size := self._options.get("captureWindowSize")) else {}
            memory = Memory(
                key[0],
                audience="shared" if key[1] else "owner",
                model=self._model if context.get("hostModel") else None,
                settings=settings,
                host=_HOST,
                unattended=True,
                with_global=not self._guest(context),
                confined=bool(self._guest(context)),
            )
            if own:
                return memory
            self._memories[key] = memory
        return self._memories[key]

    def _call(self, context: Json, tool: str, /, **arguments: object) -> Json:
        if self._is_remote(context):
            from .remote import call_remote

            return call_remote(self._options, is_shared(context), self._author(context), tool, arguments)
        memory = self._memory(context, own=tool in _SLOW_TOOLS)
        if context.get("automatic"):
            memory = memory.in_background()
        return (TOOLS | HOST_TOOLS)[tool].call(memory.written_by(self._author(context)), arguments)

    def _system_context(self, context: Json) -> SystemContext:
        identity, recent = self._options.get("autoAwaken", True), self._options.get("autoOrient", True)

        def make(conversation: str) -> str:
            if self._is_remote(context):
                made = self._call(context, "orient", conversation=conversation, identity=identity, recent=recent)
                return str(made.get("text", ""))
            memory = self._memory(context)
            if ":subagent:" in session_key(context):
                return memory.standing_rules(conversation=conversation).text if recent else ""
            # The host keeps MEMORY.md out of group chats.
            folder = Path(context.get("workspaceDir") or memory.root)
            injected = {} if is_shared(context) else memory.injected_by(_HOST, folder)
            return memory.orient(conversation, identity, recent, injected=injected).text

        remote_state = state_folder() / "state" / "remote"
        state = remote_state if self._is_remote(context) else self._memory(context).locations().state
        session = f"{session_key(context)} {identity} {recent}"
        return SystemContext(Path(state), session, make, lambda wanted: self._call(context, "fetch", memory_id=wanted))

    def _recalled(self, context: Json, prompt: str, conversation: str) -> str:
        tuning = {"top_k": self._options.get("topK"), "threshold": self._options.get("threshold")}
        may_leave = not Memory.is_unrecorded(conversation_of(context), prompt)  # for a server or an embedder
        if self._is_remote(context):
            if not may_leave:
                return ""
            recalled = self._call(context, "recall_for_prompt", prompt=prompt, conversation=conversation, **tuning)
            return str(recalled.get("text", ""))
        close = self._similarities(context, prompt) if may_leave else {}
        return self._memory(context).recall_for_prompt(prompt, conversation, **tuning, similarities=close).text

    def prompt(self, context: Json, event: Json) -> Json:
        status.note_fired(_HOST)
        key, conversation = session_key(context), conversation_of(context)
        self._turns.pop(key, None)
        if records.switched_off(conversation):
            return {}
        context = context | {"guest": self._guest(context)}
        conversation = since_compaction(context, conversation)
        is_wanted = _is_from_a_person(context) or (":subagent:" in key and not self._is_remote(context))
        if is_wanted:
            self._turns[key] = (context, conversation)
        # A heartbeat in the middle of a conversation must not change its system context either.
        texts = {"appendSystemContext": self._system_context(context).text(conversation, may_begin=is_wanted)}
        if _is_from_a_person(context) and self._options.get("autoRecall", True):
            prompt = str(event.get("currentUserMessage") or event.get("prompt") or "")
            texts["prependContext"] = self._recalled(context, prompt, conversation)
        return {key: text for key, text in texts.items() if text}

    def withheld(self, context: Json, event: Json) -> Json:
        """Which of the files that the host would open are kept from this sender, and why."""
        if not (guest := self._guest(context)):
            return {}
        workspace = _workspace(context)
        roots = [workspace, self._root(context | {"guest": ""}), home()]
        return {
            "files": [path for path in event["files"] if holds_others_notes(path, workspace, roots)],
            "reason": tr(_NOT_FOR_GUESTS),
            "notice": tr("{} has a separate memory. If that is you, add the id to commands.ownerAllowFrom.", guest),
        }

    def before_call(self, context: Json, event: Json) -> Json:
        """The reason for which a guard holds a call. The owner's hold for everyone, but only the owner reads them."""
        known, conversation = self._turns.get(session_key(context)) or (context, conversation_of(context))
        if records.switched_off(conversation):
            return {}
        is_others = is_shared(known) or bool(self._guest(known))
        owner = {key: known.get(key) for key in ("workspaceDir", "agentId")} | {"guest": ""} if is_others else known
        call = {
            "tool": event.get("tool_name"),
            "arguments": event.get("tool_input") or {},
            "conversation": conversation,
        }
        held = self._call(owner, "hold", **call, folder=str(_workspace(known)))
        return {"reason": tr(_OWNERS_RULE) if is_others else held["text"]} if held.get("text") else {}

    def tool_result(self, context: Json, event: Json) -> Json:
        context, conversation = self._turns.get(session_key(context), ({}, ""))
        if not conversation or self._is_remote(context) or not self._options.get("autoRecall", True):
            return {}
        job = {"host": _HOST, "conversation": conversation}
        return {"text": on_tool(self._memory(context), WITH_RESULT, event, job)}

    def _similarities(self, context: Json, prompt: str) -> dict[str, float]:
        """The prompt's cosines with the vectors that exist, or none if they take over a second."""
        if not (memory := self._memory(context)).has_embedder():
            return {}
        found: dict[str, float] = {}
        own = Memory(memory.root, host=_HOST, with_global=not self._guest(context))
        thread = threading.Thread(target=lambda: found.update(own.similarities(prompt)), daemon=True)
        thread.start()
        thread.join(1)
        return dict(found)

    def _speaker(self, context: Json, row: Json, text: str, is_latest: bool) -> str:
        """The guest who wrote a message. Under `dmScope: main` one history holds everybody's."""
        noted, key = row.get("__openclaw") or {}, (session_key(context), text)
        if noted.get("senderId"):
            channel = (noted.get("transport") or {}).get("channel") or context.get("channel")
            return self._guest(context | {"senderId": noted["senderId"], "channel": channel})
        if is_latest and context.get("senderId"):
            self._speakers[key] = self._guest(context)
        return self._speakers.get(key) or self._guest(context | {"senderId": ""})

    def _spoken(self, context: Json, event: Json) -> dict[str, list[Json]]:
        """Redacted messages by guest, less the turns that no person started, such as a heartbeat's."""
        rows = [row for row in event.get("messages") or () if isinstance(row, dict)]
        messages: dict[str, list[Json]] = {}
        speaker, skipping, calls = self._guest(context | {"senderId": ""}), False, Calls()
        last_prompt = max((n for n, row in enumerate(rows) if row.get("role") == "user"), default=-1)
        for n, row in enumerate(rows):
            message = message_in(row)
            if row.get("role") == "user":
                key = digest(message and message["content"])
                if n == last_prompt and not _is_from_a_person(context):
                    self._not_from_people.add(key)
                kind = (row.get("provenance") or {}).get("kind", "external_user")
                skipping = key in self._not_from_people or kind != "external_user" or "HEARTBEAT" in str(message)
                speaker = self._speaker(context, row, key, n == last_prompt)
            if message and not skipping:
                messages[speaker] = [*messages.pop(speaker, ()), message]  # the latest speaker comes last
            if (steps := calls.steps_in(row)) and speaker in messages and not skipping:
                messages[speaker][-1].setdefault("work", []).extend(steps)
        return {guest: as_json(read_messages(last_messages(own, _LAST_MESSAGES))) for guest, own in messages.items()}

    def _captures(self, context: Json, conversation: str) -> bool:
        if self._is_remote(context) and records.is_off_record(conversation):
            return False  # the server cannot see the mark
        allowed = self._is_remote(context) or self._memory(context, own=True).settings().auto_capture
        return bool(self._options.get("autoCapture", True)) and allowed

    def _tidy(self, context: Json) -> None:
        memory = self._memory(context | {"hostModel": False}, own=True)
        memory.upkeep()
        memory.index()

    def _study(self, context: Json) -> None:
        with self._memory(context, own=True) as memory:
            memory.study_if_due()
            for notice in memory.notices():
                status.note_failure(notice, "worker")

    def turn_end(self, context: Json, event: Json) -> Json:
        spoken = self._spoken(context, event)
        if not _is_from_a_person(context) or records.switched_off(conversation := conversation_of(context)):
            return {}
        self._history[session_key(context)] = (conversation, spoken)
        guest = next(reversed(spoken), self._guest(context))
        context = context | {"guest": guest}
        if not self._captures(context, conversation):
            return {}
        window = spoken.get(guest, [])[-self._options.get("captureWindowSize", 6) :]
        result = self._call(context | {"automatic": True}, "capture", messages=window, conversation=conversation)
        if self._is_remote(context):
            return result
        if context.get("hostModel") and not guest:
            threading.Thread(target=self._study, args=(context,), daemon=True).start()
        memory = self._memory(context | {"hostModel": False}, own=True)
        if memory.has_embedder() or memory.upkeep_is_due():
            if guest:  # a worker would open the owner's global space beside theirs
                threading.Thread(target=self._tidy, args=(context,), daemon=True).start()
            else:
                start_worker({"root": str(memory.root), "host": _HOST, "upkeep_only": True})
        return result

    def flush(self, context: Json, event: Json) -> Json:
        conversation = conversation_of(context, ending=bool(event.get("reset")))
        if records.switched_off(conversation):
            return {}
        note_compaction(context)
        last, history = self._history.pop(session_key(context), ("", {}))
        result: Json = {}
        for guest, messages in (self._spoken(context, event) or (history if last == conversation else {})).items():
            theirs = context | {"guest": guest, "automatic": True}
            if messages and _is_from_a_person(context) and self._captures(theirs, conversation):
                result = self._call(theirs, "hand_over", messages=messages, conversation=conversation)
        return result

    def tool(self, context: Json, event: Json) -> Json:
        name = choice("tool", event.get("tool"), tuple(TOOLS))
        if refusal := Memory.refusal_to_record(name, conversation_of(context)):
            raise InvalidInput(refusal)
        return self._call(context, name, **(event.get("arguments") or {}))

    def import_memory(self, context: Json, event: Json) -> Json:
        source = Path(event.get("source") or _workspace(context)).expanduser()
        if not self._is_remote(context):
            return dict(plain(self._memory(context).import_from(source)))
        outcomes = [
            self._call(context, "store", content=content, source_type="import", **fields)
            for content, fields in Memory.entries_in(source)
        ]
        duplicates = sum(outcome["status"] == "duplicate" for outcome in outcomes)
        return {"source": str(source), "imported": len(outcomes) - duplicates, "duplicates": duplicates}


_MODEL_SECONDS = 20
_METHODS = ("prompt", "before_call", "tool_result", "turn_end", "flush", "tool", "withheld", "import_memory")


class Bridge:
    def __init__(self, hello: Json) -> None:
        self._writing = threading.Lock()
        self._numbers = itertools.count(1)
        self._answers: dict[int, Future[Json]] = {}
        self._plugin = Plugin(hello.get("options") or {}, self._ask_host)

    def _send(self, message: Json) -> None:
        with self._writing:
            print(json.dumps(message), flush=True)

    def _ask_host(self, messages: list[dict[str, str]]) -> str:
        number = next(self._numbers)
        self._answers[number], seconds = Future(), timeout_for(messages, _MODEL_SECONDS)
        try:
            self._send({"ask": number, "messages": messages})
            answer = self._answers[number].result(seconds)
        except TimeoutError:
            answer = {"error": tr("no answer within {} s", round(seconds))}
        finally:
            del self._answers[number]
        if "error" in answer:
            raise ModelError(tr("the host's model failed ({})", str(answer["error"])[:200]))
        return str(answer.get("text") or "")

    def _serve(self, request: Json) -> None:
        try:
            method = getattr(self._plugin, choice("method", request.get("method"), _METHODS))
            result = method(request.get("context") or {}, request.get("event") or {})
            self._send({"id": request["id"], "result": result})
        except Exception as error:
            self._send({"id": request["id"], "error": explain(f"openclaw {request.get('method')}", error)})

    def receive(self, message: Json) -> None:
        if "answer" not in message:
            threading.Thread(target=self._serve, args=(message,)).start()
        elif waiting := self._answers.get(message["answer"]):
            waiting.set_result(message)


def main() -> None:
    lines = (json.loads(line) for line in sys.stdin.buffer)
    bridge = Bridge(next(lines, {}))
    for message in lines:
        bridge.receive(message)


if __name__ == "__main__":
    main()
