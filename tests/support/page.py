"""`open` as a process, and a client for it that needs no browser."""

import html
import re
import subprocess
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlencode
from urllib.request import Request, urlopen

from .project import COMMAND


class Served:
    def __init__(self, address):
        self.address, (self.origin, query) = address, address.split("/?")
        self.token = dict(parse_qsl(query))["token"]

    def url(self, view, **asked):
        return f"{self.origin}/{view}?{urlencode({'token': self.token} | asked)}"

    def send(self, url, form=None, **headers):
        """The status and the text of the answer, after redirections."""
        try:
            with urlopen(Request(url, form and urlencode(form).encode(), headers)) as answer:
                return answer.status, answer.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()

    def get(self, view, **asked):
        status, page = self.send(self.url(view, **asked))
        assert status == 200, text_of(page)
        return page

    def post(self, action, view="memory", space="", **form):
        return self.send(self.url(view, space=space), {"action": action} | form)[1]

    def undo(self, page):
        """Press the Undo that a page offers."""
        return self.post("undo", id=re.search(r'class="toast".*?name="id" value="(\w+)".*?"undo"', page, re.DOTALL)[1])


def text_of(page):
    return html.unescape(re.sub(r"(?s)<(style|script|textarea)\b.*?</\1>|<[^>]*>", "", page))


@contextmanager
def served(project):
    command = [*COMMAND, "open", "--no-browser"]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield Served(process.stdout.readline().strip())
        finally:
            process.kill()
