"""A checkout, its store and the actor at work: what every operation takes."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Self, TypeVar

from kg.checkout.config import bad_config, read_config
from kg.checkout.git import STORE_FOLDER, find_root, has_committed_store, is_home, relative_to
from kg.checkout.terms import Declared
from kg.checkout.watcher import Watcher
from kg.model import changes
from kg.model.actors import CONFIG, Actor
from kg.model.errors import Refused, StoreError
from kg.model.events import Json
from kg.model.vocabulary import joined
from kg.store import extension, layout
from kg.store.database import BUSY_SECONDS
from kg.store.store import Store

T = TypeVar("T")


class Workspace:
    """Opens nothing until it is needed. It serves one request, on one thread."""

    def __init__(
        self,
        path: str,
        actor: Actor,
        db: str | None = None,
        *,
        warn: Callable[[str], None] = lambda message: None,
        busy_seconds: float = BUSY_SECONDS,
        watcher: Watcher | None = None,
    ) -> None:
        if not os.path.exists(path):
            raise Refused("no_such_path", f"{path} does not exist.")
        self.cwd = os.path.realpath(path if os.path.isdir(path) else os.path.dirname(os.path.abspath(path)))
        self.root = find_root(self.cwd)
        self.actor = actor
        self._warn = warn
        self._told: set[str] = set()
        named = db or os.environ.get("KG_DB")
        self.folder = os.path.abspath(named) if named else os.path.join(self.root, STORE_FOLDER)
        is_watched = watcher and (watcher.root, watcher.store_folder) == (self.root, self.folder)
        self.watcher = watcher if is_watched else None
        self._has_caught_up = False
        if not named:
            self._refuse_foreign_store()
        self.is_in_step = False  # inside the block that keeps it so
        self.had_no_store = False  # until that block made one from what others learned
        self.busy_seconds = busy_seconds
        self._store: Store | None = None

    def warn(self, message: str) -> None:
        """Tell whoever asked, once."""
        if message not in self._told:
            self._told.add(message)
            self._warn(message)

    def _refuse_foreign_store(self) -> None:
        if os.path.islink(self.folder):
            raise StoreError(
                "store_untrusted", f"{self.folder} is a link. Remove it, or name a store with --db."
            )
        if os.path.exists(self.folder) and self.from_git(has_committed_store):
            raise StoreError(
                "store_untrusted",
                f"{STORE_FOLDER} is committed, so anyone could have written it. Remove it with "
                f"`git rm -r {STORE_FOLDER}` (add --cached if it is your own), or name a store with --db.",
            )

    def from_git(self, ask: Callable[..., T], *arguments: str) -> T:
        """`ask(root, *arguments)`, which depends on git's own files alone. A watcher keeps the answer."""
        if self.watcher is None:
            return ask(self.root, *arguments)
        if not self._has_caught_up:
            self.watcher.catch_up()
            self._has_caught_up = True
        return self.watcher.from_git((ask, arguments), lambda: ask(self.root, *arguments))

    @property
    def has_own_store_folder(self) -> bool:
        """Whether the store is the checkout's own, rather than one that was named."""
        return self.folder == os.path.join(self.root, STORE_FOLDER)

    @property
    def is_open(self) -> bool:
        return self._store is not None

    @property
    def has_store(self) -> bool:
        return self._store is not None or layout.exists(self.folder)

    @property
    def store(self) -> Store:
        """The store, which must exist."""
        return self._open(create=False)

    def create_store(self) -> Store:
        """The store, made if it is missing. For operations that write."""
        if self.has_own_store_folder and is_home(self.root) and not self.has_store:
            self.warn(
                f"Making a store for your whole home folder. If you meant a project, remove {self.folder}."
            )
        return self._open(create=True)

    def _open(self, *, create: bool) -> Store:
        if self._store is None:
            self._store = Store(self.folder, create=create, busy_seconds=self.busy_seconds)
        return self._store

    @cached_property
    def config(self) -> Json:
        return read_config(self.root)

    def declared_terms(self) -> Declared:
        """The verbs and classes of `kg.toml`. What cannot be used there is said once, and never in a hook."""
        declared = Declared(self.config, self.root)
        for fault in declared.unusable if self._is_command else ():
            self.warn(f"Left out of kg.toml's {fault}")
        return declared

    @property
    def _is_command(self) -> bool:
        return self.actor.channel in ("cli", "api", "mcp")

    def adopt_config_verbs(self) -> None:
        """Journal the verbs and classes that teammates added to `kg.toml`."""
        declared = self.declared_terms()
        if not declared.verbs and not self.has_store:
            return
        stored = self.store.verbs()
        new = [changes.add_verb(verb) for verb in declared.verbs if stored.get(verb.name) != joined(verb)]
        try:
            if new := new + extension.changes_for(
                self.store, declared.extension, may_reason=self._is_command
            ):
                self.store.submit(CONFIG, *new)
        except Refused as error:
            raise bad_config(error.detail) from None

    def path_of(self, name: str) -> str:
        return os.path.join(self.root, name)

    def from_here(self, name: str) -> str:
        """A file's or a test's name as it must be typed in the current folder."""
        path, joint, rest = name.partition("::")
        return os.path.relpath(self.path_of(path), self.cwd).replace(os.sep, "/") + joint + rest

    def name_of(self, typed: str) -> str | None:
        """The name of an existing file or folder, typed from the root, from here, or in full."""
        for base in (self.cwd, self.root) if typed.startswith(".") else (self.root, self.cwd):
            path = os.path.join(base, typed)
            if os.path.exists(path):
                return relative_to(self.root, path)
        return None

    def name_for(self, typed: str) -> str | None:
        """The name that a path typed from here, or in full, would have, whether or not it exists."""
        return relative_to(self.root, os.path.join(self.cwd, typed))

    def close(self) -> None:
        if self._store is not None:
            self._store.close()
            self._store = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
