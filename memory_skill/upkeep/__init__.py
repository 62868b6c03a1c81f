"""Compaction, promotion, review and git."""
