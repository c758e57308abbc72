"""The query of each kind of rule. `kg.rules.queries` fills in the `$` holes from a rule."""
