"""Checking an answer against the facts that it cites, with no model."""
