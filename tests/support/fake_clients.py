"""Scripts that stand in for the hosts' clients, and note how they were called."""

import io
import json
import sys
import zipfile
from importlib.resources import files

from memory_skill.core.hosts import HOSTS
from memory_skill.files.config import load_settings
from memory_skill.models import host_client

FAKE = """
import json, os, subprocess, sys, time
if sys.argv[1:] == ["debug", "models"]:
    sys.exit(print(json.dumps({{"models": [{{"slug": "large", "tool_mode": "code"}}]}})))
sys.stdout.reconfigure(encoding="utf-8"), sys.stderr.reconfigure(encoding="utf-8")
request = sys.stdin.buffer.read().decode()
paths = [word.rpartition("=")[2] for word in sys.argv[1:]]
call = dict(argv=sys.argv, request=request, folder=os.getcwd(), holds=os.listdir(), variables=dict(os.environ))
call["files"] = [open(path, encoding="utf-8").read() for path in paths if os.path.isfile(path)]
if os.environ.get("OPENCODE_DB"):
    call["files"].append(open(os.environ["XDG_CONFIG_HOME"] + "/opencode/opencode.json", encoding="utf-8").read())
with open({log!r}, "a") as log:
    print(json.dumps(call), file=log)
{then}
"""


def client_for(host, root):
    """The recorded client, with the user's settings."""
    return host_client.client_for(host, root, load_settings(None, {})[0])


def write_program(path, script):
    """On Windows an .exe, made as pip makes them: a launcher, a line that names Python, and a zip of the script."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        path = path.with_suffix(".exe")
        launcher = (files("distlib") / "t64.exe").read_bytes() + f'#!"{sys.executable}"\n'.encode()
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
            zipped.writestr("__main__.py", script)
        path.write_bytes(launcher + archive.getvalue())
    else:
        path.write_text(f"#!{sys.executable}\n{script}", "utf-8")
        path.chmod(0o755)
    return path


class Fakes:
    def __init__(self, folder):
        self.folder, self.log = folder, folder.parent / "calls"

    def add(self, host, then="print('An answer')", folder=None):
        path = (folder or self.folder) / HOSTS[host].client.programs[0]
        return write_program(path, FAKE.format(log=str(self.log), then=then))

    @property
    def calls(self):
        return [json.loads(line) for line in self.log.read_text("utf-8").splitlines()] if self.log.exists() else []
