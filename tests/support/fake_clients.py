"""Scripts that stand in for the hosts' clients, and note how they were called."""

import json
import sys

from memory_skill.core.hosts import HOSTS

FAKE = """#!{python}
import json, os, subprocess, sys, time
if sys.argv[1:] == ["debug", "models"]:
    sys.exit(print(json.dumps({{"models": [{{"slug": "large", "tool_mode": "code"}}]}})))
request = sys.stdin.read()
paths = [word.rpartition("=")[2] for word in sys.argv[1:]]
call = dict(argv=sys.argv, request=request, folder=os.getcwd(), holds=os.listdir(), variables=dict(os.environ))
call["files"] = [open(path).read() for path in paths if os.path.isfile(path)]
with open({log!r}, "a") as log:
    print(json.dumps(call), file=log)
{then}
"""


class Fakes:
    def __init__(self, folder):
        self.folder, self.log = folder, folder.parent / "calls"

    def add(self, host, then="print('An answer')", folder=None):
        path = (folder or self.folder) / HOSTS[host].client.programs[0]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(FAKE.format(python=sys.executable, log=str(self.log), then=then), "utf-8")
        path.chmod(0o755)
        return path

    @property
    def calls(self):
        return [json.loads(line) for line in self.log.read_text("utf-8").splitlines()] if self.log.exists() else []
