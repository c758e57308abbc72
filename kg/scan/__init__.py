"""Working tree to sightings: parse each file alone, then link it against the rest."""
