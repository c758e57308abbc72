"""Where an agent's instructions came from."""
