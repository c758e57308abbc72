"""The team's additions to the ontology, kept in the store so that nobody reads or reasons twice."""

from kg.model import changes
from kg.model.events import Change
from kg.model.ontology import Extension, Ontology, extension_from
from kg.model.reasoning import closure_of
from kg.store.state import State

SETTING = "ontology"


def ontology_of(state: State, wanted: Extension | None = None) -> Ontology:
    """As the store has it, or with another extension in place of its own."""
    stored = extension_from(state.setting(SETTING))
    return Ontology(state.verbs(), stored if wanted is None else _with_closure_of(stored, wanted))


def _with_closure_of(stored: Extension, wanted: Extension) -> Extension:
    return wanted._replace(closure=stored.closure if stored.parents() == wanted.parents() else None)


def changes_for(state: State, wanted: Extension, *, may_reason: bool) -> list[Change]:
    """What makes the store hold an extension. owlrl runs only if the hierarchy is another."""
    closure = _with_closure_of(extension_from(text := state.setting(SETTING)), wanted).closure
    if closure is None and may_reason:
        closure = closure_of(wanted)
    new = wanted._replace(closure=closure).to_text()
    return [] if new == text else [changes.change_setting(SETTING, new)]
