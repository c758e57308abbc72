"""Stating what is seen and what is right: observe, validate, refute, retract and note."""
