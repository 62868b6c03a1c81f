"""The closed sets of names that entries and tools use."""

TYPES = (
    "fact", "insight", "conversation", "correction", "reference", "task", "checkpoint", "identity_core",
    "personality_trait", "relationship", "strategy", "preference", "convention", "decision", "lesson",
)  # fmt: skip
IDENTITY_TYPES = frozenset({"identity_core", "personality_trait"})
RULE_TYPES = frozenset({"preference", "convention", "correction", "lesson"})
STANDING_TYPES = RULE_TYPES | IDENTITY_TYPES | {"decision", "strategy"}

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
SORTS = ("relevance", "created_desc", "created_asc")
HOSTS = ("workbuddy", "codebuddy", "claude-code", "codex", "gemini", "openclaw")

# The headings that the product writes, in English and Chinese. They say nothing of an entry's subject.
SECTION_TITLES = {
    "preference": ("Preferences", "偏好"), "convention": ("Conventions", "约定"), "decision": ("Decisions", "决策"),
    "lesson": ("Lessons", "经验教训"), "correction": ("Corrections", "纠正"), "identity_core": ("Identity", "身份"),
    "task": ("Tasks", "待办"), "reference": ("References", "参考"), "fact": ("Facts", "事实"), "log": ("Notes", "记录"),
}  # fmt: skip
GENERIC_TITLES = frozenset({"", *(title for pair in SECTION_TITLES.values() for title in pair)})

TIME_WINDOWS = {"recent": 7, "today": 1, "week": 7, "month": 30, "1d": 1, "7d": 7, "30d": 30, "90d": 90}
REVIEW_ACTIONS = ("list", "accept", "reject", "edit")
