"""What an agent is given: brief, per-turn recall, checkpoints and reflection."""
