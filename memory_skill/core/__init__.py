"""Rules about entries and words. No input or output happens here."""
