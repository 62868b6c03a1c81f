"""The OpenClaw plugin's long-lived child: JSON lines on standard input and output.

The plugin sends {id, method, context, event} and gets {id, result} or {id, error}.
To borrow the host's model this sends {ask, messages} and gets {answer, text} or {answer, error}.
"""

import itertools
import json
import sys
import threading
from concurrent.futures import Future

from ..core.errors import ModelError
from ..core.validation import choice
from ..files.errorlog import explain
from ..messages import tr
from ..results import Json
from .openclaw import Plugin

_MODEL_SECONDS = 20
_METHODS = ("prompt", "tool_result", "turn_end", "flush", "tool", "withheld", "import_memory")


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
        self._answers[number] = Future()
        try:
            self._send({"ask": number, "messages": messages})
            answer = self._answers[number].result(_MODEL_SECONDS)
        except TimeoutError:
            answer = {"error": tr("no answer within {} s", _MODEL_SECONDS)}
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
