"""The disposable index and everything that is answered from it."""
