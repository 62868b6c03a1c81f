"""What every part shares: entries, their fields, results, errors and secrets. No input or output happens here."""
