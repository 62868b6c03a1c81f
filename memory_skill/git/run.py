"""Running git without disturbing the user's staged work or hooks; its branches, and its list of ignored files."""

import fnmatch
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from ..core.errors import Conflict
from ..messages import tr
from ..text.prose import shorten
from ..text.secrets import masked
from .work_tree import top_of

_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_UNFINISHED = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_CONNECTION_SETTINGS = (
    r"^((user|author|committer|credential|gpg|http|url|ssh|protocol)\."
    r"|core\.(sshcommand|askpass|gitproxy)$|commit\.gpgsign$)"
)
_MOST_SECONDS, _MOST_BYTES = 10, 32_000_000
PLAIN_DIFF = ("--unified=0", "--no-color", "--no-ext-diff", "--no-textconv")


class GitError(Conflict):
    """Git is missing, or refused."""


def _environment(added: Mapping[str, str]) -> dict[str, str]:
    inherited = {key: value for key, value in os.environ.items() if key not in _INHERITED}
    return {**inherited, "GIT_TERMINAL_PROMPT": "0", **added}


def _program() -> str:
    """The git program. On Windows only PATH is searched, since a cloned repository may hold a git.exe."""
    places = (os.path.join(folder, "git.exe") for folder in os.get_exec_path() if os.path.isabs(folder))
    return next(filter(os.path.isfile, places), "") if os.name == "nt" else "git"


class Git:
    def __init__(self, folder: Path, bare: bool = False, like: "Git | None" = None) -> None:
        """Run git in a folder. A bare repository takes its connection and commit settings from the checkout `like`."""
        self.folder = folder
        # Under `safe.bareRepository=explicit` git uses a bare repository only when it is named.
        self._place = ["-C", str((like or self).folder), *(["--git-dir", str(folder)] if bare else [])]
        self._like = like

    @cached_property
    def _borrowed(self) -> dict[str, str]:
        """The settings that only the checkout has, as variables, since a header or helper may hold a secret."""
        if self._like is None:
            return {}
        query = ("config", "--null", "--get-regexp", _CONNECTION_SETTINGS)
        theirs = self._like.attempt(*query).stdout.split(b"\0")
        everyones = self._like.attempt(*query, env={"GIT_DIR": os.devnull}).stdout.split(b"\0")
        for setting in set(everyones).intersection(theirs):
            theirs.remove(setting)
        variables, count = dict[str, str](), int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        for setting in filter(None, theirs):
            key, has_value, value = os.fsdecode(setting).partition("\n")
            variables |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value if has_value else "true"}
            count += 1
        return variables | {"GIT_CONFIG_COUNT": str(count)}

    def _command(self, arguments: Sequence[str]) -> list[str]:
        quiet = ["-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]
        return [_program(), *quiet, *self._place, *arguments]

    def attempt(
        self, *arguments: str, data: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                self._command(arguments),
                input=data, capture_output=True, timeout=120, check=False,
                env=_environment({**self._borrowed, **(env or {})}),
            )  # fmt: skip
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitError(
                tr("git did not run ({}). Install it, or check the remote.", type(error).__name__)
            ) from error

    def run(self, *arguments: str, data: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = self.attempt(*arguments, data=data, env=env)
        if done.returncode:
            cause = shorten(masked((done.stderr or done.stdout).decode(errors="replace")), 300)
            raise GitError(tr("git {} failed: {} Correct what git names, then try again.", arguments[0], cause))
        return done.stdout

    def text(self, *arguments: str, data: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.run(*arguments, data=data, env=env).decode(errors="replace").strip()

    def bounded(self, *arguments: str, data: bytes = b"") -> tuple[bytes, bool]:
        """Run git within limits of time and size, with no fetching. Returns the output, and whether it is whole."""
        try:
            with tempfile.TemporaryFile() as given:
                given.write(data)
                given.seek(0)
                process = subprocess.Popen(
                    self._command(arguments), stdin=given, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                    env=_environment({"GIT_ALLOW_PROTOCOL": "none"}),
                )  # fmt: skip
        except OSError as error:
            raise GitError(tr("git did not run ({}). Install it.", type(error).__name__)) from error
        timer = threading.Timer(_MOST_SECONDS, process.kill)
        with process:
            timer.start()
            try:
                output = process.stdout.read(_MOST_BYTES) if process.stdout else b""
            finally:
                timer.cancel()
        return output, process.returncode in (0, 1) and len(output) < _MOST_BYTES  # 1 is grep's "no match"

    def revision(self, name: str) -> str | None:
        return self.attempt("rev-parse", "--verify", "--quiet", name).stdout.decode().strip() or None

    def default_branch(self) -> str:
        """The default branch's ref, or empty. A remote's is preferred, since a pull request starts from that."""
        names = ("HEAD", "main", "master")
        wanted = [f"refs/{place}/{name}" for place in ("remotes/origin", "remotes/*", "heads") for name in names]
        listed = self.run("for-each-ref", "--format=%(refname) %(symref)", *wanted).decode(errors="replace")
        refs = dict(line.split(" ") for line in listed.splitlines())
        return next((refs[ref] or ref for pattern in wanted for ref in fnmatch.filter(refs, pattern)), "")

    def paths_in(self, listed: bytes) -> set[Path]:
        """The files that a command run with `-z` has listed."""
        return {self.folder / os.fsdecode(name) for name in listed.split(b"\0") if name}

    def tracked(self, *pathspecs: str) -> set[Path]:
        """The files in git's index that match."""
        return self.paths_in(self.run("ls-files", "-z", "--", *pathspecs))

    def not_ignored(self, paths: Sequence[Path]) -> list[Path]:
        """The paths that `git add` would take, because git tracks them or no rule ignores them."""
        names = {os.fsencode(path.relative_to(self.folder).as_posix()): path for path in paths}
        ignored = self.attempt("check-ignore", "-z", "--stdin", data=b"\0".join(names))
        if ignored.returncode > 1 and not self.attempt("rev-parse").returncode:
            return list(paths)  # such as paths beyond a link
        return [] if ignored.returncode > 1 else [names[name] for name in names.keys() - ignored.stdout.split(b"\0")]

    def identity(self) -> dict[str, str]:
        """Variables that name a fallback author and committer; none if git knows the user."""
        if self.attempt("var", "GIT_COMMITTER_IDENT").returncode == 0:
            return {}
        return {
            f"GIT_{role}_{key}": value
            for role in ("AUTHOR", "COMMITTER")
            for key, value in (("NAME", "memory-skill"), ("EMAIL", "memory-skill@localhost"))
        }

    def _write_blobs(self, files: Mapping[str, bytes | None], filtered: bool, scratch: Path) -> list[str]:
        """Save each file's bytes as an object. Git takes many at once only if no filter needs their paths."""
        command = ("hash-object", "-w")
        if filtered:
            return [self.text(*command, "--stdin", f"--path={path}", data=data or b"") for path, data in files.items()]
        copies = [scratch / str(number) for number in range(len(files))]
        for copy, data in zip(copies, files.values(), strict=True):
            copy.write_bytes(data or b"")
        listed = b"".join(os.fsencode(copy) + b"\n" for copy in copies)
        return self.text(*command, "--no-filters", "--stdin-paths", data=listed).split()

    def commit_files(
        self,
        parent: str | None,
        files: Mapping[str, bytes | None],
        message: str,
        filtered: bool = False,
        author: Mapping[str, str] | None = None,
    ) -> str | None:
        """A commit on top of `parent`, made without the work tree or the index; `parent` itself if nothing differs."""
        with tempfile.TemporaryDirectory() as scratch:
            env = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
            self.run("read-tree", parent or "--empty", env=env)
            blobs = zip(files.items(), self._write_blobs(files, filtered, Path(scratch)), strict=True)
            rows = [f"{'0' if data is None else '100644'} {blob}\t{path}\0" for (path, data), blob in blobs]
            self.run("update-index", "-z", "--index-info", data="".join(rows).encode(), env=env)
            tree = self.text("write-tree", env=env)
        if not files or (parent and tree == self.revision(f"{parent}^{{tree}}")):
            return parent
        options = ["-p", parent] if parent else []
        if self.attempt("config", "--type=bool", "commit.gpgsign").stdout.startswith(b"true"):
            options.append("--gpg-sign")  # `commit-tree` does not read that setting itself
        identity = {**self.identity(), **(author or {})}
        return self.text("commit-tree", tree, *options, data=message.encode(), env=identity)


def branch_name(ref: str) -> str:
    """A branch's name without `refs/heads/` or `refs/remotes/REMOTE/`."""
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def checkout_of(folder: Path) -> Git | None:
    """Git at the top of the work tree that holds the folder."""
    return Git(top) if (top := top_of(folder)) else None


def keep_out_of_git(folder: Path, paths: Sequence[Path], has_rule: bool) -> None:
    """Make git ignore files in the private folder, or raise. `has_rule` says that the folder has its .gitignore."""
    if (git := checkout_of(folder)) is None or not shutil.which("git"):
        return
    listed = git.attempt("ls-files", "-z", "--", f":(literal){folder.relative_to(git.folder).as_posix()}").stdout
    tracked = git.paths_in(listed)
    if not tracked and not (has_rule and git.not_ignored(paths)):
        return
    # The repository's own .gitignore says otherwise, or may after a checkout. This rule outranks it.
    exclude, rule = git.folder / git.text("rev-parse", "--git-path", "info/exclude"), f"**/memory/{folder.name}/"
    with suppress(OSError):
        if not exclude.exists() or rule.encode() not in exclude.read_bytes():
            exclude.parent.mkdir(exist_ok=True)
            with exclude.open("a", encoding="utf-8") as file:
                file.write(f"\n{rule}\n")
    for path in git.not_ignored(paths):
        advice = tr('Run `git rm -r --cached "{}"`', folder) if path in tracked else tr("Make git ignore {}", folder)
        raise Conflict(tr("Git would see {}, so nothing private was written. {}, then try again.", path, advice))


def commit_only(git: Git, paths: list[Path], summary: str) -> None:
    if git.attempt("symbolic-ref", "--quiet", "HEAD").returncode:
        raise GitError(
            tr("HEAD is detached, and a commit there would be left behind. Switch to a branch, then commit.")
        )
    state = Path(git.text("rev-parse", "--absolute-git-dir"))
    if any((state / name).exists() for name in _UNFINISHED):
        raise GitError(tr("A merge or rebase is under way; commit the memory files after it."))
    wanted = [f":(literal){path.relative_to(git.folder).as_posix()}" for path in paths]
    listed = git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *wanted)
    if names := b"".join(b":(literal)" + name + b"\0" for name in listed.split(b"\0") if name):
        from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
        git.run("add", "--all", *from_input, data=names)
        if git.attempt("diff", "--cached", "--quiet", "--", *wanted).returncode:
            options = ("--only", "--no-verify", "--quiet", "-m", f"memory: {summary}")
            git.run("commit", *options, *from_input, data=names, env=git.identity())


_NEW_BLOB = re.compile(rb"(?m)^:\d+ \d+ \w+ (\w+) \w+\t(.*)$")
_ID = re.compile(rb"\bid:(\w+)")
_RAW = ("--raw", "--no-abbrev", "--no-renames")
_MOST_COMMITS = 500


def is_merged(git: Git, tip: str, into: str = "HEAD") -> bool:
    """Whether a branch is merged. Files are compared, not commits, so that a squash or a rebase counts too."""
    changed = set(_NEW_BLOB.findall(git.bounded("diff", *_RAW, f"{into}...{tip}")[0]))
    if not changed:
        return True
    since, _ = git.bounded("log", f"-{_MOST_COMMITS}", "--format=", *_RAW, f"{tip}..{into}")
    return 2 * len(changed.intersection(_NEW_BLOB.findall(since))) >= len(changed)


def _committed_ids(git: Git, revision: str, pathspecs: Sequence[str]) -> set[str]:
    lines, _ = git.bounded("grep", "-h", "--no-color", "-F", " branch:", revision, "--", *pathspecs)
    return {found.decode() for found in _ID.findall(lines)}


def _tips(git: Git) -> dict[str, str]:
    """Each branch's tip by name: the local ref, else a remote's, else the commit at which it was last left."""
    moves = [line.split(" ", 1) for line in git.text("reflog", f"-{_MOST_COMMITS}", "--format=%H %gs").splitlines()]
    tips = {}
    for (_, *action), (before, *_) in reversed(list(pairwise(moves))):
        if left := re.match(r"checkout: moving from (\S+) to ", "".join(action)):
            tips[left[1]] = before
    for place in ("refs/remotes", "refs/heads"):
        tips |= {branch_name(ref): ref for ref in git.text("for-each-ref", "--format=%(refname)", place).split()}
    return tips


def _is_unused(git: Git, tip: str) -> bool:
    """Whether a branch has no commit of its own yet. To git, such a branch looks merged."""
    actions = git.text("reflog", "show", "--format=%gs", tip, "--") if tip.startswith("refs/heads/") else ""
    return "\n" not in actions and actions.startswith("branch: Created from")


def unmerged_notes(git: Git, notes: Mapping[str, Collection[str]], pathspecs: Sequence[str]) -> dict[str, str]:
    """The branch of each note that is about work which HEAD lacks. `notes` has the ids noted on each branch."""
    current = git.attempt("symbolic-ref", "--quiet", "HEAD").stdout.decode(errors="replace").strip()
    tips, here, found = _tips(git), _committed_ids(git, "HEAD", pathspecs), dict[str, str]()
    for branch, ids in notes.items():
        if (tip := tips.get(branch, current)) == current:
            continue
        waiting = set(ids) - here
        # It was deleted, as is usual after a merge. A note that was never on it came here by another way.
        if not tip.startswith("refs/") and not waiting and _committed_ids(git, tip, pathspecs).issuperset(ids):
            continue
        if not is_merged(git, tip):
            # Those that both have came over with an earlier merge.
            waiting = set(ids) - (here & _committed_ids(git, tip, pathspecs))
        elif not (waiting and _is_unused(git, tip)):
            continue
        found |= dict.fromkeys(waiting, branch)
    return found


def with_block(git: Git, title: str, names: Iterable[str]) -> dict[Path, bytes | None]:
    """The path and new content of `info/exclude`, with a titled block of just these files. Empty if it is current."""
    path = (git.folder / git.text("rev-parse", "--git-path", "info/exclude")).resolve()
    start, end = f"# memory-skill {title}\n".encode(), f"# memory-skill {title}: end\n".encode()
    text = path.read_bytes() if path.is_file() else b""
    rest = re.sub(re.escape(start) + rb"(?s:.*?)" + re.escape(end), b"", text)
    rules = "".join("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", name) + "\n" for name in sorted(set(names)))
    block = start + rules.encode() + end if rules else b""
    is_current = block in text if block else rest == text
    return {} if is_current else {path: block + rest or None}
