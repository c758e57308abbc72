"""What a change broke and left undone: for a pull request, and for the end of an agent's turn."""
