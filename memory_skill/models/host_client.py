"""A host's own headless client as a chat model, so that the gate needs no second key."""

import os
import re
from pathlib import Path

from ..core.errors import ModelError
from ..core.hosts import HOSTS
from ..files.config import Settings
from ..files.off_record import IN_CLIENT, VARIABLE
from ..git.work_tree import top_of
from ..messages import N_, cause, tr
from ..text import lexicon
from . import delays
from .client_logins import Login, is_barred, login_of
from .client_programs import command_for, find_program
from .client_records import chosen, read_records

OWN_MODEL = "own"
"""As a setting's value: the model and effort that the user has in the client."""
GOOGLE_LOGIN = N_(
    "Gemini CLI is signed in with a Google account, which Google's terms keep from other programs."
    " Give it an API key and run `memory-skill install gemini` again, or set llm_model."
)
_REFUSED_MODEL = lexicon.pattern("REFUSED_MODEL", re.IGNORECASE)


class TierRefused(ModelError):
    """The client does not know the cheaper tier. The next call goes to the user's own model."""


def model_setting(host: str) -> str:
    """The name of the setting that chooses this client's model."""
    return f"{host.replace('-', '_')}_model"


def projects_around(root: Path) -> list[Path]:
    """The folders from which no program is taken. In a worktree, the project's root is the main checkout."""
    try:
        return [root, top_of(Path.cwd()) or root]
    except OSError:  # the worktree was removed when its conversation ended
        return [root]


class HostClient:
    def __init__(self, host: str, program: Path, root: Path, settings: Settings) -> None:
        self.host, self.program, self._root = host, program, root
        self._setting = model_setting(host)
        self._wanted: str = getattr(settings, self._setting)
        self._tier_name = f"the cheaper tier of {host}"

    def _tier(self, login: Login) -> tuple[str, tuple[str, ...]]:
        """The model to name, if any, and the other arguments that make a call cheaper."""
        named = "" if self._wanted == OWN_MODEL else self._wanted
        if self._wanted == OWN_MODEL or delays.seconds_paused(self._tier_name):
            return named, ()
        return named or login.cheap_model, login.thrift

    def describe(self) -> tuple[str, str]:
        """Which model a call goes to, and with which login, in words."""
        login = login_of(HOSTS[self.host])
        model, _ = self._tier(login)
        return (
            model or (tr("{}, your own", login.own_model) if login.own_model else tr("the client's default model")),
            tr("{}, at {}", login.words, login.provider) if login.provider else login.words,
        )

    def __call__(self, messages: list[dict[str, str]]) -> str:
        from .client_call import ClientFailed, call

        # A client obeys a leading / or !, and fills in @file and $skill anywhere.
        text = "\n\n".join(["The request follows.", *(message["content"] for message in messages)])
        request = text.replace("@", r"\u0040").replace("$", r"\u0024")
        login = login_of(HOSTS[self.host])
        model, thrift = self._tier(login)
        tier = [*(["--model", model] if model else []), *thrift]
        try:
            command = command_for(self.program, projects_around(self._root))
            return call(HOSTS[self.host], command, self._root, request, login, tier)
        except ClientFailed as error:
            if delays.seconds_paused(self._tier_name):  # it fails without the tier too, so that was not the cause
                delays.pause(self._tier_name, 0)
                raise
            if tier and (_REFUSED_MODEL.search(error.said) or (model and model in error.said)):
                raise self._refusal(error.said, model, thrift) from None
            raise
        except OSError as error:
            raise ModelError(
                tr(
                    "{} could not be run ({}). Run `memory-skill install {}` again",
                    self.program,
                    cause(error),
                    self.host,
                )
            ) from None

    def _refusal(self, said: str, model: str, thrift: tuple[str, ...]) -> ModelError:
        """The error for a refused model. Our choice is given up for a day; for the user's, the turns wait."""
        if self._wanted and not any(word in said for word in thrift[:1]):
            message = tr("{} refused the model {} ({}). Check the setting {}", self.program, model, said, self._setting)
            return delays.Postponed(message)
        delays.pause(self._tier_name, delays.LONGEST_PAUSE)
        return TierRefused(
            tr(
                "{} refused the cheaper tier ({}), so for a day calls go without it. The setting {} chooses a model",
                self.program,
                said,
                self._setting,
            )
        )


def client_for(host: str, root: Path, settings: Settings) -> HostClient | None:
    """Only that host's client, so that no conversation goes to another vendor. With "", the last one installed."""
    record = chosen(read_records(), host, root)
    if not record or os.environ.get(VARIABLE) == IN_CLIENT or is_barred(HOSTS[record["host"]]):
        return None
    # fnm gives each shell a linked folder of its own, and nvm each version of Node.js.
    known = [Path(path) for path in (record["program"], str(record.get("resolved"))) if os.path.isabs(path)]
    program = next(filter(os.path.isfile, known), None) or find_program(HOSTS[record["host"]], projects_around(root))
    return HostClient(record["host"], program or known[0], root, settings)
