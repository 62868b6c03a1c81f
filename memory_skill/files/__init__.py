"""Markdown on disk: spaces, settings, parsing, span edits and the journal."""
