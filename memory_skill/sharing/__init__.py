"""Sharing a space through a git remote, on a branch that holds memory files and nothing else."""
