"""A scripted model on loopback that speaks the wire formats of the real agent clients."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    tool: str
    arguments: dict | str
    """Codex's `apply_patch` takes plain text."""
    namespace: str | None = None
    tokens: int = 10
    """How long the request is said to have been. A client compacts when that nears its model's limit."""


class Refusal(NamedTuple):
    status: int
    message: str


def strings_in(value):
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


def text_in(value):
    return "\n".join(strings_in(value))


def tools_in(value):
    """Codex lists some tools among the messages, and Gemini sends an empty list of declarations."""
    if isinstance(value, list):
        return [tool for item in value for tool in tools_in(item)]
    if not isinstance(value, dict):
        return []
    own = [tool for tool in value.get("tools") or () if tool != {"functionDeclarations": []}]
    return own + tools_in(list(value.values()))


def is_gate(request):
    return '"memories"' in text_in(request)


def turns_in(request):
    """A judge's request without `agreed`, which has the lines of the project's instruction files."""
    return re.sub(r'"agreed": \[.*?\], "earlier"', "", text_in(request))


def verdict(words):
    """A judge's memory that keeps the user's words as they are."""
    return {"content": words, "type": "convention", "quote": words, "personal": False}


class HostModel(ThreadingHTTPServer):
    """`script` takes a request and gives text, a Call or a Refusal."""

    daemon_threads = True

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.headers = script, [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def _tokens(reply):
    return reply.tokens if isinstance(reply, Call) else 10


def _responses(reply, name):
    if isinstance(reply, Call) and isinstance(reply.arguments, str):
        item = {"type": "custom_tool_call", "call_id": name, "name": reply.tool, "input": reply.arguments}
    elif isinstance(reply, Call):
        item = {"type": "function_call", "call_id": name, "name": reply.tool, "namespace": reply.namespace}
        item["arguments"] = json.dumps(reply.arguments)
    else:
        item = {"type": "message", "id": name, "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    usage = {"input_tokens": _tokens(reply), "output_tokens": 0, "total_tokens": _tokens(reply)}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]


def _chat(reply, name):
    delta, reason = {"role": "assistant", "content": reply}, "stop"
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        delta = {
            "role": "assistant",
            "tool_calls": [{"index": 0, "id": name, "type": "function", "function": function}],
        }
        reason = "tool_calls"
    choice = {"index": 0, "delta": delta, "finish_reason": reason}
    usage = {"prompt_tokens": _tokens(reply), "completion_tokens": 0, "total_tokens": _tokens(reply)}
    return [{"id": name, "object": "chat.completion.chunk", "choices": [choice], "usage": usage}]


def _gemini(reply, _):
    is_call = isinstance(reply, Call)
    part = {"functionCall": {"name": reply.tool, "args": reply.arguments}} if is_call else {"text": reply}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": _tokens(reply)}}]


def _messages(reply, name):
    block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    if isinstance(reply, Call):
        block, reason = {"type": "tool_use", "id": name, "name": reply.tool, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    usage = {"input_tokens": _tokens(reply), "output_tokens": 10}
    message = {"id": name, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


_WIRES = {"/responses": _responses, "/chat/completions": _chat, "enerateContent": _gemini, "/messages": _messages}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        wire = next((wire for end, wire in _WIRES.items() if self.path.partition("?")[0].endswith(end)), None)
        if not wire:
            return self._send(json.dumps({"totalTokens": 10, "input_tokens": 10}), "application/json")
        self.server.requests.append(request := json.loads(data))
        self.server.headers.append(self.headers)
        if wire is _gemini:  # which names the model in the path
            request["path"] = self.path
        if isinstance(reply := self.server.script(request), Refusal):
            error = {"error": {"code": reply.status, "message": reply.message}}
            return self._send(json.dumps(error), "application/json", reply.status)
        events = wire(reply, f"reply_{len(self.server.requests)}")
        if ":generateContent" in self.path:
            return self._send(json.dumps(events[0]), "application/json")
        names = [f"event: {event['type']}\n" if wire is _messages else "" for event in events]
        stream = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))
        return self._send(stream + "data: [DONE]\n\n" * (wire is _chat), "text/event-stream")

    def _send(self, body, kind, status=200):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
