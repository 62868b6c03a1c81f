"""Today's calls to the chat model, over all projects, and the cap on them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..core.errors import ModelError
from ..files.disk import read_json, write_json
from ..files.locks import locked
from ..files.paths import state_folder
from ..messages import tr
from ..results import ModelUse
from .delays import Postponed


def usage_on(day: str) -> ModelUse:
    known = read_json(state_folder() / "model-use.json")
    return ModelUse(**known) if known.get("day") == day else ModelUse(day=day, calls=0, failures=0, last_failure="")


@contextmanager
def _changing(day: str) -> Iterator[ModelUse]:
    with locked(state_folder() / "model-use.lock"):
        yield (usage := usage_on(day))
        write_json(state_folder() / "model-use.json", usage, sync=False)


@contextmanager
def counted_call(day: str, cap: int | None) -> Iterator[None]:
    with _changing(day) as usage:
        if cap is not None and usage.calls >= cap:
            raise Postponed(
                tr("today's {} calls to the host's model are used up. model_calls_per_day sets the cap", cap)
            )
        usage.calls += 1
    try:
        yield
    except ModelError as error:
        with suppress(OSError), _changing(day) as usage:
            usage.failures, usage.last_failure = usage.failures + 1, str(error)
        raise
