"""Guards at work: holding a call, counting what came of it, and what the user is shown and offered."""
