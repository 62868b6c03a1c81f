"""Files on disk: spaces, settings, transactions, the journal and git."""
