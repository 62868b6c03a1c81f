"""A markdown file as entries, and edits that keep every other byte."""
