"""Three-way merging of one file, such that both sides' words survive."""

import re
import tempfile
from pathlib import Path

from ..markdown.body import SYNC_CONFLICT
from ..markdown.encoding import decode, detect, split_lines
from ..storage.git import Git, GitError

_MARKER = 41
_CONFLICT = re.compile(
    rf"(?ms)^<{{{_MARKER}}}[^\n]*\n(.*?)^\|{{{_MARKER}}}[^\n]*\n(.*?)^={{{_MARKER}}}\n(.*?)^>{{{_MARKER}}}[^\n]*\n"
)
_ITEM_START = re.compile(r"(?m)^(?=[-*+] |#{1,6} |\d{1,9}[.)] )")


def _pieces(text: str) -> list[str]:
    return [piece for piece in _ITEM_START.split(text) if piece]


def _both(ours: str, base: str, theirs: str) -> tuple[str, bool]:
    """Both sides of a clash, whole entry by whole entry, and whether they really disagree."""
    mine, before, other = _pieces(ours), [piece.strip() for piece in _pieces(base)], _pieces(theirs)
    own, foreign = {piece.strip() for piece in mine}, {piece.strip() for piece in other}
    kept = [piece for piece in mine if piece.strip() in foreign or piece.strip() not in before]
    opening = next(
        (n for n, (a, b) in enumerate(zip(mine, other, strict=False)) if a.strip() != b.strip()),
        min(len(mine), len(other)),
    )
    # Their entries keep their headings, even where we have a heading of the same name.
    added = [
        piece
        for n, piece in enumerate(other)
        if piece.strip() not in before and (piece.strip() not in own or (piece[0] == "#" and n >= opening))
    ]
    headed = [piece for piece in kept if piece[0] == "#"]
    if added and added[0][0] != "#" and headed and headed[-1].strip() not in foreign and not base:
        kept, added = kept[:opening] + added, kept[opening:]
    disputed = any(piece not in own and piece not in foreign for piece in before) and bool(kept or added)
    flag = f"{SYNC_CONFLICT} both versions follow -->\n" if disputed else ""
    gap = "\n" if kept and added and added[0][0] == "#" and not kept[-1].endswith("\n\n") else ""
    return flag + "".join(kept) + gap + "".join(added), disputed


def merge_markdown(git: Git, ours: bytes, base: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """The merged file in our encoding, and whether it holds a flagged disagreement."""
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in ("ours", "base", "theirs")]
        for path, data in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(
                "".join(line.rstrip("\r\n") + "\n" for line in split_lines(decode(data))).encode(
                    "utf-8", "surrogatepass"
                )
            )
        done = git.attempt("merge-file", "--stdout", "--diff3", f"--marker-size={_MARKER}", *map(str, paths))
    if not 0 <= done.returncode < 128:
        raise GitError("git cannot merge a memory file that holds binary data. Run `memory-skill check`.")
    disputes = []

    def settle(match: re.Match[str]) -> str:
        text, disputed = _both(*match.groups())
        disputes.append(disputed)
        return text

    merged = _CONFLICT.sub(settle, done.stdout.decode("utf-8", "surrogatepass"))
    return detect(ours).encode(merged.replace("\n", "\r\n") if "\r\n" in decode(ours) else merged), any(disputes)
