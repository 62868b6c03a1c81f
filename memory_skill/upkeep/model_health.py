"""The part of `doctor` that tries the chat model and the embedder."""

from collections.abc import Iterator

from ..core.errors import MemorySkillError
from ..core.hosts import HOSTS
from ..messages import tr
from ..models.chat import ChatModel, EndpointModel
from ..models.client_logins import is_barred
from ..models.client_records import chosen, read_records
from ..models.delays import Postponed
from ..models.host_client import GOOGLE_LOGIN, HostClient, TierRefused
from ..models.usage import usage_on
from ..results import Finding
from ..session import Session
from .health import finding

_TRIAL = 'Answer with this JSON and nothing else: {"memories": []}'


def _name_of(session: Session, model: ChatModel) -> str:
    """Which model is called, and with which login."""
    if isinstance(model, HostClient):
        return tr("{} (model: {}; login: {})", model.program, *model.describe())
    if isinstance(model, EndpointModel):
        return tr("{} (login: {})", session.settings.llm_model, model.login())
    return tr("the host's own model")


def _without_model(session: Session) -> Finding:
    record = chosen(read_records(), session.workspace.host, session.workspace.project.root)
    if record and is_barred(HOSTS[record["host"]]):
        return finding("model", "note", tr("none; rules draft, and the agent confirms"), tr(GOOGLE_LOGIN))
    return finding("model", "ok", tr("none; rules draft, and the agent confirms"))


def _trial(session: Session, model: ChatModel) -> Finding:
    """What comes of one call, which counts like any other."""
    name = tr("the host's own model")
    try:
        name = _name_of(session, model)
        if session.uses_host_client and usage_on(session.today).calls >= session.settings.model_calls_per_day:
            detail = tr("{}: {}", name, tr("not tried, as today's calls are used up"))
            return finding("model", "note", detail, tr("Raise model_calls_per_day."))
        session.call_model(model, _TRIAL, "Go.", "memories")
    except TierRefused as error:
        return finding("model", "note", tr("{}: {}", name, error), tr("Run `memory-skill doctor` again."))
    except Postponed as error:
        return finding("model", "fail", tr("{}: {}", name, error), tr("Turns wait until it answers. Try again later."))
    except MemorySkillError as error:
        fix = tr("Check llm_model, llm_base_url and llm_api_key with `memory-skill config`.")
        again = tr("Check that the client runs and is logged in, then `memory-skill install HOST` again.")
        return finding("model", "fail", tr("{}: {}", name, error), again if session.uses_host_client else fix)
    return finding("model", "ok", tr("{} answers", name))


def diagnose_models(session: Session) -> Iterator[Finding]:
    from ..search import vectors

    model = session.chat_model
    yield _trial(session, model) if model else _without_model(session)
    use = usage_on(session.today)
    if use.calls:
        calls = (
            tr("{} of {}", use.calls, session.settings.model_calls_per_day) if session.uses_host_client else use.calls
        )
        detail = tr("{} today, {} failed", calls, use.failures)
        detail += tr(", lately: {}", use.last_failure) if use.failures else ""
        yield finding("calls", "note" if use.failures else "ok", detail)
    try:
        if embedder := vectors.embedder_of(session):
            embedder.embed(["ready"])
            yield finding(
                "embedder", "ok", tr("{}, {:,} vectors", session.settings.embedder, vectors.warm_up(session, False))
            )
        else:
            yield finding("embedder", "ok", tr("none; recall uses words"))
    except MemorySkillError as error:
        yield finding(
            "embedder", "fail", str(error), tr("Do as that says, or run `memory-skill config embedder none`.")
        )
