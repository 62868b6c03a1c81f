"""The pieces of SQL that the queries about entries share."""

from ..text.patterns import MASK

COLUMNS = (
    "id, content, type, importance, day, path, line, end_line, heading, kind, scope, meta,"
    " iif(deleted AND state = '', 'deleted', state), shape, private,"
    " repeats, last_seen, replaced_by, outdated_by, said_in, disagrees_with, step, author, refuted"
)
# Present entries can be listed and found, as history at least. Live ones hold today. Usable ones may be injected.
IS_PRESENT = "NOT shadow AND state NOT IN ('forgotten', 'merged')"
LIVE = (
    "NOT shadow AND state = '' AND (replaced_by IS NULL OR instr(:unmerged, replaced_by)) AND deleted IS NULL"
    " AND (expires IS NULL OR expires >= :today)"
)
USABLE = f"{LIVE} AND trusted"
OURS = "(kind = 'log' OR scope IN ('project', 'global'))"
"""Not a note in a host's own memory. None of those is in a log, which lets an index answer for most entries."""
NOTED = "kind != 'log' AND scope NOT IN ('project', 'global')"
UNSAID = f"{USABLE} AND said_in IS NULL AND {OURS}"
"""For the brief, which leaves out what an instruction file says."""
SENDABLE = f"{USABLE} AND NOT private AND shape IN ('item', 'paragraph')"
TO_STUDY = f"""scope = coalesce(:scope, scope) AND {USABLE} AND NOT private AND kind != 'retired'
    AND NOT instr(content, '{MASK}')"""
STUDIED = "EXISTS (SELECT 1 FROM cues WHERE id = entries.id AND kind = 'studied' AND checksum = entries.checksum)"
HAS_WRITTEN_ID = "instr(meta, '\"id\"')"
GIVEN = "(SELECT value FROM json_each(:given))"
IN_FILE_ORDER = "ORDER BY path, line"
NEWEST_FIRST = "ORDER BY day DESC, path DESC, line DESC"
NEWEST_DAY_FIRST = "ORDER BY day DESC, path, line"
SORTS = {
    "created_desc": NEWEST_FIRST,
    "created_asc": "ORDER BY day, path, line",
    "relevance": "ORDER BY importance DESC, day DESC, path, line",
}
