"""From a conversation to entries: the gates and their queue."""
