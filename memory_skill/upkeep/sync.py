"""Sharing a space through a git remote, on a branch that holds memory files and nothing else."""

from hashlib import sha1
from pathlib import Path

from ..core import limits
from ..core.entry import digest
from ..core.errors import InvalidInput
from ..core.results import Synced
from ..core.secrets import find_secrets, masked
from ..markdown.encoding import decode
from ..session import Session
from ..storage.disk import make_private_folder, read_json, write_json
from ..storage.git import Git, GitError, checkout_of
from ..storage.locks import locked
from ..storage.scan import portable_parts
from ..storage.spaces import Space
from .three_way import merge_markdown

_ATTEMPTS = 4
_BASE = "refs/synced"


def _is_shared(name: str) -> bool:
    return bool(portable_parts(name)) and (name.endswith(".md") or name.startswith("artifacts/"))


def _place(space: Space, name: str) -> Path:
    return space.long_term if name == "MEMORY.md" else space.folder / name


def _local_files(space: Space) -> dict[str, bytes]:
    names = ["MEMORY.md", *(path.relative_to(space.folder).as_posix() for path in space.folder.rglob("*"))]
    paths = {name: _place(space, name) for name in names if _is_shared(name)}
    return {
        name: path.read_bytes()
        for name, path in paths.items()
        if path.is_file()
        and (path.resolve() == path or space.scope == "global")
        and path.stat().st_size <= limits.ARTIFACT_BYTES
    }


def _tree(git: Git, commit: str | None) -> dict[str, str]:
    """Each file's blob. A branch that holds anything else is somebody's code, and is left alone."""
    blobs = {}
    for row in git.run("ls-tree", "-r", "-z", "-l", commit).decode(errors="replace").split("\0")[:-1] if commit else ():
        details, name = row.split("\t", 1)
        mode, _, blob, size = details.split()
        if mode != "100644" or not _is_shared(name) or int(size) > limits.ARTIFACT_BYTES:
            raise InvalidInput(
                f"That branch holds {name!r}, which is no memory file. Give a branch of its own with --branch."
            )
        blobs[name] = blob
    return blobs


def _blob_id(data: bytes | None) -> str | None:
    return None if data is None else sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def _remote_url(space: Space, remote: str) -> str:
    if remote.startswith("-") or "::" in remote.partition("/")[0]:
        raise InvalidInput(
            f"{remote!r} is not a remote. Give a URL, a path or the name of one of the project's remotes."
        )
    checkout = checkout_of(space.root)
    named = checkout.attempt("remote", "get-url", "--", remote).stdout.decode().strip() if checkout else ""
    local = checkout.folder / named if checkout and named else Path(remote).expanduser()
    return str(local.resolve()) if local.exists() else named or remote


def _refuse_leaks(name: str, data: bytes | None) -> None:
    text = decode(data) if data and name.endswith(".md") else ""
    if find_secrets(text) or "visibility:private" in text:
        raise InvalidInput(
            f"{name} holds a secret or a private entry, so nothing was pushed. Run `memory-skill check`,"
            " fix the file, then sync again."
        )


def _pull(session: Session, space: Space, git: Git, theirs: str | None) -> tuple[list[str], list[str]]:
    """Merge the remote's files into ours. Returns what changed and what is disputed."""
    base, remote = _tree(git, git.revision(_BASE) if theirs else None), _tree(git, theirs)
    pulled, disputed = [], []
    with session.change("sync") as change:
        local = _local_files(space)
        for name in sorted(name for name in base.keys() | remote.keys() if base.get(name) != remote.get(name)):
            ours = local.get(name)
            if _blob_id(ours) == remote.get(name):
                continue
            merged = git.run("cat-file", "blob", remote[name]) if name in remote else None
            if ours is not None and _blob_id(ours) != base.get(name):
                if merged is None:
                    continue  # changed here and deleted there: ours stays
                if name.startswith("artifacts/"):
                    disputed.append(name)
                    name = Path(name).with_stem(f"{Path(name).stem}.theirs-{remote[name][:7]}").as_posix()
                else:
                    merged, clash = merge_markdown(
                        git, ours, git.run("cat-file", "blob", base[name]) if name in base else b"", merged
                    )
                    disputed += [name] * clash
            change.draft(_place(space, name), binary=name.startswith("artifacts/")).set_data(merged)
            pulled.append(name)
        change.summary = f"Sync: {len(pulled)} files pulled"
    if theirs:
        git.run("update-ref", _BASE, theirs)
    return pulled, disputed


def sync(session: Session, scope: str, remote: str | None, branch: str | None) -> Synced:
    session.caller.require_owner("Sync")
    space = session.workspace.space(scope)
    state = session.workspace.shared_state if scope == "global" else session.workspace.state
    remembered = read_json(state / "sync.json")
    url = _remote_url(space, remote) if remote else remembered.get("remote")
    branch = branch or remembered.get("branch") or ("memory-global" if scope == "global" else "memory")
    if not url:
        raise InvalidInput("No remote is set for this space. Run `memory-skill sync --remote URL` once.")
    if masked(url) != url:
        raise InvalidInput("The remote's URL holds a password. Use a git credential helper or SSH.")
    git = Git(state / "sync" / f"{digest(url, branch)}.git")
    make_private_folder(git.folder)
    with locked(state / "sync.lock"):
        git.run("init", "--quiet", "--bare", ".")
        git.run("check-ref-format", f"refs/heads/{branch}")
        pulled: list[str] = []
        disputed: list[str] = []
        for attempt in range(1, _ATTEMPTS + 1):
            theirs = None
            if git.text("ls-remote", "--", url, f"refs/heads/{branch}"):
                git.run("fetch", "--quiet", "--", url, f"+refs/heads/{branch}:refs/theirs")
                theirs = git.revision("refs/theirs")
            merged, clashes = _pull(session, space, git, theirs)
            pulled, disputed = pulled + merged, disputed + clashes
            write_json(state / "sync.json", {"remote": url, "branch": branch})
            with session.write_lock():
                local, known = _local_files(space), _tree(git, theirs)
            if known and not local:
                raise InvalidInput(
                    f"{space.folder} is empty, and syncing would delete the shared memory. Restore it,"
                    f" or delete {git.folder} to pull afresh."
                )
            outgoing = {
                name: local.get(name)
                for name in sorted(local.keys() | known.keys())
                if _blob_id(local.get(name)) != known.get(name)
            }
            for name, data in outgoing.items():
                _refuse_leaks(name, data)
            commit = git.commit_files(
                theirs, outgoing, f"Update {', '.join(list(outgoing)[:3])}{' and more' if len(outgoing) > 3 else ''}"
            )
            try:
                if commit != theirs:
                    git.run("push", "--quiet", "--", url, f"{commit}:refs/heads/{branch}")
                    git.run("update-ref", _BASE, str(commit))
                break
            except GitError:
                if attempt == _ATTEMPTS:  # until then, take it that someone else pushed first
                    raise
    return Synced(remote=url, branch=branch, pulled=pulled, pushed=list(outgoing), conflicts=disputed)
