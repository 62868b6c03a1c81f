"""The disposable SQLite index. All SQL is here."""
