"""Ordinary files kept with the memory, under the space's `artifacts/`."""

import base64
import mimetypes
import os
from collections.abc import Sequence
from pathlib import Path

from ..core import limits, validation
from ..core.entry import with_label
from ..core.errors import InvalidInput, NotFound
from ..entries.edit import amend
from ..exit_check import NOT_SECRET, text_encoding
from ..files.buffer import read_bytes
from ..files.scan import portable_parts
from ..messages import named, tr
from ..results import Artifact, ArtifactPage, DeletedArtifact
from ..session import Session
from ..text.secrets import redact

_TEXT_TYPES = (
    "text/",
    "application/json",
    "application/xml",
    "application/yaml",
    "application/x-yaml",
    "application/javascript",
    "application/sql",
    "application/toml",
    "image/svg",
)


def _folder(session: Session) -> Path:
    return session.workspace.project.folder / "artifacts"


def _locate(session: Session, path: str) -> tuple[str, Path]:
    session.caller.require_owner(tr("Using artifacts"))
    name = validation.text("path", path, 400)
    parts = portable_parts(name[1:]) if name.startswith("/") and "," not in name else None
    if not parts:
        raise InvalidInput(
            tr(
                "{!r} is no artifact path. Write it like /logs/build.txt: from `/`, without `..`, hidden or"
                ' device names, or any of \\ : , * ? " < > |',
                name,
            )
        )
    target = _folder(session).joinpath(*parts)
    allowed = _folder(session).resolve().joinpath(*parts) if session.settings.follow_symlinks else target
    if os.path.realpath(target) != str(allowed):
        raise InvalidInput(tr("{} passes through a symbolic link. Choose another path, or remove the link.", name))
    if target.is_dir() or any(parent.is_file() for parent in target.parents):
        raise InvalidInput(tr("{} is a folder, or lies under a file. Choose another path.", name))
    return name, target


def _bytes_of(session: Session, content: str | bytes, content_type: str | None, encoding: str | None) -> bytes:
    if not isinstance(content, str | bytes):
        raise InvalidInput(tr("content must be text, base64 text or bytes."))
    too_large = tr("The artifact is larger than 25 MB. Compress or split it, or store its location instead.")
    if len(content) > limits.ARTIFACT_BYTES * 1.4:
        raise InvalidInput(too_large)
    usual = "base64" if content_type and not str(content_type).startswith(_TEXT_TYPES) else "text"
    if isinstance(content, str) and validation.choice("encoding", encoding or usual, ("text", "base64")) == "base64":
        try:
            content = base64.b64decode("".join(content.split()), validate=True)
        except ValueError:
            raise InvalidInput(tr('content is not valid base64. For plain text pass encoding "text".')) from None
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if len(data) > limits.ARTIFACT_BYTES:
        raise InvalidInput(too_large)
    data, secrets = _redacted(data)
    if secrets:
        session.notify(tr("Redacted from the artifact: {}.", ", ".join(map(named, dict.fromkeys(secrets)))))
    return data


def _redacted(data: bytes) -> tuple[bytes, list[str]]:
    """A text file with its secrets masked, in its own encoding, and the kinds that were found."""
    if not (encoding := text_encoding(data)):
        return data, []
    text, secrets = redact(encoding.decode(data))
    return encoding.encode(text) if secrets else data, secrets


def _as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data or data.startswith(b"%PDF") else data.decode()
    except UnicodeDecodeError:
        return None


def _describe(name: str, size: int) -> Artifact:
    return Artifact(path=name, size=size, content_type=mimetypes.guess_type(name)[0])


def save(
    session: Session,
    path: str,
    content: str | bytes,
    content_type: str | None,
    encoding: str | None,
    memory_ids: Sequence[str] | None,
) -> Artifact:
    name, target = _locate(session, path)
    if name.lower().endswith(NOT_SECRET):
        raise InvalidInput(tr("Only a person may make a file that ends in {}. Choose another path.", NOT_SECRET))
    data = _bytes_of(session, content, content_type, encoding)
    with session.change("save_artifact") as change:
        for entry in map(session.view.get, validation.labels("memory_ids", memory_ids, 50)):
            amend(change, entry, None, with_label(entry.meta, "artifacts", name))
            change.ids.append(entry.id)
        change.buffer(target, binary=True).set_data(data)
        change.summary = tr("Save artifact {}", name)
    return Artifact(**_describe(name, len(data)), memory_ids=change.ids)


def _missing(name: str) -> NotFound:
    return NotFound(tr("There is no artifact at {}. `artifact list` shows those that exist.", name))


def retrieve(session: Session, path: str) -> Artifact:
    name, target = _locate(session, path)
    data = read_bytes(target, limits.ARTIFACT_BYTES)
    if data is None:
        raise _missing(name)
    artifact = _describe(name, len(data))
    data = _redacted(data)[0]
    text = _as_text(data)
    artifact.content_type = artifact.content_type or ("application/octet-stream" if text is None else "text/plain")
    artifact.content = base64.b64encode(data).decode() if text is None else text
    artifact.encoding = "base64" if text is None else "text"
    artifact.memory_ids = [entry.id for entry in session.view.with_artifact(name)]
    return artifact


def delete(session: Session, path: str) -> DeletedArtifact:
    name, target = _locate(session, path)
    with session.change("delete_artifact") as change:
        if not target.is_file():
            raise _missing(name)
        for entry in session.view.many(entry.id for entry in session.view.with_artifact(name)):
            others = [label for label in entry.labels("artifacts") if label != name]
            amend(change, entry, None, {"artifacts": ",".join(others)})
        change.buffer(target, binary=True).set_data(None)
        change.summary = tr("Delete artifact {}", name)
    return DeletedArtifact(path=name, deleted=True)


def list_all(session: Session, prefix: str | None, limit: int) -> ArtifactPage:
    validation.whole("limit", limit, 1, 10_000)
    folder, found = _folder(session), []
    visible = session.view.sees_files and session.workspace.may_follow(folder)
    for directory, _, names in os.walk(folder) if visible else ():
        for path in (Path(directory, name) for name in names if not name.startswith(".")):
            name = "/" + path.relative_to(folder).as_posix()
            if not path.is_symlink() and name.startswith("/" + (prefix or "").lstrip("/")):
                found.append(_describe(name, path.stat().st_size))
    found.sort(key=lambda item: item.path)
    return ArtifactPage(artifacts=found[:limit], total=len(found), has_more=len(found) > limit)
