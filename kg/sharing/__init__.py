"""Keeping what was learned outside the store: under git's own folder, and in `kg-shared/` for the team."""
