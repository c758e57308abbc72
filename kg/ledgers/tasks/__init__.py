"""Tasks, their decision trail, and the work done under them."""
