"""Enough of Telegram's Bot API, on loopback, for people to send OpenClaw direct messages."""

import itertools
import json
import queue
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_BOT = {"id": 1, "is_bot": True, "first_name": "Bot", "username": "scratch_bot"}


class Telegram(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.updates, self.numbers, self.replies = queue.Queue(), itertools.count(1), []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def message(self, chat, sender, text):
        fields = {"message_id": next(self.numbers), "date": int(time.time()), "text": text}
        return fields | {"chat": {"id": chat, "type": "private"}, "from": sender}

    def send(self, sender, text):
        message = self.message(sender, {"id": sender, "is_bot": False, "first_name": f"Sender {sender}"}, text)
        self.updates.put({"update_id": message["message_id"], "message": message})

    def answer(self, method, request):
        if method == "getUpdates":
            with suppress(queue.Empty):
                return [self.updates.get(timeout=1)]
            return []
        if method in ("sendMessage", "editMessageText"):
            self.replies.append(request["text"])
            return self.message(int(request["chat_id"]), _BOT, request["text"])
        return {"getMe": _BOT, "getWebhookInfo": {"url": ""}}.get(method, True)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        body = json.dumps({"ok": True, "result": self.server.answer(self.path.rpartition("/")[2], request)}).encode()
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass
