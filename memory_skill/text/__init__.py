"""Text as words: terms, dates, sameness, secrets, and each language's data. Nothing here reads or writes memory."""
