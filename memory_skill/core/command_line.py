"""Splitting a command line into the commands that it runs, as a POSIX shell or PowerShell would.

Nothing is expanded. Comments and here-documents are text, and so is what stands in quotes, but for a `$(…)` in it.
"""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

_LONGEST, _DEEPEST, _MOST_DOCUMENTS = 200_000, 8, 20
_TOKEN = (
    r"(?P<space>(?:[ \t\r]|{0}\r?\n)+)|(?P<inner>[$<>@]\()|(?P<redirection>[\d&*]?>[>|]?&?|<<[<-]?|\d?<)"
    r"|(?P<operator>&&|\|[|&]?|[;&\n()])|'(?P<literal>[^']*)'?|(?P<quote>\")|{0}(?P<escaped>.?)|(?P<tick>`)"
    r"|(?P<plain>[^\s;&|()<>'\"`${0}]+|.)"
)
_QUOTED = r"(?s)(?P<quote>\")|(?P<inner>\$\()|{0}(?P<escaped>[\"$`{0}])|(?P<tick>`)|(?P<plain>[^\"$`{0}]+|.)"
_DOCUMENT = r"""(?<!<)<<-? ?['"\\]?(\w+)['"]?[^\n]*\n"""

_KEYWORDS = frozenset("if then else elif do while until ! { }".split())
# Each program that runs another, with its flags that take a value. A number says how many other words come first.
_WRAPPERS = {
    name: tuple(rest.split())
    for names, rest in {
        "sudo,doas": "-u -g -h -p --user", "env": "-u -C", "timeout": "1 -s -k", "nice": "-n", "watch": "-n",
        "time,nohup,exec,command,builtin,stdbuf,corepack,cross-env,caffeinate,xvfb-run,wsl": "",
        "xargs": "-n -I -P -L -d -a", "npx,bunx,pnpx": "-p --package", "uvx": "--from --with --python",
        "uv run": "--with --python --project --directory --extra --group --package --env-file",
        "poetry run,pipenv run,pdm run,bundle exec,pnpm exec,pnpm dlx,yarn exec,yarn dlx,npm exec,mise exec,mise x": "",
        "conda run": "-n -p", "ssh": "1 -i -p -o -l -F -J", "docker exec": "1 -u -w -e",
    }.items()
    for name in names.split(",")
}  # fmt: skip
_SHELLS, _POWERSHELLS = frozenset("bash sh zsh dash ksh fish".split()), frozenset({"powershell", "pwsh", "cmd"})
_EVALUATORS = frozenset({"eval", "trap", "iex", "invoke-expression"})


class Command:
    """One simple command."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.variables: list[str] = []
        """The assignments before it."""
        self.reads: list[str] = []
        self.writes: list[str] = []
        """The files to which its output is redirected."""
        self.document = ""
        """The here-document that it is fed."""
        self.runs_another = False

    @property
    def program(self) -> str:
        return program_of(self.words[0]) if self.words else ""


def program_of(word: str) -> str:
    """A program's name without its folder, case, version or Windows extension."""
    name = word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe").removesuffix(".cmd")
    name = name[0:1] + name[1:].partition("@")[0]
    return name.rstrip("0123456789.") if name.startswith(("python", "pip")) else name


def _without_documents(text: str, bodies: list[str]) -> str:
    """A line without PowerShell's here-strings, and without its here-documents, which are added to `bodies`."""
    if "@'" in text or '@"' in text:
        text = re.sub(r"""(?s)@(['"])\r?\n(?:.*?\n\1@|.*)""", "''", text)
    position = 0
    for _ in range(_MOST_DOCUMENTS if "<<" in text else 0):
        if not (opening := re.compile(_DOCUMENT).search(text, position)):
            break
        position = opening.end()
        if end := re.compile(rf"(?m)^[ \t]*{opening[1]}(?![\w-])").search(text, position):
            bodies.append(text[position : end.start()])
            text = text[:position] + text[end.end() :]
        elif opening[1].isupper():  # it runs to the end. Any other may be a shift in quoted code.
            return text[:position]
    return text


def _wrapped(command: Command) -> list[str]:
    """The words of the command that a wrapper such as `sudo` runs. Empty if it is no wrapper."""
    words, program = command.words, command.program
    if not words:
        return []
    if program == "find":
        return next((words[n + 1 :] for n, word in enumerate(words) if word in ("-exec", "-execdir")), [])
    if program in ("python", "py"):
        flags = takewhile(lambda word: word.startswith("-") and word != "-c", words[1:])
        return words[words.index("-m") + 1 :] if "-m" in flags else []
    words = words[1:] if words[1:2] == ["compose"] else words
    pair = f"{'docker' if 'compose' in words[0] else program} {words[1]}" if words[1:] else ""
    if (known := _WRAPPERS.get(pair, _WRAPPERS.get(program))) is None or pair in ("command -v", "command -V"):
        return []
    rest, others = words[2 if pair in _WRAPPERS else 1 :], int("1" in known)
    if "--" in rest and program == "mise":
        return rest[rest.index("--") + 1 :]
    while rest and (rest[0].startswith("-") or others):
        others -= not rest[0].startswith("-")
        rest = rest[2 if rest[0] in known and rest[0] != "1" else 1 :]
    return rest


def _script(command: Command) -> str:
    """The command line that a shell, `eval` or the like is given to run."""
    words, program = command.words, command.program
    if program in _SHELLS:
        flags = (n for n, word in enumerate(words[:-1]) if word[:1] == "-" != word[1:2] and "c" in word)
        return next((words[n + 1] for n in flags), "" if words[1:] else command.document)
    if program in _POWERSHELLS:
        flags = (n for n, word in enumerate(words) if word.lower() in ("-c", "-command", "/c"))
        return next((" ".join(words[n + 1 :]) for n in flags), "")
    if program == "git" and not {"rebase", "foreach"}.isdisjoint(words[1:4]):
        return next((script for flag, script in pairwise(words) if flag in ("-x", "--exec", "foreach")), "")
    return " ".join(words[1 : 2 if program == "trap" else None]) if program in _EVALUATORS else ""


class CommandLine:
    """The commands of a line in the order in which they start, and the operators that join them."""

    def __init__(self, text: str, is_powershell: bool = False, depth: int = 0) -> None:
        self.commands: list[Command] = []
        self.operators: set[str] = set()
        self._documents: list[str] = []
        self._text, self._position = _without_documents(text[: 5 * _LONGEST], self._documents)[:_LONGEST].strip(), 0
        self._is_powershell, self._depth = is_powershell, depth
        self._escape = "`" if is_powershell else "\\\\"
        self._read("")

    def _tokens(self, pattern: str) -> Iterator[tuple[str, str]]:
        compiled = re.compile(pattern.format(self._escape))
        while match := compiled.match(self._text, self._position):
            self._position, kind = match.end(), match.lastgroup or ""
            yield kind, match[kind]

    def _inner(self, closer: str) -> str:
        """Read the commands of a substitution. Its value is not known."""
        if self._depth < _DEEPEST:
            self._depth += 1
            self._read(closer)
            self._depth -= 1
        return "$"

    def _quoted(self) -> str:
        parts = []
        for kind, text in self._tokens(_QUOTED):
            if kind == "quote":
                break
            parts.append(self._inner(")" if kind == "inner" else "`") if kind in ("inner", "tick") else text)
        return "".join(parts)

    def _read(self, closer: str) -> None:
        command, word, redirection, brackets = Command(), None, "", 0
        for kind, text in self._tokens(_TOKEN):
            is_end = text == closer and kind in ("operator", "tick") and not brackets
            if kind == "plain" and word is None and text[0] == "#":
                self._position = (self._text + "\n").index("\n", self._position - 1)
            elif kind not in ("space", "operator", "redirection") and not is_end:
                word = (word or "") + self._part(kind, text)
            else:
                if word is not None:
                    _place(command, word, redirection)
                    word, redirection = None, ""
                redirection = text if kind == "redirection" else redirection
                if text in ("<<", "<<-") and self._documents:
                    command.document = self._documents.pop(0)
                if is_end:
                    break
                if kind != "space":
                    self.operators.add(text)
                if kind == "operator":
                    self._add(command)
                    command, brackets = Command(), max(brackets + (text == "(") - (text == ")"), 0)
        if word is not None:
            _place(command, word, redirection)
        self._add(command)

    def _part(self, kind: str, text: str) -> str:
        if kind in ("inner", "tick"):
            return self._inner(")" if kind == "inner" else "`")
        if kind == "escaped" and not self._is_powershell and (text.isalnum() or text == "."):
            return "\\" + text  # part of a Windows path
        return self._quoted() if kind == "quote" else text

    def _add(self, command: Command) -> None:
        """Add a command, and those that it runs."""
        if self._is_powershell and "{" in command.words:  # a script block
            command.words, block = command.words[: (start := command.words.index("{"))], command.words[start + 1 :]
            self._add(command)
            return self._add(_command_of(block))
        if not (command.words or command.variables or command.writes):
            return None
        self.commands.append(command)
        rest = _wrapped(command)
        script = " ".join(rest) if command.program in ("ssh", "watch") else _script(command)
        if self._depth < _DEEPEST and (script or rest):
            command.runs_another = command.program not in ("find", "git")
            self._depth += 1
            if script:
                is_powershell = command.program in _POWERSHELLS or (
                    self._is_powershell and command.program not in _SHELLS
                )
                inner = CommandLine(script, is_powershell, self._depth)
                self.commands += inner.commands
                self.operators |= inner.operators
            else:
                self._add(_command_of(rest))
            self._depth -= 1
        return None


def _place(command: Command, word: str, redirection: str) -> None:
    """Give a word its place in a command."""
    if redirection:
        is_file = not redirection.endswith("&") and "<<" not in redirection
        (command.writes if ">" in redirection else command.reads).extend([word] * is_file)
    elif not command.words and "=" in word and word.partition("=")[0].isidentifier():
        command.variables.append(word)
    elif command.words or (word not in _KEYWORDS and not word.startswith("$") and word != "=") or "/" in word:
        command.words.append(word)


def _command_of(words: list[str]) -> Command:
    command = Command()
    for word in words:
        _place(command, word, "")
    return command
