"""What git knows of a project: its checkout, its branches, and the files that a team shares."""
