"""Rules about the code, and the contradictions that breaking them opens."""
