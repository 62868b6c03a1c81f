"""Storing, changing and reading single entries."""
