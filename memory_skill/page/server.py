"""Serving the page on loopback: its token, the checks that keep other sites out, and stopping when idle."""

import secrets
import socket
import threading
import time
import webbrowser
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from ..core import limits
from ..core.errors import Conflict, MemorySkillError, NotFound
from ..core.validation import whole
from ..files.errorlog import explain
from ..memory import Memory
from ..messages import cause, tr, use_language
from .actions import Done, act

IDLE_SECONDS = 1800
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_GLOBAL = "global"
_KEPT_ACTIONS = 200


class Site:
    """The page as an ASGI application. Every address carries the token, since a cookie would go to other ports too."""

    def __init__(self, memory: Memory, port: int) -> None:
        self._home, self._port = memory, port
        self._memories = {str(memory.root): memory}
        self._done: dict[str, Done] = {}
        self._token, self._launch = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self._lock = threading.Lock()
        self.last_request = time.monotonic()

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self._port}/?token={self._token}"

    @property
    def launch_address(self) -> str:
        """An address that works once. Other users can read the command line with which the browser is started."""
        return f"http://127.0.0.1:{self._port}/?launch={self._launch}"

    def _url(self, here: str, view: str, **parameters: object) -> str:
        given = {key: value for key, value in {"space": here, **parameters}.items() if value}
        return f"/{view}?{urlencode(given | {'token': self._token})}"

    def _refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if host not in (f"127.0.0.1:{self._port}", f"localhost:{self._port}") or origin not in (None, f"http://{host}"):
            return PlainTextResponse(tr("This page answers only itself, on this machine."), 403)
        if self._launch and secrets.compare_digest(
            request.query_params.get("launch", "").encode(), self._launch.encode()
        ):
            self._launch = ""
            return RedirectResponse(self._url("", ""), 303)
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self._token.encode()):
            return PlainTextResponse(tr("Use the address that `memory-skill open` printed, with its token."), 403)
        return None

    def _spaces(self) -> list[tuple[str, str]]:
        """Each space's value in an address, and its name. The project in which the page was started has no value."""
        others = [(each.path, each.name) for each in self._home.projects().projects if each.layout and not each.current]
        return [("", self._home.root.name), *sorted(others, key=lambda pair: pair[1]), (_GLOBAL, tr("Global"))]

    def _memory(self, space: str) -> Memory:
        if space not in ("", _GLOBAL, *self._memories):
            if space not in dict(self._spaces()):
                raise NotFound(tr("That project is not known here. `memory-skill projects` lists them."))
            self._memories[space] = Memory(Path(space), settings={"language": self._home.settings().language})
        return self._memories.get(space, self._home)

    def _page(
        self, view: str, asked: Mapping[str, str], failure: str = "", typed: str = "", status: int = 200
    ) -> Response:
        space = asked.get("space", "")
        frame = {
            "url": partial(self._url, space), "spaces": self._spaces(), "done": self._done.get(asked.get("done", "")),
            "failure": failure, "typed": typed,
            "last": next(((key, done) for key, done in reversed(self._done.items()) if done.steps), None),
        }  # fmt: skip
        return HTMLResponse(self._memory(space).page(view, asked, frame), status)

    def _undo(self, key: str) -> Done:
        if not (done := self._done.get(key)) or not done.steps:
            raise NotFound(tr("That is undone already. Status lists the latest changes."))
        while done.steps:
            done.steps[-1]()
            done.steps.pop()
        return Done(f"{tr('Undone:')} {done.message}", entry_id=done.entry_id)

    def _act(self, memory: Memory, form: dict[str, str]) -> Done:
        action, wanted = form.get("action"), form.get("id", "")
        if action == "undo-change":
            whole = (key for key, done in self._done.items() if done.steps and (memory, wanted) in done.changes)
            if key := next(whole, None):
                return self._undo(key)
        return self._undo(wanted) if action == "undo" else act(memory, form)

    def _post(self, view: str, asked: dict[str, str], form: dict[str, str]) -> Response:
        """Carry out a form, and go back to its page. If it fails, what was typed is shown there."""
        memory = self._memory(space := asked.get("space", ""))
        try:
            done = self._act(memory, form | {"space": space})
        except MemorySkillError as error:
            done = Done("", failures=[str(error)], entry_id=form.get("id", ""))
        typed = "\n".join(filter(None, map(form.get, ("content", "commands", "paths", "texts"))))
        if done.failures and not done.message and typed:
            view = "memory" if view == "entry" else view  # its id may have changed with its words
            return self._page(view, asked | {"done": ""}, " ".join(done.failures), typed, 409)
        done.failures += memory.notices()
        key = secrets.token_hex(4)
        self._done = dict([*self._done.items(), (key, done)][-_KEPT_ACTIONS:])
        if done.message and (view, form.get("action")) in (
            ("entry", "forget"),
            ("conversation", "forget-conversation"),
        ):
            is_still_there = view == "conversation" and form["id"] != asked.get("id")
            view, asked = (view, asked) if is_still_there else ("memory" if view == "entry" else "conversations", {})
        kept = {name: value for name, value in asked.items() if name not in ("token", "edit", "space")}
        return RedirectResponse(
            self._url(space, view, **kept | {"done": key}) + f"#{done.entry_id}" * bool(done.entry_id), 303
        )

    def _answer(self, request: Request, body: bytes) -> Response:
        view, asked = request.url.path.strip("/"), dict(request.query_params)
        with self._lock:
            use_language(self._home.settings().language)
            try:
                if request.method == "POST":
                    return self._post(view or "review", asked, dict(parse_qsl(body.decode(errors="replace"), True)))
                if view == "stamp":
                    return PlainTextResponse(self._memory(asked.get("space", "")).stamp())
                return self._page(view or "review", asked)
            except Exception as error:
                message, status = explain("page", error), 404 if isinstance(error, NotFound) else 400
                try:
                    return self._page("failure", {"space": asked.get("space", "")}, message, status=status)
                except MemorySkillError:
                    return PlainTextResponse(message, status)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        response = self._refusal(request)
        if response is None:
            self.last_request, size = time.monotonic(), request.headers.get("content-length", "0")
            if request.method not in ("GET", "HEAD", "POST") or not size.isdecimal() or int(size) > limits.MEGABYTE:
                response = PlainTextResponse(tr("That is more than the page takes. Shorten it."), 400)
            else:
                response = await run_in_threadpool(self._answer, request, await request.body())
        response.headers.update(_HEADERS)
        await response(scope, receive, send)


def _stop_when_idle(site: Site, server: uvicorn.Server) -> None:
    while (left := site.last_request + IDLE_SECONDS - time.monotonic()) > 0:
        time.sleep(min(left, 60))
    server.should_exit = True


def serve(memory: Memory, port: int, opens_browser: bool, announce: Callable[[str], None]) -> None:
    """Serve until the user stops it, or nobody has asked for a page for half an hour."""
    try:
        listener = socket.create_server(("127.0.0.1", whole("port", port, 0, 65535)))
    except OSError as error:
        raise Conflict(
            tr("Cannot listen on {}:{} ({}). Choose another --port.", "127.0.0.1", port, cause(error))
        ) from error
    # Or a page's headers and its body would be sent 40 ms apart.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    site = Site(memory, listener.getsockname()[1])
    memory.stamp()  # the first index is made here, where its progress shows
    server = uvicorn.Server(
        uvicorn.Config(
            site, log_level="warning", ws="none", lifespan="off", interface="asgi3", timeout_graceful_shutdown=2
        )
    )
    announce(site.address)
    threading.Thread(target=_stop_when_idle, args=(site, server), daemon=True).start()
    if opens_browser:
        threading.Thread(target=webbrowser.open, args=(site.launch_address,), daemon=True).start()
    server.run([listener])
