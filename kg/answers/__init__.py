"""Answers to questions about the model: search, callers, impact, briefs, the gate and grounding."""
