"""What common programs do with their arguments, and the other names of their subcommands and flags."""

from ..core.command_line import Command


def _table(groups: dict[str, str]) -> dict[str, str]:
    return {name: value for names, value in groups.items() for name in names.split(",")}


_ALIASES = _table(
    {
        "remove-item,ri,del,erase,rd": "rm", "get-content,gc,type": "cat", "copy-item,copy": "cp",
        "move-item,move": "mv", "select-string,sls": "grep", "get-childitem,gci,dir": "ls", "set-location": "cd",
        "write-output,write-host": "echo", "egrep,fgrep": "grep",
    }
)  # fmt: skip
_INSTALLING = "i=install in=install add=install un=uninstall rm=uninstall remove=uninstall t=test -g=--global"
_SYNONYMS = _table(
    {
        "rm": "-R=-r --recursive=-r --force=-f /s=-r /q=-f", "chmod,chown,cp": "--recursive=-R",
        "git push": "-f=--force -d=--delete", "git commit": "-n=--no-verify -a=--all", "git add": "-A=--all ./=.",
        "git clean,git checkout,git switch,git worktree,docker": "-f=--force", "git stage": "stage=add -A=--all",
        "docker-compose": "--volumes=-v", "git branch": "-d=--delete -f=--force",
 "git rebase": "-i=--interactive", "npm": _INSTALLING,
        "pnpm,bun": "i=install -g=--global",
        "sed": "--in-place=-i", "kubectl,helm": "-n=--namespace", "pip": "-U=--upgrade",
    }
)  # fmt: skip
_RUNS_A_TASK = ("npm run", "npm run-script", "pnpm run", "yarn run", "bun run", "mise run", "mise r")
"""The second word says nothing, and can often be left out."""
_MESSAGE_FLAGS = frozenset("--message --body --title --notes --description --grep --search --comment --subject".split())
_SHORT_MESSAGE_FLAGS = _table({"git,jj,hg,svn": "m S G", "gh,glab": "b t f F d m"})
_EXCLUDING = ("--exclude", "--ignore", "-not", "!", "-prune")

SEARCHERS = frozenset({"grep", "rg", "ag", "ack", "git grep"})
"""Their first argument is a pattern."""
_PRINTERS = frozenset({"echo", "printf"})
NAME_ONLY = frozenset(
    {*"ls tree stat test [ [[ test-path du cd pushd basename dirname realpath which find fd mkdir echo printf".split()}
    | {"git check-ignore", "git ls-files", "git status"}
)
"""They take paths, and neither read nor change what is in them."""
WRITERS = frozenset(
    {*"rm rmdir unlink shred mv tee touch truncate patch dd vi vim nano chmod chown".split()}
    | {*"set-content add-content out-file clear-content new-item".split(), "git rm", "git mv", "git restore"}
)
COPIERS = frozenset({"cp", "rsync", "scp", "ln", "install"})
"""They write their last argument."""
FILE_PROGRAMS = WRITERS | COPIERS | {*"cat head tail less more bat source . tar zip grep rg sed awk".split(), "git add"}
"""Any of their arguments may be a path, even a bare word. They have no subcommands."""
_IN_PLACE = _table({"sed,perl": "-i", "gofmt,goimports": "-w", "prettier": "--write", "yq": "-i"})
_LONGEST_CLUSTER = 4


def _is_message_flag(program: str, flag: str) -> bool:
    return flag in _MESSAGE_FLAGS or (flag[1:2] != "-" and flag[-1] in _SHORT_MESSAGE_FLAGS.get(program, "").split())


def _added_by_sed(word: str) -> str:
    """An argument of `sed` without the patterns that it looks for."""
    parts = word.split(word[1:2]) if word[:1] == "s" and word[1:2] in ("/", "|", "#", "@") else []
    return " ".join(parts[2:]) if parts[3:] else "" if word[:1] == "/" and word.endswith(("/d", "/p")) else word


class Arguments:
    """A command's arguments in one form: flags apart from other words, under their usual names, and no messages."""

    def __init__(self, command: Command) -> None:
        self.command, self.program = command, _ALIASES.get(command.program, command.program)
        self.flags: set[str] = set()
        self.words: list[str] = []
        self.subcommands: list[str] = []
        """The words that may be its subcommand: the first, and any that follow while those were flags' values."""
        self.texts: list[str] = command.words[:1]
        """The words as they were written, less messages and patterns."""
        is_compose = self.program == "docker" and command.words[1:2] == ["compose"]
        self.program += "-compose" * is_compose
        self._sort(command.words[1 + is_compose :])
        self.name = next(
            (name for word in self.subcommands if (name := f"{self.program} {word}") in _KNOWN), self.program
        )
        self._rename()

    def _sort(self, given: list[str]) -> None:
        flag, has_pattern, is_past_flags = "", False, False
        for word in [] if self.program in _PRINTERS and not self.command.writes else given:
            is_flag = len(word) > 1 and word[0] == "-" and not is_past_flags
            if flag and "=" not in flag and _is_message_flag(self.program, flag) and (not is_flag or " " in word):
                flag = ""
                continue
            if is_flag and not word[2:].isalpha() and word[2:] and _is_message_flag(self.program, word[:2]):
                continue  # as in -m"text"
            if is_flag:
                name, _, value = word.partition("=")
                flag, is_past_flags = word, word == "--"
                self.flags.add(name)
                if _is_message_flag(self.program, name) and value:
                    continue
                self.words += [value] if value and not name.startswith(_EXCLUDING) else []
            elif not has_pattern and self._is_searching() and not (word.isdigit() and flag):
                flag, has_pattern = "", True
                continue
            else:
                self._add_word(word, flag)
                flag = ""
            self.texts.append(_added_by_sed(word) if self.program == "sed" else word)

    def _is_searching(self) -> bool:
        return self.program in SEARCHERS or f"{self.program} {''.join(self.words[:1])}" in SEARCHERS

    def _add_word(self, word: str, flag: str) -> None:
        if f"{self.program} {word}" in _RUNS_A_TASK and "" not in self.subcommands:
            return
        if "" not in self.subcommands:
            self.subcommands += [word] if flag and "=" not in flag else [word, ""]
        if not (flag.startswith(_EXCLUDING) and "=" not in flag) and not word.startswith((":!", ":(exclude)", "!")):
            self.words.append(word)

    def _rename(self) -> None:
        """Split clusters such as `-rf`, and give each flag and subcommand its usual name."""
        if (self.program == "rm" and self.command.program != "rm") or any(
            flag[1:2].isupper() and flag[2:].islower() and flag[3:] for flag in self.flags
        ):
            self.flags = {_cmdlet_flag(flag) for flag in self.flags}
        clusters = {flag for flag in self.flags if flag[1:].isalpha() and 2 < len(flag) <= _LONGEST_CLUSTER + 1}
        self.flags = self.flags - clusters | {f"-{letter}" for flag in clusters for letter in flag[1:]}
        synonyms = dict(pair.split("=") for pair in _SYNONYMS.get(self.name, "").split())
        self.flags = {synonyms.get(flag, flag) for flag in self.flags}
        self.flags |= {synonyms[word.lower()] for word in self.words if word[:1] == "/" and word.lower() in synonyms}
        self.words, self.subcommands = (
            [synonyms.get(word, word) for word in own] for own in (self.words, self.subcommands)
        )
        if self.name == "git branch" and "-D" in self.flags:
            self.flags ^= {"-D", "--delete", "--force"} - (self.flags - {"-D"})
        if self.name == "git push" and any(word.startswith("+") for word in self.words):
            self.flags.add("--force")
        if self.program in _IN_PLACE and any(word.startswith(_IN_PLACE[self.program]) for word in self.texts):
            self.flags.add(_IN_PLACE[self.program])

    @property
    def only_tells(self) -> bool:
        """Whether the program is only asked what it would do."""
        is_switched_off = any(word in ("--dry-run=none", "--dry-run=false") for word in self.texts)
        return not (is_switched_off or self.flags.isdisjoint(("--help", "--dry-run", "-whatif")))

    @property
    def taken_away(self) -> list[str]:
        """The arguments that it removes or moves, with all that is in them."""
        return {"rm": self.words, "mv": self.words[:-1]}.get(self.name.removeprefix("git "), [])

    @property
    def written(self) -> list[str]:
        """The arguments that it changes, if they are files."""
        if self.name in WRITERS or _IN_PLACE.get(self.program) in self.flags:
            return self.words
        if "-delete" in self.flags or (
            self.name == "git checkout" and not self.flags.isdisjoint(("--", "--theirs", "--ours"))
        ):
            return self.words
        return self.words[-1:] if self.program in COPIERS else []


def _cmdlet_flag(flag: str) -> str:
    """PowerShell takes any case, and any start of a parameter's name."""
    lowered = flag.lower()
    return next((name[:2] for name in ("-recurse", "-force") if name.startswith(lowered)), lowered)


_KNOWN = {*_SYNONYMS, *SEARCHERS, *NAME_ONLY, *FILE_PROGRAMS}
