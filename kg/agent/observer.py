"""What a tool call shows, from its input and its exit status alone. Its output is never read."""

import os
from collections.abc import Iterable, Sequence

from kg.agent.events import ToolCall
from kg.agent.programs import leaves_tree_alone, uses_of
from kg.agent.roots import name_in
from kg.agent.shell import Command, commands_of
from kg.agent.shell_patches import patches_of
from kg.model import changes, limits, names
from kg.model.claims import Triple
from kg.model.events import Change, Payload
from kg.model.names import Ref
from kg.model.redaction import is_url, without_secrets
from kg.oracles.runners import NEVER_STARTED, recognise, unwrapped
from kg.store.workspace import Workspace

_MOST_COMMANDS = 50
_MOST_FILES = 200


class Observation:
    """The files, URLs, commands and evidence of one tool call. The files are names in the tree."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.read: dict[str, range | None] = {}  # shown to the agent: these lines, or all
        self.written: list[str] = []
        self.named: list[str] = []  # all files, those above included
        self.urls: list[str] = []
        self.edges: list[Triple] = []
        self.commands: list[Command] = []  # of a shell line
        self.runs: list[Change] = []  # the evidence of test runners and linters

    @property
    def entities(self) -> list[Ref]:
        programs = [edge.subject for edge in self.edges]
        return [*dict.fromkeys([*map(names.file, self.named), *map(names.referent, self.urls), *programs])]

    @property
    def changes(self) -> list[Change]:
        items = [changes.evidence(edge, "runtime", edge.subject.name, witnessed=True) for edge in self.edges]
        seen = [changes.see_entities(self.entities)] if self.entities else []
        return [*seen, *([changes.add_evidence(items)] if items else []), *self.runs]

    def add_files(self, folder: str, paths: Iterable[str]) -> list[str]:
        """Those that are files in the tree, by name."""
        root = self._workspace.root
        found = dict.fromkeys(name_in(root, folder, path) for path in list(paths)[:_MOST_FILES])
        files = [name for name in found if name and os.path.isfile(os.path.join(root, name))]
        self.named += files
        return files

    def add_urls(self, urls: Sequence[str]) -> None:
        plain = (without_secrets(url) for url in urls[:_MOST_FILES] if is_url(url))
        self.urls += [url for url in plain if len(url) <= limits.NAME_CHARS and names.is_storable(url)]


def observe(workspace: Workspace, cwd: str, tool: ToolCall, *, moved: bool = False) -> Observation:
    """Work out what a tool call shows.

    Nothing is written. `moved` says that `cwd` may be where a shell line ended.
    """
    seen = Observation(workspace)
    if tool.failed:
        return seen
    seen.read |= dict.fromkeys(seen.add_files(cwd, tool.read), tool.lines)
    seen.written += seen.add_files(cwd, [edit.path for edit in tool.edits])
    seen.add_files(cwd, tool.named)
    seen.add_urls(tool.urls)
    seen.written += seen.add_files(cwd, [file.moved_to or file.path for file in patches_of(cwd, tool)])
    if tool.command:
        commands = commands_of(tool.command, os.path.join(cwd, tool.folder), tool.exit_code, moved=moved)
        seen.commands = commands[:_MOST_COMMANDS]
        for index, command in enumerate(seen.commands):
            _observe_command(workspace, seen, command, commands[index + 1 :])
    return seen


def observe_told(workspace: Workspace, line: str, exit_code: int | None) -> Payload:
    """Record a shell line on someone's word. Since kg did not see it run, its evidence is not witnessed."""
    store = workspace.create_store()
    seen = observe(workspace, workspace.cwd, ToolCall(command=line, exit_code=exit_code))
    proposed, evidence = seen.changes, []
    for item in (item for change in proposed for item in change.payload.get("items", ())):
        del item["witnessed"]
        _, subject, predicate, _, object_ = item["triple"]
        fact = {"subject": subject, "predicate": predicate, "object": object_}
        evidence.append(fact | {"kind": item["kind"], "polarity": item["polarity"]})
    store.submit(workspace.actor, *proposed)
    return {"files": sorted(set(seen.named)), "urls": seen.urls, "evidence": evidence}


def _observe_command(workspace: Workspace, seen: Observation, command: Command, later: list[Command]) -> None:
    folder, argv = command.folder, unwrapped(command.argv) or command.argv
    uses = uses_of(argv)
    seen.written += seen.add_files(folder, [*uses.writes, *command.outputs])
    executed, read = (
        seen.add_files(folder, uses.executes),
        seen.add_files(folder, [*uses.reads, *command.inputs]),
    )
    if uses.shows:
        seen.read |= dict.fromkeys(read, uses.lines)
    if not command.ran or command.exit_code in NEVER_STARTED or not names.is_storable(folder):
        return
    seen.add_urls(uses.fetches)
    is_runner = recognise(command.argv) is not None
    for verb, files in (("executes", [] if is_runner else executed), ("reads", read)):
        seen.edges += [Triple(names.referent(uses.program), verb, names.file(name)) for name in files]
    if is_runner:
        from kg.oracles.whole_run import changes_for  # with the scan, which few lines need

        # Proof is pinned to the tree as it is now, which must be the tree that ran.
        is_same_tree = all(_leaves_tree_alone(workspace, following) for following in later)
        seen.runs += changes_for(
            workspace, command.argv, command.exit_code if is_same_tree else None, cwd=folder
        )


def _leaves_tree_alone(workspace: Workspace, command: Command) -> bool:
    written = [*command.outputs, *uses_of(command.argv).writes]
    if any(not names.is_storable(path) or name_in(workspace.root, command.folder, path) for path in written):
        return False
    if runner := recognise(command.argv):
        only_checks = runner.name in ("mypy", "pyright", "flake8", "pylint") or "check" in command.argv
        return runner.runs_tests or (
            only_checks and not any(word.startswith("--fix") for word in command.argv)
        )
    return command.argv[0] == "tee" or leaves_tree_alone(command.argv)
