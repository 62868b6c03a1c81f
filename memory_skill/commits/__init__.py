"""The repository's commit messages, searched like conversations once `import git` has brought them in."""
