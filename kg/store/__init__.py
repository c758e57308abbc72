"""The write path, the journal and the state derived from it."""
