"""Recent commits as records, and the co-edits and past fixes that follow from them."""
