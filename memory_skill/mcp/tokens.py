"""Bearer tokens, each in a file that only its owner can read, and the spaces that each is bound to."""

import hmac
import os
import re
import secrets
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InvalidInput, NotFound
from ..files.disk import read_json, write_json
from ..files.paths import state_folder
from ..files.spaces import find_root
from ..messages import tr


class Grant(NamedTuple):
    name: str
    token: str
    spaces: list[str]
    """Project folders, and `global`."""
    read_only: bool
    audience: str

    def project(self, wanted: str) -> Path | None:
        """The project that a request names by path or by name."""
        roots = [Path(space) for space in self.spaces if space != "global"]
        matches = [root for root in roots if wanted in (str(root), root.name)]
        return matches[0] if len(matches) == 1 else None


def token_file(name: str | None) -> Path:
    if not re.fullmatch(r"\w[\w.-]{0,60}", name or ""):
        raise InvalidInput(tr("Give the token a name of letters and digits, as in `memory-skill token create laptop`."))
    return state_folder() / "tokens" / f"{name}.json"


def create(name: str, spaces: Sequence[str], read_only: bool = False, audience: str = "owner") -> str:
    if token_file(name).exists():
        raise InvalidInput(tr("A token called {} exists. Revoke it first, or choose another name.", name))
    bound = [space if space == "global" else str(find_root(space)) for space in spaces]
    if set(bound) <= {"global"}:
        raise InvalidInput(tr("A token needs a project. Add --space DIR."))
    grant = Grant(name, secrets.token_urlsafe(32), bound, read_only, audience)
    write_json(token_file(name), grant._asdict())
    return grant.token


def revoke(name: str) -> None:
    if not token_file(name).exists():
        raise NotFound(tr("No token is called {}. `memory-skill token list` shows them.", name))
    token_file(name).unlink()


def read_all() -> list[Grant]:
    """The valid grants. A token that other users can read is no longer a secret, and does not count."""
    grants = []
    for path in sorted((state_folder() / "tokens").glob("[!.]*.json")):
        record = read_json(path)
        if (
            record.keys() == set(Grant._fields)
            and record["token"]
            and (sys.platform == "win32" or not os.stat(path).st_mode & 0o077)
        ):
            grants.append(Grant(**record))
    return grants


def grant_for(token: str) -> Grant | None:
    return next((grant for grant in read_all() if hmac.compare_digest(grant.token.encode(), token.encode())), None)
