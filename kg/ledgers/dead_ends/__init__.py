"""What was tried and failed, and whether it still stands in the way."""
