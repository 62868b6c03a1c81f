"""The memory files: parsing and editing markdown, spaces, settings, transactions and the journal."""
