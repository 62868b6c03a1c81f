"""A quick sign that memory files have vanished. The start of a conversation has no time for the whole journal."""

import os

from .disk import read_json
from .workspace import Workspace

_LAST_RECORDS, _LARGEST_RECORD = 4, 64 * 1024


def last_written_is_missing(workspace: Workspace) -> bool:
    """Whether a file that one of the latest changes wrote is gone."""
    folder, should_exist = workspace.state / "journal", dict[str, bool]()
    for name in sorted(os.listdir(folder))[-_LAST_RECORDS:] if folder.is_dir() else ():
        if (folder / name).stat().st_size > _LARGEST_RECORD:
            should_exist = {}  # a tidy-up, which may have moved them
        else:
            changes = read_json(folder / name).get("changes", ())
            should_exist |= {change["path"]: change["after"] is not None for change in changes}
    return any(wanted and not (workspace.project.root / path).exists() for path, wanted in should_exist.items())
