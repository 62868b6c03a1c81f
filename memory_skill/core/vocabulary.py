"""The closed sets of names that entries and tools use."""

from ..text import lexicon

TYPES = (
    "fact", "insight", "conversation", "correction", "reference", "task", "checkpoint", "identity_core",
    "personality_trait", "relationship", "strategy", "preference", "convention", "decision", "lesson",
)  # fmt: skip
IDENTITY_TYPES = frozenset({"identity_core", "personality_trait"})
RULE_TYPES = frozenset({"preference", "convention", "correction", "lesson"})
USERS_OWN_TYPES = ("preference", "convention", "correction", *IDENTITY_TYPES)
"""Only the user makes or overturns an entry of these types."""
STANDING_TYPES = RULE_TYPES | IDENTITY_TYPES | {"decision", "strategy"}

PROPOSAL_KINDS = (
    "note", "overview", "outdated", "conflicts", "retire", "merge", "reword", "contradiction", "stale", "disagrees",
    "trust", "deleted", "lift", "move", "promote", "drop", "archive",
)  # fmt: skip
"""The steps of compaction, in the order in which they run. A stored proposal of another kind is dropped."""

RELATIONS = (
    "supersedes", "updates", "evolution_of", "supports", "contradicts", "disputes", "parent_of", "child_of",
    "sibling_of", "composed_of", "part_of", "causes", "influenced_by", "prerequisite_for", "implements", "documents",
    "tests", "example_of", "responds_to", "references", "inspired_by", "follows", "precedes", "depends_on",
)  # fmt: skip
DEFAULT_STRENGTH = 0.8
DEFAULT_CONFIDENCE = 0.8

VISIBILITIES = ("private", "normal", "shareable")
AUDIENCES = ("owner", "shared")
ORIGINS = ("user", "assistant", "import", "tool", "group")
UNTRUSTED_ORIGINS = frozenset({"tool", "group"})
GUESS = "guess"
"""Why a draft is one, when the rules made it. Any other reason is a check that a model's answer failed."""
MINOR = "minor"
"""For a proposal whose mark, on mere lines of a log, works without a review. Nobody is reminded of it."""
SORTS = ("relevance", "created_desc", "created_asc")

# The headings that the product writes, in every language. They say nothing of an entry's subject.
SECTION_TITLES = {section: lexicon.titles(section) for section in lexicon.table("SECTION_TITLES")}
GENERIC_TITLES = frozenset({"", *(title for pair in SECTION_TITLES.values() for title in pair)})

TIME_WINDOWS = {"recent": 7, "today": 1, "week": 7, "month": 30, "1d": 1, "7d": 7, "30d": 30, "90d": 90}
REVIEW_ACTIONS = ("list", "accept", "reject", "edit")

ROLLING_CHECKPOINT = "last-conversation"
TIDY_BRANCH = "memory-compact"
DRAFTS_FILE = "unconfirmed.md"
HABIT = "habit"
"""The kind of record, and of proposal, for something that the user keeps saying."""
COMMITS, IMPORTS_COMMITS = "commits", "imports-commits"
"""The name of the index of commit messages, and the kind of record which says that the user wants it."""
RECORD_FOLDER = "transcripts"
IDENTITY_FILES = ("SOUL.md", "IDENTITY.md", "USER.md")
SYNCED_WHOLE = ("artifacts/", "checkpoints/")
"""The folders whose files `sync` does not merge."""
