"""Entering a rule that may hold a query. Parsing one starts a process, so it is done once, here."""

from kg.graph import asking
from kg.model.errors import Refused
from kg.model.records import Record
from kg.rules import book
from kg.rules.rule import Table
from kg.rules.tables import checked_table, without_idle_predicate
from kg.store.workspace import Workspace


def propose_rule(workspace: Workspace, table: Table) -> Record:
    if table.get("kind") == "sparql":
        checked = checked_table(without_idle_predicate(table))
        try:
            asking.check(checked["query"])
        except Refused as error:
            reason = f"rule {checked['name']!r}: `query` cannot be used. {error.detail}"
            raise Refused("bad_rule", reason) from None
    return book.add_rule(workspace, table)
