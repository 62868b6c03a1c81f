"""A host's own headless client as a chat model, so that the gate needs no second key."""

import os
from pathlib import Path

from ..core.errors import ModelError
from ..core.hosts import HOSTS
from ..core.messages import cause, tr
from ..storage.off_record import IN_CLIENT, VARIABLE
from .client_records import chosen, read_records


class HostClient:
    def __init__(self, host: str, program: Path, root: Path) -> None:
        self.host, self.program, self._root = host, program, root

    def __call__(self, messages: list[dict[str, str]]) -> str:
        from .client_call import call

        # A client obeys a leading / or !, and fills in @file and $skill anywhere.
        text = "\n\n".join(["The request follows.", *(message["content"] for message in messages)])
        request = text.replace("@", r"\u0040").replace("$", r"\u0024")
        try:
            return call(HOSTS[self.host], self.program, self._root, request)
        except OSError as error:
            raise ModelError(
                tr(
                    "{} could not be run ({}). Run `memory-skill install {}` again",
                    self.program,
                    cause(error),
                    self.host,
                )
            ) from None


def client_for(host: str, root: Path) -> HostClient | None:
    """Only that host's client, so that no conversation goes to another vendor. With "", the last one installed."""
    if os.environ.get(VARIABLE) == IN_CLIENT:
        return None
    record = chosen(read_records(), host, root)
    return HostClient(record["host"], Path(record["program"]), root) if record else None
