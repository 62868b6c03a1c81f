"""Going through proposals one by one at a terminal."""

from ..core.errors import MemorySkillError
from ..core.messages import N_, tr
from ..memory import Memory
from . import terminal
from .output import proposal_text

_CHOICES = N_("[a]ccept, [r]eject, [s]kip or [q]uit? ")
_CHOICES_WITH_EDIT = N_("[a]ccept, [r]eject, [e]dit, [s]kip or [q]uit? ")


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
            answer = input(tr(_CHOICES_WITH_EDIT if editable else _CHOICES)).strip().lower()[:1]
            if answer == "q":
                break
            if action := {"a": "accept", "y": "accept", "r": "reject", "e": "edit" if editable else ""}.get(answer):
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
