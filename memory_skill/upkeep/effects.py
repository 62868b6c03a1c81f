"""What accepting and rejecting each kind of proposal do, in plain words."""

from ..messages import N_, tr
from ..results import Proposal

_STAYS = N_("It stays as it is, and you are not asked again.")
_RETIRES = N_("The entry moves to the archive. The agent no longer gets it, and search still finds it.")
_BOTH_HOLD = N_("Both hold, and the older one is no longer marked.")
_EFFECTS = {
    "note": (N_("This note is added to MEMORY.md."), N_("Nothing is added. The logs stay as they are.")),
    "overview": (N_("This becomes the project's overview, which opens the brief."), _STAYS),
    "outdated": (N_("The older entry stays, and is always given after the newer one."), _BOTH_HOLD),
    "contradiction": (N_("The newer entry takes the place of the older, which becomes history."), _BOTH_HOLD),
    "conflicts": (N_("The entry is marked as going against that instruction file."), _STAYS),
    "retire": (_RETIRES, _STAYS),
    "stale": (_RETIRES, _STAYS),
    "stale worded": (N_("The entry gets the new name."), _STAYS),
    "disagrees": (_RETIRES, N_("The entry stays. If it is the file that is wrong, edit that.")),
    "merge": (N_("One entry stays, and the others move to the archive."), N_("They all stay.")),
    "reword": (N_("The entry gets these words."), _STAYS),
    "trust": (N_("It counts as your own, and the agent may be given it."), N_("It is only found by a search.")),
    "deleted": (N_("Its line in the log stops holding too."), _STAYS),
    "lift": (N_("It is copied into MEMORY.md."), N_("It stays in the log alone.")),
    "move": (N_("It moves from MEMORY.md to a topic file, and still holds."), _STAYS),
    "promote": (N_("It is copied to the global space, and holds in all your projects."), _STAYS),
    "drop": (N_("These empty logs are deleted."), _STAYS),
    "archive": (N_("These logs move to the archive, and stay searchable."), _STAYS),
    "draft": (N_("It goes into the log, and the agent may be given it."), N_("The draft is dropped.")),
    "draft private": (
        N_("It goes into your private log, out of git, and the agent may be given it."),
        N_("The draft is dropped."),
    ),
    "share": (N_("It goes into git, for your team."), N_("It stays private, and holds for you alone.")),
    "host-copy": (
        N_("The note is taken out of that agent's own memory. `undo` puts it back."),
        N_("That agent keeps the note. Other agents are still not given it."),
    ),
    "host-copy purged": (
        N_("The note is taken out of that agent's own memory. Like the purge, this cannot be undone."),
        N_("That agent keeps the note. Other agents are still not given it."),
    ),
    **dict.fromkeys(
        ("host-copy asked", "host-copy reworded", "host-copy judged"),
        (
            N_("The note is taken out of that agent's own memory. `undo` puts it back."),
            N_("The note holds, and other agents are given it again."),
        ),
    ),
    "habit": (N_("It becomes your rule, and every conversation starts with it."), N_("You are not asked again.")),
    "guard once": (N_("The first such call of each conversation is held."), N_("The rule stays a reminder.")),
    "guard always": (
        N_("Every such call is refused, until you lift it."),
        N_("It still holds once in a conversation."),
    ),
    "guard none": (N_("Such calls run. The rule stays, as a reminder."), N_("It still holds once in a conversation.")),
}


def effects_of(proposal: Proposal) -> tuple[str, str]:
    options = proposal.options
    variant = "worded" if "worded" in options else options.get("stays") or options.get("guard") or options.get("cause")
    accepting, rejecting = _EFFECTS.get(f"{proposal.kind} {variant}") or _EFFECTS[proposal.kind]
    return tr(accepting), tr(rejecting)
