"""The read layer: what the stored model says of the code, typed, for every rule and answer."""
