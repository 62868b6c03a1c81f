"""Starting work that outlives the hook that asked for it."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Mapping

# Without -P, a cloned repository's own json.py would be imported from the working directory.
PYTHON = (sys.executable, "-P", "-m")


def start_worker(job: Mapping[str, object]) -> None:
    """The job goes through a pipe, since it may hold text that is not yet redacted."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    worker = subprocess.Popen(
        [*PYTHON, "memory_skill.hosts.worker"],
        stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        start_new_session=True, creationflags=flags,
    )  # fmt: skip
    assert worker.stdin is not None
    with worker.stdin as pipe:
        pipe.write(json.dumps(job).encode())
    worker.returncode = 0  # nobody waits for it
