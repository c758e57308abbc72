"""Test runs and reports, and what they prove."""
