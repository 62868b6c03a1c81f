"""The write path: gate, dedup, queue and explicit edits."""
