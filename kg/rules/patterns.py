"""What a rule's patterns and verbs mean in one repository."""

import json
from collections.abc import Callable, Sequence
from functools import cache, partial

from kg.code_graph import entities
from kg.model import names
from kg.model.changes import NESTED_REPOSITORIES
from kg.model.ontology import Extension, Ontology
from kg.model.patterns import Test
from kg.model.vocabulary import BUILT_IN
from kg.store.extension import ontology_of
from kg.store.state import State


class PathTest:
    """Tells whether text names a scanned file, a folder with one, or a symbol of one."""

    def __init__(
        self,
        is_scanned: Test,
        nested: Callable[[], Sequence[str]] = tuple,
        ontology: Callable[[], Ontology] = lambda: Ontology(BUILT_IN),
    ) -> None:
        self._is_scanned = cache(is_scanned)
        self.nested = cache(nested)  # the folders of submodules and other repositories
        self.ontology = cache(ontology)

    def __call__(self, text: str) -> bool:
        return self._is_scanned(names.file_of(text))


def path_test(state: State, extension: Extension | None = None) -> PathTest:
    """The `PathTest` of a store's repository.

    It reads the store only when asked, so it may be made before a scan.
    """
    return PathTest(
        partial(entities.has_scanned_under, state),
        lambda: json.loads(state.setting(NESTED_REPOSITORIES) or "[]"),
        partial(ontology_of, state, extension),
    )
