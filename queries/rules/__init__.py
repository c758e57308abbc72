"""The query of each kind of rule. `kg.rules.selection` says what they run on."""
