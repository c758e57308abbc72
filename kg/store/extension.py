"""The team's additions to the ontology, kept in the store so that nobody reads or reasons twice."""

from kg.model import changes
from kg.model.events import Change
from kg.model.ontology import Extension, Ontology, extension_from
from kg.model.reasoning import closure_of
from kg.store.state import State

SETTING = "ontology"


def ontology_of(state: State) -> Ontology:
    return Ontology(state.verbs(), extension_from(state.setting(SETTING)))


def changes_for(state: State, wanted: Extension, *, may_reason: bool) -> list[Change]:
    """What makes the store hold an extension. owlrl runs only if the hierarchy is another."""
    stored = extension_from(text := state.setting(SETTING))
    closure = stored.closure if stored.parents() == wanted.parents() else None
    if closure is None and may_reason:
        closure = closure_of(wanted)
    new = wanted._replace(closure=closure).to_text()
    return [] if new == text else [changes.change_setting(SETTING, new)]
