"""What a guard forbids, and whether a tool call does that. Hooks run this for every call, so it imports little."""
