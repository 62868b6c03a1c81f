"""The seams to chat models and embedders."""
