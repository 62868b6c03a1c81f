"""What every part shares: entries, their fields, errors, limits and the checks on arguments."""
