"""Checkpoints, artifacts and reflection."""
