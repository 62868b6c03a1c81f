"""Going through proposals one by one at a terminal."""

from ..core.errors import MemorySkillError
from ..memory import Memory
from ..messages import N_, tr
from . import terminal
from .output import proposal_text

_CHOICES = N_("[a]ccept, [r]eject, [s]kip or [q]uit? ")
_CHOICES_WITH_EDIT = N_("[a]ccept, [r]eject, [e]dit, [s]kip or [q]uit? ")
_ANSWERS = {
    "accept": N_("a/accept/y/yes"),
    "reject": N_("r/reject/n/no"),
    "edit": N_("e/edit"),
    "skip": N_("s/skip"),
    "quit": N_("q/quit"),
}


def _edited(text: str) -> str:
    try:
        import readline
    except ImportError:
        return input(tr("New wording: "))
    readline.set_startup_hook(lambda: readline.insert_text(text))
    try:
        return input(tr("New wording: "))
    finally:
        readline.set_startup_hook()


def review_interactively(memory: Memory) -> int:
    proposals = memory.review().proposals
    for number, proposal in enumerate(proposals, 1):
        terminal.show(f"\n[{number}/{len(proposals)}] {proposal_text(proposal, True)}")
        editable = memory.can_reword(proposal)
        try:
            choices = {action: tr(words) for action, words in _ANSWERS.items() if editable or action != "edit"}
            action = terminal.choose(tr(_CHOICES_WITH_EDIT if editable else _CHOICES), choices, "skip")
            if action == "quit":
                break
            if action != "skip":
                wording = _edited(proposal.content) if action == "edit" else None
                result = memory.review(action, [proposal.id], content=wording)
                done = tr("Accepted.") if result.action == "accept" else tr("Rejected.")
                terminal.show(result.skipped[0].reason if result.skipped else done)
        except EOFError:
            break
        except MemorySkillError as error:
            terminal.warn(str(error))
    terminal.show(tr("{} waiting.", memory.review().waiting) if proposals else tr("Nothing waits for review."))
    return 0
