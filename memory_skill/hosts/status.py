"""When each host's hooks last fired, and failures that the user has not been shown yet."""

import os
from contextlib import suppress
from pathlib import Path

from ..storage.disk import make_private_folder, read_json, write_json
from ..storage.paths import state_folder


def fired_file(host: str) -> Path:
    return state_folder() / "hooks" / f"{host}.fired"


def note_fired(host: str) -> None:
    with suppress(OSError):
        make_private_folder(fired_file(host).parent)
        fired_file(host).touch()


def _failure_file() -> Path:
    return state_folder() / "hooks" / "failure.json"


def note_failure(message: str) -> bool:
    """Keep a failure to be shown, unless it is the one that was shown last. False if it could not be kept."""
    try:
        if read_json(_failure_file().with_suffix(".shown")).get("message") != message:
            write_json(_failure_file(), {"message": message}, sync=False)
    except OSError:
        return False
    return True


def take_failure() -> str:
    message = str(read_json(_failure_file()).get("message", ""))
    if message:
        with suppress(OSError):
            os.replace(_failure_file(), _failure_file().with_suffix(".shown"))
    return message
